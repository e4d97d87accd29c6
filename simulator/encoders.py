"""Turns readings into a network's input."""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from simulator.kernels import observe
from simulator.kernels.lanes import aligned_zeros
from simulator.readings import Readings
from simulator.robot import Lidar, Robot
from simulator.settings import Settings

Metres = Annotated[float, Meta(gt=0, le=30)]


class Observation(Settings, frozen=True, kw_only=True):
    """What a network sees."""

    kind: Literal["pooled"] = "pooled"
    sectors: Annotated[int, Meta(ge=4, le=2048)] = 60
    memory_cell: Annotated[float, Meta(ge=0.05, le=10)] = 0.5  # m
    memory_directions: Annotated[int, Meta(ge=0, le=64)] = 12
    memory_distances: Annotated[tuple[Metres, ...], Meta(max_length=16)] = (1.0, 2.0, 3.5)

    def size(self, robot: Robot) -> int:
        return self.sectors + 3 + 2 * len(robot.actions) + 1 + self.memory_directions * len(self.memory_distances)


def sector_beams(lidar: Lidar, field_of_view: float, sectors: int) -> np.ndarray:
    """(sectors, 2) the first and past-the-last beam of equal sectors of `field_of_view` degrees."""
    edges = np.radians(np.linspace(-field_of_view / 2, field_of_view / 2, sectors + 1))
    beams = (edges - lidar.angles[0]) / lidar.spacing
    first = np.ceil(beams[:-1] - 1e-6).clip(0, lidar.beams - 1)
    stop = np.floor(beams[1:] + 1 + 1e-6).clip(first + 1, lidar.beams)
    return np.column_stack([first, stop]).astype(np.int64)


class PooledEncoder:
    """The default observation, with a visit memory for each of `count` robots.

    In order: 1/√range − 0.75 for the nearest return of each sector; the sine and cosine of the
    goal's bearing; 2 / (2 + its distance); the last action, one-hot; 1 for each unsafe action;
    and how often the robot has been here and at each probe around it, on a log scale.

    Args:
        trained_with: the lidar whose view to imitate, if it is narrower or shorter than the robot's.
    """

    LOW, HIGH = -1.0, 3.25

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_with: Lidar | None = None) -> None:
        view = trained_with or robot.lidar
        directions = np.linspace(0, 2 * math.pi, settings.memory_directions, endpoint=False)
        probes = [(0.0, 0.0)] + [
            (distance * math.cos(angle), distance * math.sin(angle))
            for distance in settings.memory_distances
            for angle in directions
        ]
        self.observations = aligned_zeros(count, settings.size(robot))
        self._arguments = (
            sector_beams(robot.lidar, view.field_of_view, settings.sectors),
            float(view.max_range),
            (np.array(probes) / settings.memory_cell).astype(np.float32),
            float(settings.memory_cell),
            (np.log1p(np.arange(256)) / 4).astype(np.float32),
            # The odd length keeps the robots' memories from competing for the same cache sets.
            np.zeros((count, observe.MEMORY_SIDE**2 + 64 * 3), np.uint8),
            self.observations,
        )

    def encode(self, readings: Readings) -> np.ndarray:
        """(N, size) float32, overwritten by the next call. Call once per decision: it counts a visit."""
        observe.encode_pooled(readings.padded_scan, readings.status, readings.safe, *self._arguments)
        return self.observations
