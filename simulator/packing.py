"""Any number of worlds, packed into the flat arrays that the step kernel reads."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import astuple

from core.errors import UserError
from robot.prior_map import PriorMap
from simulator import records
from simulator.physics.spatial_index import join_indexes
from simulator.prior_maps import prior_map_of
from simulator.records import MapArrays
from simulator.rules import Rules
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout
from simulator.worlds.recordings import Recording, load_recording
from simulator.worlds.roadmap import Roadmap
from simulator.worlds.world import FAULTS, MAX_WALKERS, Region

START_INSET = 0.2  # m; a start is jittered within its region less this
HEADING_JITTER = math.radians(5)
_NOBODY = Recording(np.zeros(0, records.PERSON), np.zeros((0, 3)), np.zeros(0, records.TAKE))


class _Shelf:
    """Arrays laid end to end, each only once."""

    def __init__(self, empty: np.ndarray) -> None:
        self._arrays, self._places, self._length = [empty], {id(empty): 0}, 0

    def put(self, array: np.ndarray) -> int:
        """Returns where `array` begins."""
        if id(array) not in self._places:
            self._places[id(array)], self._length = self._length, self._length + len(array)
            self._arrays.append(array)
        return self._places[id(array)]

    def emptied(self) -> np.ndarray:
        """All the arrays as one. The shelf lets go of them."""
        arrays, self._arrays = self._arrays, []
        return np.concatenate(arrays)


class PackedWorlds:
    """Worlds made ready for episodes under some rules. Simulations in any number of threads can share it.

    Attributes:
        arrays: what the kernels read.
        parts: (tiles,) the connected part of each tile of the roadmaps.
    """

    def __init__(self, layouts: Sequence[Layout], rules: Rules, recording: Recording | None = None) -> None:
        """A `recording` stands in for the one that the rules name."""
        self.layouts, self.rules = tuple(layouts), rules
        self.recording = recording or (load_recording(rules.recording) if rules.recording else None)
        self._recorded = int(self.recording.count_at(self.recording.people["appears"]).max()) if self.recording else 0
        if self._recorded > MAX_WALKERS:
            raise UserError(f"the recording has {self._recorded} people at once; the limit is {MAX_WALKERS}.")
        self._spots, self._links = _Shelf(np.empty((0, 2), np.float32)), _Shelf(np.empty(0, np.uint16))
        self._parts, self._fields = _Shelf(np.empty(0, np.int32)), _Shelf(np.empty(0, np.float32))
        self._routes = _Shelf(np.empty((0, 2), np.int32))
        self._regions: list[tuple[float, ...]] = []
        self._onward: list[int] = []
        self._destinations: list[int] = []
        self._walks: list[tuple[float, ...]] = []
        roots = np.cumsum([0] + [len(layout.index) for layout in self.layouts])
        worlds = [self._pack(layout, int(root)) for layout, root in zip(self.layouts, roots, strict=False)]
        self.parts = self._parts.emptied()
        self.arrays = MapArrays(
            worlds=np.array(worlds, records.WORLD),
            regions=np.array(self._regions, records.REGION),
            routes=self._routes.emptied(),
            onward=np.array(self._onward, np.int32),
            destinations=np.array(self._destinations, np.int64),
            walks=np.array(self._walks, records.WALK),
            blocks=join_indexes([layout.index for layout in self.layouts]),
            spots=self._spots.emptied(),
            links=self._links.emptied(),
            fields=self._fields.emptied(),
            **(self.recording or _NOBODY)._asdict(),
        )

    def _pack(self, layout: Layout, root: int) -> tuple[Any, ...]:
        rules, world, first_region = self.rules, layout.world, len(self._regions)
        routes = layout.routes(rules.routes.startswith("pairs"))
        explores, pays_progress = rules.task == "explore", rules.task == "goal" and rules.reward == "progress"
        part_sizes = layout.route_map.part_sizes if explores else [0]
        for number, region in enumerate(layout.regions):
            following = _onward_goals(routes, number) if rules.new_goal else []
            field_at = self._fields.put(layout.field(region, layout.route_map)) if region.goal and pays_progress else 0
            part = layout.route_map.part_at(region.x, region.y) if explores else 0
            self._regions.append(
                (*region[:3], *_jitter(region), field_at, len(self._onward), len(following), part, part_sizes[part])
            )
            self._onward += [goal + first_region for goal in following]
        walkers = 0 if self.recording else min(rules.walkers + world.walkers + len(world.walks), MAX_WALKERS)
        first_destination, destinations = len(self._destinations), layout.destinations if walkers else ()
        self._destinations += map(self._fields.put, destinations)
        first_walk = len(self._walks)
        for points, stops in zip(world.walks, layout.stops, strict=True) if walkers else ():
            there_and_back = [*stops, *stops[-2:0:-1]]
            self._walks.append((*points[0], len(self._destinations), len(there_and_back)))
            self._destinations += map(self._fields.put, there_and_back)
        faults = sum(1 << FAULTS.index(fault) for fault in {*rules.faults, *world.faults})
        grid = self._grid(layout.route_map if explores or pays_progress else None)
        walker_grid = self._grid(layout.walker_map if walkers else None)
        route_span = (self._routes.put(routes + first_region), len(routes))
        crowd = (walkers or self._recorded, first_destination, len(destinations))
        kind, walks = astuple(rules.crowd_in(world)), (first_walk, len(self._walks) - first_walk)
        return grid, walker_grid, kind, *world.bounds[:2], root, *route_span, *crowd, faults, *walks

    @cached_property
    def prior_maps(self) -> list[PriorMap]:
        """For each world, the map that the rules give its robots."""
        if isinstance(source := self.rules.prior_map, str):
            return [prior_map_of(load_map(source), self.layouts[0].radius / 2)] * len(self.layouts)
        return [prior_map_of(layout.world, layout.radius / 2) for layout in self.layouts]

    def walkers_missing(self, state: np.ndarray) -> str:
        """A sentence, if the episodes that these (N,) states began had room for fewer walkers than were asked for."""
        own = [layout.world.walkers + len(layout.world.walks) for layout in self.layouts]
        asked = np.add(own, self.rules.walkers)[state["world"]]
        if self.recording or state["walkers"].sum() > 0.99 * asked.sum() - 0.5:
            return ""
        return f"There is room for only {state['walkers'].mean():.3g} of the {asked.mean():.3g} walkers, on average."

    def _grid(self, roadmap: Roadmap | None) -> tuple[float, ...]:
        if roadmap is None:
            return (0,) * len(records.GRID.descr)
        self._links.put(roadmap.links)
        self._parts.put(roadmap.parts)
        return (*roadmap.corner, roadmap.tile_size, self._spots.put(roadmap.spots), roadmap.rows, roadmap.columns)


def _jitter(region: Region) -> tuple[float, float, float]:
    """How far a start may lie from the centre, its least heading, and the range of headings."""
    low, high = region.heading
    if region.exact:
        return 0.0, low, 0.0
    return max(region.radius - START_INSET, 0.0), low - HEADING_JITTER, high - low + 2 * HEADING_JITTER


def _onward_goals(routes: np.ndarray, reached: int) -> list[int]:
    """The goals that may follow `reached`: its own routes', or else the others of the starts that lead to it."""
    starts, goals = routes.T
    following = goals[starts == reached]
    if not len(following):
        following = goals[np.isin(starts, starts[goals == reached]) & (goals != reached)]
    return sorted(set(following.tolist()), key=lambda goal: (goal < reached, goal))
