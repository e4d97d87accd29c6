"""One step of every robot: start or move, then sense."""

import math

import numpy as np

from simulator.kernels.chance import mix, uniform
from simulator.kernels.jit import helper, kernel
from simulator.kernels.lidar import LIDAR, scan
from simulator.kernels.observe import mark_safe
from simulator.kernels.paths import enter
from simulator.kernels.rewards import COLLISION, GOAL, RUNNING, TIMEOUT, progress_reward, thesis_reward
from simulator.kernels.sweep import LONGEST_TURN, NEVER, along_arc, distance_driven, first_contact, meet_circle

# Orders that a robot can be given instead of an action's number.
STAND, CARRY_ON, START, SENSE = -1, -2, -3, -4
NOISE_OFFSETS = 1 << 14


def _record(floats: str = "", integers: str = "", flags: str = "", *nested: tuple[str, np.dtype]) -> np.dtype:
    groups = ((floats, "f8"), (integers, "i8"), (flags, "?"))
    return np.dtype([*nested, *((name, kind) for names, kind in groups for name in names.split())], align=True)


# Positions are in the map's frame. The index and the roadmap count from (left, bottom) and
# (grid_left, grid_bottom), which keeps float32 exact enough in frames far from the origin.
STATE = _record(
    "x y heading goal_x goal_y goal_radius to_go seconds driven driven_to_goal score total_reward",
    "episode key world region goals steps outcome",
    "guarded",
)
STATUS = _record("x y heading goal_bearing goal_distance", "last_action key", "active fresh")
WORLD = _record("left bottom grid_left grid_bottom tile_size", "root spots_at columns first_route routes")
REGION = _record("x y radius jitter heading heading_range", "field_at first_onward onward")
RULES = _record("radius time_limit", "seed", "in_order new_goal pays_progress restarts", ("lidar", LIDAR))


@helper
def _set_goal(me: np.void, regions: np.ndarray, region: int) -> None:
    goal = regions[region]
    me["region"], me["goal_x"], me["goal_y"], me["goal_radius"] = region, goal["x"], goal["y"], goal["radius"]
    me["to_go"] = math.inf


@helper
def _start(
    me: np.void, now: np.void, rules: np.void, worlds: np.ndarray, regions: np.ndarray, routes: np.ndarray,
    blocks: np.ndarray, stack: np.ndarray,
) -> None:  # fmt: skip
    """Begin episode `me["episode"]`, which the seed and that number alone decide."""
    me["key"] = key = mix(mix(rules["seed"], np.int64(0)), me["episode"])
    me["world"] = me["episode"] % len(worlds)
    world = worlds[me["world"]]
    pick = me["episode"] // len(worlds) if rules["in_order"] else key
    route = world["first_route"] + pick % world["routes"]
    start = regions[routes[route, 0]]
    _set_goal(me, regions, np.int64(routes[route, 1]))
    me["x"], me["y"] = start["x"], start["y"]
    me["heading"] = start["heading"] + start["heading_range"] * uniform(key, np.int64(-1))
    for attempt in range(16):
        angle = 2 * math.pi * uniform(key, -2 - 2 * attempt)
        offset = start["jitter"] * math.sqrt(uniform(key, -3 - 2 * attempt))
        x, y = start["x"] - world["left"], start["y"] - world["bottom"]
        if first_contact(blocks, world["root"], stack, x, y, angle, offset, 0.0, rules["radius"] + 0.02) == NEVER:
            me["x"] += offset * math.cos(angle)
            me["y"] += offset * math.sin(angle)
            break
    me["seconds"] = me["driven"] = me["driven_to_goal"] = me["score"] = me["total_reward"] = 0.0
    me["goals"] = me["steps"] = me["outcome"] = 0
    now["x"] = now["y"] = now["heading"] = 0.0
    now["last_action"] = STAND


@helper
def _move(
    me: np.void, world: np.void, radius: float, blocks: np.ndarray, stack: np.ndarray, length: float, turn: float
) -> tuple[int, float]:
    """Drive an arc until something happens. Returns the event, and the share of the arc driven."""
    if length == 0:
        me["heading"] += turn
        return RUNNING, 1.0
    k, pieces = turn / length, int(abs(turn) / LONGEST_TURN) + 1
    piece = length / pieces
    for done in range(pieces):
        x, y, heading = me["x"], me["y"], me["heading"]
        crash = first_contact(blocks, world["root"], stack, x - world["left"], y - world["bottom"], heading, piece, k, radius)
        event, driven = (COLLISION, crash) if crash < NEVER else (RUNNING, piece)
        me["x"], me["y"], me["heading"] = along_arc(x, y, heading, driven, k * driven)
        dx, dy, size = me["goal_x"] - x, me["goal_y"] - y, me["goal_radius"]
        if dx * dx + dy * dy <= (size + piece) * (size + piece):
            cos, sin = math.cos(heading), math.sin(heading)
            arrival = distance_driven(meet_circle(k, dx * cos + dy * sin, dy * cos - dx * sin, size * (1 - 1e-6)), k)
            if arrival <= driven:
                event = GOAL
                dx, dy = me["goal_x"] - me["x"], me["goal_y"] - me["y"]
                if crash < NEVER or dx * dx + dy * dy > size * size:  # it would not have stayed: stop at the edge
                    driven = arrival
                    me["x"], me["y"], me["heading"] = along_arc(x, y, heading, driven, k * driven)
        if event != RUNNING:
            return event, (done * piece + driven) / length
    return RUNNING, 1.0


@helper
def _wrap(angle: float) -> float:
    return float(angle - 2 * math.pi * np.floor(angle / (2 * math.pi) + 0.5))


@kernel
def advance(
    orders: np.ndarray, seconds: float, settings: np.ndarray, state: np.ndarray, rewards: np.ndarray,
    worlds: np.ndarray, regions: np.ndarray, routes: np.ndarray, onward: np.ndarray, blocks: np.ndarray,
    spots: np.ndarray, fields: np.ndarray, actions: np.ndarray, substitutes: np.ndarray, reach: np.ndarray,
    spans: np.ndarray, table: np.ndarray, stack: np.ndarray, noise: np.ndarray, ranges: np.ndarray,
    status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
) -> bool:  # fmt: skip
    """Give each robot its order for `seconds`. Returns False, doing nothing, if an order is unknown."""
    for order in orders:
        if not SENSE <= order < len(actions):
            return False
    rules = settings[0]
    for robot in range(len(state)):
        me, now, order = state[robot], status[robot], orders[robot]
        rewards[robot] = 0
        if me["outcome"] != RUNNING and order > START:
            if not rules["restarts"]:
                now["active"] = False
                continue
            me["episode"] += len(state)
            order = START
        if order == START:
            _start(me, now, rules, worlds, regions, routes, blocks, stack)
        world = worlds[me["world"]]
        event, moved = RUNNING, 0.0
        if order > START:
            if order != CARRY_ON:
                wish = order
                if wish >= 0 and not allowed[robot, wish]:
                    for order in substitutes[wish]:
                        if allowed[robot, order]:
                            break
                now["last_action"] = order
                me["steps"] += 1
            share, action = 1.0, now["last_action"]
            if action != STAND:
                length, turn = actions[action, 0] * seconds, actions[action, 1] * seconds
                event, share = _move(me, world, rules["radius"], blocks, stack, length, turn)
                moved = length * share
                now["x"], now["y"], now["heading"] = along_arc(now["x"], now["y"], now["heading"], moved, turn * share)
            me["seconds"] += seconds * share
            me["driven"] += moved
            me["heading"], now["heading"] = _wrap(me["heading"]), _wrap(now["heading"])
            me["outcome"] = event

        old_bearing, old_distance, gained = now["goal_bearing"], now["goal_distance"], 0.0
        if event == GOAL:
            me["goals"] += 1
            if me["goals"] == 1:
                me["driven_to_goal"] = me["driven"]
            reached = regions[me["region"]]
            if rules["new_goal"] and reached["onward"]:
                pick = me["goals"] - 1 if rules["in_order"] else mix(me["key"], -100 - me["goals"])
                _set_goal(me, regions, np.int64(onward[reached["first_onward"] + pick % reached["onward"]]))
                me["outcome"] = RUNNING
        if me["outcome"] == RUNNING and me["seconds"] >= rules["time_limit"]:
            me["outcome"] = TIMEOUT
        dx, dy = me["goal_x"] - me["x"], me["goal_y"] - me["y"]
        now["goal_bearing"] = _wrap(math.atan2(dy, dx) - me["heading"])
        now["goal_distance"] = math.sqrt(dx * dx + dy * dy)
        if rules["pays_progress"]:
            _, to_go = enter(
                spots, world["spots_at"], fields, regions[me["region"]]["field_at"], world["columns"],
                world["tile_size"], me["x"] - world["grid_left"], me["y"] - world["grid_bottom"],
            )  # fmt: skip
            if to_go < math.inf:
                gained = me["to_go"] - to_go if me["to_go"] < math.inf else 0.0
                me["to_go"] = to_go
        if order > START:
            ending = event if event != RUNNING else me["outcome"]
            score = thesis_reward(ending, old_distance - now["goal_distance"], moved, old_bearing, now["goal_bearing"])
            rewards[robot] = progress_reward(event, gained) if rules["pays_progress"] else score
            me["score"] += score
            me["total_reward"] += rewards[robot]

        now["active"], now["fresh"] = True, order == START
        now["key"] = mix(me["key"], int(me["seconds"] * 1e4 + 0.5))
        scan(
            blocks, world["root"], me["x"] - world["left"], me["y"] - world["bottom"], me["heading"], rules["lidar"],
            table, stack, noise, now["key"] % NOISE_OFFSETS, ranges, robot,
        )  # fmt: skip
        binding = mark_safe(ranges, robot, reach, spans, safe) and me["guarded"]
        for action in range(len(actions)):
            allowed[robot, action] = safe[robot, action] or not binding
    return True
