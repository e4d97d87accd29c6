"""A robot's outline, in metres about its turning centre, with x ahead."""

import math
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from msgspec import Meta

from core.errors import UserError

Coordinate = Annotated[float, Meta(ge=-3.5, le=3.5)]
Footprint = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=3, max_length=64)]


class Girth(NamedTuple):
    """The room that a robot takes. For a disc both are its radius."""

    passing: float  # half its width, driving straight on
    turning: float  # the radius of the circle that it sweeps on the spot


def as_girth(size: Girth | float) -> Girth:
    """A number is a disc's radius."""
    return size if isinstance(size, Girth) else Girth(float(size), float(size))


def girth_of(footprint: Footprint) -> Girth:
    return Girth(float(max(abs(y) for _, y in footprint)), max(math.hypot(x, y) for x, y in footprint))


def check_footprint(footprint: Footprint) -> None:
    polygon = shapely.Polygon(footprint)
    if not polygon.is_valid or girth_of(footprint).passing < 0.01:
        raise UserError("the footprint crosses itself or has no area. List its corners in order round the robot.")
    if not polygon.intersects(shapely.Point(0, 0)):
        raise UserError("the footprint must contain (0, 0), the point that the robot turns about.")


def convex_hull(footprint: Footprint) -> np.ndarray:
    """(K, 2) corners, anticlockwise."""
    return np.array(shapely.orient_polygons(shapely.Polygon(footprint).convex_hull).exterior.coords[:-1])
