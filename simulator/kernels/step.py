"""One step of every robot: start or move, then score, then sense."""

import math

import numpy as np

from simulator.kernels import faults, walkers
from simulator.kernels.chance import mix
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.lidar import scan
from simulator.kernels.motion import move, set_goal, start, wrap
from simulator.kernels.observe import mark_safe
from simulator.kernels.paths import enter
from simulator.kernels.rewards import COLLISION, GOAL, RUNNING, TIMEOUT, progress_reward, thesis_reward
from simulator.kernels.sweep import along_arc
from simulator.kernels.trig import direction

# Orders that a robot can be given instead of an action's number. PLACE starts an episode where the robot is.
STAND, CARRY_ON, START, PLACE, SENSE, WAIT = -1, -2, -3, -4, -5, -6


@helper
def _drive(
    me: np.void, now: np.void, rules: np.void, world: np.void, crowd: np.ndarray, actions: np.ndarray, seconds: float,
    blocks: np.ndarray, stack: np.ndarray,
) -> tuple[int, float]:  # fmt: skip
    """Drive the last action. Returns what happened, and the metres moved."""
    action, grip = now["last_action"], faults.grip(world["faults"], now["key"])
    length = actions[action, 0] * seconds * grip if action != STAND else 0.0
    turn = actions[action, 1] * seconds * grip if action != STAND else 0.0
    until_walker = walkers.first_touch(me, crowd, world["walkers"], rules["radius"], length, turn, seconds)
    share = min(until_walker, 1.0)
    event, driven = move(me, world, rules["radius"], blocks, stack, length * share, turn * share)
    if event == RUNNING and until_walker <= 1:
        event, me["hit_walker"] = COLLISION, True
    share *= driven
    walkers.walk(crowd, world["walkers"], seconds * share)
    moved = length * share
    # The wheels report the distance that they turned through; a gyroscope reports the turn.
    believed_turn = turn * share + moved * faults.drift(world["faults"], me["key"])
    now["x"], now["y"], now["heading"] = along_arc(now["x"], now["y"], now["heading"], moved / grip, believed_turn)
    me["heading"], now["heading"] = wrap(me["heading"]), wrap(now["heading"])
    me["seconds"] += seconds * share
    me["driven"] += moved
    me["outcome"] = event
    return event, moved


@helper
def _arrive(me: np.void, rules: np.void, regions: np.ndarray, onward: np.ndarray) -> None:
    me["goals"] += 1
    if me["goals"] == 1:
        me["driven_to_goal"] = me["driven"]
    reached = regions[me["region"]]
    if rules["new_goal"] and reached["onward"]:
        pick = me["goals"] - 1 if rules["in_order"] else mix(me["key"], -100 - me["goals"])
        set_goal(me, regions, integer(onward[reached["first_onward"] + pick % reached["onward"]]))
        me["outcome"] = RUNNING


@helper
def _progress(me: np.void, grid: np.void, field_at: int, spots: np.ndarray, fields: np.ndarray) -> float:
    """Metres gained along the shortest path since the last step."""
    _, to_go = enter(
        spots,
        grid["at"],
        fields,
        field_at,
        grid["columns"],
        grid["tile_size"],
        me["x"] - grid["left"],
        me["y"] - grid["bottom"],
    )
    if to_go == math.inf:
        return 0.0
    gained = me["to_go"] - to_go if me["to_go"] < math.inf else 0.0
    me["to_go"] = to_go
    return float(gained)


@kernel
def advance(
    orders: np.ndarray, seconds: float, first: int, stop: int, table: np.ndarray, stack: np.ndarray,
    walker_blocks: np.ndarray, settings: np.ndarray, state: np.ndarray, rewards: np.ndarray, crowds: np.ndarray,
    worlds: np.ndarray, regions: np.ndarray, routes: np.ndarray, onward: np.ndarray, haunts: np.ndarray,
    blocks: np.ndarray, spots: np.ndarray, links: np.ndarray, fields: np.ndarray, actions: np.ndarray,
    substitutes: np.ndarray, reach: np.ndarray, spans: np.ndarray, normal: np.ndarray, sight_lines: np.ndarray,
    ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
) -> bool:  # fmt: skip
    """Give robots `first` to `stop` their orders for `seconds`. An unknown order does nothing, and gives False."""
    for order in orders:
        if not WAIT <= order < len(actions):
            return False
    rules = settings[0]
    for robot in range(first, stop):
        me, now, crowd, order = state[robot], status[robot], crowds[robot], orders[robot]
        rewards[robot] = 0
        if order == WAIT:
            now["active"] = False
            continue
        if me["outcome"] != RUNNING and order > START:
            if not rules["restarts"]:
                now["active"] = False
                continue
            me["episode"] += me["stride"]
            order = START
        if order == START:
            start(me, rules, worlds, regions, routes, blocks, stack)
        world = worlds[me["world"]]
        event, moved, gained = RUNNING, 0.0, 0.0
        if order in (START, PLACE):
            now["x"] = now["y"] = now["heading"] = 0.0
            now["last_action"] = STAND
            now["serial"] += 1
            walkers.scatter(me, world, crowd, haunts, spots, fields)
        elif order > START:
            if order != CARRY_ON:
                wish = order
                if wish >= 0 and not allowed[robot, wish]:
                    for order in substitutes[wish]:
                        if allowed[robot, order]:
                            break
                now["last_action"] = order
                me["steps"] += 1
            if world["walkers"] and me["seconds"] + seconds > me["walkers_planned_until"] + 1e-9:
                me["walkers_planned_until"] = me["seconds"] + max(seconds, rules["period"])
                walkers.plan(
                    me, world, crowd, max(seconds, rules["period"]), haunts, spots, links, fields, blocks, stack
                )
            event, moved = _drive(me, now, rules, world, crowd, actions, seconds, blocks, stack)
            if event == GOAL:
                _arrive(me, rules, regions, onward)
            if me["outcome"] == RUNNING and me["seconds"] >= rules["time_limit"]:
                me["outcome"] = TIMEOUT

        if not rules["explores"]:
            old_bearing, old_distance = now["goal_bearing"], now["goal_distance"]
            dx, dy = me["goal_x"] - me["x"], me["goal_y"] - me["y"]
            now["goal_bearing"], now["goal_distance"] = (
                wrap(direction(dx, dy) - me["heading"]),
                math.sqrt(dx * dx + dy * dy),
            )
            if rules["pays_progress"]:
                gained = _progress(me, world["grid"], regions[me["region"]]["field_at"], spots, fields)
            if order > START:
                ending = event if event != RUNNING else me["outcome"]
                score = thesis_reward(
                    ending, old_distance - now["goal_distance"], moved, old_bearing, now["goal_bearing"]
                )
                crowding = walkers.crowding(me, crowd, world["walkers"], rules["radius"])
                rewards[robot] = (
                    progress_reward(event, gained, moved, crowding, rules) if rules["pays_progress"] else score
                )
                me["score"] += score
                me["total_reward"] += rewards[robot]

        now["active"], now["fresh"] = True, order in (START, PLACE)
        now["key"] = mix(me["key"], int(me["seconds"] * 1e4 + 0.5))
        scan(
            blocks, world["root"], walker_blocks, walkers.as_circles(crowd, world, walker_blocks),
            me["x"] - world["left"], me["y"] - world["bottom"], me["heading"], rules["lidar"], table, stack, normal,
            now["key"] % faults.NOISE_OFFSETS, ranges, robot,
        )  # fmt: skip
        if rules["explores"]:
            for beam in range(ranges.shape[1]):
                sight_lines[robot, beam] = ranges[robot, beam]
        if world["faults"]:
            faults.corrupt(ranges, robot, world["faults"], me["key"], now["key"], rules["lidar"], normal)
        binding = mark_safe(ranges, robot, reach, spans, safe) and me["guarded"]
        for action in range(len(actions)):
            allowed[robot, action] = safe[robot, action] or not binding
    return True
