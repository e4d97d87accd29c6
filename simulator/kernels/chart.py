"""The map that a robot draws for itself, from its scans and its odometry alone.

A chart is SIDE × SIDE cells. Each is one uint32 holding the fields below. Distances here are in cells.
"""

import math

import numpy as np

from simulator.kernels.coverage import SIGHT
from simulator.kernels.jit import helper
from simulator.kernels.movers import is_mover
from simulator.kernels.records import record
from simulator.kernels.walkers import RADIUS

SIDE = 640
MARGIN = 8  # cells at the edge that stay empty, which spares the kernels any bounds checks
CELL_PER_RADIUS = 0.92

POINT = 0xFF  # 0, or 1 + where in the cell (15 × 15) a return lies
BLOCKED_ONE, TIGHT_ONE, CLOSE_ONE = 1 << 8, 1 << 13, 1 << 18  # counts of the returns within three distances
BLOCKED, TIGHT, CLOSE = 31 * BLOCKED_ONE, 31 * TIGHT_ONE, 63 * CLOSE_ONE
SEEN, SWEPT = 1 << 24, 1 << 25  # a beam has crossed it; one has from within SIGHT
STUCK_ONE = 1 << 26  # counts the times that the robot failed to get through here
STUCK = 7 * STUCK_ONE
_RINGS = (1 / CELL_PER_RADIUS, 1.6 / CELL_PER_RADIUS, 2.5 / CELL_PER_RADIUS)

CLEAR_WITHIN = 28  # cells around the robot in which returns that have gone are erased
RAY_STRIDE = 4

# `left` and `bottom` place cell (0, 0) in the odometry frame, in metres; the four ends bound what has been drawn.
SHEET = record(
    "left bottom goal_x goal_y anchor_x anchor_y",
    "serial ticks low_x low_y high_x high_y cursor length planned_at anchored_at",
)


@helper
def _stamp(cells: np.ndarray, at: int, sign: int) -> None:
    """Add the return in cell `at` to its neighbours' counts, or take it away."""
    code = (cells[at] & POINT) - 1
    x, y = (code % 15 - 7) / 15, (code // 15 - 7) / 15
    for i in range(-3, 4):
        for j in range(-3, 4):
            square = (j - x) * (j - x) + (i - y) * (i - y)
            counts = (square < _RINGS[0] ** 2) * BLOCKED_ONE + (square < _RINGS[1] ** 2) * TIGHT_ONE + (square < _RINGS[2] ** 2) * CLOSE_ONE
            cells[at + i * SIDE + j] += sign * counts


@helper
def include(sheet: np.void, x: float, y: float) -> None:
    """Grow the drawn area to hold a point."""
    sheet["low_x"], sheet["high_x"] = min(sheet["low_x"], int(x)), max(sheet["high_x"], int(x))
    sheet["low_y"], sheet["high_y"] = min(sheet["low_y"], int(y)), max(sheet["high_y"], int(y))


@helper
def wipe(sheet: np.void, cells: np.ndarray, middle_x: float, middle_y: float, cell: float) -> None:
    """Begin a blank chart around a point in the odometry frame."""
    for row in range(max(sheet["low_y"] - MARGIN, 0), min(sheet["high_y"] + MARGIN, SIDE)):
        for column in range(max(sheet["low_x"] - MARGIN, 0), min(sheet["high_x"] + MARGIN, SIDE)):
            cells[np.uint64(row * SIDE + column)] = 0
    sheet["left"], sheet["bottom"] = middle_x - SIDE / 2 * cell, middle_y - SIDE / 2 * cell
    sheet["low_x"] = sheet["low_y"] = SIDE
    sheet["high_x"] = sheet["high_y"] = sheet["ticks"] = sheet["cursor"] = sheet["length"] = sheet["anchored_at"] = 0
    sheet["anchor_x"] = sheet["anchor_y"] = 0.0
    sheet["planned_at"] = -1000


@helper
def erase_gone(
    cells: np.ndarray, x: float, y: float, heading: float, bins: np.ndarray, angles: np.ndarray, cell: float,
    max_range: float, phase: int,
) -> None:  # fmt: skip
    """Erase, in every other row, the returns that the scan now sees through: walkers, noise and drift leave them."""
    per_radian, cos, sin = 1 / (angles[1] - angles[0]), math.cos(heading), math.sin(heading)
    first_row = max(int(y) - CLEAR_WITHIN, MARGIN)
    for row in range(first_row + ((first_row + phase) & 1), min(int(y) + CLEAR_WITHIN, SIDE - MARGIN), 2):
        for column in range(max(int(x) - CLEAR_WITHIN, MARGIN), min(int(x) + CLEAR_WITHIN, SIDE - MARGIN)):
            code = np.int64(cells[np.uint64(row * SIDE + column)] & POINT) - 1
            if code < 0:
                continue
            dx, dy = column + (code % 15 + 0.5) / 15 - x, row + (code // 15 + 0.5) / 15 - y
            distance = math.sqrt(dx * dx + dy * dy) * cell
            middle = int((math.atan2(np.float32(dy * cos - dx * sin), np.float32(dx * cos + dy * sin)) - angles[0]) * per_radian + 0.5)
            spread = 1 + int(0.04 / distance * per_radian)
            gone = spread <= middle < len(bins) - spread
            if gone:
                beyond = np.float32(max_range)
                for i in range(middle - spread, middle + spread + 1):
                    beyond = min(beyond, bins[i])
                # No return proves nothing, since a blind sector reads the same, unless it is dead ahead.
                gone = beyond > distance + 0.06 and (beyond < max_range or abs(angles[middle]) < 0.5)
            if gone or distance < 0.8 * cell:
                _stamp(cells, row * SIDE + column, np.int64(-1))
                cells[row * SIDE + column] &= ~POINT


@helper
def draw_scan(
    sheet: np.void, cells: np.ndarray, x: float, y: float, heading: float, bins: np.ndarray, directions: np.ndarray,
    cell: float, max_range: float, tracks: np.ndarray,
) -> None:  # fmt: skip
    """Add the scan's returns, except those on movers, and mark what a share of its beams cross."""
    cos, sin = math.cos(heading), math.sin(heading)
    farthest = min(x, y, SIDE - x, SIDE - y) - MARGIN
    for i in range(len(bins)):
        dx, dy = directions[i, 0] * cos - directions[i, 1] * sin, directions[i, 0] * sin + directions[i, 1] * cos
        hit, distance = bins[i] < max_range, bins[i] / cell
        if hit and distance < min(farthest, 3 * CLEAR_WITHIN):
            px, py = x + distance * dx, y + distance * dy
            at = int(py) * SIDE + int(px)
            keep = not cells[at] & POINT
            for j in range(len(tracks) if keep else 0):
                if is_mover(tracks[j]):
                    gap = math.hypot(sheet["left"] + px * cell - tracks[j]["x"], sheet["bottom"] + py * cell - tracks[j]["y"])
                    keep &= gap > RADIUS + 0.1
            if keep:
                cells[at] |= 1 + int(py % 1 * 15) * 15 + int(px % 1 * 15)
                _stamp(cells, at, np.int64(1))
                include(sheet, px, py)
        if (i + sheet["ticks"]) % RAY_STRIDE == 0:
            reach = min(distance if hit else min(max_range, SIGHT + 0.5) / cell, farthest, 2 * CLEAR_WITHIN)
            include(sheet, x + reach * dx, y + reach * dy)
            for step in range(int(reach)):
                cells[np.uint64(int(y + step * dy) * SIDE + int(x + step * dx))] |= SEEN | SWEPT if step * cell < SIGHT - cell else SEEN
