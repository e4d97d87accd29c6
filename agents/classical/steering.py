"""The Dynamic Window Approach's scoring (Fox et al., 1997), over a robot's own actions.

The window is implicit: each action is rolled out within the robot's limits on acceleration.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from assets import ASSETS
from core.compiling import kernel
from core.settings import read_toml
from robot.driver import Driver, softmax
from robot.model import Robot
from robot.perception.prospects import FEATURES, ONWARD, Feature, Prospects
from robot.readings import Readings

TUNED = ASSETS / "agents" / "classical.toml"
TEMPERATURE = 0.08  # makes the scores about as confident as a trained policy
# What each weight multiplies.
TERMS: dict[str, dict[Feature, float]] = {
    "progress": {Feature.GAIN: 0.3, Feature.LATER_GAIN: 0.7},
    "heading": {Feature.NEAR_ERROR: -1},
    "foresight": {Feature.FAR_ERROR: -1},
    "alignment": {Feature.OFF_ROUTE: -1},
    "clearance": {Feature.TIGHTNESS: -1},
    "distance": {Feature.FREE: 1},
    "room": {Feature.LATER_TIGHTNESS: -1},
    "speed": {Feature.SPEED: 1},
    "overspeed": {Feature.OVERSPEED: -1},
    "smoothness": {Feature.JERK: -1},
    "risk": {Feature.DANGER: -0.5},
}


class Classical(Driver):
    """A driver that learns nothing. `weights` replace some of its tuned ones, and SEARCH has the ranges to tune in."""

    task = "goal"
    SEARCH: ClassVar[dict[str, tuple[float, float]]]

    def __init__(self, weights: dict[str, float] | None = None) -> None:
        self.weights = read_toml(TUNED)[self.name] | (weights or {})


@kernel
def _score(features: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """NumPy's product would round differently for each size of batch."""
    for robot in range(len(scores)):
        for action in range(scores.shape[1]):
            total = np.float32(0)
            for i in range(len(weights)):
                total += features[robot, action, i] * weights[i]
            scores[robot, action] = total


class Steering(Classical):
    """Scores each action by a weighted sum of its prospects. With a weight for `risk`, it dodges walkers."""

    SEARCH: ClassVar[dict[str, tuple[float, float]]] = {
        "progress": (0.2, 2.0),
        "foresight": (0.0, 1.0),
        "alignment": (0.0, 1.0),
        "clearance": (0.0, 1.5),
        "distance": (0.0, 0.5),
        "room": (0.0, 0.6),
        "speed": (0.0, 0.8),
        "overspeed": (0.0, 2.0),
        "smoothness": (0.0, 0.3),
    }

    def start(self, robot: Robot, count: int) -> None:
        self._coefficients, self._scores = (
            np.zeros(FEATURES, np.float32),
            np.zeros((count, len(robot.actions)), np.float32),
        )
        self._coefficients[Feature.UNSAFE] = -1000
        for name, term in TERMS.items():
            for feature, share in term.items():
                self._coefficients[feature] += share * self.weights.get(name, 0)

    @abstractmethod
    def prospects(self, readings: Readings) -> Prospects:
        """Of the way that this driver means to go."""

    def decide(self, readings: Readings) -> np.ndarray:
        prospects, probabilities = self.prospects(readings), np.empty_like(self._scores)
        _score(prospects.features, self._coefficients, self._scores)
        softmax(self._scores, prospects.sensible, TEMPERATURE, probabilities)
        return probabilities


class WaypointSteering(Steering):
    """Steers along waypoints of its own."""

    elastic = False
    SEARCH = Steering.SEARCH | {
        "distance": (0.0, 3.0),
        "speed": (0.0, 2.0),
        "clearance": (0.0, 3.0),
        "horizon": (0.6, 3.0),
    }

    def start(self, robot: Robot, count: int) -> None:
        super().start(robot, count)
        self._prospects = Prospects(robot, count, self.elastic, self.weights.get("horizon", ONWARD))

    @abstractmethod
    def waypoints(self, readings: Readings) -> np.ndarray:
        """(N, K, 2) points in the robot's frame, nearest first."""

    def prospects(self, readings: Readings) -> Prospects:
        waypoints = np.ascontiguousarray(self.waypoints(readings), np.float32)
        self._prospects.describe(readings, waypoints, readings.goal_distance, "risk" in self.weights)
        return self._prospects


def goal_points(readings: Readings) -> np.ndarray:
    """(N, 2) the goal in the robot's frame."""
    bearing, distance = readings.goal_bearing, readings.goal_distance
    return np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing)])
