"""A person as a driver."""

import numpy as np

from robot.actions import action_gaps
from robot.driver import Driver
from robot.model import Robot
from robot.readings import NO_ACTION, Readings

DEAD_ZONE = 0.25


class Pilot(Driver):
    """Turns keys or a stick into the nearest of the robot's own actions, so a person has the agents' limits.

    Attributes:
        throttle: from 0 to 1.
        steering: from -1 (right) to 1 (left).
    """

    name = "you"

    def __init__(self) -> None:
        self.throttle = self.steering = 0.0

    def start(self, robot: Robot, count: int) -> None:
        self._robot = robot

    @property
    def engaged(self) -> bool:
        return max(self.throttle, abs(self.steering)) > DEAD_ZONE

    def action(self) -> int:
        """Hands off means standing still, which no agent can choose."""
        if not self.engaged:
            return NO_ACTION
        speed = self.throttle * (1 - 0.35 * abs(self.steering)) * self._robot.top_speed
        turn_rate = self.steering * (1 - 0.2 * self.throttle) * self._robot.top_turn_rate
        return int(action_gaps(self._robot, speed, turn_rate).argmin())

    def decide(self, readings: Readings) -> np.ndarray:
        probabilities = np.zeros(readings.allowed.shape, np.float32)
        probabilities[:, self.action()] = self.engaged
        return probabilities
