"""One step of every robot, in four phases: move, collide, score and sense. Starting an episode is a call of its own."""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import wrap
from core.randomness import mix
from core.task import Outcome
from core.trigonometry import cos_sin, direction
from robot.guard.by_scan import GuardTables, mark_safe
from robot.motion import SPEED, TURN_RATE, command_in_force, give_command, ramp
from robot.readings import NO_ACTION, ReadingArrays
from simulator.physics import bodies, faults, odometry, playback, walkers
from simulator.physics.lidar import scan
from simulator.physics.motion import draw_task, drive_arc, set_goal
from simulator.records import MapArrays, Stream
from simulator.rewards import jerk_cost, progress_reward, thesis_reward
from simulator.worlds.distance_fields import enter

LONGEST_ARC = 0.02  # s; while its velocities change, a robot drives one exact arc after another


class Truth(NamedTuple):
    """How things really are for N robots."""

    rules: np.ndarray  # (1,) RULES
    states: np.ndarray  # (N,) STATE
    walkers: np.ndarray  # (N, most walkers) WALKER
    rewards: np.ndarray  # (N,) what the last step paid
    corners: np.ndarray  # (K, 2) the footprint; none for a disc
    commands: np.ndarray  # (N, K, 3) on their way to the wheels


class Share(NamedTuple):
    """Robots `first` to `stop`, with scratch space of their own, so that threads can step shares at once."""

    first: int
    stop: int
    stack: np.ndarray  # for walking the spatial index
    beam_table: np.ndarray
    walker_blocks: np.ndarray  # the walkers, as blocks of the index


class Arc(NamedTuple):
    """What a robot drives in a step, or in a part of one."""

    length: float  # m
    turn: float  # radians
    seconds: float
    grip: float  # the share of the wheels' travel that moves the robot


@helper
def _move(state: np.void, rules: np.void, commands: np.ndarray, seconds: float, grip: float) -> Arc:
    """The next arc, of up to `seconds`, that the robot drives if nothing is in its way. Sets its velocities."""
    speed, turn_rate, lasts = command_in_force(commands, state["seconds"], rules["latency"])
    length, turn = speed * seconds, turn_rate * seconds
    if rules["has_inertia"]:
        steady = speed == state["speed"] and turn_rate == state["turn_rate"]
        seconds = min(seconds, lasts, math.inf if steady else LONGEST_ARC)
        length, speed = ramp(state["speed"], speed, rules["acceleration"], seconds)
        turn, turn_rate = ramp(state["turn_rate"], turn_rate, rules["turn_acceleration"], seconds)
    state["speed"], state["turn_rate"] = speed, turn_rate
    return Arc(length * grip, turn * grip, seconds, grip)


@helper
def _collide(
    state: np.void, radius: float, corners: np.ndarray, crowd: np.ndarray, maps: MapArrays, stack: np.ndarray, arc: Arc
) -> Arc:  # fmt: skip
    """Everyone goes on until the robot meets a walker, a wall or its goal. Returns the part of the arc driven."""
    world = maps.worlds[state["world"]]
    until_walker = bodies.first_touch(
        state, crowd, world["walkers"], radius, corners, arc.length, arc.turn, arc.seconds
    )
    share = min(until_walker, 1.0)
    share *= drive_arc(state, world, radius, corners, maps.blocks, stack, arc.length * share, arc.turn * share)
    if state["outcome"] == Outcome.RUNNING and until_walker <= 1:
        state["outcome"], state["hit_walker"] = Outcome.COLLISION, True
    driven = Arc(arc.length * share, arc.turn * share, arc.seconds * share, arc.grip)
    bodies.walk(crowd, world["walkers"], driven.seconds)
    state["heading"] = wrap(state["heading"])
    state["seconds"] += driven.seconds
    state["driven"] += abs(driven.length)
    return driven


@helper
def _drive(robot: int, seconds: float, truth: Truth, maps: MapArrays, status: np.void, stack: np.ndarray) -> float:
    """Move and collide for `seconds`, or until something happens. Returns the metres driven."""
    state, crowd, rules = truth.states[robot], truth.walkers[robot], truth.rules[0]
    world, moved = maps.worlds[state["world"]], 0.0
    began, speed = state["seconds"], state["speed"]
    if len(maps.people):
        playback.plan(state, crowd, max(seconds, 1e-9), maps)
    elif world["walkers"] and state["seconds"] + seconds > state["walkers_planned_until"] + 1e-9:
        ahead = max(seconds, rules["period"], walkers.PLAN_FOR)
        state["walkers_planned_until"] = state["seconds"] + ahead
        walkers.plan(state, rules["radius"], crowd, ahead, maps, stack)
    grip, drift = faults.grip(world["faults"], status["key"]), faults.drift(world["faults"], state["key"])
    while seconds > 1e-12 and state["outcome"] == Outcome.RUNNING:
        arc = _move(state, rules, truth.commands[robot], seconds, grip)
        driven = _collide(state, rules["radius"], truth.corners, crowd, maps, stack, arc)
        odometry.count_wheel_turns(status, state, rules, driven.length / grip, driven.turn, drift * grip)
        seconds, moved = seconds - arc.seconds, moved + abs(driven.length)
    status["speed"], status["turn_rate"] = state["speed"], state["turn_rate"]
    lasted = state["seconds"] - began
    if lasted > 0 and state["outcome"] == Outcome.RUNNING:
        acceleration = (state["speed"] - speed) / lasted
        state["jerk"], state["acceleration"] = state["jerk"] + abs(acceleration - state["acceleration"]), acceleration
    if world["walkers"]:
        bodies.note_nearest(state, crowd, world["walkers"], rules["radius"], truth.corners, lasted)
    if len(maps.people):
        playback.cue(state, crowd, maps)
    return moved


@helper
def _arrive(state: np.void, rules: np.void, maps: MapArrays) -> None:
    """Count a goal, and draw the next if the rules ask for one."""
    state["goals"] += 1
    if state["goals"] == 1:
        state["driven_to_goal"] = state["driven"]
    reached = maps.regions[state["region"]]
    if rules["new_goal"] and reached["onward"]:
        pick = state["goals"] - 1 if rules["in_order"] else mix(state["key"], Stream.NEXT_GOAL - state["goals"])
        set_goal(state, maps.regions, integer(maps.onward[reached["first_onward"] + pick % reached["onward"]]))
        state["outcome"] = Outcome.RUNNING


@helper
def _locate_goal(state: np.void, rules: np.void, maps: MapArrays) -> None:
    """Update the goal's bearing and distance, and the progress along the shortest path to it."""
    state["progress"] = 0
    if rules["explores"]:
        return
    dx, dy = state["goal_x"] - state["x"], state["goal_y"] - state["y"]
    state["goal_bearing"] = wrap(direction(dx, dy) - state["heading"])
    state["goal_distance"] = math.sqrt(dx * dx + dy * dy)
    if rules["pays_progress"]:
        grid, field_at = maps.worlds[state["world"]]["grid"], maps.regions[state["region"]]["field_at"]
        x, y = state["x"] - grid["left"], state["y"] - grid["bottom"]
        _, to_go = enter(maps.spots, grid["at"], maps.fields, field_at, grid["columns"], grid["tile_size"], x, y)
        if to_go < math.inf:
            state["progress"] = state["to_go"] - to_go if state["to_go"] < math.inf else 0.0
            state["to_go"] = to_go


@helper
def _score(state: np.void, rules: np.void, crowd: np.ndarray, maps: MapArrays, moved: float) -> float:
    """Decide whether the episode goes on. Returns the step's reward; an explorer's is paid by `exploration`."""
    event, old_bearing, old_distance = state["outcome"], state["goal_bearing"], state["goal_distance"]
    if event == Outcome.GOAL:
        _arrive(state, rules, maps)
    if state["outcome"] == Outcome.RUNNING and state["seconds"] >= state["time_limit"] - 1e-7:
        state["outcome"] = Outcome.TIMEOUT
    _locate_goal(state, rules, maps)
    if rules["explores"]:
        return 0.0
    ending = event if event != Outcome.RUNNING else state["outcome"]
    score = thesis_reward(ending, old_distance - state["goal_distance"], moved, old_bearing, state["goal_bearing"])
    state["score"] += score
    if not rules["pays_progress"]:
        return score
    crowding = bodies.crowding(state, crowd, maps.worlds[state["world"]]["walkers"], rules["radius"])
    return progress_reward(event, state["progress"], moved, crowding, rules)


@helper
def lidar_pose(state: np.void, rules: np.void) -> tuple[float, float, float]:
    x, y = state["x"], state["y"]
    if rules["mount_x"] or rules["mount_y"]:
        cos, sin = cos_sin(state["heading"])
        x, y = x + rules["mount_x"] * cos - rules["mount_y"] * sin, y + rules["mount_x"] * sin + rules["mount_y"] * cos
    return x, y, state["heading"] + rules["mount_yaw"]


@helper
def _begin(robot: int, draw: bool, truth: Truth, maps: MapArrays, status: np.void, stack: np.ndarray) -> None:
    state, rules = truth.states[robot], truth.rules[0]
    if draw:
        draw_task(state, rules, truth.corners, maps, stack)
    if len(maps.people):
        playback.rewind(state, truth.walkers[robot], maps)
    else:
        walkers.scatter(state, truth.walkers[robot], maps)
    _locate_goal(state, rules, maps)
    state["time_limit"] = max(rules["time_limit"], rules["seconds_per_metre"] * state["goal_distance"])
    state["speed"] = state["turn_rate"] = status["speed"] = status["turn_rate"] = 0.0
    status["x"] = status["y"] = status["heading"] = 0.0
    for i in range(3 * truth.commands.shape[1]):
        truth.commands[robot, i // 3, i % 3] = 0
    status["last_action"], status["active"], status["fresh"] = NO_ACTION, True, True
    status["serial"] += 1


@kernel
def begin(
    chosen: np.ndarray, draw: bool, truth: Truth, maps: MapArrays, statuses: np.ndarray, stack: np.ndarray
) -> None:
    """Start the episodes of the (N,) `chosen` robots: with a drawn start and goal, or else with those they have."""
    for robot in range(len(chosen)):
        truth.rewards[robot], statuses[robot]["active"] = 0, False
        if chosen[robot]:
            _begin(robot, draw, truth, maps, statuses[robot], stack)


@kernel
def advance(
    velocities: np.ndarray, seconds: float, truth: Truth, maps: MapArrays, statuses: np.ndarray, share: Share
) -> None:
    """Move, collide and score, for `seconds` at (N, 2) m/s and rad/s. A robot that has finished restarts or waits."""
    rules = truth.rules[0]
    for robot in range(share.first, share.stop):
        state, crowd, status = truth.states[robot], truth.walkers[robot], statuses[robot]
        truth.rewards[robot], status["active"], status["fresh"] = 0, state["outcome"] == Outcome.RUNNING, False
        if status["active"]:
            commands, speed, turn_rate = truth.commands[robot], velocities[robot, 0], velocities[robot, 1]
            jerk = jerk_cost(speed - commands[0, SPEED], turn_rate - commands[0, TURN_RATE], rules)
            give_command(commands, speed, turn_rate, state["seconds"])
            moved = _drive(robot, seconds, truth, maps, status, share.stack)
            truth.rewards[robot] = _score(state, rules, crowd, maps, moved) - jerk * rules["pays_progress"]
            state["total_reward"] += truth.rewards[robot]
        elif rules["restarts"]:
            state["episode"] += state["stride"]
            _begin(robot, True, truth, maps, status, share.stack)


@kernel
def sense(
    truth: Truth, worlds: np.ndarray, blocks: np.ndarray, noise: np.ndarray, guard: GuardTables,
    readings: ReadingArrays, faultless_scans: np.ndarray, share: Share,
) -> None:  # fmt: skip
    """Stamp the active robots' readings, and give them a scan, the goal and, if the scan suffices, the verdicts."""
    rules, lidar = truth.rules[0], truth.rules[0]["lidar"]
    for robot in range(share.first, share.stop):
        state, status = truth.states[robot], readings.status[robot]
        if not status["active"]:
            continue
        world = worlds[state["world"]]
        status["stamp"], status["key"] = state["seconds"], mix(state["key"], int(state["seconds"] * 1e4 + 0.5))
        odometry.localise(status, state, rules)
        x, y, facing = lidar_pose(state, rules)
        scan(
            blocks, world["root"], share.walker_blocks,
            bodies.as_circles(truth.walkers[robot], world, share.walker_blocks),
            x - world["left"], y - world["bottom"], facing, lidar, share.beam_table,
            share.stack, noise, status["key"] % faults.NOISE_OFFSETS, readings.ranges, robot,
        )  # fmt: skip
        if len(faultless_scans):
            for beam in range(readings.ranges.shape[1]):
                faultless_scans[robot, beam] = readings.ranges[robot, beam]
        if world["faults"]:
            faults.corrupt(readings.ranges, robot, world["faults"], state["key"], status["key"], lidar, noise)
        if rules["judges_by_scan"]:
            binding = mark_safe(readings.ranges, robot, guard, readings.safe) and state["guarded"]
            for action in range(readings.safe.shape[1]):
                readings.allowed[robot, action] = readings.safe[robot, action] or not binding
