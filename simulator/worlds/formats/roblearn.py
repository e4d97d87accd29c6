"""RobLearn's NAME.world, with the NAME.node beside it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np
import shapely

from core.errors import UserError, blame
from core.files import read_text
from core.names import counted
from simulator.worlds.formats.scale import own_scale
from simulator.worlds.formats.table import is_heading, number, split_rows
from simulator.worlds.world import Region, World, chain, corners, floor, solid

OPEN_MARGIN = 1.0  # m of floor around a map that has no outer wall
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


def read(path: Path, scale: float | None) -> World:
    walls, circles = [], []
    for place, fields in _rows(path):
        values = [number(field, place) for field in fields]
        if len(values) == 4:
            walls.append(values)
        elif len(values) != 3:
            raise UserError(
                f"{place}: found {counted(len(values), 'number')}. A wall is x1 y1 x2 y2, and a circle is x y r."
            )
        elif values[2] <= 0:
            raise UserError(f"{place}: a circle's radius must be above 0.")
        else:
            circles.append(values)
    if not walls and not circles:
        raise UserError("the file has no walls or circles.")
    regions: tuple[Region, ...] = ()
    for nodes in (path.with_suffix(".node"), path.with_suffix(".NODE")):
        if nodes.exists():
            with blame(nodes.name):
                regions = tuple(_region(fields, place, nodes.name) for place, fields in _rows(nodes))
    world = _enclose(path.stem, np.array(walls).reshape(-1, 4), np.array(circles).reshape(-1, 3), regions)
    return replace(world, notes=own_scale(scale))


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    for line, fields in dropwhile(lambda row: is_heading(row[1]), split_rows(read_text(path))):
        yield f"line {line}", [part for field in fields for part in field.split() or [""]]


def _region(fields: list[str], place: str, file_name: str) -> Region:
    if len(fields) != 8:
        raise UserError(
            f"{place}: found {counted(len(fields), 'value')}. A node is x y r is_start is_end id angle_start angle_end."
        )
    x, y, radius, pair, low, high = (number(field, place) for field in fields[:3] + fields[5:])
    start, goal = (_FLAGS.get(field.lower()) for field in fields[3:5])
    if start is None or goal is None:
        raise UserError(f"{place}: is_start and is_end must be True or False.")
    if radius <= 0:
        raise UserError(f"{place}: a node's radius must be above 0.")
    heading = (math.radians(low), math.radians(high))
    return Region(x, y, radius, start, goal, int(pair), heading, label=f"{file_name}, {place}")


def _enclose(name: str, walls: np.ndarray, circles: np.ndarray, regions: tuple[Region, ...]) -> World:
    """Make the floor from the file's four border walls, or else from a rectangle around everything."""
    for sides in (walls[:4], walls):
        if len(sides) >= 4:
            ends = sides.reshape(-1, 2)
            ring = corners(*ends.min(axis=0), *ends.max(axis=0))
            border = chain([*ring, ring[0]])
            matches = (walls[:, None] == border).all(axis=2) | (walls[:, None] == border[:, [2, 3, 0, 1]]).all(axis=2)
            around = all((ring[0] <= region[:2]).all() and (ring[2] >= region[:2]).all() for region in regions)
            middles = (walls[:, :2] + walls[:, 2:]) / 2
            mostly_inside = ((middles >= ring[0] - 0.5) & (middles <= ring[2] + 0.5)).all()
            if matches.any(axis=0).all() and around and mostly_inside and np.ptp(ring, axis=0).all():
                return _with_boxes(name, floor(ring), walls[~matches.any(axis=1)], circles, regions)
    discs = np.array([*circles, *(region[:3] for region in regions)]).reshape(-1, 3)
    points = np.concatenate([walls.reshape(-1, 2), discs[:, :2] - discs[:, 2:], discs[:, :2] + discs[:, 2:]])
    ring = corners(*(points.min(axis=0) - OPEN_MARGIN), *(points.max(axis=0) + OPEN_MARGIN))
    return _with_boxes(name, ring, walls, circles, regions)


def _with_boxes(
    name: str, outer: np.ndarray, walls: np.ndarray, circles: np.ndarray, regions: tuple[Region, ...]
) -> World:
    """The format writes a box as four walls in a row. It is solid, unless it is large or holds a region."""
    rings, thin, room = [outer], [], shapely.Polygon(outer).area / 8
    places, at = shapely.multipoints(np.array([region[:2] for region in regions]).reshape(-1, 2)), 0
    while at < len(walls):
        ends = set(map(tuple, walls[at : at + 4].reshape(-1, 2).tolist()))
        box = shapely.polygonize(shapely.linestrings(walls[at : at + 4].reshape(-1, 2, 2))) if len(ends) == 4 else None
        if box and shapely.get_num_coordinates(box) == 5 and box.area < room and not box.intersects(places):
            rings.append(solid(shapely.get_coordinates(box)[:4]))
            at += 4
        else:
            thin.append(at)
            at += 1
    return World(name, tuple(rings), walls[thin], circles, regions)
