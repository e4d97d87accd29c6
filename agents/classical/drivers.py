"""Classical drivers that steer for the goal itself, or along a plan on the robot's own grid."""

import numpy as np

from agents.classical.steering import Steering, WaypointSteering, goal_points
from robot.perception.prospects import FrontierProspects, GoalProspects, Prospects
from robot.readings import Readings

AMONG_MOVERS = Steering.SEARCH | {"risk": (20.0, 200.0)}


class DynamicWindow(WaypointSteering):
    """The Dynamic Window Approach: straight for the goal, with no map."""

    name = "dwa"

    def waypoints(self, readings: Readings) -> np.ndarray:
        return goal_points(readings)[:, None]


class Mapper(Steering):
    """Draws its own map, plans on it as if the unknown were open, and dodges walkers."""

    name = "mapper"
    SEARCH = AMONG_MOVERS

    def prospects(self, readings: Readings) -> Prospects:
        return GoalProspects.of(readings)


class FrontierExplorer(Mapper):
    """Frontier exploration (Yamauchi, 1997): always to the nearest floor that it has not swept."""

    name = "frontier"
    task = "explore"

    def prospects(self, readings: Readings) -> Prospects:
        return FrontierProspects.of(readings)
