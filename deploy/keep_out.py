"""Makes keep-out zones solid, by drawing them into the scan."""

import math

import numpy as np

from core.compiling import kernel
from core.geometry import wrap
from core.trigonometry import direction

HEEDED_WITHIN = 8.0  # m


@kernel
def draw_zones(
    cells: np.ndarray, side: float, x: float, y: float, first: float, spacing: float, ranges: np.ndarray
) -> None:
    """Shorten the `ranges` of a lidar at (x, y) to (K, 2) square cells. One that is inside a zone may leave it."""
    for cell in cells:
        if max(abs(cell[0] - x), abs(cell[1] - y)) < 0.75 * side:
            return
    middle, turn = (len(ranges) - 1) / 2 * spacing, round(math.tau / spacing)
    for cell in cells:
        dx, dy = cell[0] - x, cell[1] - y
        if dx * dx + dy * dy < HEEDED_WITHIN**2:
            distance = math.sqrt(dx * dx + dy * dy)
            at, half = (wrap(direction(dx, dy) - first - middle) + middle) / spacing, 0.75 * side / distance / spacing
            for beam in range(math.floor(at - half), math.ceil(at + half) + 1):
                if beam % turn < len(ranges):
                    ranges[beam % turn] = min(ranges[beam % turn], distance - side / 2)
