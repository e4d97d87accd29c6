"""An observation that a function of the user's own computes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.errors import UserError
from core.plugins import check_output, name_of
from robot.model import Robot
from robot.perception.observations.encoder import Encoder, Observation
from robot.readings import NO_ACTION, Readings

ObservationFunction = Callable[[Readings], Any]  # gives (N, size) numbers
LARGEST = 100_000


def size_of(function: ObservationFunction, robot: Robot) -> int:
    """How many numbers it gives for each robot, found by showing it open floor."""
    readings = Readings(robot, 3)
    readings.scan[:], readings.goal_distance[:], readings.last_action[:] = robot.lidar.max_range, 1, NO_ACTION
    readings.active[:] = readings.fresh[:] = True
    shape = np.shape(function(readings))
    if len(shape) != 2 or shape[0] != 3 or not 0 < shape[1] <= LARGEST:
        raise UserError(
            f"the observation '{name_of(function)}' returned the shape {shape} for 3 robots. "
            f"Return (robots, size), with a size from 1 to {LARGEST:,}."
        )
    return int(shape[1])


class CustomEncoder(Encoder):
    bounds = (-np.inf, np.inf)
    perceives = True  # it may, and it sees the whole batch

    def __init__(self, settings: Observation, robot: Robot, count: int, function: ObservationFunction) -> None:
        super().__init__(settings, robot, count, size_of(function, robot))
        self._function, self._who = function, f"the observation '{name_of(function)}'"

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        values = check_output(self._who, "features", self._function(readings), self.observations.shape, readings.active)
        np.copyto(self.observations, values, where=readings.active[:, None])
        np.logical_and(readings.allowed, ~self._undoing[readings.last_action], out=self.allowed)
        return self.observations
