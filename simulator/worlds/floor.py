"""Which of a map's free space a person would call the floor, and how much of that the robot cannot reach."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import shapely

from simulator.worlds.raster import CLEAR, SURFACE
from simulator.worlds.roadmap import Roadmap, paint
from simulator.worlds.world import World

WIDEST_DOORWAY = 2.4  # m; the outdoors does not come in through a narrower gap
SMALLEST_BUILDING = 12.0  # m²
SMALLEST_ROOM = 0.25  # m² that the robot's centre can reach; less is the inside of a cupboard
_MOST_CELLS = 2_000_000


class Zone(IntEnum):
    NONE, USED, CUT_OFF, MARGIN = range(4)


@dataclass(frozen=True, eq=False)
class Grid:
    """Square cells over a world, the bottom row first."""

    corner: np.ndarray
    cell: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, points: np.ndarray, finest: float, border: float = 0.0) -> Grid:
        corner, size = points.min(axis=0) - border, np.ptp(points, axis=0) + 2 * border
        cell = max(finest, math.sqrt(size.prod() / _MOST_CELLS))
        return cls(corner, cell, (int(size[1] / cell) + 1, int(size[0] / cell) + 1))

    def paint(self, world: World, reach: float) -> np.ndarray:
        return paint(world, self.corner[0], self.corner[1], self.cell, self.shape, reach)

    def cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of (..., 2) points."""
        columns, rows = np.moveaxis(((points - self.corner) / self.cell).astype(int), -1, 0)
        return rows.clip(0, self.shape[0] - 1), columns.clip(0, self.shape[1] - 1)

    def centres(self, chosen: np.ndarray) -> np.ndarray:
        """(K, 2) the middles of the cells that a (rows, columns) mask picks."""
        return np.asarray((np.argwhere(chosen)[:, ::-1] + 0.5) * self.cell + self.corner)


@dataclass(frozen=True, eq=False)
class Floor:
    """Attributes:
    parts: those of the roadmap in which episodes run, the largest first.
    margin: (rows, columns) of `grid`, the page around the building, if there is one.
    """

    world: World
    roadmap: Roadmap
    grid: Grid
    margin: np.ndarray | None
    parts: tuple[int, ...]

    @property
    def main_part(self) -> int:
        return self.parts[0]

    def is_margin(self, points: np.ndarray) -> np.ndarray:
        return np.zeros(len(points), bool) if self.margin is None else self.margin[self.grid.cells(points)]

    @cached_property
    def zones(self) -> np.ndarray:
        """(rows, columns) the Zone of each cell of `grid`."""
        roadmap, grid = self.roadmap, self.grid
        kinds = np.where(roadmap.part_sizes * roadmap.tile_size**2 >= SMALLEST_ROOM, Zone.CUT_OFF, Zone.NONE)
        kinds[list(self.parts)], kinds[0] = Zone.USED, Zone.NONE
        tiles = _sample_tiles(roadmap, grid)
        zones = np.zeros(grid.shape, np.uint8)
        zones[grid.cells(roadmap.spots[tiles] + roadmap.corner)] = kinds[roadmap.parts[tiles]]
        # The robot's centre keeps clear of the walls. Each zone grows up to them, and not through.
        image = grid.paint(self.world, 1.0)
        for last in range(math.ceil(2 * (roadmap.radius + roadmap.tile_size) / grid.cell), -1, -1):
            around = np.pad(zones, 1)
            beside = np.maximum.reduce([around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]])
            np.copyto(zones, beside, where=(zones == Zone.NONE) & (image >= (SURFACE + 64 if last else SURFACE)))
        if self.margin is not None:
            zones[self.margin & (zones != Zone.NONE)] = Zone.MARGIN
        return zones

    def area(self, zone: Zone) -> float:
        """Square metres."""
        return float(np.count_nonzero(self.zones == zone) * self.grid.cell**2)

    def zone_at(self, x: float, y: float) -> Zone:
        point = np.array([x, y])
        place = (point - self.grid.corner) / self.grid.cell
        on_grid = (place >= 0).all() and (place < self.grid.shape[::-1]).all()
        return Zone(self.zones[self.grid.cells(point)]) if on_grid else Zone.NONE

    @cached_property
    def has_unused(self) -> bool:
        """Whether any floor is cut off or in the margin."""
        return not self.world.generated and (self.cut_off > 0 or self.margin is not None)

    @cached_property
    def cut_off(self) -> float:
        """Square metres. Most maps have one part, and need no zones to tell."""
        rooms = np.flatnonzero(self.roadmap.part_sizes * self.roadmap.tile_size**2 >= SMALLEST_ROOM)
        return self.area(Zone.CUT_OFF) if set(rooms.tolist()) - set(self.parts) else 0.0

    @cached_property
    def summary(self) -> str:
        """A sentence, if any floor is cut off."""
        if self.cut_off < 0.5:
            return ""
        share = self.cut_off / (self.cut_off + self.area(Zone.USED))
        return f"{self.cut_off:,.0f} m² of floor ({max(share, 0.01):.0%}) is cut off, and no episode goes there."


def _sample_tiles(roadmap: Roadmap, grid: Grid) -> np.ndarray:
    """The tiles with room in them, thinned on a vast map to about one for each cell."""
    stride = max(int(grid.cell / roadmap.tile_size), 1)
    rows, columns = np.nonzero(roadmap.parts.reshape(roadmap.rows, -1)[::stride, ::stride])
    return np.asarray((rows * roadmap.columns + columns) * stride)


def find_floor(world: World, roadmap: Roadmap) -> Floor:
    """In order of trust: the map's regions, the user's choice, where mapping began, and the largest part indoors."""
    extent = np.reshape(world.bounds, (2, 2)) if world.page is None else world.page
    grid = Grid.over(extent, roadmap.tile_size / 3, 0 if world.page is None else WIDEST_DOORWAY)
    sizes = roadmap.part_sizes
    margin = None if world.page is None else _margin(world, roadmap, grid)
    chosen = np.reshape([region[:2] for region in world.regions] or world.floor_at or (), (-1, 2))
    if margin is not None and margin[grid.cells(chosen)].any():
        margin = None
    if margin is not None:
        tiles = _sample_tiles(roadmap, grid)
        indoors = ~margin[grid.cells(roadmap.spots[tiles] + roadmap.corner)]
        sizes = np.bincount(roadmap.parts[tiles[indoors]], minlength=len(sizes))

    parts = {roadmap.part_at(region.x, region.y) for region in world.regions[:1000]} - {0}
    if not parts and world.floor_at:
        parts = {_part_near(roadmap, *world.floor_at)} - {0}
    if not parts and world.mapped_from:
        # Where all the page is free, size is poor evidence: a circuit is smaller than its infield.
        begun = roadmap.part_at(*world.mapped_from)
        parts = {begun} if sizes[begun] > sizes.max() * (0.25 if margin is None else 0.02) else set()
    return Floor(
        world, roadmap, grid, margin, tuple(sorted(parts, key=lambda part: -sizes[part])) or (int(sizes.argmax()),)
    )


def _part_near(roadmap: Roadmap, x: float, y: float) -> int:
    tiles, gaps = roadmap.tiles_near(x, y, 2 * (roadmap.radius + roadmap.tile_size))
    return int(roadmap.parts[tiles[gaps.argmin()]]) if len(tiles) else 0


def _margin(world: World, roadmap: Roadmap, grid: Grid) -> np.ndarray | None:
    """(rows, columns) the page around a building, or None if the page is itself the room.

    The margin is what a disc as wide as a doorway sweeps, coming from beyond the page. What is left
    is a building if it has room in it, is mostly walled, and is the bulk of what is drawn.
    """
    from scipy import ndimage  # slow to load, and only drawings need it

    assert world.page is not None
    on_page = grid.paint(World("page", (world.page,)), 1.6) == CLEAR
    ink = on_page & (grid.paint(world, 0.75) < CLEAR)
    if not ink.any():
        return None
    reach = max(WIDEST_DOORWAY / 2 / grid.cell, 1)
    clearance = ndimage.distance_transform_edt(~ink)
    open_areas, _ = ndimage.label(np.pad(clearance > reach, 1, constant_values=True))
    margin = (ndimage.distance_transform_edt(open_areas != open_areas[0, 0]) <= reach + 1)[1:-1, 1:-1]
    # Paper that walls shut off from the rest, and that lies mostly in the margin, is margin into its corners.
    spaces, count = ndimage.label(~ink)
    outdoors = np.bincount(spaces[margin & on_page], minlength=count + 1) > 0.7 * np.bincount(
        spaces[on_page], minlength=count + 1
    )
    outdoors[0] = False
    if world.mapped_from is None:
        outdoors[_framed(spaces, on_page & ~margin)] = True
    margin |= outdoors[spaces]

    indoors = on_page & ~ink & ~margin
    rim = ~margin & ndimage.maximum_filter(margin, 3)
    edge = ink & ~ndimage.minimum_filter(ink, 3)
    drawn = shapely.convex_hull(shapely.linestrings(np.tile(grid.centres(edge)[::3], (2, 1)))).area
    area = indoors.sum() * grid.cell**2
    has_room = (indoors & (clearance * grid.cell > 1.5 * roadmap.radius)).sum() > indoors.sum() / 5
    is_walled = (rim & (clearance <= 2)).sum() > 0.7 * rim.sum()
    is_large = area > min(SMALLEST_BUILDING, 0.2 * on_page.sum() * grid.cell**2) and area > 0.2 * drawn
    return np.asarray(margin) if has_room and is_walled and is_large else None


def _framed(spaces: np.ndarray, inside: np.ndarray) -> list[int]:
    """The paper between a sheet's border line and the building, if there is any: a space round all the others."""
    from scipy import ndimage

    sizes = np.bincount(spaces[inside], minlength=2)
    sizes[0] = 0
    if not sizes.any():
        return []
    rows, columns = np.nonzero(inside & (spaces > 0))
    outermost = spaces[rows[0], columns[0]]
    space = spaces == outermost
    (box,) = ndimage.find_objects(space.astype(np.uint8))
    enclosed = ndimage.binary_fill_holes(space) & ~space & (spaces > 0)
    is_rectangle = (space | enclosed)[box].mean() > 0.85 and space[box].size > 0.9 * np.ptp(rows) * np.ptp(columns)
    return [int(outermost)] if is_rectangle and enclosed.sum() > space.sum() / 2 else []
