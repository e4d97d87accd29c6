"""Path planning on a robot's own occupancy grid: A* to the goal, or Dijkstra's search to a frontier."""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import STEP_X, STEP_Y, wrap
from robot.perception.mapping.occupancy_grid import (
    BLOCKED,
    BLOCKED_ONE,
    CELL_PER_RADIUS,
    CLOSE,
    MARGIN,
    POINT,
    PRESUMED,
    SEEN,
    SHADED,
    SIDE,
    STUCK,
    STUCK_ONE,
    SWEPT,
    TIGHT,
    TRODDEN,
)
from robot.perception.mapping.priors import is_doorway

LONGEST_PATH = 2048  # cells
HEAP_SIZE = 1 << 20
CELL, COST = 0, 1  # the columns of a path
# A cell's entry in `best`, from the lowest bit: the direction of the step into it, whether that step was a double one,
# whether the cell is closed, the cost so far, and in the top half the search's number, so that nothing needs clearing.
DIRECTION, DOUBLE, CLOSED, COST_SHIFT, NEXT_SEARCH = 7, 8, 16, 5, 1 << 32
HEAP_CELL = 0xFFFFF  # a heap entry holds the estimated total, then the estimate to go as a tie-break, then this cell
STRAIGHT, DIAGONAL = 128, 181  # the lengths of steps
# The cost of crossing a cell. A wall is dear rather than impossible, since the grid may be wrong,
# and dearer the more returns bear it out.
OPEN, UNKNOWN, CLOSE_COST, TIGHT_COST, STUCK_COST, WALL_COST = 10, 16, 4, 22, 120, 3000
PRESUMED_COST, SHADED_COST = 200, 90  # on top of UNKNOWN: a wall probably hides there
PINCH_COST, SNUG = 1000, 1.55  # for a gap just as wide as the robot; it falls to 0 at this many widths
HEARSAY_COST = 1200
NO_GAP = 9.0
DOOR_COST, DOOR_FREE_WITHIN = 600, 32
FRONTIER_MASS = 18  # of the 25 cells around a frontier must be unswept, or it is a crumb
CRUMB_COST, TURN_COST = 1500, 30  # the latter for each radian


@helper
def cost_of(value: int) -> int:
    failures, base = (value & STUCK) // STUCK_ONE, OPEN if value & SEEN else UNKNOWN
    if value & BLOCKED and not value & (SHADED | TRODDEN):  # only a prior map says so
        return int(base + HEARSAY_COST * (1 + failures))
    if value & BLOCKED:
        returns = min((value & BLOCKED) // BLOCKED_ONE + (value & POINT > 0), 3)
        return int(base + (STUCK_COST if value & TRODDEN else WALL_COST * returns * returns) * (1 + failures))
    if not value & SEEN:
        base += PRESUMED_COST * (value & PRESUMED > 0) + SHADED_COST * (value & SHADED > 0)
    return int(base + failures * STUCK_COST + (TIGHT_COST if value & TIGHT else CLOSE_COST if value & CLOSE else 0))


@helper
def _return_in(cells: np.ndarray, at: int, i: int, j: int) -> tuple[float, float]:
    """Where the return lies in the cell that is i rows and j columns from `at`."""
    code = integer(cells[np.uint64(at + i * SIDE + j)] & POINT) - 1
    return j + (code % 15 - 7) / 15, i + (code // 15 - 7) / 15


@helper
def _gap_width(cells: np.ndarray, at: int) -> float:
    """In widths of the robot, from the return nearest a cell to those across from it. Cells are too coarse."""
    x = y = width = NO_GAP
    for opposite in (False, True):
        for i in range(-2, 3):
            for j in range(-2, 3):
                if cells[np.uint64(at + i * SIDE + j)] & POINT:
                    px, py = _return_in(cells, at, i, j)
                    if not opposite and px * px + py * py < x * x + y * y:
                        x, y = px, py
                    elif opposite and px * x + py * y < 0:
                        width = min(width, math.sqrt((px - x) ** 2 + (py - y) ** 2) * CELL_PER_RADIUS / 2)
    return width if x * x + y * y > 0.35 else 0.0


@helper
def cost_at(cells: np.ndarray, at: int, value: int) -> int:
    """`cost_of` the `value` of a cell, mended by the true width of any gap that the cell lies in."""
    if not value & TIGHT or value & POINT:
        return cost_of(value)
    width = _gap_width(cells, at)
    if width < 1 or width == NO_GAP:
        return cost_of(value) + WALL_COST // 2 * (width < 1 and not value & (BLOCKED | TRODDEN))
    return cost_of(value & ~BLOCKED) + int(PINCH_COST * (max(SNUG - width, 0) / (SNUG - 1)) ** 2)


@helper
def _toll(to_go: float) -> int:
    """For entering a doorway, `to_go` cells from the goal. Close by, it is probably the goal's own door."""
    return int(DOOR_COST * min(max((to_go - DOOR_FREE_WITHIN) / DOOR_FREE_WITHIN, 0), 1))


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
def search(
    header: np.void, cells: np.ndarray, start: int, goal: int, heading: float, best: np.ndarray, heap: np.ndarray,
    path: np.ndarray,
) -> None:  # fmt: skip
    """A* to cell `goal`, or Dijkstra to the best frontier if `goal` is negative. Writes (cell, cost) into `path`.

    Away from walls it keeps to cells with even coordinates, which quarters the work.
    """
    best[0] += NEXT_SEARCH
    number, goal_x, goal_y = best[0], goal % SIDE, goal // SIDE
    low_x, high_x = max(header["low_x"] - 8, MARGIN - 6), min(header["high_x"] + 8, SIDE - MARGIN + 6)
    low_y, high_y = max(header["low_y"] - 8, MARGIN - 6), min(header["high_y"] + 8, SIDE - MARGIN + 6)
    usual = OPEN if header["mapped"] else UNKNOWN
    best[start], heap[0], size, end, end_cost = number, start, 1, -1, 1 << 40
    while 0 < size < HEAP_SIZE - 8:
        size -= 1
        at = _pop(heap, size) & HEAP_CELL
        if best[at] & CLOSED:
            continue
        best[at] |= CLOSED
        spent, x, y = (best[at] - number) >> COST_SHIFT, at % SIDE, at // SIDE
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
        roomy = goal >= 0 and not cells[at] & (CLOSE | STUCK)
        stride = 1 + (roomy and not (x | y) & 1)
        toll = 0 if roomy or goal < 0 or is_doorway(cells, at) else _toll(math.hypot(x - goal_x, y - goal_y))
        for k in range(8):
            to_x, to_y = x + stride * STEP_X[k], y + stride * STEP_Y[k]
            other = to_y * SIDE + to_x
            value, estimate = integer(cells[other]), 0
            if (best[other] >= number and best[other] & CLOSED) or (roomy and (to_x | to_y) & 1 and not value & CLOSE):
                continue
            if goal >= 0:
                dx, dy = abs(to_x - goal_x), abs(to_y - goal_y)
                estimate = usual * max(dx, dy) + usual * (DIAGONAL - STRAIGHT) * min(dx, dy) // STRAIGHT
                if max(dx, dy) <= 1:
                    value &= ~BLOCKED
            if at == start:
                value &= ~BLOCKED
            cost = cost_at(cells, integer(other), value)
            if goal < 0 and cost >= WALL_COST:
                continue
            total = spent + cost * stride * (DIAGONAL if k & 1 else STRAIGHT) // STRAIGHT
            if toll and is_doorway(cells, other):
                total += toll
            if best[other] < number or total < (best[other] - number) >> COST_SHIFT:
                best[other] = number | total << COST_SHIFT | (stride - 1) * DOUBLE | k
                _push(heap, size, (total + estimate) << 32 | min(estimate >> 3, 0xFFF) << 20 | other)
                size += 1
    # Walk back from the end, with the heap as scratch space, and write the cells out in reverse.
    header["cursor"], header["length"], header["planned_at"] = 0, 0, header["now"]
    count, heap[0] = int(end >= 0), end
    while end >= 0 and end != start:
        step = best[end]
        for _ in range(2 if step & DOUBLE else 1):
            end -= STEP_Y[step & DIRECTION] * SIDE + STEP_X[step & DIRECTION]
            heap[count], count = end, count + 1
    header["length"] = min(count, LONGEST_PATH)
    for i in range(header["length"]):
        at = heap[count - 1 - i]
        path[i, CELL], path[i, COST] = at, cost_at(cells, integer(at), integer(cells[at]))
