"""A world as one robot meets it: where it fits, what it can reach and the shortest way there."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from core.errors import UserError, blame
from robot.footprint import Girth, as_girth
from simulator.physics import collision, walkers
from simulator.physics.spatial_index import build_index, new_stack
from simulator.worlds.floor import Floor, find_floor
from simulator.worlds.places import LEAST_PLACES, scatter, spread
from simulator.worlds.roadmap import Roadmap
from simulator.worlds.world import Region, World

ROOMY = 1.5  # drawn routes admit a robot this many times as wide, so that the guard lets it through
TURNING_ROOM = 0.05  # m
DESTINATIONS = 8
MAX_ROUTES = 4_000_000
FIELD_BYTES = 2**27  # of distance fields kept for reuse


class Layout:
    """Caches the index, roadmap and routes of `world` for a robot of some girth, or a disc of that radius.

    A world that lacks starts or goals gets them drawn; if `drawn_goals` is given, only so many of those are goals.
    """

    def __init__(self, world: World, girth: Girth | float, drawn_goals: int | None = None) -> None:
        self.girth = as_girth(girth)
        self.world, self.radius, self._drawn_goals = world, self.girth.passing, drawn_goals
        self._drawn = not world.regions
        self._routes: dict[bool, np.ndarray] = {}
        self._fields: dict[tuple[float, ...], np.ndarray] = {}

    def field(self, goal: Region, roadmap: Roadmap) -> np.ndarray:
        """(tiles,) metres from each spot of one of this layout's roadmaps to the edge of `goal`."""
        key = (*goal[:3], roadmap.radius)
        if (field := self._fields.get(key)) is None:
            field = roadmap.field(*self._goal_tiles(goal, roadmap))
            recent = [*self._fields.items(), (key, field)]
            self._fields = dict(recent[-min(max(FIELD_BYTES // field.nbytes, 1), 128) :])
        return field

    def _goal_tiles(self, goal: Region, roadmap: Roadmap) -> tuple[np.ndarray, np.ndarray]:
        tiles, metres = roadmap.tiles_of(goal)
        seen = self._sees(roadmap.spots[tiles] + roadmap.corner, goal)
        return tiles[seen], metres[seen]

    def _sees(self, points: np.ndarray, goal: Region) -> np.ndarray:
        """(K,) whether each of (K, 2) points is on the goal's own side of every wall."""
        left, bottom = self.world.bounds[:2]
        seen = np.empty(len(points), bool)
        collision.mark_in_sight(self.index, new_stack(), points - (left, bottom), goal.x - left, goal.y - bottom, seen)
        return seen

    def parts_reaching(self, goal: Region) -> set[int]:
        """The parts of `roadmap` from which the robot's centre can enter `goal`."""
        return set(self.roadmap.parts[self._goal_tiles(goal, self.roadmap)[0]].tolist())

    @cached_property
    def index(self) -> np.ndarray:
        return build_index(self.world)

    @cached_property
    def roadmap(self) -> Roadmap:
        return Roadmap(self.world, self.radius)

    @cached_property
    def roomy(self) -> Layout:
        """The same world for a wider disc. Wherever that goes, the robot can go and turn round."""
        wider = Layout(self.world, max(self.radius * ROOMY, self.girth.turning + TURNING_ROOM))
        wider.index = self.index
        return wider

    @cached_property
    def route_map(self) -> Roadmap:
        """The roadmap on which routes are chosen and progress is paid."""
        if self._drawn and self.roomy.roadmap.part_sizes.max() >= 16:
            return self.roomy.roadmap
        return self.roadmap

    @cached_property
    def walker_map(self) -> Roadmap:
        """A roadmap with room for a walker to pass."""
        if walkers.RADIUS * 1.1 < self.route_map.radius < walkers.RADIUS * 1.4:
            return self.route_map
        return Roadmap(self.world, walkers.RADIUS * 1.2)

    @cached_property
    def destinations(self) -> tuple[np.ndarray, ...]:
        """Distance fields to the places between which walkers go, in the part where the robot starts."""
        with blame(self.world.name):
            points = scatter(self.walker_map, self.regions, DESTINATIONS, "walkers")
        return tuple(self.walker_map.field(*self.walker_map.tiles_of(Region(x, y, 0.3))) for x, y in points.tolist())

    @cached_property
    def stops(self) -> list[list[np.ndarray]]:
        """For each of the world's walks, the distance field to each of its points."""
        roadmap, walks = self.walker_map, self.world.walks
        for number, points in enumerate(walks, 1):
            parts = [roadmap.part_at(x, y) for x, y in points.tolist()]
            for (x, y), part in zip(points, parts, strict=True):
                if not part or part != parts[0]:
                    raise UserError(
                        f"walk {number} of {self.world.name}: a person cannot get to ({x:g}, {y:g}). Move it."
                    )
        return [[self.field(Region(x, y, 0.3), roadmap) for x, y in points.tolist()] for points in walks]

    @cached_property
    def floor(self) -> Floor:
        """Which floor episodes use, which is cut off from it, and which is the margin round a building."""
        return find_floor(self.world, self.route_map)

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
        who = f"a robot of radius {self.radius:g} m"
        if self.world.generated:
            points = scatter(self.route_map, self.world.regions, LEAST_PLACES, who)
        else:
            points = spread(self.route_map, self.floor, who)
        radius = min(max(0.4, 2 * self.radius), np.ptp(points, axis=0).max() / 4)
        goals = self._drawn_goals or len(points)
        return tuple(Region(x, y, radius, goal=i < goals) for i, (x, y) in enumerate(points.tolist()))

    def with_regions(self) -> World:
        """The world, holding the regions that episodes use."""
        with blame(self.world.name):
            return replace(self.world, regions=self.regions)

    def is_clear(self, x: float, y: float, heading: float = 0.0, length: float = 0.0) -> bool:
        """Whether the disc touches nothing at (x, y), nor for `length` metres straight on from there."""
        left, bottom, _, _ = self.world.bounds
        contact = collision.first_contact(
            self.index, 0, new_stack(), x - left, y - bottom, heading, length, 0.0, self.radius
        )
        return contact == collision.NEVER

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

    def check_task(self, start: tuple[float, float], goal: Region | None, check_start: bool = True) -> None:
        """Raise UserError unless a robot at `start` can drive to `goal`."""
        fault = (check_start and self.fault(Region(*start, 0.0))) or (goal and self.fault(goal._replace(start=False)))
        if goal and not fault and self.roadmap.part_at(*start) not in self.parts_reaching(goal):
            fault = "the goal is out of the robot's reach"
        if fault:
            raise UserError(f"{fault}.")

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
            for part in self.parts_reaching(region) if region.goal else ():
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
        here = np.array([[x, y]])
        if self._has_arrived(here, goal)[0]:
            return here
        if (edge := self._straight_to(x, y, goal)) is not None:  # which spares a field as large as the map
            return np.vstack([here, edge])
        spots = self.roadmap.descend(self.field(goal, self.roadmap), x, y)
        if not len(spots):
            return spots
        path = np.vstack([here, spots])
        for backwards in (False, True, False, True):
            path = self._pull_tight(path[::-1])[::-1] if backwards else self._pull_tight(path)
            path = self._end_at_edge(path, goal)
        return path

    def _has_arrived(self, points: np.ndarray, goal: Region) -> np.ndarray:
        inside = np.hypot(*(points - goal[:2]).T) <= goal.radius
        inside[inside] = self._sees(points[inside], goal)
        return np.asarray(inside)

    def _straight_to(self, x: float, y: float, goal: Region) -> np.ndarray | None:
        """Where the disc meets the goal's edge by heading for its centre, if it can."""
        dx, dy = goal.x - x, goal.y - y
        distance = math.hypot(dx, dy)
        if distance <= goal.radius or not self.is_clear(x, y, math.atan2(dy, dx), distance - goal.radius):
            return None
        edge = np.array([[goal.x - dx * goal.radius / distance, goal.y - dy * goal.radius / distance]])
        return edge if self._sees(edge, goal)[0] else None

    def _pull_tight(self, path: np.ndarray) -> np.ndarray:
        corner = self.world.bounds[:2]
        points = resample(path, self.radius / 4, keep_corners=True) - corner
        return np.asarray(points[: collision.shortcut(self.index, new_stack(), points, self.radius * 0.999)] + corner)

    def _end_at_edge(self, path: np.ndarray, goal: Region) -> np.ndarray:
        """Cut the path where it first arrives. Then go straight in from the earliest of its last corners that can."""
        inside = self._has_arrived(path, goal)
        if inside.any() and (first := int(inside.argmax())):
            leg = resample(path[first - 1 : first + 1], self.radius / 20)
            path = np.vstack([path[:first], leg[self._has_arrived(leg, goal).argmax()]])
        for last in range(max(len(path) - 3, 0), len(path)):
            if (edge := self._straight_to(path[last, 0], path[last, 1], goal)) is not None:
                return np.vstack([path[: last + 1], edge])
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


def _apart(regions: tuple[Region, ...], starts: list[int], goals: list[int]) -> np.ndarray:
    """(R, 2) each start with each goal, except where a start region's centre lies in the goal already."""
    a, b = (
        np.array([(*regions[i][:3], regions[i].exact) for i in chosen]).reshape(-1, 4) for chosen in (starts, goals)
    )
    outside = np.hypot(a[:, None, 0] - b[:, 0], a[:, None, 1] - b[:, 1]) > b[:, 2]
    rows, columns = np.nonzero(outside | (a[:, None, 3] > 0))
    return np.column_stack([np.array(starts, np.int32)[rows], np.array(goals, np.int32)[columns]])
