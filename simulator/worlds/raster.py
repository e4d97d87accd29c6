"""A world as an image of signed distances. It serves both path planning and drawing."""

import math

import numpy as np

from core.compiling import helper, integer, kernel

SOLID, SURFACE, CLEAR = 0, 128, 255


@helper
def _cells(low: float, high: float, count: int) -> tuple[int, int]:
    """The half-open range of cells whose centres lie from `low` up to `high`."""
    return int(np.ceil(min(max(low, 0.0), count))), int(np.ceil(min(max(high, 0.0), count)))


@kernel
def paint(
    segments: np.ndarray, edge_count: int, circles: np.ndarray, left: float, bottom: float, cell: float,
    reach: float, image: np.ndarray,
) -> None:  # fmt: skip
    """Fill a zeroed (rows, columns) uint8 image, whose row 0 is at the bottom.

    A cell is CLEAR on floor at least `reach` cells from everything, SOLID as deep inside a solid,
    and in between proportional to its distance from the SURFACE.
    """
    rows, columns = image.shape
    left, bottom = left + cell / 2, bottom + cell / 2
    for i in range(edge_count):  # each edge changes the winding number of the cells to its right
        x1, y1 = (segments[i, 0] - left) / cell, (segments[i, 1] - bottom) / cell
        x2, y2 = (segments[i, 2] - left) / cell, (segments[i, 3] - bottom) / cell
        first, stop = _cells(min(y1, y2), max(y1, y2), rows)
        for row in range(first, stop):
            column = int(np.ceil(max(x1 + (row - y1) * (x2 - x1) / (y2 - y1), 0.0)))
            if column < columns:
                image[row, column] += 1 if y2 < y1 else 255
    for row in range(rows):
        winding = 0
        for column in range(columns):
            winding += int(np.int8(image[row, column]))
            image[row, column] = CLEAR if winding > 0 else SOLID
    scale = 127 / reach
    for i in range(len(segments)):
        x1, y1 = (segments[i, 0] - left) / cell, (segments[i, 1] - bottom) / cell
        ex, ey = (segments[i, 2] - segments[i, 0]) / cell, (segments[i, 3] - segments[i, 1]) / cell
        inverse_square = 1 / (ex * ex + ey * ey + 1e-20)
        first, stop = _cells(y1 + min(ey, 0.0) - reach, y1 + max(ey, 0.0) + reach, rows)
        for row in range(first, stop):
            dy = row - y1
            xa, xb = 0.0, ex
            if abs(ey) > 1e-9:
                xa = ex * min(max((dy - reach) / ey, 0.0), 1.0)
                xb = ex * min(max((dy + reach) / ey, 0.0), 1.0)
            begin, end = _cells(x1 + min(xa, xb) - reach, x1 + max(xa, xb) + reach, columns)
            for column in range(begin, end):
                dx = column - x1
                t = min(max((dx * ex + dy * ey) * inverse_square, 0.0), 1.0)
                px, py = dx - t * ex, dy - t * ey
                depth = int(math.sqrt(px * px + py * py) * scale)
                old = integer(image[row, column])
                image[row, column] = min(old, SURFACE + depth) if old >= SURFACE else max(old, SURFACE - 1 - depth)
    for i in range(len(circles)):
        x, y, radius = (circles[i, 0] - left) / cell, (circles[i, 1] - bottom) / cell, circles[i, 2] / cell
        first, stop = _cells(y - radius - reach, y + radius + reach, rows)
        begin, end = _cells(x - radius - reach, x + radius + reach, columns)
        for row in range(first, stop):
            for column in range(begin, end):
                gap = math.sqrt((column - x) * (column - x) + (row - y) * (row - y)) - radius
                image[row, column] = min(integer(image[row, column]), max(int(SURFACE + gap * scale), SOLID))
