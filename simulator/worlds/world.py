"""A world: walls, solids and the regions in which episodes start and end. Metres, y up."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from core.errors import UserError
from core.names import printable
from simulator.worlds.people import CROWDS, Crowd, spelt

MAX_OBSTACLES = 2_000_000
MAX_SIDE = 5_000.0  # m; beyond this float32 blurs a wall by more than a millimetre
MAX_COORDINATE = 1e8  # m; room for UTM frames
MAX_REGIONS = 200_000
ANY_HEADING = (-math.pi, math.pi)
MAX_WALKERS = 200
MAX_STOPS = 500  # of all walks together; each takes a distance field

Fault = Literal["dropped", "blind", "noise", "slip", "drift"]
FAULTS: tuple[Fault, ...] = get_args(Fault)
Point = tuple[float, float]
Bounds = tuple[float, float, float, float]


class Region(NamedTuple):
    """A disc in which episodes start, end, or both. Regions that share `pair` belong together."""

    x: float
    y: float
    radius: float
    start: bool = True
    goal: bool = True
    pair: int = 0
    heading: tuple[float, float] = ANY_HEADING  # radians, from and to
    exact: bool = False  # start at the very centre and heading, with no jitter
    label: str = ""  # how errors name it, such as "line 3"


@dataclass(frozen=True, eq=False)
class World:
    """Immutable geometry.

    Attributes:
        rings: closed outlines, each (K, 2), with the floor on their left. An anticlockwise ring
            encloses floor and a clockwise one a solid, so a point is floor where its winding
            number is positive.
        walls: (S, 4) thin walls, x1 y1 x2 y2, with floor on both sides.
        circles: (C, 3) solid discs, x y radius.
        low: clockwise rings around solids that the lidar's plane misses, such as table tops and steps.
        walkers, faults: hazards that every episode here has.
        people: what kind its walkers are.
        page: (4, 2) the corners of a drawing's sheet, if the floor may include its blank margin.
        floor_at: a point on the part of the floor in which starts and goals are drawn.
        mapped_from: where the robot that mapped it set out, which is evidence of the same.
        generated: whether a seed made it. Its starts and goals are then drawn at random too.
        walks: each the (K, 2) points between which one more person walks, there and back.
        notes: what the reader left out or had to decide, for the user.
    """

    name: str
    rings: tuple[np.ndarray, ...]
    walls: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    circles: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    regions: tuple[Region, ...] = ()
    low: tuple[np.ndarray, ...] = ()
    walkers: int = 0
    faults: tuple[Fault, ...] = ()
    people: Crowd = CROWDS["realistic"]
    page: np.ndarray | None = None
    floor_at: Point | None = None
    mapped_from: Point | None = None
    generated: bool = False
    notes: tuple[str, ...] = ()
    walks: tuple[np.ndarray, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))
        object.__setattr__(self, "regions", tuple(region for region in self.regions if region.start or region.goal))
        for name, width in (("walls", 4), ("circles", 3)):
            object.__setattr__(self, name, np.array(getattr(self, name), float).reshape(-1, width))
        if not self.rings:
            raise UserError("the map has no floor, so there is no room for the robot.")
        if len(self.segments) + len(self.circles) > MAX_OBSTACLES:
            raise UserError(f"the map has more than {MAX_OBSTACLES:,} walls and circles. Simplify it.")
        if len(self.regions) > MAX_REGIONS:
            raise UserError(f"the map has more than {MAX_REGIONS:,} start and goal regions.")
        if len(self.walks) > MAX_WALKERS or sum(map(len, self.walks)) > MAX_STOPS:
            raise UserError(f"a map may have up to {MAX_WALKERS} walks, with {MAX_STOPS} points in all.")
        regions = np.array([(*region[:3], *region.heading) for region in self.regions])
        if not all(
            (np.abs(part) < MAX_COORDINATE).all() for part in (self.segments, self.circles, regions, *self.walks)
        ):
            raise UserError(f"a coordinate is not a finite number below {MAX_COORDINATE:g} m.")
        left, bottom, right, top = self.bounds
        if (side := max(right - left, top - bottom)) > MAX_SIDE:
            raise UserError(f"the map is {side:,.0f} m across; the limit is {MAX_SIDE:,.0f} m. Check its scale.")
        for array in (*self.rings, *self.low, self.walls, self.circles, self.segments):
            array.flags.writeable = False

    @cached_property
    def segments(self) -> np.ndarray:
        """(E + S, 4): the edges of `rings`, then those of `low`, then the thin walls."""
        points = np.concatenate(self.rings + self.low)
        sizes = np.array([len(ring) for ring in self.rings + self.low])
        following = np.arange(1, len(points) + 1)
        following[sizes.cumsum() - 1] -= sizes
        return np.concatenate([np.hstack([points, points[following]]), self.walls])

    @property
    def edge_count(self) -> int:
        """How many of `segments` belong to `rings` or `low`."""
        return len(self.segments) - len(self.walls)

    @cached_property
    def bounds(self) -> Bounds:
        """Min x, min y, max x, max y of the floor. Solids may stick out beyond it."""
        sizes = [len(ring) for ring in self.rings]
        edges = self.segments[: sum(sizes)] - np.tile(self.rings[0][0], 2)
        areas = np.add.reduceat(edges[:, 0] * edges[:, 3] - edges[:, 1] * edges[:, 2], np.cumsum([0, *sizes[:-1]]))
        points = self.segments[: len(edges), :2][np.repeat(areas >= min(areas.max(), 0), sizes)]
        return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    @cached_property
    def fingerprint(self) -> str:
        """The same for two worlds whose shapes, regions and hazards agree to the millimetre, whatever their names."""
        digest = hashlib.sha256(repr((self.walkers, sorted(self.faults), len(self.low), len(self.walls))).encode())
        digest.update(spelt(self.people).encode() * (self.people != Crowd()))
        regions = [(*region[:6], *region.heading) for region in self.regions]
        for numbers in (self.segments, self.circles, regions, self.floor_at or (), *self.walks):
            digest.update(np.rint(np.array(numbers, float) * 1000).astype("<i8").tobytes())
        return digest.hexdigest()[:20]

    def crossings(self, x: float, y: float) -> np.ndarray:
        """(edges,) what each ring's edge adds to the winding number of a point."""
        x1, y1, x2, y2 = (self.segments[: self.edge_count] - (x, y, x, y)).T
        side = x1 * y2 - x2 * y1
        return np.asarray(((y1 <= 0) & (y2 > 0) & (side > 0)).astype(int) - ((y2 <= 0) & (y1 > 0) & (side < 0)))

    def is_solid(self, x: float, y: float) -> bool:
        """Whether a point lies in a solid or off the floor."""
        cx, cy, radius = self.circles.T
        return bool(self.crossings(x, y).sum() <= 0 or (np.hypot(cx - x, cy - y) < radius).any())


def encloses_floor(ring: np.ndarray) -> bool:
    """Whether a ring runs anticlockwise."""
    x, y = (ring - ring[0]).T
    return bool(x[:-1] @ y[1:] > x[1:] @ y[:-1])


def floor(points: ArrayLike) -> np.ndarray:
    """The ring that has floor inside these corners."""
    ring = np.array(points, float)
    return ring if encloses_floor(ring) else ring[::-1]


def solid(points: ArrayLike) -> np.ndarray:
    """The ring that is solid inside these corners."""
    return floor(points)[::-1]


def corners(x1: float, y1: float, x2: float, y2: float) -> np.ndarray:
    """(4, 2) corners of an upright rectangle."""
    return np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], float)


def chain(points: ArrayLike) -> np.ndarray:
    """(K - 1, 4) thin walls through K points."""
    line = np.asarray(points, float).reshape(-1, 2)
    return np.hstack([line[:-1], line[1:]])
