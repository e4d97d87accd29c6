"""Shortest paths on a roadmap: a grid of tiles, each with at most one spot where the robot fits.

A tile is TILE × TILE fine cells. It is narrower than the robot, so it never has room on both
sides of a wall. Links between tiles are decided on the fine cells, so narrow doors stay open.
The grid has BORDER empty tiles on every side, which spares the kernels any bounds checks.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import STEP_X, STEP_Y
from core.simd import lowest_bit
from simulator.worlds.raster import CLEAR

TILE = 4
BORDER = 2
CELLS_PER_RADIUS = 3.5
NO_SPOT = 1e9
_DIRECTION = np.array([[5, 6, 7], [4, 16, 0], [3, 2, 1]])  # by row and column step, plus one


@kernel
def link_tiles(image: np.ndarray, cell: float, spots: np.ndarray, links: np.ndarray) -> None:
    """Fill `spots` (tiles, 2), in metres from the image's corner, and the link bits of each tile."""
    columns = image.shape[1] // TILE
    for tile in range(len(links)):
        bottom, left = tile // columns * TILE, tile % columns * TILE
        best, bits = NO_SPOT, 0
        for i in range(TILE):
            for j in range(TILE):
                if image[bottom + i, left + j] != CLEAR:
                    continue
                off_centre = (i - 1.5) * (i - 1.5) + (j - 1.5) * (j - 1.5)
                if off_centre < best:
                    best = off_centre
                    spots[tile, 0], spots[tile, 1] = (left + j + 0.5) * cell, (bottom + i + 0.5) * cell
                for k in range(8):
                    y, x = i + STEP_Y[k], j + STEP_X[k]
                    if image[bottom + y, left + x] == CLEAR:
                        bits |= 1 << _DIRECTION[y // TILE + 1, x // TILE + 1]
        links[tile] = bits & 0xFF
    for tile in range(len(links)):
        for k in range(8):
            after = (k + 1) % 8
            if (
                links[tile] >> k & links[tile] >> after & 1
                and links[tile + STEP_Y[k] * columns + STEP_X[k]] >> after & 1
                and links[tile + STEP_Y[after] * columns + STEP_X[after]] >> k & 1
            ):
                links[tile] |= 256 << k


@kernel
def label_parts(links: np.ndarray, columns: int, queue: np.ndarray, parts: np.ndarray) -> None:
    """Number the connected parts of the roadmap from 1, in zeroed `parts`."""
    part = 0
    for seed in range(len(links)):
        if parts[seed] or not links[seed]:
            continue
        part += 1
        parts[seed], queue[0], top = part, seed, 1
        while top:
            top -= 1
            tile = queue[top]
            for k in range(8):
                other = tile + STEP_Y[k] * columns + STEP_X[k]
                if links[tile] >> k & 1 and not parts[other]:
                    parts[other], queue[top] = part, other
                    top += 1


@kernel
def spread(
    spots: np.ndarray, links: np.ndarray, columns: int, stride: float, queue: np.ndarray, count: int,
    queued: np.ndarray, field: np.ndarray,
) -> None:  # fmt: skip
    """Spread distances from the first `count` tiles of `queue`, a ring whose length is a power of two.

    Tiles wait until a horizon, moving `stride` metres a round, reaches them. That is nearly
    Dijkstra's order without a heap, and a tile that improves later is queued again.
    """
    head, tail, horizon, wrap = 0, count, 0.0, len(queue) - 1
    while head < tail:
        horizon += stride
        for _ in range(tail - head):
            tile = queue[head & wrap]
            head += 1
            here = field[tile]
            if here > horizon:
                queue[tail & wrap] = tile
                tail += 1
                continue
            queued[tile] = False
            bits = integer(links[tile])
            while bits:
                k = lowest_bit(bits)
                bits &= bits - 1
                other = tile + STEP_Y[k] * columns + STEP_X[k]
                dx, dy = spots[other, 0] - spots[tile, 0], spots[other, 1] - spots[tile, 1]
                there = here + np.float32(math.sqrt(dx * dx + dy * dy))
                if there < field[other]:
                    field[other] = there
                    if not queued[other]:
                        queued[other], queue[tail & wrap] = True, other
                        tail += 1


@kernel
def enter(
    spots: np.ndarray, spots_at: int, field: np.ndarray, field_at: int, columns: int, tile_size: float,
    x: float, y: float,
) -> tuple[int, float]:  # fmt: skip
    """The best tile by which a robot at (x, y) joins the roadmap, and its whole distance to go."""
    centre = int(y / tile_size) * columns + int(x / tile_size)
    diameter = 2 * CELLS_PER_RADIUS / TILE * tile_size  # a nearer spot cannot be behind a wall
    best_tile, best = -1, math.inf
    for i in range(-1, 2):
        for j in range(-1, 2):
            tile = centre + i * columns + j
            dx, dy = spots[spots_at + tile, 0] - x, spots[spots_at + tile, 1] - y
            gap = math.sqrt(dx * dx + dy * dy)
            if gap < diameter and gap + field[field_at + tile] < best:
                best_tile, best = tile, gap + field[field_at + tile]
    return best_tile, best


@helper
def downhill(spots: np.ndarray, links: np.ndarray, columns: int, field: np.ndarray, tile: int) -> int:
    """The next tile on the way down `field`, or -1 at the bottom."""
    best_tile, best = -1, math.inf
    for k in range(16):
        other = tile + STEP_Y[k] * columns + STEP_X[k]
        if links[tile] >> k & 1 and field[other] < field[tile]:
            dx, dy = spots[other, 0] - spots[tile, 0], spots[other, 1] - spots[tile, 1]
            total = field[other] + math.sqrt(dx * dx + dy * dy)
            if total < best:
                best_tile, best = other, total
    return best_tile


@kernel
def descend(spots: np.ndarray, links: np.ndarray, columns: int, field: np.ndarray, tile: int, route: np.ndarray) -> int:
    """Follow `field` down from `tile`, writing the tiles into `route`. Returns their number."""
    count = 0
    while tile >= 0 and count < len(route):
        route[count] = tile
        count += 1
        tile = downhill(spots, links, columns, field, tile)
    return count
