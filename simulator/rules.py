"""The rules of an episode."""

from typing import Annotated, Literal

from msgspec import Meta

from core.settings import Settings
from simulator.worlds.world import MAX_WALKERS, Fault

RouteMode = Literal["pairs_random", "pairs_in_order", "all_random", "all_in_order"]


class Rules(Settings, frozen=True, kw_only=True):
    """How episodes begin, pay and end. `walkers` and `faults` come on top of a world's own."""

    task: Literal["goal", "explore"] = "goal"
    routes: RouteMode = "pairs_random"
    new_goal: bool = False  # on arrival, draw another goal instead of ending
    guard: bool = True
    camera: bool = True
    reward: Literal["progress", "thesis"] = "progress"
    collision_cost: Annotated[float, Meta(ge=0)] = 4.0  # except in the thesis's reward
    detour_cost: Annotated[float, Meta(ge=0)] = 0.0  # for each metre driven that gains nothing on the shortest path
    crowding_cost: Annotated[float, Meta(ge=0)] = 0.0  # for a step at a walker's elbow; less with distance
    max_steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000
    walkers: Annotated[int, Meta(ge=0, le=MAX_WALKERS)] = 0
    faults: tuple[Fault, ...] = ()
