"""What is computed from readings alone: the guard's verdicts and the pooled observation."""

import math

import numpy as np

from simulator.kernels.guide import AIM_X, NEAR_X, REMAINING
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.lanes import WIDTH, count_from, load, maximum, minimum, repeat, smallest, sqrt, store, where

MEMORY_SIDE = 128  # cells; the visit memory wraps around, so its size does not depend on the map's


@kernel
def mark_safe(ranges: np.ndarray, robot: int, reach: np.ndarray, spans: np.ndarray, safe: np.ndarray) -> bool:
    """Mark the actions whose `reach` (actions, beams) every beam exceeds. Returns whether any is."""
    width = ranges.shape[1]
    any_safe = False
    for action in range(len(reach)):
        room = repeat(1)
        for beam in range(spans[action, 0], spans[action, 1], WIDTH):
            room = minimum(room, load(ranges, robot * width + beam) - load(reach, action * width + beam))
        safe[robot, action] = (room < 0) == 0
        any_safe |= safe[robot, action]
    return any_safe


@helper
def pool(ranges: np.ndarray, robot: int, sectors: np.ndarray, out: np.ndarray, at: int) -> None:
    """Write the shortest range of each sector, given as (first beam, stop), into `out[robot, at:]`."""
    start = robot * ranges.shape[1]
    for sector in range(len(sectors)):
        beam, stop = sectors[sector, 0], sectors[sector, 1]
        if stop - beam < WIDTH:
            nearest = where(count_from(beam) < stop, load(ranges, start + beam), math.inf)
        else:
            nearest = load(ranges, start + stop - WIDTH)
            while beam < stop - WIDTH:
                nearest = minimum(nearest, load(ranges, start + beam))
                beam += WIDTH
        out[robot, at + sector] = smallest(nearest)


@helper
def _forbid_dithering(robot: int, last_action: int, allowed: np.ndarray, undoing: np.ndarray, out: np.ndarray) -> None:
    for action in range(out.shape[1]):
        out[robot, action] = allowed[robot, action] and not undoing[last_action, action]


@kernel
def encode_pooled(
    first: int, stop: int, ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
    undoing: np.ndarray, sensible: np.ndarray, sectors: np.ndarray, max_range: float, probes: np.ndarray, cell: float,
    familiarity: np.ndarray, visits: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """The pooled scan, the goal, the last action, the guard's verdicts and the visit memory of each active robot."""
    actions, wrap = safe.shape[1], MEMORY_SIDE - 1
    for robot in range(first, stop):
        now = status[robot]
        if not now["active"]:
            continue
        _forbid_dithering(robot, now["last_action"], allowed, undoing, sensible)
        pool(ranges, robot, sectors, out, integer(0))
        for sector in range(0, len(sectors), WIDTH):
            at = robot * out.shape[1] + sector
            pooled = load(out, at)
            nearness = 1 / sqrt(minimum(maximum(pooled, 0.0625), max_range))
            store(out, at, where(count_from(sector) < len(sectors), nearness - 0.75, pooled))
        at = len(sectors)
        out[robot, at], out[robot, at + 1] = math.sin(now["goal_bearing"]), math.cos(now["goal_bearing"])
        out[robot, at + 2] = 2 / (2 + now["goal_distance"])
        at += 3
        for action in range(actions):
            out[robot, at + action] = action == now["last_action"]
            out[robot, at + actions + action] = not safe[robot, action]
        at += 2 * actions

        if now["fresh"]:
            for i in range(visits.shape[1]):
                visits[robot, i] = 0
        x, y = np.float32(now["x"] / cell), np.float32(now["y"] / cell)
        cos, sin = np.float32(math.cos(now["heading"])), np.float32(math.sin(now["heading"]))
        for i in range(probes.shape[1]):
            column = int(np.floor(x + probes[0, i] * cos - probes[1, i] * sin))
            row = int(np.floor(y + probes[0, i] * sin + probes[1, i] * cos))
            out[robot, at + i] = familiarity[visits[robot, np.uint64((row & wrap) * MEMORY_SIDE + (column & wrap))]]
        for i in range(-1, 2):  # a visit also marks the cells around it, or the probes would miss thin trails
            for j in range(-1, 2):
                visited = ((int(np.floor(y)) + i) & wrap) * MEMORY_SIDE + ((int(np.floor(x)) + j) & wrap)
                visits[robot, visited] = min(visits[robot, visited] + (1 if i or j else 2), 255)


@kernel
def append(values: np.ndarray, out: np.ndarray, at: int) -> int:
    """Copy (N, K) values into `out[:, at:]`, within ±4. Returns the next free column."""
    for robot in range(len(out)):
        for i in range(values.shape[1]):
            out[robot, at + i] = min(max(values[robot, i], -4), 4)
    return int(at + values.shape[1])


@kernel
def append_guidance(guidance: np.ndarray, out: np.ndarray, at: int) -> int:
    """The direction of each of the plan's two points, the farther one's bearing and distance, and the plan's length."""
    for robot in range(len(out)):
        x = y = distance = 0.0
        for i, column in enumerate((NEAR_X, AIM_X)):
            x, y = guidance[robot, column], guidance[robot, column + 1]
            distance = math.sqrt(x * x + y * y) + 1e-6
            out[robot, at + 2 * i], out[robot, at + 2 * i + 1] = 2 * x / distance, 2 * y / distance
        out[robot, at + 4], out[robot, at + 5] = math.atan2(y, x), min(distance / 3, 2)
        out[robot, at + 6] = 4 / (4 + guidance[robot, REMAINING])
    return at + 7


@kernel
def encode_thesis(
    first: int, stop: int, ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
    undoing: np.ndarray, sensible: np.ndarray, beams: np.ndarray, max_range: float, compass: int, out: np.ndarray,
) -> None:  # fmt: skip
    """Shift in the newest scan's `beams`. An episode's first scan fills every place."""
    newest, scale = out.shape[1] - compass - len(beams), np.float32(1 / max_range)
    for robot in range(first, stop):
        now, row = status[robot], out[robot]
        if not now["active"]:
            continue
        _forbid_dithering(robot, now["last_action"], allowed, undoing, sensible)
        for i in range(newest):
            row[np.uint64(i)] = row[np.uint64(i + len(beams))]
        for at in range(0 if now["fresh"] else newest, newest + 1, len(beams)):
            for i in range(len(beams)):
                row[np.uint64(at + i)] = min(ranges[robot, beams[i]] * scale, np.float32(1))
        point = int((now["goal_bearing"] / (2 * math.pi) + 0.5) * compass) % compass
        for i in range(compass):
            row[newest + len(beams) + i] = i == point
