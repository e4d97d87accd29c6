"""The observation of Orellana (2021): raw scans and a compass."""

import math
from typing import Any

import numpy as np

from core.compiling import kernel
from robot.model import Robot
from robot.perception.observations.encoder import Encoder, Observation, forbid_dithering
from robot.readings import Readings


@kernel
def encode_thesis(
    first: int, stop: int, ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
    undoing: np.ndarray, sensible: np.ndarray, beams: np.ndarray, max_range: float, compass: int, out: np.ndarray,
) -> None:  # fmt: skip
    """Shift in the newest scan's `beams`. An episode's first scan fills every place."""
    newest, scale = out.shape[1] - compass - len(beams), np.float32(1 / max_range)
    for robot in range(first, stop):
        reading, row = status[robot], out[robot]
        if not reading["active"]:
            continue
        forbid_dithering(robot, reading["last_action"], allowed, undoing, sensible)
        for i in range(newest):
            row[np.uint64(i)] = row[np.uint64(i + len(beams))]
        for at in range(0 if reading["fresh"] else newest, newest + 1, len(beams)):
            for i in range(len(beams)):
                row[np.uint64(at + i)] = min(ranges[robot, beams[i]] * scale, np.float32(1))
        point = int((reading["goal_bearing"] / (2 * math.pi) + 0.5) * compass) % compass
        for i in range(compass):
            row[newest + len(beams) + i] = i == point


class ThesisEncoder(Encoder):
    """The last few scans over the lidar's range, oldest first, then a one-hot compass to the goal."""

    bounds = (0.0, 1.0)

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_on: Robot) -> None:
        super().__init__(settings, robot, count, settings.size(trained_on))
        nearest = (
            ((trained_on.lidar.angles - robot.lidar.angles[0]) / robot.lidar.spacing)
            .round()
            .clip(0, robot.lidar.beams - 1)
        )
        beams = (nearest.astype(np.uint32), float(trained_on.lidar.max_range))
        self._arguments: tuple[Any, ...] = (self._undoing, self.allowed, *beams, settings.compass, self.observations)

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        encode_thesis(first, stop or len(self.observations), *readings.arrays, *self._arguments)
        return self.observations
