"""Judges each action by the best manoeuvre through the tracked people that it leaves open.

Someone whom a plan leaves out of view grows less certain, so the robot keeps an eye on those who are near.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from core.compiling import helper, kernel, record, single
from core.simd import WIDTH, Lanes, absolute, aligned_zeros, load, repeat, smallest, where
from core.trigonometry import cos_sin
from robot.model import Robot
from robot.motion import Motion, after_latency
from robot.perception.people.forecast import (
    BELIEF,
    BLUR,
    RADIUS,
    SPREAD,
    STRAY,
    VX,
    VY,
    Doubt,
    X,
    Y,
    chance_of_touching,
    forecast_people,
    least_square,
    new_scratch,
    walls_without,
)
from robot.perception.people.manoeuvres import (
    AT_X,
    AT_Y,
    COS,
    SIN,
    STEPS,
    UNDER_WAY,
    Course,
    Vehicle,
    drive_plans,
    vehicle_of,
)
from robot.perception.people.tracks import People
from robot.perception.surroundings import ALL, Surroundings
from robot.readings import Readings

MARK = record("remaining since", "serial")


class Care(NamedTuple):
    """Chosen as `Doubt` is."""

    discount: float = 0.7  # a second, since the robot will know more by then
    haste: float = 0.15  # the cost of standing still throughout, against 1 for a sure collision at once
    patience: float = 10.0  # s without getting nearer, after which danger counts for half
    relief: float = 0.5  # the share of the doubt about someone who was out of sight that is left after a stride in view
    blame: float = 0.2  # how much worse it is to run into someone than to be hit
    matter: float = 0.01  # the cost that people must add for the prices to hold in full


class Judge(NamedTuple):
    vehicle: Vehicle
    doubt: Doubt
    care: Care
    cone: float  # the cosine of half the lidar's view, squared, with its sign
    weights: np.ndarray  # (STEPS,)


@helper
def _peril(judge: Judge, forecast: np.ndarray, i: int, path: np.ndarray) -> Lanes:
    """Roughly each path's chance of touching one person."""
    stride, latency, row = single(judge.vehicle.stride), single(judge.vehicle.dynamics.latency), path.shape[1] * WIDTH
    vx, vy, spread = forecast[VX, i], forecast[VY, i], forecast[SPREAD, i]
    their_x, their_y = forecast[X, i] + vx * latency, forecast[Y, i] + vy * latency
    sigma, stray = forecast[BLUR, i] + spread * (latency - stride / single(2)), repeat(forecast[STRAY, i])
    contact, straying = forecast[RADIUS, i] + single(judge.vehicle.radius), judge.doubt.straying * math.hypot(vx, vy)
    x, y, peril = their_x - load(path, AT_X * WIDTH), their_y - load(path, AT_Y * WIDTH), repeat(0)
    for step in range(STEPS):
        their_x, their_y, sigma, at = (
            their_x + vx * stride,
            their_y + vy * stride,
            sigma + spread * stride,
            (step + 1) * row,
        )
        next_x, next_y = their_x - load(path, at + AT_X * WIDTH), their_y - load(path, at + AT_Y * WIDTH)
        square, matters = next_x * next_x + next_y * next_y, (stray + sigma) * 4 + (contact + single(0.6))
        ahead = next_x * load(path, at + COS * WIDTH) + next_y * load(path, at + SIN * WIDTH)
        if square < matters * matters:
            chance = chance_of_touching(least_square(x, y, next_x - x, next_y - y), contact, stray + sigma, judge.doubt)
            towards = (x - next_x + vx * stride) * x + (y - next_y + vy * stride) * y
            chance = where(towards > 0.01, chance * (1 + judge.care.blame), chance)
            peril = peril + chance * load(path, at - row + UNDER_WAY * WIDTH) * judge.weights[step]
        hidden = ahead * absolute(ahead) < square * judge.cone
        x, y, stray = next_x, next_y, where(hidden, stray + straying * stride, stray * judge.care.relief)
    return peril * forecast[BELIEF, i]


@helper
def _course(
    reading: np.void, waypoints: np.ndarray, walls: np.ndarray, count: int, vehicle: Vehicle, now: Motion
) -> Course:
    """Its aim is as far along (K, 2) waypoints as a plan can go."""
    x, y, metres = 0.0, 0.0, vehicle.top_speed * STEPS * vehicle.stride
    for k in range(len(waypoints)):
        dx, dy = waypoints[k, 0] - x, waypoints[k, 1] - y
        length = math.sqrt(dx * dx + dy * dy) + 1e-9
        share = min(max(metres, 0) / length, 1)
        x, y, metres = x + share * dx, y + share * dy, metres - length
    room, (cos, sin) = vehicle.half_width + 0.03, cos_sin(reading["goal_bearing"])
    for i in range(count):
        room = min(room, math.hypot(walls[0, i] - now.x, walls[1, i] - now.y) - 0.005)
    is_goal = math.hypot(reading["goal_distance"] * cos - x, reading["goal_distance"] * sin - y) < 0.3
    return Course(x, y, is_goal, walls, count, room)


@helper
def _price(
    judge: Judge, course: Course, now: Motion, forecast: np.ndarray, people: int, caution: float, actions: np.ndarray,
    wanted: np.ndarray, path: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill (actions,) `out` with how much more each one's best plan costs than the best of all.

    Where people add little to any, the prices fade out, since the members follow a route better than these plans do.
    """
    least, added = math.inf, 0.0
    for action in range(len(actions)):
        if wanted[action]:
            costs = alone = drive_plans(judge.vehicle, course, now, actions[action], path) * judge.care.haste
            for i in range(people):
                costs = costs + _peril(judge, forecast, i, path) * caution
            out[action] = smallest(costs)
            least, added = min(least, out[action]), max(added, out[action] - smallest(alone))
    for action in range(len(actions)):
        out[action] = (out[action] - least) * min(added / judge.care.matter, 1) * caution * wanted[action]


@helper
def _waited(reading: np.void, remaining: float, mark: np.void) -> float:
    """Seconds since the way that is left was last shorter than ever, or was planned anew."""
    if mark["serial"] != reading["serial"] or not mark["remaining"] - 0.3 < remaining < mark["remaining"] + 4:
        mark["serial"], mark["remaining"], mark["since"] = reading["serial"], remaining, reading["stamp"]
    return float(reading["stamp"] - mark["since"])


@kernel
def _judge(
    status: np.ndarray, commands: np.ndarray, wanted: np.ndarray, tracks: np.ndarray, points: np.ndarray,
    counts: np.ndarray, waypoints: np.ndarray, remaining: np.ndarray, judge: Judge, actions: np.ndarray,
    forecast: np.ndarray, discs: np.ndarray, walls: np.ndarray, path: np.ndarray, marks: np.ndarray,
    dangers: np.ndarray,
) -> None:  # fmt: skip
    vehicle, seconds = judge.vehicle, STEPS * judge.vehicle.stride
    for robot in range(len(status)):
        reading, out = status[robot], dangers[robot]
        for action in range(len(actions)):
            out[action] = 0
        if not reading["active"]:
            continue
        caution = 1 / (1 + (_waited(reading, remaining[robot], marks[robot]) / judge.care.patience) ** 2)
        people = forecast_people(tracks[robot], reading, seconds, vehicle.top_speed * seconds, judge.doubt, forecast)
        if people:
            near, count = points[robot, ALL], counts[robot, ALL]
            count = walls_without(forecast, people, near, count, 0.6 * vehicle.half_width, discs, walls)
            now = after_latency(reading, commands[robot], vehicle.dynamics)
            course = _course(reading, waypoints[robot], walls, count, vehicle, now)
            _price(judge, course, now, forecast, people, caution, actions, wanted[robot], path, out)


class Foresight:
    """Works out what each action would cost N robots among the people whom they track."""

    doubt, care = Doubt(), Care()

    def __init__(self, robot: Robot, count: int) -> None:
        vehicle, cone = vehicle_of(robot), math.cos(math.radians(robot.lidar.field_of_view / 2))
        weights = (self.care.discount ** (vehicle.stride * np.arange(STEPS)) * vehicle.stride / 0.3).astype(np.float32)
        judge = Judge(vehicle, self.doubt, self.care, cone * abs(cone) - 1e-3, weights)
        self._dangers = np.zeros((count, len(robot.actions)), np.float32)
        scratch = (*new_scratch(), aligned_zeros(STEPS + 1, UNDER_WAY + 1, WIDTH), np.zeros(count, MARK))
        self._arguments: Any = (judge, np.array(robot.actions, float), *scratch, self._dangers)

    def dangers(
        self, readings: Readings, wanted: np.ndarray, waypoints: np.ndarray, remaining: np.ndarray
    ) -> np.ndarray:
        """(N, actions) how much worse than the best each `wanted` action is; all 0 with nobody near.

        The way leads along (N, K, 2) `waypoints`, and is (N,) metres long.
        """
        memory, tracks = readings.perceive(Surroundings).memory, readings.perceive(People).tracks
        known = (readings.status, readings.commands, wanted, tracks, memory.points, memory.counts, waypoints, remaining)
        _judge(*known, *self._arguments)
        return self._dangers
