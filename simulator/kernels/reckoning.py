"""Corrects odometry by the goal, which is a landmark whose bearing and distance every reading holds."""

import math

import numpy as np

from simulator.kernels.jit import helper, kernel
from simulator.kernels.motion import wrap
from simulator.kernels.trig import cos_sin, direction

MOST_SLIP = 0.3  # of a step's length
MOST_DRIFT = 0.02  # radians a metre. A larger surprise means that the goal has moved, and is ignored.
SIDE_ON = 0.02  # the cosine below which a step hardly changes the goal's distance, which then says nothing of slip


@helper
def relative(x: float, y: float, pose: np.void) -> tuple[float, float]:
    """A point in the frame of `pose`."""
    cos, sin = cos_sin(pose["heading"])
    dx, dy = x - pose["x"], y - pose["y"]
    return dx * cos + dy * sin, dy * cos - dx * sin


@helper
def _correct(before: np.void, now: np.void, dx: float, dy: float, turn: float) -> tuple[float, float]:
    """The share of the step (dx, dy) that was really driven, and the real turn."""
    length, distance = math.sqrt(dx * dx + dy * dy), now["goal_distance"]
    if length == 0 or distance < 2 * length:
        return 1.0, turn
    cos, sin = cos_sin(before["goal_bearing"])
    goal_x, goal_y, grip = before["goal_distance"] * cos, before["goal_distance"] * sin, 1.0
    for _ in range(2):  # Newton's method, damped
        x, y = goal_x - grip * dx, goal_y - grip * dy
        expected = math.sqrt(x * x + y * y)
        towards = (x * dx + y * dy) / (expected * length)
        grip += (expected - distance) / length * towards / (towards * towards + SIDE_ON * SIDE_ON)
    error = wrap(direction(goal_x - grip * dx, goal_y - grip * dy) - now["goal_bearing"] - turn)
    if not abs(grip - 1) < MOST_SLIP:
        return 1.0, turn
    return grip, turn + error * (abs(error) < MOST_DRIFT * length)


@kernel
def reckon(status: np.ndarray, previous: np.ndarray, corrected: np.ndarray) -> None:
    """Copy `status` to `previous`, and to `corrected` with a better pose. All are (N,) `records.STATUS`."""
    for robot in range(len(status)):
        now, before, pose = status[robot], previous[robot], corrected[robot]
        x, y, heading = now["x"], now["y"], now["heading"]
        if before["active"] and before["serial"] == now["serial"]:
            dx, dy = relative(x, y, before)
            grip, turn = _correct(before, now, dx, dy, heading - before["heading"])
            cos, sin = cos_sin(pose["heading"])
            x, y = pose["x"] + grip * (dx * cos - dy * sin), pose["y"] + grip * (dx * sin + dy * cos)
            heading = wrap(pose["heading"] + turn)
        previous[robot] = corrected[robot] = now
        pose["x"], pose["y"], pose["heading"] = x, y, heading
