"""What is computed from readings alone: the guard's verdicts and the pooled observation."""

import math

import numpy as np

from simulator.kernels.guide import AIM_X, NEAR_X, REMAINING
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.lanes import (
    WIDTH,
    Lanes,
    count_bits,
    count_from,
    lane,
    load,
    lowest_bit,
    maximum,
    minimum,
    repeat,
    round_down,
    smallest,
    sqrt,
    store,
    where,
)
from simulator.kernels.trig import cos_sin, direction

MEMORY_SIDE = 128  # cells; the visit memory wraps around, so its size does not depend on the map's


@kernel
def mark_safe(ranges: np.ndarray, robot: int, reach: np.ndarray, spans: np.ndarray, safe: np.ndarray) -> bool:
    """Mark the actions whose `reach` every beam exceeds. Returns whether any is.

    The last row of `reach` is the most of any action, so most of the scan needs one comparison.
    """
    width, actions, unsafe = ranges.shape[1], len(reach) - 1, 0
    for group in range(spans[0], spans[1], 64 * WIDTH):
        close = 0
        for block in range(min(64, (spans[1] - group) // WIDTH)):
            beam = group + block * WIDTH
            close |= integer((load(ranges, robot * width + beam) < load(reach, actions * width + beam)) != 0) << block
        while close:
            beam = group + lowest_bit(close) * WIDTH
            close &= close - 1
            measured = load(ranges, robot * width + beam)
            for action in range(actions):
                unsafe |= integer((measured < load(reach, action * width + beam)) != 0) << action
    for action in range(actions):
        safe[robot, action] = not unsafe >> action & 1
    return bool(count_bits(unsafe) < actions)


@helper
def pool(ranges: np.ndarray, robot: int, sectors: np.ndarray, out: np.ndarray) -> None:
    """Write the shortest range of each sector, given as (first beam, stop), into `out[robot]`."""
    start = robot * ranges.shape[1]
    for sector in range(len(sectors)):
        beam, stop = sectors[sector, 0], sectors[sector, 1]
        if WIDTH <= stop - beam <= 2 * WIDTH:
            nearest = minimum(load(ranges, start + beam), load(ranges, start + stop - WIDTH))
        else:
            nearest = repeat(math.inf)
            for first in range(beam, stop, WIDTH):
                nearest = minimum(nearest, where(count_from(first) < stop, load(ranges, start + first), math.inf))
        out[robot, np.uint64(sector)] = smallest(nearest)


@helper
def _forbid_dithering(robot: int, last_action: int, allowed: np.ndarray, undoing: np.ndarray, out: np.ndarray) -> None:
    for action in range(out.shape[1]):
        out[robot, action] = allowed[robot, action] and not undoing[last_action, action]


@helper
def _wrapped(cells: Lanes) -> Lanes:
    whole = round_down(cells)
    return whole - round_down(whole * (1 / MEMORY_SIDE)) * MEMORY_SIDE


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
        pool(ranges, robot, sectors, out)
        for sector in range(0, len(sectors), WIDTH):
            at = robot * out.shape[1] + sector
            pooled = load(out, at)
            nearness = 1 / sqrt(minimum(maximum(pooled, 0.0625), max_range))
            store(out, at, where(count_from(sector) < len(sectors), nearness - 0.75, pooled))
        at = len(sectors)
        out[robot, at + 1], out[robot, at] = cos_sin(now["goal_bearing"])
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
        cos, sin = cos_sin(now["heading"])
        for i in range(0, probes.shape[1], WIDTH):
            ahead, aside = load(probes, i), load(probes, probes.shape[1] + i)
            cells = _wrapped(y + ahead * sin + aside * cos) * MEMORY_SIDE + _wrapped(x + ahead * cos - aside * sin)
            for j in range(min(WIDTH, probes.shape[1] - i)):
                out[robot, np.uint64(at + i + j)] = familiarity[visits[robot, np.uint32(lane(cells, j))]]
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
        out[robot, at + 4], out[robot, at + 5] = direction(x, y), min(distance / 3, 2)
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
