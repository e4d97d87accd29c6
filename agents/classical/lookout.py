"""Judges each action by the best escape from the forecast walkers that it leaves open.

An escape is the action, then either waiting or making off on one of a few bearings, along any wall in the way.
"""

import math

import numpy as np

from agents.classical.forecast import ROWS, STEPS, STRIDES, WEIGHT, X, Y, foresee, pace_share
from agents.classical.walls import NOWHERE, SECTORS, clearance_squared, recall_walls
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.lanes import WIDTH, aligned_zeros, load, maximum, minimum, repeat, sqrt, store, total
from simulator.kernels.movers import TRACKS
from simulator.kernels.records import record
from simulator.kernels.trig import cos_sin
from simulator.kernels.walkers import RADIUS
from simulator.perception import Bins, Movers, Reckoning
from simulator.readings import Readings
from simulator.robot import Robot, arc_poses

BEARINGS = 12
WAIT = BEARINGS  # the escape after the last bearing
ERRORS = 32  # parts of a full turn, in `preferences`
SPIN_BEYOND = 1.8  # radians of error, from which turning on the spot is best
DISCOUNT = 0.85  # a period, since the robot will know more by then
HARMLESS = 1e-4
MARGIN = 0.04  # m that the guard wants from a wall, besides twice the noise
CARE = record("radius period berth doubt")


def preferences(robot: Robot) -> np.ndarray:
    """(ERRORS, actions) the actions from best to worst, for making off in each direction."""
    speeds, turn_rates = np.array(robot.actions).T
    errors = (np.arange(ERRORS)[:, None] / ERRORS * 2 * math.pi + math.pi) % (2 * math.pi) - math.pi
    left_to_turn = np.abs(errors - turn_rates * robot.period)
    return np.argsort(left_to_turn + (speeds == 0) * np.where(np.abs(errors) > SPIN_BEYOND, -0.1, 0.9), axis=1)


@helper
def _meet(
    forecasts: np.ndarray, crowd: np.ndarray, step: int, x: float, y: float, dx: float, dy: float, care: np.void
) -> float:
    """Move the walkers on while the robot goes by (dx, dy) from (x, y). Returns the danger so far.

    `crowd` is (walkers, 3, WIDTH): each future's x, y and worst moment.
    """
    danger, berth = repeat(0), care["berth"] + care["doubt"] * step * care["period"]
    for walker in range(len(forecasts)):
        forecast, own = forecasts[walker], crowd[walker]
        places = own if step else forecast
        from_x, from_y = load(places, X * WIDTH) - x, load(places, Y * WIDTH) - y
        stride_x = load(forecast, (STRIDES + 2 * step) * WIDTH)
        stride_y = load(forecast, (STRIDES + 2 * step + 1) * WIDTH)
        share = pace_share(from_x, from_y, stride_x, stride_y)
        by_x, by_y = stride_x * share - dx, stride_y * share - dy
        closest = (0 - from_x * by_x - from_y * by_y) / (by_x * by_x + by_y * by_y + 1e-9)
        closest = minimum(maximum(closest, 0.3), 1)  # or the present gap would hide which action widens it
        near_x, near_y = from_x + by_x * closest, from_y + by_y * closest
        nearness = maximum(1 - (sqrt(near_x * near_x + near_y * near_y) - care["radius"] - RADIUS) * (1 / berth), 0)
        nearness = minimum(nearness, 0.9 + nearness * 0.1)  # a deeper overlap is only a little worse
        worst = maximum(nearness * nearness * DISCOUNT**step, load(own, 2 * WIDTH) * min(step, 1))
        store(own, X * WIDTH, from_x + by_x + (x + dx))
        store(own, Y * WIDTH, from_y + by_y + (y + dy))
        store(own, 2 * WIDTH, worst)
        danger = danger + worst * load(forecast, WEIGHT * WIDTH)
    return float(total(danger))


@helper
def _clearance(walls: np.ndarray, x: float, y: float, dx: float, dy: float) -> float:
    """From the walls, along a move by (dx, dy) from (x, y)."""
    return math.sqrt(min(clearance_squared(walls, x + dx, y + dy), clearance_squared(walls, x + dx / 2, y + dy / 2)))


@helper
def _escape(
    first: int, bearing: int, bound: float, ends: np.ndarray, orders: np.ndarray, walls: np.ndarray, room: float,
    forecasts: np.ndarray, crowd: np.ndarray, care: np.void,
) -> float:  # fmt: skip
    """The danger of action `first` and then making off on a bearing. It stops counting at `bound`."""
    x, y, heading = ends[first, 0], ends[first, 1], ends[first, 2]
    danger = _meet(forecasts, crowd, integer(0), 0.0, 0.0, x, y, care)
    for step in range(1, STEPS):
        if danger >= bound:
            break
        cos, sin = cos_sin(heading)
        error = int(np.rint((bearing / BEARINGS - heading / (2 * math.pi)) * ERRORS)) % ERRORS
        dx = dy = 0.0
        for action in orders[error, : len(ends) * (bearing != WAIT)]:
            ahead, aside = ends[action, 0], ends[action, 1]
            by_x, by_y = ahead * cos - aside * sin, ahead * sin + aside * cos
            if not ahead or _clearance(walls, x, y, by_x, by_y) > room:
                dx, dy, heading = by_x, by_y, heading + ends[action, 2]
                break
        danger = _meet(forecasts, crowd, step, x, y, dx, dy, care)
        x, y = x + dx, y + dy
    return danger


@kernel
def _judge(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: np.ndarray, max_range: float,
    status: np.ndarray, tracks: np.ndarray, allowed: np.ndarray, cares: np.ndarray, ends: np.ndarray,
    orders: np.ndarray, memory: np.ndarray, walls: np.ndarray, forecasts: np.ndarray, crowd: np.ndarray,
    dangers: np.ndarray,
) -> None:  # fmt: skip
    care = cares[0]
    radius, period = care["radius"], care["period"]
    for robot in range(len(status)):
        now, scan, own, count = status[robot], bins[robot], tracks[robot], 0
        if not now["active"]:
            continue
        recall_walls(scan, angles, directions, max_range, now, own, memory[robot], walls)
        for track in own:
            count += foresee(track, own, now, scan, angles, max_range, walls, radius, period, forecasts[count])
        room, best = radius + MARGIN + 2 * noise[robot], 0
        for first in range(len(ends)):
            least, begin = math.inf if count and allowed[robot, first] else 0.0, best
            for attempt in range(BEARINGS + 1):  # the last action's best escape is likely to set a tight bound
                if least < HARMLESS:
                    break
                bearing = (begin + attempt) % (BEARINGS + 1)
                danger = _escape(first, bearing, least, ends, orders, walls, room, forecasts[:count], crowd, care)
                if danger < least:
                    least, best = danger, bearing
            if ends[first, 0]:  # the guard cannot see a wall that a fault hides
                gap = _clearance(walls, 0.0, 0.0, ends[first, 0], ends[first, 1]) - radius
                least += min(max(1 - gap / MARGIN, 0), 1)
            dangers[robot, first] = least


class Lookout:
    """For `count` robots. A pass is harmless at a gap of `berth` metres, which grows by `doubt` m/s into the future."""

    def __init__(self, robot: Robot, count: int, berth: float, doubt: float) -> None:
        self._dangers = np.zeros((count, len(robot.actions)), np.float32)
        speeds, turn_rates = np.array(robot.actions).T
        self._arguments = (
            np.array([(robot.radius, robot.period, berth, doubt)], CARE),
            arc_poses(speeds, turn_rates, np.array(robot.period)),
            preferences(robot),
            np.full((count, 2, SECTORS), NOWHERE),
            aligned_zeros(2, SECTORS),
            aligned_zeros(TRACKS, ROWS, WIDTH),
            aligned_zeros(TRACKS, 3, WIDTH),
            self._dangers,
        )

    def dangers(self, readings: Readings) -> np.ndarray:
        """(N, actions) roughly the chance of a collision. Call once for each decision."""
        bins, status = readings.perceive(Bins), readings.perceive(Reckoning).status
        scans = (bins.surface, bins.angles, bins.directions, bins.noise, bins.max_range)
        _judge(*scans, status, readings.perceive(Movers).tracks, readings.allowed, *self._arguments)
        return self._dangers
