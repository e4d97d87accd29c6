"""Priors on floor that a robot has not seen: that straight walls go on, and that doors lead to dead ends."""

import math

import numpy as np

from core.compiling import helper
from core.geometry import STEP_X, STEP_Y
from robot.perception.mapping.occupancy_grid import BLOCKED, MARGIN, PRESUMED, SEEN, SIDE, TRODDEN, VISTA, include

# In cells.
HIDING_JUMP, SAME_WALL = 2.5, 1.9  # between neighbouring returns
WAVER = 0.62  # that a straight wall's returns may stray from its line
STRAIGHT, EXTENSION = 3.3, 20  # how long a wall must be, and how far it is then presumed to go on
WITHIN = 60


@helper
def _wall_direction(
    bins: np.ndarray, directions: np.ndarray, cell: float, end: int, inwards: int
) -> tuple[float, float]:
    """The direction in which a straight wall runs out at bin `end`, or (0, 0) if the returns there are not one."""
    x, y, i = bins[end] * directions[end, 0], bins[end] * directions[end, 1], end
    dx = dy = length = 0.0
    while length < STRAIGHT * cell:
        if not (0 <= i + inwards < len(bins) and abs(bins[i + inwards] - bins[i]) < SAME_WALL * cell):
            return 0.0, 0.0
        i += inwards
        dx, dy = x - bins[i] * directions[i, 0], y - bins[i] * directions[i, 1]
        length = math.sqrt(dx * dx + dy * dy)
    for j in range(end, i, inwards):
        if abs((bins[j] * directions[j, 0] - x) * dy - (bins[j] * directions[j, 1] - y) * dx) > WAVER * cell * length:
            return 0.0, 0.0
    return dx / length, dy / length


@helper
def extend_walls(
    header: np.void, cells: np.ndarray, x: float, y: float, heading: float, bins: np.ndarray, directions: np.ndarray,
    cell: float, max_range: float,
) -> None:  # fmt: skip
    """Presume that a straight wall which passes behind something nearer, or out of view, goes on to known floor."""
    cos, sin = math.cos(heading), math.sin(heading)
    farthest = min(min(min(x, y, SIDE - x, SIDE - y) - MARGIN - EXTENSION, WITHIN) * cell, max_range)
    for end in range(len(bins)):
        for inwards in (-1, 1):
            beside = end - inwards
            if bins[end] >= farthest or (0 <= beside < len(bins) and bins[beside] > bins[end] - HIDING_JUMP * cell):
                continue
            dx, dy = _wall_direction(bins, directions, cell, end, inwards)
            for step in range(EXTENSION if dx or dy else 0):
                ahead = bins[end] / cell * directions[end, 0] + step * dx
                aside = bins[end] / cell * directions[end, 1] + step * dy
                px, py = x + ahead * cos - aside * sin, y + ahead * sin + aside * cos
                at = int(py - 0.5) * SIDE + int(px - 0.5)
                if step > 2 and cells[int(py) * SIDE + int(px)] & SEEN:
                    break
                include(header, px, py)
                for corner in (0, 1, SIDE, SIDE + 1):
                    cells[at + corner] |= PRESUMED


@helper
def is_doorway(cells: np.ndarray, at: int) -> bool:
    """Whether a cell lies between two walls, where the robot has neither been nor seen far beyond."""
    if cells[at] & (SEEN | TRODDEN | VISTA) != SEEN:
        return False
    for k in range(4):
        across = (STEP_Y[k] * SIDE + STEP_X[k]) * (2 if k & 1 else 3)
        if cells[at + across] & BLOCKED and cells[at - across] & BLOCKED:
            return True
    return False
