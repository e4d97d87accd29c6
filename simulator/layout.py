"""A world as one robot meets it: where it fits, what it can reach and the shortest way there."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from simulator.errors import UserError, blame
from simulator.index import build_index, new_stack
from simulator.kernels import paths, sweep, walkers
from simulator.roadmap import Roadmap
from simulator.world import Region, World

ROOMY = 1.5  # drawn routes admit a robot this many times as wide, so that the guard lets it through
DRAWN_REGIONS = 24
HAUNTS = 8
MAX_ROUTES = 4_000_000


class Layout:
    """Caches the index, roadmap and routes of `world` for a disc of `radius` metres.

    A world that lacks starts or goals gets them drawn; `drawn_goals` of those are goals.
    """

    def __init__(self, world: World, radius: float, drawn_goals: int = DRAWN_REGIONS) -> None:
        self.world, self.radius, self._drawn_goals = world, radius, drawn_goals
        self._drawn = not world.regions
        self._routes: dict[bool, np.ndarray] = {}

    # These caches refer to the roadmaps and not to the layout: a cycle would keep a large map until a full collection.
    @cached_property
    def field(self) -> Callable[[Region], np.ndarray]:
        return lru_cache(maxsize=32)(self.roadmap.field)

    @cached_property
    def reward_field(self) -> Callable[[Region], np.ndarray]:
        return lru_cache(maxsize=32)(self.route_map.field)

    @cached_property
    def index(self) -> np.ndarray:
        return build_index(self.world)

    @cached_property
    def roadmap(self) -> Roadmap:
        return Roadmap(self.world, self.radius)

    @cached_property
    def roomy(self) -> "Layout":
        """The same world for a wider robot."""
        wider = Layout(self.world, self.radius * ROOMY)
        wider.index = self.index
        return wider

    @cached_property
    def route_map(self) -> Roadmap:
        """The roadmap on which routes are chosen and progress is paid."""
        if self._drawn and np.bincount(self.roomy.roadmap.parts)[1:].max(initial=0) >= 16:
            return self.roomy.roadmap
        return self.roadmap

    @cached_property
    def walker_map(self) -> Roadmap:
        """A roadmap with room for a walker to pass."""
        if walkers.RADIUS * 1.1 < self.route_map.radius < walkers.RADIUS * 1.4:
            return self.route_map
        return Roadmap(self.world, walkers.RADIUS * 1.2)

    @cached_property
    def haunts(self) -> tuple[np.ndarray, ...]:
        """Distance fields to the places between which walkers go, in the part where the robot starts."""
        with blame(self.world.name):
            points = _scatter(self.walker_map, self.regions, HAUNTS, "walkers")
        return tuple(self.walker_map.field(Region(x, y, 0.3)) for x, y in points.tolist())

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The world's own regions, with starts or goals drawn if it has none."""
        own = self.world.regions
        has_start, has_goal = any(region.start for region in own), any(region.goal for region in own)
        if has_start and has_goal:
            return own
        drawn = self._draw_regions()
        if not own:
            return drawn
        missing = tuple(region._replace(start=not has_start, goal=not has_goal) for region in drawn)
        return tuple(region._replace(pair=0) for region in own) + missing

    def _draw_regions(self) -> tuple[Region, ...]:
        points = _scatter(
            self.route_map,
            self.world.regions,
            DRAWN_REGIONS,
            f"a robot of radius {self.radius:g} m",
            self.world.on_page,
        )
        radius = min(max(0.4, 2 * self.radius), np.ptp(points, axis=0).max() / 4)
        return tuple(Region(x, y, radius, goal=i < self._drawn_goals) for i, (x, y) in enumerate(points.tolist()))

    def with_regions(self) -> World:
        """The world, holding the regions that episodes use."""
        with blame(self.world.name):
            return replace(self.world, regions=self.regions)

    def is_clear(self, x: float, y: float, heading: float = 0.0, length: float = 0.0) -> bool:
        """Whether the disc touches nothing at (x, y), nor for `length` metres straight on from there."""
        left, bottom, _, _ = self.world.bounds
        contact = sweep.first_contact(
            self.index, 0, new_stack(), x - left, y - bottom, heading, length, 0.0, self.radius
        )
        return contact == sweep.NEVER

    def fault(self, region: Region) -> str | None:
        """Why no episode can start or end in `region`, if it is badly placed."""
        role = f"the {'start' if region.start else 'goal'} at ({region.x:g}, {region.y:g})"
        left, bottom, right, top = self.world.bounds
        if not (left <= region.x <= right and bottom <= region.y <= top):
            return f"{role} is outside the map, which spans ({left:g}, {bottom:g}) to ({right:g}, {top:g})"
        if self.is_clear(region.x, region.y) and self.roadmap.part_at(region.x, region.y):
            return None  # the usual case, which spares a look at every wall of a large map
        if self.world.is_solid(region.x, region.y):
            return f"{role} is in a wall"
        if region.start and not self.is_clear(region.x, region.y):
            return f"{role} is in a wall, or within the robot's radius ({self.radius:g} m) of one"
        return None

    def survey(self, paired: bool) -> tuple[np.ndarray, dict[int, str]]:
        """The (R, 2) start and goal numbers of every drivable route, and what is wrong with any region."""
        regions = self.regions
        if self._drawn:  # they were placed on one part of the roadmap
            return _apart(regions, list(range(len(regions))), [i for i, r in enumerate(regions) if r.goal]), {}
        faults = {i: fault for i, region in enumerate(regions) if (fault := self.fault(region))}
        groups: dict[tuple[int, int], tuple[list[int], list[int]]] = {}
        for i, region in enumerate(regions):
            if i in faults:
                continue
            pair = region.pair if paired else 0
            if region.start and (part := self.roadmap.part_at(region.x, region.y)):
                groups.setdefault((pair, part), ([], []))[0].append(i)
            for part in self.roadmap.parts_touching(region) if region.goal else ():
                groups.setdefault((pair, part), ([], []))[1].append(i)
        if sum(len(starts) * len(goals) for starts, goals in groups.values()) > MAX_ROUTES:
            raise UserError(f"the regions combine into more than {MAX_ROUTES:,} routes. Pair them up.")
        found = [_apart(regions, starts, goals) for starts, goals in groups.values()]
        routes = np.unique(np.concatenate([np.empty((0, 2), np.int32), *found]), axis=0)
        unused = set(range(len(self.world.regions))) - set(routes.ravel().tolist()) - set(faults)
        for i in sorted(unused, key=lambda i: (not regions[i].goal, i)):
            role, other = ("goal", "start") if regions[i].goal else ("start", "goal")
            faults[i] = (
                f"the {role} at ({regions[i].x:g}, {regions[i].y:g}) is out of reach of any {other} paired with it"
            )
        return routes, faults

    def routes(self, paired: bool) -> np.ndarray:
        """The routes of `survey`. Raises UserError if any region cannot be used."""
        if paired not in self._routes:
            with blame(self.world.name):
                routes, faults = self.survey(paired)
                for i, fault in faults.items():
                    raise UserError(f"{self.regions[i].label or f'region {i + 1}'}: {fault}. Move it.")
            self._routes[paired] = routes
        return self._routes[paired]

    def shortest_path(self, x: float, y: float, goal: Region) -> np.ndarray:
        """(K, 2) corners of the disc's shortest path to the edge of `goal`. Empty if there is none.

        The roadmap picks the way round each obstacle. The path is then pulled tight against the
        exact geometry, from each end in turn.
        """
        centre = np.array([goal.x, goal.y])
        if math.dist((x, y), centre) <= goal.radius:
            return np.array([[x, y]])
        spots = self.roadmap.descend(self.field(goal), x, y)
        if not len(spots):
            return spots
        path = np.vstack([(x, y), spots])
        for backwards in (False, True, False, True):
            path = self._pull_tight(path[::-1])[::-1] if backwards else self._pull_tight(path)
            path = self._end_at_edge(path, centre, goal.radius)
        return path

    def _pull_tight(self, path: np.ndarray) -> np.ndarray:
        corner = self.world.bounds[:2]
        points = resample(path, self.radius / 4, keep_corners=True) - corner
        return np.asarray(points[: sweep.shortcut(self.index, new_stack(), points, self.radius * 0.999)] + corner)

    def _end_at_edge(self, path: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
        """End the path straight towards the goal's centre, from the earliest of its last corners that can."""
        if math.dist(path[-1], centre) < radius:
            points = resample(path, self.radius / 20)
            entry = points[(np.hypot(*(points - centre).T) < radius).argmax()]
            path = np.vstack([path[np.hypot(*(path - centre).T) > radius], entry])
        for last in range(max(len(path) - 3, 0), len(path)):
            dx, dy = centre - path[last]
            length = math.hypot(dx, dy) - radius
            if length > 0 and self.is_clear(path[last, 0], path[last, 1], math.atan2(dy, dx), length):
                return np.vstack([path[: last + 1], centre - np.array([dx, dy]) * radius / (length + radius)])
        return path

    def shortest(self, x: float, y: float, goal: Region) -> float:
        """The length of `shortest_path` in metres; infinite if there is none."""
        path = self.shortest_path(x, y, goal)
        return float(np.hypot(*np.diff(path, axis=0).T).sum()) if len(path) else math.inf


def resample(path: np.ndarray, spacing: float, keep_corners: bool = False) -> np.ndarray:
    """(K, 2) points `spacing` metres apart along a path, and its end."""
    along = np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
    marks = np.union1d(along if keep_corners else along[-1:], np.arange(0, along[-1], spacing))
    return np.column_stack([np.interp(marks, along, path[:, axis]) for axis in (0, 1)])


def _scatter(roadmap: Roadmap, near: tuple[Region, ...], count: int, who: str, on_page: bool = False) -> np.ndarray:
    """(count, 2) open places in one connected part: the largest that holds any of `near`, or else the largest."""
    sizes = np.bincount(roadmap.parts, minlength=2)
    sizes[0] = 0
    inset = paths.BORDER + 2
    in_corners = roadmap.parts.reshape(roadmap.rows, -1)[
        [inset, inset, -inset - 1, -inset - 1], [inset, -inset - 1] * 2
    ]
    if on_page and (in_corners == sizes.argmax()).sum() >= 2 and sizes.sum() > 4 / 3 * sizes.max():
        sizes[sizes.argmax()] = 1  # it is the page around the building
    parts = {roadmap.part_at(region.x, region.y) for region in near[:DRAWN_REGIONS]} - {0}
    tiles = np.flatnonzero(
        roadmap.parts == (max(parts, key=lambda part: sizes[part]) if parts else max(sizes.argmax(), 1))
    )
    if len(tiles) < 4:
        raise UserError(f"there is no room for {who} to move. Check the map's scale.")
    open_tiles = tiles[roadmap.links[tiles] & 0xFF == 0xFF]
    if len(open_tiles) >= len(tiles) / 4:
        tiles = open_tiles
    chosen = np.random.default_rng([len(tiles), count]).choice(tiles, min(count, len(tiles)), replace=False)
    return np.asarray(roadmap.spots[chosen] + roadmap.corner)


def _apart(regions: tuple[Region, ...], starts: list[int], goals: list[int]) -> np.ndarray:
    """(R, 2) each start with each goal, except where a start region's centre lies in the goal already."""
    a, b = (
        np.array([(*regions[i][:3], regions[i].exact) for i in chosen]).reshape(-1, 4) for chosen in (starts, goals)
    )
    outside = np.hypot(a[:, None, 0] - b[:, 0], a[:, None, 1] - b[:, 1]) > b[:, 2]
    rows, columns = np.nonzero(outside | (a[:, None, 3] > 0))
    return np.column_stack([np.array(starts, np.int32)[rows], np.array(goals, np.int32)[columns]])
