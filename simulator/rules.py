"""The rules of an episode."""

import math
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import force_setattr

from core.settings import Settings
from robot.model import Robot
from simulator.worlds.people import Crowd, crowd_of, spelt
from simulator.worlds.world import MAX_WALKERS, Fault, World

# Without a limit of the user's, an episode has the most of: these seconds, the time to drive these metres, and the time
# to drive DETOUR times as far as its goal.
USUAL_SECONDS, USUAL_METRES, DETOUR = 500.0, 300.0, 5.0
REWARD_TERMS = ("goal_reward", "progress_reward", "step_cost", "collision_cost", "detour_cost", "crowding_cost")
RouteMode = Literal["pairs_random", "pairs_in_order", "all_random", "all_in_order"]


class Rules(Settings, frozen=True, kw_only=True):
    """How episodes begin, pay and end. `walkers` and `faults` come on top of a world's own."""

    task: Literal["goal", "explore"] = "goal"
    routes: RouteMode = "pairs_random"
    new_goal: bool = False  # on arrival, draw another goal instead of ending
    guard: bool = True
    camera: bool = True
    reward: Literal["progress", "thesis"] = "progress"
    goal_reward: Annotated[float, Meta(ge=0)] = 3.0
    progress_reward: Annotated[float, Meta(ge=0)] = 0.3  # for each metre gained along the shortest path
    step_cost: Annotated[float, Meta(ge=0)] = 0.02
    collision_cost: Annotated[float, Meta(ge=0)] = 4.0  # except in the thesis's reward
    detour_cost: Annotated[float, Meta(ge=0)] = 0.0  # for each metre driven that gains nothing on the shortest path
    crowding_cost: Annotated[float, Meta(ge=0)] = 0.0  # for a step at a walker's elbow; less with distance
    jerk_cost: Annotated[float, Meta(ge=0)] = 0.005  # for a real drive's change of command by a whole limit
    time_limit: Annotated[float, Meta(gt=0, le=1_000_000)] | None = None  # s
    max_steps: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None  # the same, in decisions; the shorter holds
    prior_map: bool | str = False  # give drivers a map of the building: the world's own walls, or another map's
    walkers: Annotated[int, Meta(ge=0, le=MAX_WALKERS)] = 0
    people: str | Crowd | None = None  # what kind they are, in place of the world's own kind
    recording: str | None = None  # a file of people's trajectories, played in place of all walkers
    faults: tuple[Fault, ...] = ()

    def __post_init__(self) -> None:
        if self.people is not None:
            force_setattr(self, "people", spelt(crowd_of(self.people)))

    def crowd_in(self, world: World) -> Crowd:
        return world.people if self.people is None else crowd_of(self.people)

    def limit(self, robot: Robot) -> tuple[float, float]:
        """The seconds that an episode has, and those for each metre to its goal, if they come to more."""
        given = min(self.time_limit or math.inf, (self.max_steps or math.inf) * robot.period)
        if given < math.inf:
            return given, 0.0
        if self.task == "explore":
            return USUAL_SECONDS, 0.0
        return max(USUAL_SECONDS, USUAL_METRES / robot.top_speed), DETOUR / robot.top_speed

    def capped(self, steps: int) -> Rules:
        """These rules, with episodes of at most so many decisions."""
        return msgspec.structs.replace(self, max_steps=min(self.max_steps or steps, steps))
