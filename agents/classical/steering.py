"""The Dynamic Window Approach's scoring (Fox et al., 1997), over a robot's own actions.

The simulated robot has no limit on acceleration, so the window is the whole action set.
"""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from agents.classical.points import free_run, nearby_points
from assets import ASSETS
from core.compiling import kernel
from core.geometry import arc_poses, distance_driven, meet_circle
from core.settings import read_toml
from robot.actions import undoing_turns
from robot.driver import Driver, softmax
from robot.model import Robot
from robot.perception.binning import BinnedScan
from robot.perception.collision_risk import CollisionRisk
from robot.perception.walker_features import WalkerSummary
from robot.readings import Readings

TUNED = ASSETS / "agents" / "classical.toml"
TEMPERATURE = 0.04  # makes the scores about as confident as a trained policy
# A wary driver's log-odds against a sure collision. In an ensemble it objects to danger, and is easy about the rest.
ALARM = 100
MARGIN = 0.04  # m


@kernel
def _score(
    bins: np.ndarray, directions: np.ndarray, status: np.ndarray, targets: np.ndarray, actions: np.ndarray,
    ends: np.ndarray, radius: float, max_range: float, weights: tuple[float, ...],
    points: np.ndarray, scores: np.ndarray,
) -> None:  # fmt: skip
    distance_weight, speed_weight, clearance_weight, horizon = weights
    for robot in range(len(status)):
        if not status[robot]["active"]:
            continue
        count = nearby_points(bins[robot], directions, min(28 * radius, max_range), points)
        x, y = targets[robot, 0, 0], targets[robot, 0, 1]
        for i in range(1, targets.shape[1]):  # the farthest target with a clear run
            to_x, to_y = targets[robot, i, 0], targets[robot, i, 1]
            gap = math.sqrt(to_x * to_x + to_y * to_y) + 1e-9
            if free_run(points, count, to_x / gap, to_y / gap, radius + MARGIN, gap) == gap:
                x, y = to_x, to_y
        most = min(horizon * radius, math.sqrt(x * x + y * y) + radius)
        for action in range(len(actions)):
            speed, curvature = actions[action, 0], actions[action, 1]
            first, room = math.inf, 9 * radius * radius
            for i in range(count):
                if speed:
                    first = min(first, meet_circle(curvature, points[i, 0], points[i, 1], radius))
                room = min(room, (points[i, 0] - ends[action, 0]) ** 2 + (points[i, 1] - ends[action, 1]) ** 2)
            # Judged from halfway along, so that driving through a near target is not taken for missing it.
            error = math.atan2(y - ends[action, 1] / 2, x - ends[action, 0] / 2) - ends[action, 2]
            scores[robot, action] = (
                -abs((error + math.pi) % (2 * math.pi) - math.pi) / math.pi
                + distance_weight * (speed > 0) * min(distance_driven(first, curvature), most) / most
                + speed_weight * speed
                + clearance_weight * math.sqrt(room) / (3 * radius)
            )


class Steering(Driver):
    """Scores each safe action by its heading to a target, its free distance, its speed and its clearance.

    Attributes:
        weights: of the last three against the first, and a `horizon` in robot radii. With `risk`,
            `berth` and `doubt`, it also keeps a `CollisionRisk` for walkers.
    """

    task = "goal"
    SEARCH: ClassVar[dict[str, tuple[float, float]]] = {
        "distance": (0.0, 0.6),
        "speed": (0.0, 0.6),
        "clearance": (0.0, 1.2),
        "horizon": (2.0, 14.0),
    }

    def __init__(self, weights: dict[str, float] | None = None) -> None:
        self.weights = weights or read_toml(TUNED)[self.name]

    def start(self, robot: Robot, count: int) -> None:
        speeds, turn_rates = np.array(robot.actions).T
        curvatures = np.divide(turn_rates, speeds, out=np.zeros_like(speeds), where=speeds > 0)
        self.radius, self.max_range, self._undoing = (
            float(robot.radius),
            float(robot.lidar.max_range),
            undoing_turns(robot),
        )
        self._temperature = self.weights["risk"] / ALARM if "risk" in self.weights else TEMPERATURE
        self.points = np.zeros((robot.lidar.beams, 2))
        self._scores = np.zeros((count, len(speeds)), np.float32)
        arcs = np.column_stack([speeds / robot.top_speed, curvatures])
        ends = arc_poses(speeds, turn_rates, np.array(robot.period))
        weights = tuple(float(self.weights[name]) for name in Steering.SEARCH)
        self._arguments = (arcs, ends, self.radius, self.max_range, weights, self.points, self._scores)

    @abstractmethod
    def targets(self, readings: Readings) -> np.ndarray:
        """(N, K, 2) points in the robot's frame, nearest first. It heads for the last that it can drive straight to."""

    def decide(self, readings: Readings) -> np.ndarray:
        bins, scores = readings.perceive(BinnedScan), self._scores
        targets = np.ascontiguousarray(self.targets(readings), float)
        _score(bins.ranges, bins.directions, readings.status, targets, *self._arguments)
        dithering = self._undoing[readings.status["last_action"]]
        if "risk" in self.weights:
            dangers = readings.perceive(CollisionRisk).dangers(self.weights["berth"], self.weights["doubt"])
            scores -= self.weights["risk"] * dangers
            dithering &= ~readings.perceive(WalkerSummary).crowded[:, None]
        probabilities = np.empty_like(scores)
        softmax(
            scores - np.float32(1000) * (~readings.safe | dithering), readings.allowed, self._temperature, probabilities
        )
        return probabilities


def goal_points(readings: Readings) -> np.ndarray:
    """(N, 2) the goal in the robot's frame."""
    bearing, distance = readings.status["goal_bearing"], readings.status["goal_distance"]
    return np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing)])
