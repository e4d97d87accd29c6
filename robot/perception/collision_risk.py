"""Judges each action by the best escape from the forecast walkers that it leaves open.

An escape is the action, then either waiting or making off on one of a few bearings, along any wall in the way.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel, record
from core.geometry import arc_poses
from core.simd import WIDTH, aligned_zeros, load, maximum, minimum, repeat, sqrt, store, total
from core.trigonometry import cos_sin
from robot.guard.by_scan import scan_suffices
from robot.model import Robot
from robot.perception.assumptions import STRIDE, WALKER_RADIUS
from robot.perception.binning import BinnedScan
from robot.perception.nearby_walls import NOWHERE, SECTORS, clearance_squared, recall_walls
from robot.perception.prediction import ROWS, STEPS, STRIDES, WEIGHT, X, Y, pace_share, predict
from robot.perception.tracking import TRACKS, Tracker
from robot.readings import Readings

BEARINGS = 12
WAIT = BEARINGS  # the escape after the last bearing
ERRORS = 32  # parts of a full turn, in `actions_by_bearing`
SPIN_BEYOND = 1.8  # radians of error, from which turning on the spot is best
DISCOUNT = 0.85  # a stride, since the robot will know more by then
HARMLESS = 1e-4
WORST = 2  # the row of `crowd` after X and Y
MARGIN = 0.04  # m that the guard wants from a wall, besides twice the noise
CARE = record("radius period berth doubt", "", "by_scan")


def actions_by_bearing(robot: Robot) -> np.ndarray:
    """(ERRORS, actions) the actions from best to worst, for making off in each direction."""
    speeds, turn_rates = np.array(robot.actions).T
    errors = (np.arange(ERRORS)[:, None] / ERRORS * 2 * math.pi + math.pi) % (2 * math.pi) - math.pi
    dawdling = np.clip(1 - 2 * speeds / robot.top_speed, 0, None)
    left_to_turn = np.abs(errors - turn_rates * STRIDE)
    return np.argsort(left_to_turn + dawdling * np.where(np.abs(errors) > SPIN_BEYOND, -0.1, 0.9), axis=1)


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
        nearness = maximum(
            1 - (sqrt(near_x * near_x + near_y * near_y) - care["radius"] - WALKER_RADIUS) * (1 / berth), 0
        )
        nearness = minimum(nearness, 0.9 + nearness * 0.1)  # a deeper overlap is only a little worse
        worst = maximum(nearness * nearness * DISCOUNT**step, load(own, WORST * WIDTH) * min(step, 1))
        store(own, X * WIDTH, from_x + by_x + (x + dx))
        store(own, Y * WIDTH, from_y + by_y + (y + dy))
        store(own, WORST * WIDTH, worst)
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
def _look(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, max_range: float, status: np.ndarray,
    tracks: np.ndarray, radius: float, period: float, memory: np.ndarray, walls: np.ndarray, forecasts: np.ndarray,
    counts: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, scan, own, around, count = status[robot], bins[robot], tracks[robot], walls[robot], 0
        if not reading["active"]:
            continue
        recall_walls(scan, angles, directions, max_range, reading, own, memory[robot], around)
        for track in own:
            count += predict(
                track, own, reading, scan, angles, max_range, around, radius, period, forecasts[robot, count]
            )
        counts[robot] = count


@kernel
def _judge(
    status: np.ndarray, noise: np.ndarray, allowed: np.ndarray, cares: np.ndarray, walls: np.ndarray,
    forecasts: np.ndarray, counts: np.ndarray, ends: np.ndarray, orders: np.ndarray, crowd: np.ndarray,
    dangers: np.ndarray,
) -> None:  # fmt: skip
    care = cares[0]
    for robot in range(len(status)):
        if not status[robot]["active"]:
            continue
        around, futures = walls[robot], forecasts[robot, : counts[robot]]
        room, best = care["radius"] + MARGIN + 2 * noise[robot], 0
        for first in range(len(ends)):
            least, begin = math.inf if len(futures) and allowed[robot, first] else 0.0, best
            for attempt in range(BEARINGS + 1):  # the last action's best escape is likely to set a tight bound
                if least < HARMLESS:
                    break
                bearing = (begin + attempt) % (BEARINGS + 1)
                danger = _escape(first, bearing, least, ends, orders, around, room, futures, crowd, care)
                if danger < least:
                    least, best = danger, bearing
            if ends[first, 0] and care["by_scan"]:  # that guard cannot see a wall that a fault hides
                gap = _clearance(around, 0.0, 0.0, ends[first, 0], ends[first, 1]) - care["radius"]
                least += min(max(1 - gap / MARGIN, 0), 1)
            dangers[robot, first] = least


class CollisionRisk:
    """A percept: the walls round each robot, and where the walkers near it may go.

    Attributes:
        walls: (N, 2, SECTORS), as `nearby_walls` describes.
        forecasts: (N, TRACKS, ROWS, WIDTH), of which each robot's first `counts` (N,) are in use.
        ends: (actions, 3) the pose after a stride at each action's velocities.
    """

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        speeds, turn_rates = np.array(robot.actions).T
        self.ends = arc_poses(speeds, turn_rates, np.array(STRIDE))
        self.walls, self.forecasts = aligned_zeros(count, 2, SECTORS), aligned_zeros(count, TRACKS, ROWS, WIDTH)
        self.counts, self._serials = np.zeros((2, count), np.int64)
        self._size, self._memory = (float(robot.radius), STRIDE), np.full((count, 2, SECTORS), NOWHERE)
        self._by_scan = scan_suffices(robot)
        self._scene = (self.walls, self.forecasts, self.counts)
        self._escapes = (self.ends, actions_by_bearing(robot), aligned_zeros(TRACKS, 3, WIDTH))

    def update(self, readings: Readings) -> None:
        bins, status = readings.perceive(BinnedScan), readings.status
        self._memory[status["serial"] != self._serials] = NOWHERE
        self._serials[:] = status["serial"]
        self._now, self._allowed = (status, bins.noise), readings.allowed
        self._judged: dict[tuple[float, float, bytes], np.ndarray] = {}
        scans = (bins.surface, bins.angles, bins.directions, bins.max_range)
        _look(*scans, status, readings.perceive(Tracker).tracks, *self._size, self._memory, *self._scene)

    def dangers(self, berth: float, doubt: float) -> np.ndarray:
        """(N, actions) roughly the chance of a collision.

        A pass is harmless at a gap of `berth` metres, which grows by `doubt` m/s into the future.
        """
        case = berth, doubt, self._allowed.tobytes()  # the guard can be switched between readings
        if case not in self._judged:
            dangers = self._judged[case] = np.zeros((len(self.counts), len(self.ends)), np.float32)
            cares = np.array([(*self._size, berth, doubt, self._by_scan)], CARE)
            _judge(*self._now, self._allowed, cares, *self._scene, *self._escapes, dangers)
        return self._judged[case]
