"""A person as a driver."""

import numpy as np

from robot.actions import action_gaps
from robot.driver import Driver
from robot.model import Robot
from robot.readings import NO_ACTION, Readings

DEAD_ZONE = 0.25
SHARPEST = 2.0  # rad/s; nobody can aim a robot that turns faster


class Pilot(Driver):
    """Turns keys or a stick into the nearest of the robot's own actions, so a person has the agents' limits.

    Attributes:
        throttle: from -1 to 1. Below 0 it reverses, if the robot can.
        steering: from -1 (right) to 1 (left).
    """

    name = "you"

    def __init__(self) -> None:
        self.throttle = self.steering = 0.0

    def start(self, robot: Robot, count: int) -> None:
        self._robot = robot

    @property
    def engaged(self) -> bool:
        return max(abs(self.throttle), abs(self.steering)) > DEAD_ZONE

    def action(self) -> int:
        """Hands off means braking to a stop."""
        if not self.engaged:
            return NO_ACTION
        robot = self._robot
        speed = self.throttle * (1 - 0.35 * abs(self.steering)) * robot.top_speed
        turn_rate = self.steering * (1 - 0.2 * abs(self.throttle)) * min(robot.top_turn_rate, SHARPEST)
        backwards = self.throttle < -DEAD_ZONE
        if backwards and not robot.reverses:
            speed, backwards = 0, False
        wrong_way = (np.array(robot.actions)[:, 0] < 0) != backwards
        return (
            int((action_gaps(robot, speed, turn_rate) + 10 * wrong_way).argmin()) if speed or turn_rate else NO_ACTION
        )

    def decide(self, readings: Readings) -> np.ndarray:
        probabilities = np.zeros(readings.allowed.shape, np.float32)
        probabilities[:, self.action()] = self.engaged
        return probabilities
