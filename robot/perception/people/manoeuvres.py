"""Drives sixteen plans at once, one in each lane: an action for a stride, and then one of the manoeuvres.

A manoeuvre makes off at its own pace and angle to the route for a while, and then rejoins it.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper
from core.simd import (
    WIDTH,
    Lanes,
    absolute,
    aligned_copy,
    load,
    lowest_bit,
    maximum,
    minimum,
    repeat,
    smallest,
    sqrt,
    store,
    where,
)
from core.trigonometry import cos_sin
from robot.model import Robot
from robot.motion import Dynamics, Motion, dynamics_of

STEPS, STRIDE = 14, 0.25  # of a plan, and the seconds of each, or a period if that is longer
AT_X, AT_Y, COS, SIN, UNDER_WAY = range(5)  # the rows of each step of a path
PACE, ANGLE_COS, ANGLE_SIN, LASTS = range(4)  # and those of the manoeuvres
# A share of the top speed, where -1 is the fastest reverse; radians to the route; and seconds.
_SWERVES = [(1, 0.4, 2), (1, 0.9, 1.6), (1, 1.5, 2), (1, 2.3, 2.2), (0.4, 1.2, 1.5)]
_STRAIGHT = [(1, 0, 0), (0.5, 0, 2), (0, 0, 1.2), (0, 0, 99), (-1, 0, 1.5), (-1, 0, 99)]
MANOEUVRES = [*_STRAIGHT, *((pace, side * angle, lasts) for pace, angle, lasts in _SWERVES for side in (1, -1))]
STEERING = 2.5  # rad/s for each radian off course
ARRIVED = 0.25  # m from the goal


class Vehicle(NamedTuple):
    dynamics: Dynamics
    radius: float
    half_width: float
    top_speed: float
    reverse_speed: float
    sharpest: float  # rad/s, on the move
    sharpest_at_top: float  # and at the top speed
    slowing: float  # m/s that its actions give up for each rad/s beyond that
    stride: float
    manoeuvres: np.ndarray  # (4, WIDTH)


class Course(NamedTuple):
    """Where one robot is going, and between what, in its own frame."""

    aim_x: float
    aim_y: float
    aim_is_goal: bool
    walls: np.ndarray  # (2, K) points
    wall_count: int
    room: float  # m that the robot's centre keeps from them


def vehicle_of(robot: Robot) -> Vehicle:
    stride, (pace, angle, lasts) = max(STRIDE, robot.period), np.array(MANOEUVRES, float).T
    sizes = (robot.radius, robot.girth.passing, robot.top_speed, max(-min(robot.actions)[0], 0))
    brisk = max((abs(turn), speed) for speed, turn in robot.actions if speed >= 0.45 * robot.top_speed)
    at_top = max(abs(turn) for speed, turn in robot.actions if speed >= 0.99 * robot.top_speed)
    turning = (brisk[0] or robot.top_turn_rate, at_top, (robot.top_speed - brisk[1]) / (brisk[0] - at_top + 1e-9))
    table = aligned_copy([pace, np.cos(angle), np.sin(angle), lasts]).reshape(4, WIDTH)
    return Vehicle(dynamics_of(robot), *map(float, (*sizes, *turning, stride)), table)  # type: ignore[call-arg, arg-type]


@helper
def _clamp(value: Lanes, limit: float) -> Lanes:
    return minimum(maximum(value, -limit), limit)


@helper
def _ramp(value: Lanes, target: Lanes, rate: float, seconds: float) -> tuple[Lanes, Lanes]:
    """As `robot.motion.ramp`."""
    change = _clamp(target - value, rate * seconds)
    return (value + change) * seconds - change * absolute(change) * (0.5 / rate), value + change


@helper
def _turned(x: Lanes, y: Lanes, angle: Lanes) -> tuple[Lanes, Lanes]:
    """By up to a radian."""
    square = angle * angle
    cos, sin = 1 - square * (1 / 2 - square * (1 / 24)), angle * (1 - square * (1 / 6 - square * (1 / 120)))
    return x * cos - y * sin, x * sin + y * cos


@helper
def _steer(vehicle: Vehicle, seconds: float, ahead: Lanes, aside: Lanes, turn_rate: Lanes) -> tuple[Lanes, Lanes]:
    """Each manoeuvre's speed and turn rate, so many seconds in, when its aim is in the direction (ahead, aside)."""
    table = vehicle.manoeuvres
    is_on = load(table, LASTS * WIDTH) > seconds
    cos, sin = where(is_on, load(table, ANGLE_COS * WIDTH), 1), where(is_on, load(table, ANGLE_SIN * WIDTH), 0)
    ahead, aside, pace = (
        ahead * cos - aside * sin,
        ahead * sin + aside * cos,
        where(is_on, load(table, PACE * WIDTH), 1),
    )
    error = where(ahead > 0, aside, where(aside > 0, 2 - aside, -2 - aside))  # it rises with the angle, from -2 to 2
    error = error - turn_rate * absolute(turn_rate) * (0.5 / vehicle.dynamics.turn_acceleration)
    speed = where(pace > 0, vehicle.top_speed * minimum(maximum(2.2 - absolute(error), 0), 1), vehicle.reverse_speed)
    turn_rate = _clamp(error * min(STEERING, 1 / vehicle.stride), vehicle.sharpest)
    fastest = vehicle.top_speed - vehicle.slowing * maximum(absolute(turn_rate) - vehicle.sharpest_at_top, 0)
    return minimum(pace * speed, fastest), turn_rate


@helper
def _is_clear(course: Course, x: Lanes, y: Lanes, by_x: Lanes, by_y: Lanes) -> int:
    nearest, inverse = repeat(math.inf), 1 / (by_x * by_x + by_y * by_y + 1e-9)
    left, right = smallest(minimum(x, x + by_x)) - course.room, course.room - smallest(0 - maximum(x, x + by_x))
    bottom, top = smallest(minimum(y, y + by_y)) - course.room, course.room - smallest(0 - maximum(y, y + by_y))
    for first in range(0, course.wall_count, WIDTH):
        xs, ys = load(course.walls, first), load(course.walls, course.walls.shape[1] + first)
        near = (xs >= left) & (xs <= right) & (ys >= bottom) & (ys <= top)
        while near:
            i, near = first + lowest_bit(near), near & (near - 1)
            dx, dy = course.walls[0, np.uint64(i)] - x, course.walls[1, np.uint64(i)] - y
            share = minimum(maximum((dx * by_x + dy * by_y) * inverse, 0.3), 1)
            dx, dy = dx - by_x * share, dy - by_y * share
            nearest = minimum(nearest, dx * dx + dy * dy)
    return int(nearest > course.room * course.room)


@helper
def _note(path: np.ndarray, step: int, x: Lanes, y: Lanes, cos: Lanes, sin: Lanes, under_way: Lanes) -> None:
    at = step * path.shape[1] * WIDTH
    store(path, at + AT_X * WIDTH, x)
    store(path, at + AT_Y * WIDTH, y)
    store(path, at + COS * WIDTH, cos)
    store(path, at + SIN * WIDTH, sin)
    store(path, at + UNDER_WAY * WIDTH, under_way)


@helper
def drive_plans(vehicle: Vehicle, course: Course, now: Motion, action: np.ndarray, path: np.ndarray) -> Lanes:
    """Fill (STEPS + 1, 5, WIDTH) `path`; a wall stops a plan. Returns their delays: 1 for standing still."""
    stride, dynamics, facing = vehicle.stride, vehicle.dynamics, cos_sin(now.heading)
    x, y, cos, sin = repeat(now.x), repeat(now.y), repeat(facing[0]), repeat(facing[1])
    speed, turn_rate, under_way, behind = repeat(now.speed), repeat(now.turn_rate), repeat(1), repeat(0)
    wanted_speed, wanted_turn_rate = repeat(action[0]), repeat(action[1])
    farthest = math.hypot(course.aim_x - now.x, course.aim_y - now.y)
    _note(path, 0, x, y, cos, sin, under_way)
    for step in range(1, STEPS + 1):
        length, speed = _ramp(speed, wanted_speed, dynamics.acceleration, stride)
        turn, turn_rate = _ramp(turn_rate, wanted_turn_rate, dynamics.turn_acceleration, stride)
        cos, sin = _turned(cos, sin, turn * 0.5)
        moves = _is_clear(course, x, y, cos * length, sin * length)
        x, y, speed = where(moves, x + cos * length, x), where(moves, y + sin * length, y), where(moves, speed, 0)
        cos, sin = _turned(cos, sin, turn * 0.5)
        dx, dy = course.aim_x - x, course.aim_y - y
        left = sqrt(dx * dx + dy * dy) + 1e-6
        under_way = where(left < ARRIVED * course.aim_is_goal, 0, under_way)
        behind = behind + under_way * maximum(left - max(farthest - vehicle.top_speed * stride * step, 0), 0)
        _note(path, step, x, y, cos, sin, under_way)
        dx, dy = dx * (1 / left), dy * (1 / left)
        wanted_speed, wanted_turn_rate = _steer(
            vehicle, step * stride, dx * cos + dy * sin, dy * cos - dx * sin, turn_rate
        )
    return behind * (2 / (vehicle.top_speed * stride * STEPS * (STEPS + 1)))
