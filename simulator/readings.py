"""What a real robot knows. Learned drivers get this and nothing else."""

import numpy as np

from simulator.kernels.chance import fill_uniform
from simulator.kernels.lanes import aligned_zeros, padded
from simulator.kernels.step import STATUS
from simulator.robot import Robot


class Readings:
    """The readings of N robots. The simulation overwrites them in place at each step.

    Attributes:
        scan: (N, beams) metres, rightmost beam first.
        status: (N,) records. `x`, `y` and `heading` are odometry from the episode's start;
            `goal_bearing` is in radians to the left; `goal_distance` is to the goal's centre;
            `last_action` is -1 before the first; `fresh` marks an episode's first reading;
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

    def random(self, stream: int = 0) -> np.ndarray:
        """(N,) uniform numbers that depend only on the seed, the episode, the step and `stream`."""
        draws = np.empty(len(self.status))
        fill_uniform(self.status["key"].copy(), stream, draws)
        return draws
