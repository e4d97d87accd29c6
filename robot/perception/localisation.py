"""Localisation: corrects odometry by the goal, a landmark whose bearing and distance every reading holds."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.geometry import relative, rotation, wrap
from core.trigonometry import cos_sin, direction
from robot.readings import Readings

MOST_SLIP = 0.3  # of a step's length
MOST_DRIFT = 0.02  # radians a metre. A larger surprise means that the goal has moved, and is ignored.
SIDE_ON = 0.02  # the cosine below which a step hardly changes the goal's distance, which then says nothing of slip


@helper
def _correct(before: np.void, reading: np.void, dx: float, dy: float, turn: float) -> tuple[float, float]:
    """The share of the step (dx, dy) that was really driven, and the real turn."""
    length, distance = math.sqrt(dx * dx + dy * dy), reading["goal_distance"]
    if length == 0 or distance < 2 * length:
        return 1.0, turn
    cos, sin = cos_sin(before["goal_bearing"])
    goal_x, goal_y, grip = before["goal_distance"] * cos, before["goal_distance"] * sin, 1.0
    for _ in range(2):  # Newton's method, damped
        x, y = goal_x - grip * dx, goal_y - grip * dy
        expected = math.sqrt(x * x + y * y)
        towards = (x * dx + y * dy) / (expected * length)
        grip += (expected - distance) / length * towards / (towards * towards + SIDE_ON * SIDE_ON)
    error = wrap(direction(goal_x - grip * dx, goal_y - grip * dy) - reading["goal_bearing"] - turn)
    if not abs(grip - 1) < MOST_SLIP:
        return 1.0, turn
    return grip, turn + error * (abs(error) < MOST_DRIFT * length)


@kernel
def localise(status: np.ndarray, previous: np.ndarray, corrected: np.ndarray) -> None:
    """Copy `status` to `previous`, and to `corrected` with a better pose. All are (N,) `records.STATUS`."""
    for robot in range(len(status)):
        reading, before, pose = status[robot], previous[robot], corrected[robot]
        x, y, heading = reading["x"], reading["y"], reading["heading"]
        if before["active"] and before["serial"] == reading["serial"]:
            dx, dy = relative(x, y, before)
            grip, turn = _correct(before, reading, dx, dy, heading - before["heading"])
            cos, sin = cos_sin(pose["heading"])
            x, y = pose["x"] + grip * (dx * cos - dy * sin), pose["y"] + grip * (dx * sin + dy * cos)
            heading = wrap(pose["heading"] + turn)
        previous[robot] = corrected[robot] = reading
        pose["x"], pose["y"], pose["heading"] = x, y, heading


class Localisation:
    """`status` is the readings', with slip and drift taken out of the pose. Tracks and charts are in its frame."""

    def __init__(self, readings: Readings) -> None:
        self.status: np.ndarray = np.zeros_like(readings.status)
        self._odometry = np.zeros_like(readings.status)

    def update(self, readings: Readings) -> None:
        localise(readings.status, self._odometry, self.status)

    def to_odometry(self, robot: int, points: np.ndarray) -> np.ndarray:
        """(K, 2) points of this frame, in that of the robot's odometry."""
        ours, theirs = self.status[robot], self._odometry[robot]
        turn = rotation(theirs["heading"] - ours["heading"])
        return np.asarray((points - (ours["x"], ours["y"])) @ turn + (theirs["x"], theirs["y"]))
