"""What a real robot knows. Learned drivers get this and nothing else."""

from typing import Any, Protocol, TypeVar

import numpy as np

from simulator.kernels.chance import fill_uniform
from simulator.kernels.lanes import aligned_zeros, padded
from simulator.kernels.records import STATUS
from simulator.robot import Robot


class Percept(Protocol):
    """Something worked out from a run of readings; see `perception`."""

    def __init__(self, readings: "Readings") -> None: ...

    def update(self, readings: "Readings") -> None: ...


P = TypeVar("P", bound=Percept)


class Readings:
    """The readings of N robots. The simulation overwrites them in place at each step.

    Attributes:
        scan: (N, beams) metres, rightmost beam first.
        status: (N,) records. `x`, `y` and `heading` are odometry from the episode's start;
            `goal_bearing` is in radians to the left; `goal_distance` is to the goal's centre;
            `last_action` is -1 before the first; `fresh` marks an episode's first reading;
            `serial` counts episodes;
            `active` is false for a robot that has finished, whose row may be ignored.
        safe: (N, actions) whether the scan shows room for each action.
        allowed: (N, actions) `safe` while the guard is on and some action is safe; otherwise all true.
    """

    def __init__(self, robot: Robot, count: int) -> None:
        self.padded_scan = aligned_zeros(count, padded(robot.lidar.beams))
        self.scan = self.padded_scan[:, : robot.lidar.beams]
        self.status = np.zeros(count, STATUS)
        self.active = self.status["active"]
        self.safe = np.ones((count, len(robot.actions)), bool)
        self.allowed = np.ones_like(self.safe)
        self.arrays = (self.padded_scan, self.status, self.safe, self.allowed)
        self.robot = robot
        self.percepts: dict[type, Any] = {}
        self.up_to_date: set[type] = set()  # whoever overwrites the readings clears this

    def perceive(self, kind: type[P]) -> P:
        """These readings' percept of a kind, brought up to date."""
        if kind not in self.up_to_date:
            if kind not in self.percepts:
                self.percepts[kind] = kind(self)
            self.percepts[kind].update(self)
            self.up_to_date.add(kind)
        percept: P = self.percepts[kind]
        return percept

    def random(self, stream: int = 0) -> np.ndarray:
        """(N,) uniform numbers that depend only on the seed, the episode, the step and `stream`."""
        draws = np.empty(len(self.status))
        fill_uniform(self.status["key"].copy(), stream, draws)
        return draws
