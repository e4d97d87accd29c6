"""Turns readings into a network's input."""

import math
from abc import ABC, abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from simulator.kernels import crowd, observe
from simulator.kernels.lanes import aligned_copy, aligned_zeros
from simulator.perception import Chart, FrontierChart, Movers, Reckoning
from simulator.readings import Readings
from simulator.robot import Lidar, Robot
from simulator.settings import Settings

Metres = Annotated[float, Meta(gt=0, le=30)]
_GUIDANCE = 7


class Observation(Settings, frozen=True, kw_only=True):
    """What a network sees. `scans` and `compass` belong to the thesis's kind, and the rest to the pooled one."""

    kind: Literal["pooled", "thesis"] = "pooled"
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
        parts = {"sectors": self.sectors, "goal": 3, "last_action": actions, "unsafe": actions}
        parts["visits"] = 1 + self.memory_directions * len(self.memory_distances)
        parts |= {"risks": 2 * actions, "movers": 4 * crowd.NEAREST} if self.movers else {}
        parts |= {"crowd": 3 * self.mover_directions} if self.movers and self.mover_directions else {}
        parts |= {"guidance": _GUIDANCE} if self.chart != "none" else {}
        return parts | ({"unswept": 2 * FrontierChart.DIRECTIONS} if self.chart == "frontier" else {})

    def size(self, robot: Robot) -> int:
        return sum(self.layout(robot).values())


def sector_beams(lidar: Lidar, field_of_view: float, sectors: int) -> np.ndarray:
    """(sectors, 2) the first and past-the-last beam of equal sectors of `field_of_view` degrees."""
    edges = np.radians(np.linspace(-field_of_view / 2, field_of_view / 2, sectors + 1))
    beams = (edges - lidar.angles[0]) / lidar.spacing
    first = np.ceil(beams[:-1] - 1e-6).clip(0, lidar.beams - 1)
    stop = np.floor(beams[1:] + 1 + 1e-6).clip(first + 1, lidar.beams)
    return np.column_stack([first, stop]).astype(np.int64)


def undoing_turns(robot: Robot) -> np.ndarray:
    """(actions + 1, actions) whether an action turns back on the spot after another. The last row is for none."""
    spins = np.array([*(0 if speed else turn for speed, turn in robot.actions), 0])
    return np.asarray(spins[:, None] * spins[:-1] < 0)


class Encoder(ABC):
    """Holds the memory of `count` robots.

    Attributes:
        observations: (N, size) float32, overwritten by each `encode`.
        allowed: (N, actions) the readings' allowed actions, less any turn on the spot that would
            undo the last. Greedy policies otherwise dither for ever at a tight gap. Near a mover
            it stays allowed, since that is how a robot waits.
        bounds: no observation lies outside these.
    """

    bounds: tuple[float, float]

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_on: Robot) -> None:
        self.settings = settings
        self.observations = aligned_zeros(count, settings.size(trained_on))
        self.allowed = np.ones((count, len(robot.actions)), bool)
        self._undoing = undoing_turns(robot)

    @abstractmethod
    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        """Call once for each decision. Threads may share the work by rows, unless it `perceives`."""

    @property
    def perceives(self) -> bool:
        return self.settings.kind == "pooled" and (self.settings.movers or self.settings.chart != "none")


class PooledEncoder(Encoder):
    """The default observation; docs/agents.md gives its layout."""

    bounds = (-4.0, 4.0)

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_on: Robot) -> None:
        super().__init__(settings, robot, count, trained_on)
        directions = np.linspace(0, 2 * math.pi, settings.memory_directions, endpoint=False)
        probes = [(0.0, 0.0)] + [
            (distance * math.cos(angle), distance * math.sin(angle))
            for distance in settings.memory_distances
            for angle in directions
        ]
        self._crowd = np.zeros((count, 3, settings.mover_directions), np.float32)
        self._extras_at = sum(list(settings.layout(robot).values())[:5])
        self._arguments: tuple[Any, ...] = (
            self._undoing,
            self.allowed,
            sector_beams(robot.lidar, trained_on.lidar.field_of_view, settings.sectors),
            float(trained_on.lidar.max_range),
            aligned_copy([np.array(probes).T / settings.memory_cell]).reshape(2, -1),
            float(settings.memory_cell),
            (np.log1p(np.arange(256)) / 4).astype(np.float32),
            # The odd length keeps the robots' memories from competing for the same cache sets.
            np.zeros((count, observe.MEMORY_SIDE**2 + 64 * 3), np.uint8),
            self.observations,
        )

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        out, at = self.observations, self._extras_at
        observe.encode_pooled(first, stop or len(out), *readings.arrays, *self._arguments)
        if self.settings.movers:
            tracker = readings.perceive(Movers)
            np.copyto(self.allowed, readings.allowed, where=tracker.crowded[:, None])
            at = observe.append(_rows(tracker.risks), out, at)
            at = observe.append(_rows(tracker.nearest), out, at)
            if self.settings.mover_directions:
                crowd.look_round(readings.perceive(Reckoning).status, tracker.tracks, self._crowd)
                at = observe.append(_rows(self._crowd), out, at)
        if self.settings.chart == "goal":
            observe.append_guidance(readings.perceive(Chart).guidance, out, at)
        elif self.settings.chart == "frontier":
            chart = readings.perceive(FrontierChart)
            observe.append(_rows(chart.unswept), out, observe.append_guidance(chart.guidance, out, at))
        return out


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


class ThesisEncoder(Encoder):
    """The last few scans over the lidar's range, oldest first, then a one-hot compass to the goal."""

    bounds = (0.0, 1.0)

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_on: Robot) -> None:
        super().__init__(settings, robot, count, trained_on)
        nearest = (
            ((trained_on.lidar.angles - robot.lidar.angles[0]) / robot.lidar.spacing)
            .round()
            .clip(0, robot.lidar.beams - 1)
        )
        self._arguments: tuple[Any, ...] = (
            self._undoing,
            self.allowed,
            nearest.astype(np.uint32),
            float(trained_on.lidar.max_range),
            settings.compass,
            self.observations,
        )

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        observe.encode_thesis(first, stop or len(self.observations), *readings.arrays, *self._arguments)
        return self.observations


def make_encoder(settings: Observation, robot: Robot, count: int, trained_on: Robot | None = None) -> Encoder:
    """`trained_on` is the robot whose lidar to imitate, if it is not `robot`."""
    kind = ThesisEncoder if settings.kind == "thesis" else PooledEncoder
    return kind(settings, robot, count, trained_on or robot)
