"""What a real robot knows. A driver gets this and nothing else."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from core.compiling import record
from core.randomness import fill_uniform
from core.simd import aligned_zeros, padded
from robot.model import Robot
from robot.motion import new_commands
from robot.prior_map import PriorMap

NO_ACTION = -1
STATUS = record(
    "x y heading speed turn_rate map_x map_y map_heading goal_bearing goal_distance stamp",
    "last_action key serial",
    "active fresh",
)


class Percept(Protocol):
    """Something worked out from a run of readings, such as a map."""

    def __init__(self, readings: Readings) -> None: ...

    def update(self, readings: Readings) -> None: ...


class ReadingArrays(NamedTuple):
    """Readings as kernels take them."""

    ranges: np.ndarray  # (N, beams padded to whole lanes)
    status: np.ndarray  # (N,) STATUS
    safe: np.ndarray
    allowed: np.ndarray


class Readings:
    """The readings of N robots. Each step overwrites the arrays in place, so copy what you keep.

    Attributes:
        robot: the `Robot` that they all are.
        scan: (N, beams) metres, in the lidar's own frame, rightmost first. No return reads the maximum range.
        camera_on: whether the scan includes the depth camera's returns.
        vouched: (N, beams) from a real scanner, how far each beam can show free floor; 0 if it gave no reading.
        measured: (N, beams) from a real scanner, false where the scan has an obstacle that is only presumed.
        loses_returns: whether that scanner has been missing things, so that no return is no sign of an empty place.
        odometry: (N, 3) x, y and heading, from the episode's start. It drifts.
        velocities: (N, 2) the speed and turn rate that odometry measures.
        commands: (N, K, 3) the latest commands, as `robot.motion` describes.
        prior_map: gives a robot's map of the building, if robots have one. `status` holds their poses on it.
        goal_bearing, goal_distance: (N,) radians to the left, and metres to its centre, as localisation gives them.
        stamp: (N,) the time of the reading, in seconds.
        last_action: (N,) NO_ACTION before the first.
        fresh: (N,) whether this is an episode's first reading.
        active: (N,) false for a robot that has finished, whose row may be ignored.
        status: (N,) records of the above, and of `serial`, which counts episodes, and `key`, which seeds `random`.
        safe: (N, actions) whether the guard finds room for each action.
        allowed: (N, actions) the action mask: `safe`, or else the least unsafe; with the guard off, all true.
    """

    def __init__(self, robot: Robot, count: int) -> None:
        self.robot = robot
        self.status = status = np.zeros(count, STATUS)
        self.safe, self.allowed = np.ones((2, count, len(robot.actions)), bool)
        self.arrays = ReadingArrays(aligned_zeros(count, padded(robot.lidar.beams)), status, self.safe, self.allowed)
        self.scan = self.arrays.ranges[:, : robot.lidar.beams]
        self.odometry: np.ndarray = structured_to_unstructured(status[["x", "y", "heading"]])
        self.velocities: np.ndarray = structured_to_unstructured(status[["speed", "turn_rate"]])
        self.commands = new_commands(robot, count)
        self.camera_on = False
        self.measured: np.ndarray | None = None
        self.loses_returns = False
        self.vouched: np.ndarray | None = None
        self.prior_map: Callable[[int], PriorMap] | None = None
        self.goal_bearing, self.goal_distance = status["goal_bearing"], status["goal_distance"]
        self.stamp, self._serial, self.last_action = status["stamp"], status["serial"], status["last_action"]
        self.fresh, self.active = status["fresh"], status["active"]
        self.percepts: dict[type, Any] = {}
        self._perceived_at: dict[type, tuple[bytes, bytes]] = {}

    def perceive[P: Percept](self, kind: type[P]) -> P:
        """These readings' percept of a kind, updated once for each stamp."""
        moment = self.stamp.tobytes(), self._serial.tobytes()
        if self._perceived_at.get(kind) != moment:
            if kind not in self.percepts:
                self.percepts[kind] = kind(self)
            self.percepts[kind].update(self)
            self._perceived_at[kind] = moment
        percept: P = self.percepts[kind]
        return percept

    def random(self, stream: int = 0) -> np.ndarray:
        """(N,) uniform numbers that depend only on the seed, the episode, the step and `stream`."""
        draws = np.empty(len(self.status))
        fill_uniform(self.status["key"].copy(), stream, draws)
        return draws
