"""The gap between a robot's body and a set of points, sixteen points at a time.

`points` is (2, capacity): x and y, of which the first `count` are in use, padded to whole lanes with FAR.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, integer
from core.simd import WIDTH, Lanes, load, maximum, minimum, repeat, smallest, sqrt
from core.trigonometry import cos_sin
from robot.footprint import convex_hull
from robot.model import Robot
from robot.motion import Dynamics, Motion, glide

FAR = 1e4
LEAST_MARGIN = 0.015  # m, besides the lidar's noise
HARD = 0.8  # the share of the margin within which nothing may come any closer
SWAY, CREEP = 0.09, 0.35  # a real drive slides, and needs so many m more for each m/s above this speed
WIDE = 0.4  # m; `roll` does not tell wider gaps apart


class Body(NamedTuple):
    """A disc, or the convex hull of a footprint."""

    sides: np.ndarray  # (K, 3) float32: each side's outward normal, and its distance from the centre. A disc has none.
    radius: float
    lever: float  # m that the outline moves for each radian turned


def body_of(robot: Robot, as_disc: bool = False) -> Body:
    if as_disc or not robot.footprint:
        return Body(np.empty((0, 3), np.float32), float(robot.radius), 0.0)
    corners = convex_hull(robot.footprint)
    edges = np.roll(corners, -1, axis=0) - corners
    normals = edges[:, ::-1] * (1, -1) / np.hypot(*edges.T)[:, None]
    sides = np.column_stack([normals, (normals * corners).sum(axis=1)])
    return Body(sides.astype(np.float32), float(robot.radius), float(robot.radius))


def margin_of(robot: Robot) -> float:
    """Metres that the guard keeps from obstacles, at a creep."""
    return LEAST_MARGIN + robot.lidar.noise


def sway_of(robot: Robot) -> float:
    return SWAY if robot.drive else 0.0


@helper
def gaps(body: Body, x: Lanes, y: Lanes) -> Lanes:
    """From the body to points in its own frame, or less beyond a corner. Negative for a point inside."""
    if not len(body.sides):
        return sqrt(x * x + y * y) - body.radius
    gap = repeat(-FAR)
    for side in range(len(body.sides)):
        gap = maximum(gap, x * body.sides[side, 0] + y * body.sides[side, 1] - body.sides[side, 2])
    return gap


@helper
def _gaps_at(points: np.ndarray, i: int, body: Body, pose: Motion, cos: float, sin: float) -> Lanes:
    dx, dy = load(points, i) - pose.x, load(points, points.shape[1] + i) - pose.y
    return gaps(body, dx * cos + dy * sin, dy * cos - dx * sin)


@helper
def clearance(points: np.ndarray, count: int, body: Body, pose: Motion) -> float:
    """The least of the `gaps` of the body at `pose`."""
    least = repeat(FAR)
    if not len(body.sides):
        for i in range(0, count, WIDTH):
            dx, dy = load(points, i) - pose.x, load(points, points.shape[1] + i) - pose.y
            least = minimum(least, dx * dx + dy * dy)
        return math.sqrt(smallest(least)) - body.radius
    cos, sin = cos_sin(pose.heading)
    for i in range(0, count, WIDTH):
        least = minimum(least, _gaps_at(points, integer(i), body, pose, cos, sin))
    return float(smallest(least))


@helper
def closing(points: np.ndarray, count: int, body: Body, before: Motion, after: Motion, within: float) -> float:
    """The most that any point which ends up `within` so many metres has come closer."""
    least, first, last = repeat(0), cos_sin(before.heading), cos_sin(after.heading)
    for i in range(0, count, WIDTH):
        was = minimum(_gaps_at(points, integer(i), body, before, *first), within)
        least = minimum(least, _gaps_at(points, integer(i), body, after, *last) - was)
    return -float(smallest(least))


@helper
def rim_speed(body: Body, speed: float, turn_rate: float) -> float:
    """The fastest that any gap can close."""
    return abs(speed) + body.lever * abs(turn_rate)


@helper
def roll(
    points: np.ndarray, count: int, body: Body, dynamics: Dynamics, motion: Motion, gap: float, speed: float,
    turn_rate: float, seconds: float, margin: float,
) -> tuple[Motion, float, float, float]:  # fmt: skip
    """Drive one command from a `motion` whose clearance is at least `gap`, unless that falls below `margin`.

    Returns the last clear motion, its clearance, the least clearance on the way, and the seconds left undriven.
    """
    least = FAR
    while seconds > 1e-6:
        fastest = min(max(abs(speed), abs(motion.speed)), abs(motion.speed) + dynamics.acceleration * seconds)
        sharpest = max(abs(turn_rate), abs(motion.turn_rate))
        rim = rim_speed(body, fastest, sharpest) + 1e-9
        stride = min(seconds, (gap + 0.4 * body.radius) / rim, 0.7 / (sharpest + 1e-9))
        stride = seconds if stride > 0.8 * seconds else max(stride, 0.02 / rim)
        onward, gap_there = glide(motion, speed, turn_rate, stride, dynamics), gap - rim * stride
        if gap_there < WIDE:
            gap_there = clearance(points, count, body, onward)
        least = min(least, gap_there)
        if gap_there < margin:
            break
        motion, gap, seconds = onward, gap_there, seconds - stride
    return motion, gap, min(least, WIDE), max(seconds, 0.0)
