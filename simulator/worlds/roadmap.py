"""Where a disc of a given radius can go in a world, and how far it is."""

import math
from functools import cached_property

import numpy as np

from core.errors import UserError
from simulator.worlds import distance_fields, raster
from simulator.worlds.world import Region, World

MAX_CELLS = 600_000_000


def paint(world: World, left: float, bottom: float, cell: float, shape: tuple[int, int], reach: float) -> np.ndarray:
    """A (rows, columns) image of the world's signed distances; see `raster.paint`."""
    image = np.zeros(shape, np.uint8)
    raster.paint(world.segments, world.edge_count, world.circles, left, bottom, cell, reach, image)
    return image


def free_area(world: World, cells: int = 4_000_000) -> float:
    """Square metres of floor, counted on a grid of about `cells` cells."""
    left, bottom, right, top = world.bounds
    cell = max(math.sqrt((right - left) * (top - bottom) / cells), 1e-3)
    shape = (math.ceil((top - bottom) / cell), math.ceil((right - left) / cell))
    return int(np.count_nonzero(paint(world, left, bottom, cell, shape, 1.0) >= raster.SURFACE)) * cell**2


class Roadmap:
    """The tiles of `distance_fields` for one world and one radius.

    A gap is open if it is wider than the disc by one cell, which is radius / 3.5.

    Attributes:
        spots: (tiles, 2) a place in each tile where the disc fits, in metres from `corner`.
        parts: (tiles,) the connected part that each tile lies in, or 0 where there is no room.
    """

    def __init__(self, world: World, radius: float) -> None:
        cell = radius / distance_fields.CELLS_PER_RADIUS
        self.radius, self.tile_size = radius, distance_fields.TILE * cell
        left, bottom, right, top = world.bounds
        self.corner = np.array([left, bottom]) - distance_fields.BORDER * self.tile_size
        self.rows, self.columns = (
            math.ceil(side / self.tile_size) + 2 * distance_fields.BORDER for side in (top - bottom, right - left)
        )
        tiles = self.rows * self.columns
        if tiles * distance_fields.TILE**2 > MAX_CELLS:
            raise UserError(
                f"{right - left:,.0f} × {top - bottom:,.0f} m is too large for a robot of radius {radius:g} m: "
                f"the limit is {MAX_CELLS * cell**2:,.0f} m². Crop the map, or check its scale."
            )
        shape = (self.rows * distance_fields.TILE, self.columns * distance_fields.TILE)
        image = paint(world, self.corner[0], self.corner[1], cell, shape, distance_fields.CELLS_PER_RADIUS)
        self.spots = np.full((tiles, 2), distance_fields.NO_SPOT, np.float32)
        self.links = np.zeros(tiles, np.uint16)
        distance_fields.link_tiles(image, cell, self.spots, self.links)
        self.parts = np.zeros(tiles, np.int32)
        del image
        distance_fields.label_parts(self.links, self.columns, np.empty(tiles, np.int32), self.parts)

    @cached_property
    def part_sizes(self) -> np.ndarray:
        """(parts + 1,) tiles in each part, with 0 for part 0."""
        most = int(self.parts.max(initial=1)) + 1
        sizes = sum(np.bincount(self.parts[at : at + 2**20], minlength=most) for at in range(0, len(self.parts), 2**20))
        return np.concatenate([[0], np.asarray(sizes)[1:]])

    def tiles_near(self, x: float, y: float, distance: float) -> tuple[np.ndarray, np.ndarray]:
        """The tiles whose spots lie within `distance` of a point, and how far each is."""
        x, y = x - self.corner[0], y - self.corner[1]
        rows, columns = (
            np.arange(
                max(int((at - distance) / self.tile_size), 0), min(int((at + distance) / self.tile_size) + 1, count)
            )
            for at, count in ((y, self.rows), (x, self.columns))
        )
        tiles = (rows[:, None] * self.columns + columns).ravel()
        gaps = np.hypot(self.spots[tiles, 0] - x, self.spots[tiles, 1] - y)
        near = (gaps <= distance) & (self.parts[tiles] > 0)
        return tiles[near], gaps[near]

    def part_at(self, x: float, y: float) -> int:
        """The part in which a robot at (x, y) stands, or 0 if it has no room to move."""
        tiles, gaps = self.tiles_near(x, y, 1.5 * self.tile_size)
        return int(self.parts[tiles[gaps.argmin()]]) if len(tiles) else 0

    def tiles_of(self, goal: Region) -> tuple[np.ndarray, np.ndarray]:
        """The tiles in or beside `goal`, on either side of any wall, and the metres from each to its edge."""
        # A small goal can lie between spots; the extra reach is less than the robot's radius.
        tiles, gaps = self.tiles_near(goal.x, goal.y, goal.radius + 0.85 * self.tile_size)
        return tiles, np.maximum(gaps - goal.radius, 0)

    def field(self, tiles: np.ndarray, metres: np.ndarray, field: np.ndarray | None = None) -> np.ndarray:
        """(tiles,) metres from each spot to the nearest of `tiles`, which begin at `metres`; infinite with no way.

        A `field` that is given is lowered in place, which visits only the tiles that change.
        """
        field = np.full(len(self.links), np.inf, np.float32) if field is None else field
        queued = np.zeros(len(field), bool)
        queue = np.empty(1 << len(field).bit_length(), np.int32)
        field[tiles], queued[tiles], queue[: len(tiles)] = metres, True, tiles
        distance_fields.spread(self.spots, self.links, self.columns, self.tile_size, queue, len(tiles), queued, field)
        return field

    def descend(self, field: np.ndarray, x: float, y: float, most: int | None = None) -> np.ndarray:
        """(K, 2) the spots, `most` at most, from (x, y) down to the goal of `field`. Empty if there is no way."""
        tile, distance = distance_fields.enter(
            self.spots, 0, field, 0, self.columns, self.tile_size, x - self.corner[0], y - self.corner[1]
        )
        if tile < 0:
            return np.empty((0, 2))
        route = np.empty(most or int(distance / self.tile_size * distance_fields.TILE) + 2, np.int32)
        count = distance_fields.descend(self.spots, self.links, self.columns, field, tile, route)
        return np.asarray(self.spots[route[:count]] + self.corner)
