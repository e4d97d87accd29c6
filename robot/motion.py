"""How a base follows its commands: after a latency, and within its limits on acceleration.

A robot's `commands` are (K, 3): speed, turn rate and the stamp at which each was given, the newest first.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, kernel
from core.geometry import along_arc
from robot.model import Robot

SPEED, TURN_RATE, GIVEN = range(3)
AT_ONCE = 1e9  # the acceleration of a robot without a [drive]
FASTEST_COMMANDS = 120  # a second, from a person at the keys


class Dynamics(NamedTuple):
    acceleration: float
    turn_acceleration: float
    latency: float
    period: float


class Motion(NamedTuple):
    """A pose, with its velocities."""

    x: float
    y: float
    heading: float
    speed: float
    turn_rate: float


def dynamics_of(robot: Robot) -> Dynamics:
    drive = robot.drive
    limits = (drive.acceleration, drive.turn_acceleration, drive.latency) if drive else (AT_ONCE, AT_ONCE, 0)
    return Dynamics(*map(float, (*limits, robot.period)))


def new_commands(robot: Robot, count: int) -> np.ndarray:
    """(N, K, 3), with room for every command that can be on its way to the wheels."""
    return np.zeros((count, 2 + math.ceil(dynamics_of(robot).latency * max(robot.control_rate, FASTEST_COMMANDS)), 3))


def stopping_distance(robot: Robot, speed: float | None = None) -> float:
    """Metres from when something appears until the robot stands: a period, the latency, and braking."""
    dynamics, speed = dynamics_of(robot), robot.top_speed if speed is None else speed
    return speed * (dynamics.period + dynamics.latency) + speed * speed / (2 * dynamics.acceleration)


@kernel
def give_command(commands: np.ndarray, speed: float, turn_rate: float, stamp: float) -> None:
    if speed != commands[0, SPEED] or turn_rate != commands[0, TURN_RATE]:
        for i in range(len(commands) - 1, 0, -1):
            for column in range(3):
                commands[i, column] = commands[i - 1, column]
        commands[0, SPEED], commands[0, TURN_RATE], commands[0, GIVEN] = speed, turn_rate, stamp


@helper
def command_in_force(commands: np.ndarray, stamp: float, latency: float) -> tuple[float, float, float]:
    """The speed and turn rate that have reached the wheels at `stamp`, and the seconds until the next do."""
    lasts = math.inf
    for i in range(len(commands)):
        wait = commands[i, GIVEN] + latency - stamp
        if wait < 1e-9:
            return commands[i, SPEED], commands[i, TURN_RATE], lasts
        lasts = wait
    return 0.0, 0.0, lasts


@helper
def ramp(value: float, target: float, rate: float, seconds: float) -> tuple[float, float]:
    """A velocity that makes for `target` at `rate` for `seconds`: its integral, and its last value."""
    change = min(max(target - value, -rate * seconds), rate * seconds)
    return (value + change) * seconds - change * abs(change) / (2 * rate), value + change


@helper
def glide(motion: Motion, speed: float, turn_rate: float, seconds: float, dynamics: Dynamics) -> Motion:
    """After `seconds` under one command. The length and the turn are exact, and are driven as one arc."""
    length, speed = ramp(motion.speed, speed, dynamics.acceleration, seconds)
    turn, turn_rate = ramp(motion.turn_rate, turn_rate, dynamics.turn_acceleration, seconds)
    x, y, heading = along_arc(motion.x, motion.y, motion.heading, length, turn)
    return Motion(x, y, heading, speed, turn_rate)


@helper
def after_latency(reading: np.void, commands: np.ndarray, dynamics: Dynamics) -> Motion:
    """Where the robot will be, in its present frame, when a command that is given now reaches the wheels."""
    motion, elapsed = Motion(0.0, 0.0, 0.0, reading["speed"], reading["turn_rate"]), 0.0
    while elapsed < dynamics.latency - 1e-9:
        speed, turn_rate, lasts = command_in_force(commands, reading["stamp"] + elapsed, dynamics.latency)
        seconds = min(lasts, dynamics.latency - elapsed)
        motion, elapsed = glide(motion, speed, turn_rate, seconds, dynamics), elapsed + seconds
    return motion
