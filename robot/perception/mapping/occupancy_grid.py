"""The occupancy grid that a robot draws for itself, from its scans and its odometry alone.

It is SIDE × SIDE cells, row by row. Each is one uint32 with the bit fields below. Distances here are in cells.
"""

import math

import numpy as np

from core.compiling import helper, integer, record
from core.geometry import wrap
from robot.perception.binning import bin_at

SIDE = 640
MARGIN = 10  # cells at the edge that stay empty, which spares the kernels any bounds checks
CELL_PER_RADIUS = 0.92

POINT = 0xFF  # 0, or 1 + where in the cell (15 × 15 places) a lidar return lies
# Counts of the returns within 1, 1.6 and 2.5 robot radii. Each has a mask, and the value that adds one to it.
BLOCKED_ONE, TIGHT_ONE, CLOSE_ONE = 1 << 8, 1 << 12, 1 << 17
BLOCKED, TIGHT, CLOSE = 15 * BLOCKED_ONE, 31 * TIGHT_ONE, 63 * CLOSE_ONE
SEEN = 1 << 23  # a beam has crossed it
SWEPT = 1 << 24  # one has done so from within SIGHT
VISTA = 1 << 25  # one has gone on far beyond it
STUCK_ONE = 1 << 26  # counts the times that the robot failed to get through here
STUCK = 7 * STUCK_ONE
TRODDEN = 1 << 29  # the robot has been here, so whatever is drawn here may well have moved
PRESUMED = 1 << 30  # it is in line with a wall
SHADED = 1 << 31  # a return has been within SHADE of it
# For each of a cell's 225 places, what a return there adds to the 7 × 7 cells around it.
_OFFSETS = np.arange(-3, 4) - (np.arange(15)[:, None] - 7) / 15
_RADII = np.hypot(_OFFSETS[:, None, :, None], _OFFSETS[None, :, None, :]).reshape(225, 7, 7) * CELL_PER_RADIUS
_STAMPS = ((_RADII < 1) * BLOCKED_ONE + (_RADII < 1.6) * TIGHT_ONE + (_RADII < 2.5) * CLOSE_ONE).astype(np.uint32)

SIGHT = 3.0  # m; an explorer has searched the floor that it has seen from this close
CLEAR_WITHIN = 20  # cells around the robot in which returns that have gone are erased at once
ERASE_WITHIN, DRAW_WITHIN = 56, 120  # cells within which they are erased at all, and a scan is drawn
SHADE, VISTA_BEYOND = 3, 30

# What is kept beside each grid:
#   left, bottom          where cell (0, 0) is in the grid's frame, in metres
#   x, y, goal_x, goal_y  the robot at the last scan, and the goal at the last search
#   anchor_x, anchor_y    where the robot has stayed since the stamp `anchored_at`
#   low_x to high_y       the bounds of what has been drawn
#   cursor, length        the robot's place along the planned path, and the path's length
#   now, drawn_at         the stamps of this reading, and of the last one that was drawn
#   mapped                whether a prior map is drawn on it
HEADER = record(
    "left bottom x y goal_x goal_y anchor_x anchor_y now planned_at anchored_at drawn_at",
    "serial ticks low_x low_y high_x high_y cursor length",
    "mapped",
)


@helper
def _stamp(cells: np.ndarray, at: int, sign: int) -> None:
    """Add the return in cell `at` to its neighbours' counts, or take it away."""
    counts = _STAMPS[(cells[at] & POINT) - 1]
    for i in range(7):
        for j in range(7):
            cells[np.uint64(at + (i - 3) * SIDE + j - 3)] += np.uint32(sign) * counts[i, j]


@helper
def _shade(cells: np.ndarray, at: int) -> None:
    for i in range(-SHADE, SHADE + 1):
        for j in range(-SHADE, SHADE + 1):
            cells[np.uint64(at + i * SIDE + j)] |= np.uint32(SHADED * (i * i + j * j <= SHADE * SHADE + SHADE))


@helper
def include(header: np.void, x: float, y: float) -> None:
    """Grow the drawn area to hold a point."""
    header["low_x"], header["high_x"] = min(header["low_x"], int(x)), max(header["high_x"], int(x))
    header["low_y"], header["high_y"] = min(header["low_y"], int(y)), max(header["high_y"], int(y))


@helper
def _add_return(header: np.void, cells: np.ndarray, x: float, y: float) -> None:
    at = int(y) * SIDE + int(x)
    cells[at] |= 1 + int((y - int(y)) * 15) * 15 + int((x - int(x)) * 15)
    _stamp(cells, at, integer(1))
    include(header, x, y)


@helper
def draw_prior(header: np.void, cells: np.ndarray, occupied: np.ndarray, cell: float) -> None:
    """Add the (K, 2) points of a prior map as returns, which scans may erase. The floor between them is known."""
    for i in range(len(occupied)):
        x, y = (occupied[i, 0] - header["left"]) / cell, (occupied[i, 1] - header["bottom"]) / cell
        if min(x, y, SIDE - x, SIDE - y) > MARGIN and not cells[int(y) * SIDE + int(x)] & POINT:
            _add_return(header, cells, x, y)
    for row in range(header["low_y"], min(header["high_y"] + 1, SIDE)):
        for column in range(header["low_x"], min(header["high_x"] + 1, SIDE)):
            cells[row * SIDE + column] |= SEEN | VISTA
    header["mapped"] = True


@helper
def wipe(header: np.void, cells: np.ndarray, middle_x: float, middle_y: float, cell: float) -> None:
    """Begin a blank grid around a point in the grid's frame."""
    for row in range(max(header["low_y"] - MARGIN, 0), min(header["high_y"] + MARGIN, SIDE)):
        for column in range(max(header["low_x"] - MARGIN, 0), min(header["high_x"] + MARGIN, SIDE)):
            cells[np.uint64(row * SIDE + column)] = 0
    header["left"], header["bottom"] = middle_x - SIDE / 2 * cell, middle_y - SIDE / 2 * cell
    header["low_x"] = header["low_y"] = SIDE
    header["high_x"] = header["high_y"] = header["ticks"] = header["cursor"] = header["length"] = 0
    header["anchor_x"] = header["anchor_y"] = 0.0
    header["planned_at"] = header["drawn_at"] = -math.inf
    header["mapped"] = False


@helper
def scroll(header: np.void, cells: np.ndarray, right: int, up: int, cell: float) -> None:
    """Move the grid's frame by so many cells, keeping the returns that stay on it."""
    for i in range(SIDE):
        for j in range(SIDE):  # in this order no cell is overwritten before it is read
            row, column = i if up >= 0 else SIDE - 1 - i, j if right >= 0 else SIDE - 1 - j
            stays = 0 <= row + up < SIDE and 0 <= column + right < SIDE
            cells[row * SIDE + column] = cells[(row + up) * SIDE + column + right] if stays else 0
    header["left"], header["bottom"] = header["left"] + right * cell, header["bottom"] + up * cell
    header["x"], header["y"] = header["x"] - right, header["y"] - up
    header["low_x"], header["high_x"] = max(header["low_x"] - right, 0), min(header["high_x"] - right, SIDE)
    header["low_y"], header["high_y"] = max(header["low_y"] - up, 0), min(header["high_y"] - up, SIDE)
    header["cursor"], header["length"], header["planned_at"], header["mapped"] = 0, 0, -math.inf, False


@helper
def erase_gone(
    header: np.void, cells: np.ndarray, x: float, y: float, heading: float, bins: np.ndarray, angles: np.ndarray,
    cell: float, max_range: float,
) -> None:  # fmt: skip
    """Erase the returns that the scan now sees through: walkers, noise and drift leave them.

    Each call does every other row nearby, and every sixteenth farther off.
    """
    per_radian, cos, sin = 1 / (angles[1] - angles[0]), math.cos(heading), math.sin(heading)
    low_x, high_x, phase = max(header["low_x"], MARGIN), min(header["high_x"] + 1, SIDE - MARGIN), header["ticks"]
    low_y, high_y = max(header["low_y"], MARGIN), min(header["high_y"] + 1, SIDE - MARGIN)
    for row in range(max(int(y) - ERASE_WITHIN, low_y), min(int(y) + ERASE_WITHIN, high_y)):
        near = (row + phase) & 1 == 0 and abs(row - y) < CLEAR_WITHIN
        width = ERASE_WITHIN if (row + phase) & 15 == 0 else CLEAR_WITHIN * near
        for column in range(max(int(x) - width, low_x), min(int(x) + width, high_x)):
            code = integer(cells[np.uint64(row * SIDE + column)] & POINT) - 1
            if code < 0:
                continue
            dx, dy = column + (code % 15 + 0.5) / 15 - x, row + (code // 15 + 0.5) / 15 - y
            distance = math.sqrt(dx * dx + dy * dy) * cell
            middle = bin_at(angles, dx * cos + dy * sin, dy * cos - dx * sin)
            gone = 0 <= middle < len(bins) and bins[middle] > distance + 0.06
            if gone:
                spread = 1 + int(0.04 / (distance + 1e-6) * per_radian)
                beyond = max_range * (spread <= middle < len(bins) - spread)
                for i in range(max(middle - spread, 0), min(middle + spread + 1, len(bins))):
                    beyond = min(beyond, bins[i])
                # No return proves nothing, since a blind sector reads the same, unless it is dead ahead.
                gone = beyond > distance + 0.06 and (beyond < max_range or abs(wrap(angles[middle])) < 0.5)
            if gone or distance < 0.8 * cell:
                _stamp(cells, row * SIDE + column, integer(-1))
                cells[row * SIDE + column] &= ~POINT


@helper
def _mark_crossed(
    cells: np.ndarray, x: float, y: float, dx: float, dy: float, first: int, stop: int, swept: int
) -> None:
    across, up = int(dx * 65536), int(dy * 65536)  # fixed point, with 16 bits of fraction
    column, row = int(x * 65536) + first * across, int(y * 65536) + first * up
    for step in range(first, stop):
        marks = SEEN | SWEPT * (step < swept) | VISTA * (step < stop - VISTA_BEYOND)
        cells[np.uint64((row >> 16) * SIDE + (column >> 16))] |= marks
        column, row = column + across, row + up


@helper
def draw_scan(
    header: np.void, cells: np.ndarray, x: float, y: float, heading: float, bins: np.ndarray, directions: np.ndarray,
    cell: float, max_range: float, noise: float, still: np.ndarray,
) -> None:  # fmt: skip
    """Add the `still` returns. Mark the floor that the beams cross."""
    cos, sin = math.cos(heading), math.sin(heading)
    moved, header["x"], header["y"] = math.hypot(x - header["x"], y - header["y"]) * (header["ticks"] > 1), x, y
    farthest, swept, scale = min(x, y, SIDE - x, SIDE - y) - MARGIN, int(SIGHT / cell), 1 / cell
    blur = min(noise * scale, 1.0)
    for behind in range(3):
        cells[int(y - behind * sin) * SIDE + int(x - behind * cos)] |= TRODDEN * (behind == 0 or moved > behind - 0.5)
    for i in range(len(bins)):
        dx, dy = directions[i, 0] * cos - directions[i, 1] * sin, directions[i, 0] * sin + directions[i, 1] * cos
        hit, distance = bins[i] < max_range, bins[i] * scale
        if hit and still[i] and distance < min(farthest, DRAW_WITHIN):
            depth = distance + blur  # or noise would narrow every door
            px, py = x + depth * dx, y + depth * dy
            at = int(py) * SIDE + int(px)
            keep = not (cells[at] | cells[int(py + 2 * blur * dy) * SIDE + int(px + 2 * blur * dx)]) & POINT
            if keep and distance > CLEAR_WITHIN:  # something far off in the middle of known floor is passing by
                keep = not cells[at] & cells[at - 1] & cells[at + 1] & cells[at - SIDE] & cells[at + SIDE] & SEEN
            if keep:
                _add_return(header, cells, px, py)
            if keep or (header["mapped"] and cells[at] & BLOCKED and not cells[at] & SHADED):
                _shade(cells, at)
        phase = i + 3 * header["ticks"]
        if not phase & 1:  # near the robot fewer beams do, as they lie closer than a cell
            reach = min(distance if hit else min(max_range, SIGHT + 0.5) * scale, farthest, DRAW_WITHIN)
            include(header, x + reach * dx, y + reach * dy)
            _mark_crossed(cells, x, y, dx, dy, 16 if phase & 2 else 8 if phase & 4 else 0, int(reach), swept)
