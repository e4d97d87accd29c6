"""A real scanner's readings, brought onto a robot's own beams."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from robot.model import Robot

SMALL_GAP, WIDEST_GAP = math.radians(2.5), math.radians(15)


class Scan(NamedTuple):
    """The fields of a sensor_msgs/LaserScan, in the sensor's own frame. `stamp` is in seconds."""

    ranges: Sequence[float] | np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    stamp: float


def resample_scan(scan: Scan, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range at each of `angles`, and whether the scan covers it.

    Each takes the shortest of the readings on either side of it and of any between it and its
    neighbours, so no return is lost. As in REP 117, +inf is no return, and NaN or a value outside
    the sensor's limits is no reading.
    """
    values = np.asarray(scan.ranges, float)
    valid = np.isposinf(values) | ((values >= scan.range_min) & (values <= scan.range_max) & (values > 0))
    if not valid.any():
        return np.full(len(angles), np.inf), np.zeros(len(angles), bool)
    bearings = (scan.angle_min + np.flatnonzero(valid) * scan.angle_increment + np.pi) % math.tau - np.pi
    order = np.argsort(bearings)
    bearings, values = (
        np.concatenate([bearings[order] + turn for turn in (-math.tau, 0, math.tau)]),
        np.tile(values[valid][order], 3),
    )
    after = np.searchsorted(bearings, angles - 1e-9).clip(1, len(bearings) - 1)
    widest = min(max(1.5 * abs(scan.angle_increment), SMALL_GAP), WIDEST_GAP)
    covered = (bearings[after] - bearings[after - 1] <= widest) | (bearings[after] - angles < 1e-6)
    before = np.where(bearings[after] - angles < 1e-6, after, after - 1)
    ranges = np.where(covered, np.minimum(values[before], values[after]), np.inf)
    spacing = angles[1] - angles[0]
    for rounding in (np.floor, np.ceil):
        beams = rounding(((bearings - angles[0]) / spacing).round(4)).astype(int)
        inside = (beams >= 0) & (beams < len(angles))
        np.minimum.at(ranges, beams[inside], values[inside])
    return ranges, covered | np.isfinite(ranges) & (np.abs(bearings[after] - angles) < spacing / 2)


def is_touching(scan: Scan, robot: Robot) -> bool:
    """Whether a return lies on the robot's body, or is too close to measure."""
    values, (x, y, yaw) = np.asarray(scan.ranges, float), robot.lidar.pose
    close = np.flatnonzero((values >= scan.range_min) & (values > 0) & (values <= robot.radius + math.hypot(x, y)))
    points = complex(x, y) + values[close] * np.exp(1j * (yaw + scan.angle_min + close * scan.angle_increment))
    if robot.footprint and len(close):
        points = points[shapely.intersects_xy(shapely.Polygon(robot.footprint), points.real, points.imag)]
    return bool((values == -np.inf).any() or (np.abs(points) <= robot.radius + 1e-9).any())
