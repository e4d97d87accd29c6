"""The observation that suits any robot: a row of `prospects.Feature` for each action."""

import numpy as np

from robot.model import Robot
from robot.perception.observations.encoder import Encoder, Observation
from robot.perception.prospects import FrontierProspects, GoalProspects
from robot.readings import Readings


class ProspectsEncoder(Encoder):
    bounds = (-4.0, 4.0)
    perceives = True

    def __init__(self, settings: Observation, robot: Robot, count: int) -> None:
        super().__init__(settings, robot, count, settings.size(robot))
        self._kind = FrontierProspects if settings.chart == "frontier" else GoalProspects

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        prospects = self._kind.of(readings)
        self.allowed[:] = prospects.sensible
        return np.clip(prospects.features.reshape(self.observations.shape), *self.bounds, out=self.observations)
