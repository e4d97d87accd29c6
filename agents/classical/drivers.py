"""Classical drivers that steer for the goal itself, or along a plan on the robot's own grid."""

from typing import ClassVar

import numpy as np

from agents.classical.steering import Steering, goal_points
from robot.perception.mapping.guidance import FrontierPlanner, GridPlanner
from robot.readings import Readings

AMONG_MOVERS = Steering.SEARCH | {"risk": (5.0, 50.0), "berth": (0.1, 0.5), "doubt": (0.0, 0.2)}


class DynamicWindow(Steering):
    """The Dynamic Window Approach: straight for the goal, with no memory."""

    name = "dwa"

    def targets(self, readings: Readings) -> np.ndarray:
        return goal_points(readings)[:, None]


class Mapper(Steering):
    """Draws its own map, plans on it as if the unknown were open, and dodges walkers."""

    name = "mapper"
    SEARCH = AMONG_MOVERS
    planner: ClassVar[type[GridPlanner]] = GridPlanner

    def targets(self, readings: Readings) -> np.ndarray:
        return readings.perceive(self.planner).guidance[:, :4].reshape(-1, 2, 2)


class FrontierExplorer(Mapper):
    """Frontier exploration (Yamauchi, 1997): always to the nearest floor that it has not swept."""

    name = "frontier"
    task = "explore"
    planner = FrontierPlanner
