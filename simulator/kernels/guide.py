"""Plans on a robot's own chart: to the goal, hoping that the unknown is open, or else to a frontier."""

import math

import numpy as np

from simulator.kernels import chart
from simulator.kernels.chart import BLOCKED, CLOSE, MARGIN, SEEN, SIDE, STUCK, STUCK_ONE, SWEPT, TIGHT, TRODDEN
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.motion import wrap
from simulator.kernels.paths import STEP_X, STEP_Y

LONGEST_PATH = 2048  # cells
HEAP_SIZE = 1 << 20
# The cost of crossing a cell. A wall is dear rather than impossible, since the chart may be wrong.
OPEN, UNKNOWN, CLOSE_COST, TIGHT_COST, STUCK_COST, WALL_COST = 10, 16, 4, 22, 120, 20_000
REPLAN_EVERY = 24  # decisions
PATIENCE = 12  # decisions in one place before the way ahead is marked as stuck
NEAR, FAR = 5, 30  # cells along the path to the two points that drivers are told of
FRONTIER_MASS = 18  # of the 25 cells around a frontier must be unswept, or it is a crumb
CRUMB_COST, TURN_COST = 1500, 30  # the latter for each radian

# The guidance, in metres in the robot's frame: a near point, the farthest one in sight, and the path's length.
NEAR_X, NEAR_Y, AIM_X, AIM_Y, REMAINING = range(5)


@helper
def _cost(value: int) -> int:
    failures, base = (value & STUCK) // STUCK_ONE, OPEN if value & SEEN else UNKNOWN
    if value & BLOCKED:
        return int(base + (STUCK_COST if value & TRODDEN else WALL_COST) * (1 + failures))
    return int(base + failures * STUCK_COST + (TIGHT_COST if value & TIGHT else CLOSE_COST if value & CLOSE else 0))


@helper
def _push(heap: np.ndarray, size: int, key: int) -> int:
    while size and heap[(size - 1) >> 1] > key:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = key
    return size


@helper
def _pop(heap: np.ndarray, size: int) -> int:
    """Remove the least key from a heap whose last entry is at `size`."""
    least, key, at = heap[0], heap[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[at], at = heap[child], child
    heap[at] = key
    return int(least)


@helper
def _frontier_cost(cells: np.ndarray, at: int, start: int, heading: float) -> int:
    mass = 0
    for i in range(-2, 3):
        for j in range(-2, 3):
            mass += not cells[at + i * SIDE + j] & (SWEPT | BLOCKED)
    turn = wrap(math.atan2(at // SIDE - start // SIDE, at % SIDE - start % SIDE) - heading)
    return int(TURN_COST * abs(turn)) + CRUMB_COST * (mass < FRONTIER_MASS)


@helper
def _search(
    sheet: np.void,
    cells: np.ndarray,
    start: int,
    goal: int,
    heading: float,
    best: np.ndarray,
    heap: np.ndarray,
    path: np.ndarray,
) -> None:
    """A* to cell `goal`, or Dijkstra to the best frontier if `goal` is negative. Writes (cell, cost) into `path`.

    `best` packs, for each cell, the search's number, the cost so far, a closed bit and the step taken.
    """
    best[0] += 1 << 32
    search, goal_x, goal_y = best[0], goal % SIDE, goal // SIDE
    low_x, high_x = max(sheet["low_x"] - 5, MARGIN - 4), min(sheet["high_x"] + 5, SIDE - MARGIN + 4)
    low_y, high_y = max(sheet["low_y"] - 5, MARGIN - 4), min(sheet["high_y"] + 5, SIDE - MARGIN + 4)
    best[start], heap[0], size, end, end_cost = search, start, 1, -1, 1 << 40
    while 0 < size < HEAP_SIZE - 8:
        size -= 1
        at = _pop(heap, size) & 0xFFFFF
        if best[at] & 8:
            continue
        best[at] |= 8
        spent, x, y = (best[at] - search) >> 4, at % SIDE, at // SIDE
        if goal >= 0 and max(abs(x - goal_x), abs(y - goal_y)) <= 1:
            end = at
            break
        if goal < 0 and spent >= end_cost:
            break
        if goal < 0 and not cells[at] & (SWEPT | TIGHT):
            total = spent + _frontier_cost(cells, at, start, heading)
            if total < end_cost:
                end, end_cost = at, total
            if not cells[at] & SEEN:
                continue
        if not (low_x < x < high_x and low_y < y < high_y):
            continue
        for k in range(8):
            other = at + STEP_Y[k] * SIDE + STEP_X[k]
            value, estimate = integer(cells[other]), 0
            if goal >= 0:
                dx, dy = abs(x + STEP_X[k] - goal_x), abs(y + STEP_Y[k] - goal_y)
                estimate = UNKNOWN * max(dx, dy) + UNKNOWN * 53 * min(dx, dy) // 128
                if max(dx, dy) <= 1:
                    value &= ~BLOCKED
            if at == start:
                value &= ~BLOCKED
            if goal < 0 and value & BLOCKED and not value & TRODDEN:
                continue
            total = spent + (_cost(value) * 181 // 128 if k & 1 else _cost(value))
            if best[other] < search or (not best[other] & 8 and total < (best[other] - search) >> 4):
                best[other] = search | total << 4 | k
                _push(heap, size, (total + estimate) << 32 | min(estimate >> 3, 0xFFF) << 20 | other)
                size += 1
    steps, at = 0, end
    while end >= 0 and at != start:
        at, steps = at - STEP_Y[best[at] & 7] * SIDE - STEP_X[best[at] & 7], steps + 1
    sheet["cursor"], sheet["length"], sheet["planned_at"] = (
        0,
        min(steps + 1, LONGEST_PATH) if end >= 0 else 0,
        sheet["ticks"],
    )
    for i in range(steps if end >= 0 else -1, -1, -1):
        if i < LONGEST_PATH:
            path[i, 0], path[i, 1] = end, _cost(integer(cells[end]))
        end -= STEP_Y[best[end] & 7] * SIDE + STEP_X[best[end] & 7]


@helper
def _offset(at: int, x: float, y: float) -> tuple[float, float]:
    return at % SIDE + 0.5 - x, at // SIDE + 0.5 - y


@helper
def _is_stale(sheet: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float) -> bool:
    """Move the cursor up to the robot. Returns whether it has left the path, or the path has grown dearer."""
    nearest = math.inf
    for i in range(sheet["cursor"], min(sheet["cursor"] + 12, sheet["length"])):
        dx, dy = _offset(integer(path[i, 0]), x, y)
        if dx * dx + dy * dy < nearest:
            sheet["cursor"], nearest = i, dx * dx + dy * dy
    dearer = 0
    for i in range(sheet["cursor"] + 1, sheet["length"] - 1):
        dearer += _cost(integer(cells[path[i, 0]])) - path[i, 1]
    return nearest > 16 or dearer > 8 * OPEN


@helper
def _in_sight(cells: np.ndarray, x: float, y: float, at: int) -> bool:
    dx, dy = _offset(at, x, y)
    steps = int(math.sqrt(dx * dx + dy * dy) * 1.3) + 1
    for step in range(2, steps):
        if cells[int(y + dy * step / steps) * SIDE + int(x + dx * step / steps)] & (TIGHT | STUCK):
            return False
    return True


@helper
def _mark_stuck(sheet: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float) -> bool:
    """If the robot has stayed in one place for long, make the way ahead dearer."""
    if math.hypot(x - sheet["anchor_x"], y - sheet["anchor_y"]) > 5:
        sheet["anchor_x"], sheet["anchor_y"], sheet["anchored_at"] = x, y, sheet["ticks"]
    if sheet["ticks"] - sheet["anchored_at"] < PATIENCE or not sheet["length"]:
        return False
    sheet["anchored_at"] = sheet["ticks"]
    ahead = path[min(sheet["cursor"] + 3, sheet["length"] - 1), 0]
    chart.include(sheet, float(ahead % SIDE), float(ahead // SIDE))
    for i in range(-1, 2):
        for j in range(-1, 2):
            if cells[ahead + i * SIDE + j] & STUCK != STUCK:
                cells[ahead + i * SIDE + j] += STUCK_ONE
    return True


@kernel
def guide(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, tracks: np.ndarray, status: np.ndarray, cell: float,
    max_range: float, explores: bool, sheets: np.ndarray, charts: np.ndarray, paths: np.ndarray, best: np.ndarray,
    heap: np.ndarray, guidance: np.ndarray,
) -> None:  # fmt: skip
    """Draw each active robot's scan on its chart, plan again if need be, and fill its row of `guidance`."""
    for robot in range(len(status)):
        now, sheet, cells, path = status[robot], sheets[robot], charts[robot], paths[robot]
        if not now["active"]:
            continue
        heading, to_goal = now["heading"], now["goal_distance"]
        along_x, along_y = math.cos(heading + now["goal_bearing"]), math.sin(heading + now["goal_bearing"])
        x, y = (now["x"] - sheet["left"]) / cell, (now["y"] - sheet["bottom"]) / cell
        if sheet["serial"] != now["serial"] or min(x, y, SIDE - x, SIDE - y) < 3 * MARGIN:
            ahead = min(to_goal / 2, SIDE * cell / 4)
            chart.wipe(sheet, cells, now["x"] + ahead * along_x, now["y"] + ahead * along_y, cell)
            sheet["serial"], x, y = (
                now["serial"],
                (now["x"] - sheet["left"]) / cell,
                (now["y"] - sheet["bottom"]) / cell,
            )
        sheet["ticks"] += 1
        chart.erase_gone(cells, x, y, heading, bins[robot], angles, cell, max_range, sheet["ticks"])
        chart.draw_scan(
            sheet, cells, x, y, heading, bins[robot], directions, cell, max_range, tracks[robot], 4 if explores else 8
        )
        chart.include(sheet, x, y)

        stale = _is_stale(sheet, cells, path, x, y) | _mark_stuck(sheet, cells, path, x, y)
        goal, due = -1, sheet["ticks"] - sheet["planned_at"] >= REPLAN_EVERY
        if explores:
            stale = sheet["length"] > 0 and (stale or (cells[path[sheet["length"] - 1, 0]] & SWEPT) > 0)
        else:  # a goal beyond the chart is sought at its edge
            goal_x = min(max(x + to_goal / cell * along_x, MARGIN), SIDE - MARGIN)
            goal_y = min(max(y + to_goal / cell * along_y, MARGIN), SIDE - MARGIN)
            chart.include(sheet, goal_x, goal_y)
            goal = int(goal_y) * SIDE + int(goal_x)
            stale |= math.hypot(goal_x - sheet["goal_x"], goal_y - sheet["goal_y"]) > 2 + to_goal / cell / 16
            if stale or due:
                sheet["goal_x"], sheet["goal_y"] = goal_x, goal_y
        if stale or due:
            _search(sheet, cells, int(y) * SIDE + int(x), goal, heading, best, heap, path)

        last = sheet["length"] - 1
        near = aim = min(sheet["cursor"] + NEAR, last)
        while near > sheet["cursor"] + 2 and not _in_sight(cells, x, y, integer(path[near, 0])):
            near = aim = near - 1
        while aim < min(sheet["cursor"] + FAR, last) and _in_sight(cells, x, y, integer(path[min(aim + 3, last), 0])):
            aim = min(aim + 3, last)
        cos, sin = math.cos(heading), math.sin(heading)
        for column, i in ((NEAR_X, near), (AIM_X, aim)):
            dx, dy = (0.0, 0.0) if last < 0 else _offset(integer(path[i, 0]), x, y)
            if i == last and not explores and to_goal < FAR * cell:
                dx, dy = to_goal / cell * along_x, to_goal / cell * along_y
            guidance[robot, column], guidance[robot, column + 1] = (
                (dx * cos + dy * sin) * cell,
                (dy * cos - dx * sin) * cell,
            )
        guidance[robot, REMAINING] = (sheet["length"] - sheet["cursor"]) * cell


@kernel
def probe_unswept(status: np.ndarray, sheets: np.ndarray, charts: np.ndarray, cell: float, out: np.ndarray) -> None:
    """(N, directions, 2) the share of unswept cells within 6 m and from 6 to 12 m, up to the first wall."""
    steps = int(6 / cell)
    for robot in range(len(status)):
        now, sheet = status[robot], sheets[robot]
        if not now["active"]:
            continue
        x, y = (now["x"] - sheet["left"]) / cell, (now["y"] - sheet["bottom"]) / cell
        for direction in range(out.shape[1]):
            angle = now["heading"] + 2 * math.pi * direction / out.shape[1]
            dx, dy = math.cos(angle), math.sin(angle)
            out[robot, direction, 0] = out[robot, direction, 1] = 0
            for step in range(2, min(2 * steps, int(min(x, y, SIDE - x, SIDE - y)) - 1)):
                value = charts[robot, int(y + step * dy) * SIDE + int(x + step * dx)]
                if value & BLOCKED:
                    break
                if not value & SWEPT:
                    out[robot, direction, step // steps] += 1 / steps
