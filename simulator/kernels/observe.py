"""What is computed from readings alone: the guard's verdicts and the pooled observation."""

import math

import numpy as np

from simulator.kernels.jit import kernel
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


@kernel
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


@kernel
def encode_pooled(
    ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, sectors: np.ndarray, max_range: float,
    probes: np.ndarray, cell: float, familiarity: np.ndarray, visits: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """The default observation of each active robot; `encoders.PooledEncoder` gives its layout."""
    actions, wrap = safe.shape[1], MEMORY_SIDE - 1
    for robot in range(len(status)):
        now = status[robot]
        if not now["active"]:
            continue
        pool(ranges, robot, sectors, out, np.int64(0))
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
        for i in range(len(probes)):
            column = int(np.floor(x + probes[i, 0] * cos - probes[i, 1] * sin))
            row = int(np.floor(y + probes[i, 0] * sin + probes[i, 1] * cos))
            out[robot, at + i] = familiarity[visits[robot, np.uint64((row & wrap) * MEMORY_SIDE + (column & wrap))]]
        for i in range(-1, 2):  # a visit also marks the cells around it, or the probes would miss thin trails
            for j in range(-1, 2):
                visited = ((int(np.floor(y)) + i) & wrap) * MEMORY_SIDE + ((int(np.floor(x)) + j) & wrap)
                visits[robot, visited] = min(visits[robot, visited] + (1 if i or j else 2), 255)
