"""Builds the spatial index that the lidar and the collision test walk (see `kernels.tree`)."""

import numpy as np

from simulator.kernels import tree
from simulator.kernels.lanes import WIDTH, aligned_copy
from simulator.world import World


def build_index(world: World) -> np.ndarray:
    """(blocks, ROWS, 16) float32, root first, in metres from the world's lower left corner."""
    left, bottom, _, _ = world.bounds
    ends = world.segments - (left, bottom, left, bottom)
    sides = np.where(np.arange(len(ends)) < world.edge_count, tree.ONE_SIDED, tree.TWO_SIDED)
    sides[world.edge_count - sum(map(len, world.low)) : world.edge_count] = tree.LOW
    boxes = np.hstack([np.minimum(ends[:, :2], ends[:, 2:]), np.maximum(ends[:, :2], ends[:, 2:])])
    levels = [_pack(np.column_stack([ends, sides]), boxes, tree.SEGMENTS)]
    if len(world.circles):
        circles = world.circles - (left, bottom, 0)
        centres, radii = circles[:, :2], circles[:, 2:]
        levels.append(_pack(circles, np.hstack([centres - radii, centres + radii]), tree.CIRCLES))

    boxes, built = np.concatenate([level_boxes for _, level_boxes in levels]), 0
    while len(boxes) > 1:
        numbers = np.arange(built, built + len(boxes))
        built += len(boxes)
        levels.append(_pack(np.column_stack([boxes, numbers]), boxes, tree.BOXES))
        boxes = levels[-1][1]

    blocks = join_indexes([level_blocks[::-1] for level_blocks, _ in reversed(levels)])
    branches = blocks[:, tree.KIND_ROW, 0] == tree.BOXES
    blocks[branches, 4] = len(blocks) - 1 - blocks[branches, 4]  # they were numbered with the root last
    return blocks


def join_indexes(indexes: list[np.ndarray]) -> np.ndarray:
    """Blocks laid end to end in aligned memory."""
    return aligned_copy(indexes).reshape(-1, tree.ROWS, WIDTH)


def new_stack() -> np.ndarray:
    """Scratch space for one thread's walks through an index."""
    return np.zeros((tree.STACK_DEPTH, 4), np.float32)


def _pack(items: np.ndarray, boxes: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """Group neighbouring items into blocks. Returns the blocks and the box around each."""
    order = _order_by_place(boxes[:, :2] + boxes[:, 2:])
    count = -(-len(items) // WIDTH)
    lanes = np.zeros((count * WIDTH, tree.ROWS), np.float32)
    lanes[:, : 2 if kind == tree.CIRCLES else 4] = tree.FAR
    lanes[: len(items), : items.shape[1]] = items[order]
    lanes[:, tree.KIND_ROW] = kind
    starts, boxes = np.arange(count) * WIDTH, boxes[order]
    around = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    return lanes.reshape(count, WIDTH, tree.ROWS).transpose(0, 2, 1), around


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
