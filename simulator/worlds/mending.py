"""The two cures for floor that is cut off: make it the floor, or open a door to it."""

import math
from dataclasses import replace

import numpy as np
import shapely

from core.geometry import rotation
from simulator.worlds.floor import Floor, Zone
from simulator.worlds.tracing import area_of, outline
from simulator.worlds.world import World, chain, corners, encloses_floor

DOOR_WIDTH = 0.9  # m, or more for a wide robot
THICKEST_WALL = 0.6  # m; no door is cut through more
NEAR_WALL = 0.45  # m from the wall's middle, within which a click asks for a door


def with_floor_at(world: World, x: float, y: float) -> World:
    """The world with its starts and goals drawn in the part that holds (x, y)."""
    return replace(world, regions=(), floor_at=(x, y))


def door_near(floor: Floor, x: float, y: float) -> np.ndarray | None:
    """(4, 2) corners of a gap in the wall by (x, y), if that wall parts the floor in use from floor that is not."""
    here, grid, reach = np.array([x, y]), floor.grid, NEAR_WALL + THICKEST_WALL
    (bottom, top), (left, right) = grid.cells(np.array([here - reach, here + reach]))
    window = floor.zones[bottom : top + 1, left : right + 1]
    shift = np.array([left, bottom]) * grid.cell
    used, unused = grid.centres(window == Zone.USED) + shift, grid.centres(window >= Zone.CUT_OFF) + shift
    if not (len(used) and len(unused)):
        return None
    sides = [points[np.hypot(*(points - here).T).argmin()] for points in (used, unused)]
    farther = int(math.dist(sides[1], here) > math.dist(sides[0], here))
    facing = (unused, used)[farther]
    sides[1 - farther] = facing[np.hypot(*(facing - sides[farther]).T).argmin()]
    middle, thickness = (sides[0] + sides[1]) / 2, math.dist(*sides)
    if thickness > THICKEST_WALL + grid.cell or math.dist(middle, here) > NEAR_WALL:
        return None
    # Two cells give a rough direction; the two sides' centres of mass give the wall's normal.
    one, other = (p[np.hypot(*(p - middle).T) <= thickness / 2 + 0.4].mean(axis=0) for p in (used, unused))
    half_length, half_width = thickness / 2 + 0.3, max(DOOR_WIDTH, 3.2 * floor.roadmap.radius) / 2
    gap = corners(-half_length, -half_width, half_length, half_width)
    return np.asarray(gap @ rotation(math.atan2(*(other - one)[::-1])) + middle)


def with_gap(world: World, gap: np.ndarray) -> World:
    """The world with floor throughout a polygon of (K, 2) corners."""
    hole = shapely.polygons(gap)
    shapely.prepare(hole)
    sizes = [len(ring) for ring in world.rings]
    firsts = np.cumsum([0, *sizes[:-1]])
    edges = shapely.linestrings(world.segments[: sum(sizes)].reshape(-1, 2, 2))
    touched = np.logical_or.reduceat(shapely.intersects(hole, edges), firsts)
    around = np.add.reduceat(world.crossings(*gap.mean(axis=0))[: sum(sizes)], firsts)[~touched].sum()
    redrawn = _redraw([ring for ring, hit in zip(world.rings, touched, strict=True) if hit], hole, int(1 - around))
    kept = [ring for ring, hit in zip(world.rings, touched, strict=True) if not hit]

    lines = shapely.linestrings(world.walls.reshape(-1, 2, 2))
    cut = shapely.intersects(hole, lines)
    stubs = [chain(shapely.get_coordinates(stub)) for stub in shapely.get_parts(shapely.difference(lines[cut], hole))]
    return replace(
        world,
        rings=tuple(sorted([*kept, *redrawn], key=lambda ring: not encloses_floor(ring))),
        walls=np.concatenate([world.walls[~cut], *stubs]),
        circles=world.circles[~shapely.contains_xy(hole, *world.circles.T[:2])],
    )


def _redraw(rings: list[np.ndarray], hole: shapely.Geometry, winding_in_hole: int) -> list[np.ndarray]:
    """Rings that wind round each point as `rings` do, except in the hole."""
    areas = [area_of(ring) for ring in rings]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(shapely.boundary([hole, *areas]))]))
    points = shapely.point_on_surface(faces)
    winding = np.zeros(len(faces), int)
    for ring, area in zip(rings, areas, strict=True):
        winding += shapely.contains(area, points) * (1 if encloses_floor(ring) else -1)
    winding[shapely.contains(hole, points)] = winding_in_hole
    return [
        ring[::sign]
        for sign in (1, -1)
        for level in range(1, (sign * winding).max() + 1)
        for ring in outline(shapely.union_all(faces[sign * winding >= level]))
    ]
