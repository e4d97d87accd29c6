"""Any number of worlds, packed into the flat arrays that the step kernel reads."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from simulator.index import join_indexes
from simulator.kernels import step
from simulator.layout import Layout
from simulator.settings import Settings
from simulator.world import Region

RouteMode = Literal["pairs_random", "pairs_in_order", "all_random", "all_in_order"]
START_INSET = 0.2  # m; a start is jittered within its region less this
HEADING_JITTER = math.radians(5)


class Rules(Settings, frozen=True, kw_only=True):
    """How episodes begin, pay and end."""

    routes: RouteMode = "pairs_random"
    new_goal: bool = False  # on arrival, draw another goal instead of ending
    guard: bool = True
    reward: Literal["progress", "thesis"] = "progress"
    max_steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000


class Course:
    """Read-only once built, so simulations in any number of threads can share it."""

    def __init__(self, layouts: Sequence[Layout], rules: Rules) -> None:
        self.layouts, self.rules = tuple(layouts), rules
        worlds, regions, routes = [], [], []
        onward: list[int] = []
        spots, fields = [np.empty((0, 2), np.float32)], [np.empty(0, np.float32)]
        root = spots_at = field_at = first_route = 0
        for layout in self.layouts:
            own_routes = layout.routes(rules.routes.startswith("pairs"))
            first_region, roadmap = len(regions), layout.route_map
            routes.append(own_routes + first_region)
            worlds.append(
                (*layout.world.bounds[:2], *roadmap.corner, roadmap.tile_size)
                + (root, spots_at, roadmap.columns, first_route, len(own_routes))
            )
            for number, region in enumerate(layout.regions):
                following = _onward_goals(own_routes, number) if rules.new_goal else []
                regions.append((*region[:3], *_jitter(region), field_at, len(onward), len(following)))
                onward += [goal + first_region for goal in following]
                if region.goal and rules.reward == "progress":
                    fields.append(layout.reward_field(region))
                    field_at += len(fields[-1])
            if rules.reward == "progress":
                spots.append(roadmap.spots)
                spots_at += len(roadmap.spots)
            root, first_route = root + len(layout.index), first_route + len(own_routes)
        self.arrays = (
            np.array(worlds, step.WORLD),
            np.array(regions, step.REGION),
            np.concatenate(routes).astype(np.int32),
            np.array(onward, np.int32),
            join_indexes([layout.index for layout in self.layouts]),
            np.concatenate(spots),
            np.concatenate(fields),
        )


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
