"""The layout of the spatial index, and distances to what it holds.

The index is an array of blocks, each (ROWS, 16) float32: sixteen things side by side.
A BOXES block has rows min x, min y, max x, max y, and each child's block number after the root.
A SEGMENTS block has x1, y1, x2, y2, and whether each is LOW, ONE_SIDED or TWO_SIDED.
A CIRCLES block has x, y, radius. The last row holds the block's kind. Unused lanes lie FAR away.
"""

import numpy as np

from core.compiling import helper
from core.simd import WIDTH, Lanes, aligned_copy, load, maximum, minimum
from simulator.worlds.world import World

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
    x1, y1 = load(blocks, at), load(blocks, at + WIDTH)
    return x1 - x, y1 - y, load(blocks, at + 2 * WIDTH) - x, load(blocks, at + 3 * WIDTH) - y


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


def build_index(world: World) -> np.ndarray:
    """(blocks, ROWS, 16) float32, root first, in metres from the world's lower left corner."""
    left, bottom, _, _ = world.bounds
    ends = world.segments - (left, bottom, left, bottom)
    sides = np.where(np.arange(len(ends)) < world.edge_count, ONE_SIDED, TWO_SIDED)
    sides[world.edge_count - sum(map(len, world.low)) : world.edge_count] = LOW
    boxes = np.hstack([np.minimum(ends[:, :2], ends[:, 2:]), np.maximum(ends[:, :2], ends[:, 2:])])
    levels = [_pack(np.column_stack([ends, sides]), boxes, SEGMENTS)]
    if len(world.circles):
        circles = world.circles - (left, bottom, 0)
        centres, radii = circles[:, :2], circles[:, 2:]
        levels.append(_pack(circles, np.hstack([centres - radii, centres + radii]), CIRCLES))

    boxes, built = np.concatenate([level_boxes for _, level_boxes in levels]), 0
    while len(boxes) > 1:
        numbers = np.arange(built, built + len(boxes))
        built += len(boxes)
        levels.append(_pack(np.column_stack([boxes, numbers]), boxes, BOXES))
        boxes = levels[-1][1]

    blocks = join_indexes([level_blocks[::-1] for level_blocks, _ in reversed(levels)])
    branches = blocks[:, KIND_ROW, 0] == BOXES
    blocks[branches, 4] = len(blocks) - 1 - blocks[branches, 4]  # they were numbered with the root last
    return blocks


def join_indexes(indexes: list[np.ndarray]) -> np.ndarray:
    """Blocks laid end to end in aligned memory."""
    return aligned_copy(indexes).reshape(-1, ROWS, WIDTH)


def new_stack() -> np.ndarray:
    """Scratch space for one thread's walks through an index."""
    return np.zeros((STACK_DEPTH, 4), np.float32)


def _pack(items: np.ndarray, boxes: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """Group neighbouring items into blocks. Returns the blocks and the box around each."""
    order = _order_by_place(boxes[:, :2] + boxes[:, 2:])
    count = -(-len(items) // WIDTH)
    lanes = np.zeros((count * WIDTH, ROWS), np.float32)
    lanes[:, : 2 if kind == CIRCLES else 4] = FAR
    lanes[: len(items), : items.shape[1]] = items[order]
    lanes[:, KIND_ROW] = kind
    starts, boxes = np.arange(count) * WIDTH, boxes[order]
    around = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    return lanes.reshape(count, WIDTH, ROWS).transpose(0, 2, 1), around


def _order_by_place(centres: np.ndarray) -> np.ndarray:
    """An order in which each run of 16 is compact: halve every group along its longer side."""
    order = np.arange(len(centres))
    size = 1 << (len(centres) - 1).bit_length()
    while size > WIDTH:
        points, starts = centres[order], np.arange(0, len(centres), size)
        extents = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
        group = np.arange(len(centres)) // size
        along = np.where((extents[:, 0] > extents[:, 1])[group], points[:, 0], points[:, 1])
        order = order[np.argsort(group * (np.ptp(along) + 1) + along, kind="stable")]
        size //= 2
    return order
