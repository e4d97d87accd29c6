"""The layout of the spatial index, and distances to what it holds.

The index is an array of blocks, each (ROWS, 16) float32: sixteen things side by side.
A BOXES block has rows min x, min y, max x, max y, and each child's block number after the root.
A SEGMENTS block has x1, y1, x2, y2, and whether each is LOW, ONE_SIDED or TWO_SIDED.
A CIRCLES block has x, y, radius. The last row holds the block's kind. Unused lanes lie FAR away.
"""

import numpy as np

from simulator.kernels.jit import helper
from simulator.kernels.lanes import WIDTH, Lanes, load, maximum, minimum

BOXES, SEGMENTS, CIRCLES = 0, 1, 2
LOW, ONE_SIDED, TWO_SIDED = -1, 0, 1
ROWS = 6
KIND_ROW = 5
FAR = 1e8
STACK_DEPTH = 8 * WIDTH  # enough for 16**7 obstacles


@helper
def row(blocks: np.ndarray, block: int, number: int) -> Lanes:
    return load(blocks, (block * ROWS + number) * WIDTH)


@helper
def relative(blocks: np.ndarray, block: int, x: float, y: float) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The two points of each box or segment, as seen from (x, y)."""
    at = block * ROWS * WIDTH
    return (
        load(blocks, at) - x,
        load(blocks, at + WIDTH) - y,
        load(blocks, at + 2 * WIDTH) - x,
        load(blocks, at + 3 * WIDTH) - y,
    )


@helper
def box_distance_squared(x1: Lanes, y1: Lanes, x2: Lanes, y2: Lanes) -> Lanes:
    dx, dy = maximum(maximum(x1, 0 - x2), 0), maximum(maximum(y1, 0 - y2), 0)
    return dx * dx + dy * dy


@helper
def segment_distance_squared(x1: Lanes, y1: Lanes, x2: Lanes, y2: Lanes) -> Lanes:
    ex, ey = x2 - x1, y2 - y1
    along = minimum(maximum((0 - x1 * ex - y1 * ey) / (ex * ex + ey * ey + 1e-20), 0), 1)
    dx, dy = x1 + along * ex, y1 + along * ey
    return dx * dx + dy * dy
