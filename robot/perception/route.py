"""The next few metres of a plan, as an elastic band (Quinlan and Khatib, 1993) that obstacles push aside.

A route is (ROWS, WIDTH): sixteen points in the robot's frame, of which the first is the robot.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, kernel
from core.geometry import wrap
from core.simd import (
    WIDTH,
    aligned_zeros,
    count_from,
    lane,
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
from core.trigonometry import direction
from robot.clearance import FAR
from robot.model import Robot
from robot.motion import dynamics_of, stopping_distance
from robot.perception.surroundings import ALL, Surroundings
from robot.readings import Readings

X, Y, ALONG, LIMIT, ROWS = range(5)  # ALONG is metres from the robot, and LIMIT the speed that the way on allows
RELAXATIONS = 4
CREEP, ROOM_SPEED = 0.25, 5.0  # m/s allowed in the tightest gap, and more for each metre to spare


class Band(NamedTuple):
    spacing: float
    passing: float
    comfort: float  # m from an obstacle, within which it pushes
    top_speed: float
    top_turn_rate: float
    acceleration: float
    turn_acceleration: float


def band_of(robot: Robot) -> Band:
    passing, turning = robot.girth
    length = min(max(1.3 * robot.top_speed + stopping_distance(robot), 8 * turning), 40 * turning)
    limits = (robot.top_speed, robot.top_turn_rate or 1, *dynamics_of(robot)[:2])
    return Band(*map(float, (length / (WIDTH - 1), passing, turning + 0.12 + 0.1 * robot.top_speed, *limits)))


@helper
def _lay(waypoints: np.ndarray, spacing: float, route: np.ndarray) -> int:
    """Space the points evenly along (K, 2) waypoints, and straight on past the last. Returns how many lie on them."""
    x = y = passed = dy = 0.0
    dx, count = 1.0, 0
    for k in range(len(waypoints)):
        length = math.sqrt((waypoints[k, 0] - x) ** 2 + (waypoints[k, 1] - y) ** 2)
        if length < 1e-4:
            continue
        dx, dy = (waypoints[k, 0] - x) / length, (waypoints[k, 1] - y) / length
        while count < WIDTH and count * spacing <= passed + length:
            route[X, count], route[Y, count] = x + dx * (count * spacing - passed), y + dy * (count * spacing - passed)
            count += 1
        x, y, passed = np.float64(waypoints[k, 0]), np.float64(waypoints[k, 1]), passed + length
    for i in range(count, WIDTH):
        route[X, i], route[Y, i] = x + dx * (i * spacing - passed), y + dy * (i * spacing - passed)
    return count


@helper
def _relax(points: np.ndarray, count: int, band: Band, loose: int, route: np.ndarray) -> None:
    """Pull the `loose` points towards their neighbours and push them aside from obstacles. LIMIT gets their room."""
    x, y, at = load(route, X * WIDTH), load(route, Y * WIDTH), count_from(0)
    last_x, last_y = where(at > 0, load(route, X * WIDTH - 1), x), where(at > 0, load(route, Y * WIDTH - 1), y)
    next_x, next_y = load(route, X * WIDTH + 1), load(route, Y * WIDTH + 1)
    moves = (at > 0) & (at < min(loose, WIDTH - 1))
    x, y = where(moves, x * 0.6 + (last_x + next_x) * 0.2, x), where(moves, y * 0.6 + (last_y + next_y) * 0.2, y)
    across_x, across_y = last_y - next_y, next_x - last_x
    scale = 1 / sqrt(across_x * across_x + across_y * across_y + 1e-9)
    across_x, across_y = across_x * scale, across_y * scale
    leftwards = rightwards = repeat(0)
    nearest = repeat(FAR)
    for i in range(count):  # the sideways move that would put each obstacle at a comfortable distance
        dx, dy = x - points[0, i], y - points[1, i]
        square = dx * dx + dy * dy
        nearest = minimum(nearest, square)
        if square < band.comfort * band.comfort:
            aside = dx * across_x + dy * across_y
            half_chord = sqrt(maximum(band.comfort * band.comfort - square + aside * aside, 0))
            leftwards = maximum(leftwards, where(aside > 0, half_chord - aside, 0))
            rightwards = maximum(rightwards, where(aside > 0, 0, half_chord + aside))
    push = where(moves, minimum(maximum((leftwards - rightwards) * 0.5, -band.passing / 2), band.passing / 2), 0)
    store(route, X * WIDTH, x + across_x * push)
    store(route, Y * WIDTH, y + across_y * push)
    store(route, LIMIT * WIDTH, where(at < loose, sqrt(nearest), FAR))


@helper
def _limit_speeds(band: Band, loose: int, route: np.ndarray) -> None:
    """Slow for bends and for narrow gaps, early enough to brake."""
    route[ALONG, 0], last = 0, 0.0
    for i in range(WIDTH):
        limit = CREEP + ROOM_SPEED * max(route[LIMIT, i] - band.passing - 0.03, 0) if i else band.top_speed
        if i:
            dx, dy = route[X, i] - route[X, i - 1], route[Y, i] - route[Y, i - 1]
            route[ALONG, i], course = route[ALONG, i - 1] + math.sqrt(dx * dx + dy * dy), direction(dx, dy)
            bend, last = abs(wrap(course - last)) * (i > 1), course
            seconds = max(2 * bend / band.top_turn_rate, math.sqrt(0.5 * bend / band.turn_acceleration))
            route[LIMIT, i - 1] = min(route[LIMIT, i - 1], band.spacing / (seconds + 1e-9))
        route[LIMIT, i] = min(limit, band.top_speed)
    aim = min(max(loose, 1), 4)  # too fast to turn onto this point, it would circle its goal
    x, y = route[X, aim], route[Y, aim]
    for i in range(aim):
        arc_radius = (x * x + y * y) / (2 * (abs(y) if x > 0 else math.sqrt(x * x + y * y)) + 1e-9)
        route[LIMIT, i] = min(route[LIMIT, i], 0.5 * band.top_turn_rate * arc_radius)
    for i in range(WIDTH - 2, -1, -1):
        route[LIMIT, i] = min(
            route[LIMIT, i], math.sqrt(route[LIMIT, i + 1] ** 2 + 1.4 * band.acceleration * band.spacing)
        )


@kernel
def _stretch(
    waypoints: np.ndarray, status: np.ndarray, points: np.ndarray, counts: np.ndarray, band: Band, relaxations: int,
    routes: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        if status[robot]["active"]:
            route = routes[robot + 1]
            loose = _lay(waypoints[robot], band.spacing, route)
            store(route, LIMIT * WIDTH, FAR)
            for _ in range(relaxations):
                _relax(points[robot, ALL], counts[robot, ALL], band, loose, route)
            _limit_speeds(band, loose, route)


@helper
def project(route: np.ndarray, x: float, y: float, within: float) -> tuple[float, float]:
    """How far along the route's first `within` metres a point is, which may be negative, and how far off them."""
    from_x, from_y, along = load(route, X * WIDTH), load(route, Y * WIDTH), load(route, ALONG * WIDTH)
    ex, ey, dx, dy = load(route, X * WIDTH + 1) - from_x, load(route, Y * WIDTH + 1) - from_y, x - from_x, y - from_y
    at, square = count_from(0), ex * ex + ey * ey + 1e-9
    share = minimum(maximum((dx * ex + dy * ey) / square, where(at > 0, 0, -FAR)), where(at < WIDTH - 2, 1, FAR))
    dx, dy = dx - ex * share, dy - ey * share
    off = where((at < WIDTH - 1) & (along <= within), dx * dx + dy * dy, math.inf)
    least = smallest(off)
    return float(lane(along + share * sqrt(square), lowest_bit((off <= least) | 1 << WIDTH - 1))), math.sqrt(least)


@helper
def look_along(route: np.ndarray, metres: float) -> tuple[float, float, float]:
    """The point so far along the route, and the speed limit there."""
    i = max(lowest_bit((load(route, ALONG * WIDTH) > metres) | 1 << WIDTH - 1), 1)
    share = (metres - route[ALONG, i - 1]) / (route[ALONG, i] - route[ALONG, i - 1] + 1e-9)
    return (
        route[X, i - 1] + share * (route[X, i] - route[X, i - 1]),
        route[Y, i - 1] + share * (route[Y, i] - route[Y, i - 1]),
        route[LIMIT, i - 1] + min(max(share, 0), 1) * (route[LIMIT, i] - route[LIMIT, i - 1]),
    )


@helper
def heading_error(route: np.ndarray, metres: float, x: float, y: float, heading: float) -> float:
    """Radians by which a pose misses the point so far along the route."""
    to_x, to_y, _ = look_along(route, metres)
    return abs(wrap(direction(to_x - x, to_y - y) - heading))


class Routes:
    """`values` is (N, ROWS, WIDTH). A band that is not `elastic` stays on its waypoints."""

    def __init__(self, robot: Robot, count: int, elastic: bool = True) -> None:
        self._padded = aligned_zeros(count + 1, ROWS, WIDTH)  # a load may begin one value before a route
        self.values, self._settings = self._padded[1:], (band_of(robot), RELAXATIONS * elastic)

    def follow(self, readings: Readings, waypoints: np.ndarray) -> np.ndarray:
        """Lay the routes along (N, K, 2) float32 waypoints in the robots' frames."""
        memory = readings.perceive(Surroundings).memory
        _stretch(waypoints, readings.status, memory.points, memory.counts, *self._settings, self._padded)
        return self.values
