"""What a network may see, and the base of the encoders that compute it."""

from abc import ABC, abstractmethod
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from core.compiling import helper
from core.settings import Settings
from core.simd import aligned_zeros
from robot.actions import undoing_turns
from robot.model import Robot
from robot.perception.mapping.guidance import FrontierPlanner
from robot.perception.people.summary import NEAREST
from robot.perception.prospects import FEATURES
from robot.readings import Readings

Metres = Annotated[float, Meta(gt=0, le=30)]
_GUIDANCE = 7


class Observation(Settings, frozen=True, kw_only=True):
    """What a network sees. `scans` and `compass` belong to the thesis's kind, and the rest to the pooled one.

    `prospects` describes each action by what would follow it, which suits any robot. Of the rest it heeds only whether
    `chart` is "frontier".
    """

    kind: Literal["pooled", "prospects", "thesis"] = "pooled"
    sectors: Annotated[int, Meta(ge=4, le=2048)] = 60
    memory_cell: Annotated[float, Meta(ge=0.05, le=10)] = 0.5  # m
    memory_directions: Annotated[int, Meta(ge=0, le=64)] = 12
    memory_distances: Annotated[tuple[Metres, ...], Meta(max_length=16)] = (0.7, 1.5, 3.0)
    movers: bool = False  # track moving things
    mover_directions: Annotated[int, Meta(ge=0, le=64)] = 0  # in which to describe them, beside the nearest two
    chart: Literal["none", "goal", "frontier"] = "none"  # draw a map, and plan on it to this
    scans: Annotated[int, Meta(ge=1, le=16)] = 4
    compass: Annotated[int, Meta(ge=4, le=1024)] = 128

    def layout(self, robot: Robot) -> dict[str, int]:
        """How many values each part has, in order."""
        if self.kind == "thesis":
            return {"scans": self.scans * robot.lidar.beams, "compass": self.compass}
        actions = len(robot.actions)
        if self.kind == "prospects":
            return {"prospects": actions * FEATURES}
        parts = {"sectors": self.sectors, "goal": 3, "last_action": actions, "unsafe": actions}
        parts["visits"] = 1 + self.memory_directions * len(self.memory_distances)
        parts |= {"risks": 2 * actions, "movers": 4 * NEAREST} if self.movers else {}
        parts |= {"crowd": 3 * self.mover_directions} if self.movers and self.mover_directions else {}
        parts |= {"guidance": _GUIDANCE} if self.chart != "none" else {}
        return parts | ({"unswept": 2 * FrontierPlanner.DIRECTIONS} if self.chart == "frontier" else {})

    def size(self, robot: Robot) -> int:
        return sum(self.layout(robot).values())


class Encoder(ABC):
    """Holds the memory of `count` robots.

    Attributes:
        observations: (N, size) float32, overwritten by each `encode`.
        allowed: (N, actions) the readings' allowed actions, less any turn on the spot that would
            undo the last. Greedy policies otherwise dither for ever at a tight gap. Near a walker
            it stays allowed, since that is how a robot waits.
        bounds: no observation lies outside these.
    """

    bounds: tuple[float, float]
    perceives = False

    def __init__(self, settings: Observation, robot: Robot, count: int, size: int) -> None:
        self.settings = settings
        self.observations = aligned_zeros(count, size)
        self.allowed = np.ones((count, len(robot.actions)), bool)
        self._undoing = undoing_turns(robot)

    @abstractmethod
    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        """Call once for each decision. Threads may share the work by rows, unless it `perceives`."""


@helper
def forbid_dithering(robot: int, last_action: int, allowed: np.ndarray, undoing: np.ndarray, out: np.ndarray) -> None:
    for action in range(out.shape[1]):
        out[robot, action] = allowed[robot, action] and not undoing[last_action, action]
