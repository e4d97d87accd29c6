"""Fits a robot's description to the scanner that it really has."""

import math

import numpy as np
from msgspec.structs import replace

from core.errors import blame
from core.settings import convert
from deploy.odometry import Pose
from deploy.scans import RETURNED, Scan, kinds_of
from robot.model import Lidar, Robot

MOST_BEAMS, FARTHEST = 1440, 40.0  # more of either adds time and nothing else
SAME_PLACE = 0.005  # m


def fitted(robot: Robot, scan: Scan, mount: Pose) -> Robot:
    """The robot with this scanner's beams and range, and with its axis down the middle of its view."""
    step, count = abs(scan.angle_increment), len(scan.ranges)
    is_round = (count + 1.5) * step > math.tau
    middle = 0.0 if is_round else mount.heading + scan.angle_min + scan.angle_increment * (count - 1) / 2
    lidar = {
        "beams": min(round(math.tau / step) if is_round else count, MOST_BEAMS),
        "field_of_view": 360 if is_round else math.degrees(step * (count - 1)),
        "min_range": max(scan.range_min, 0),
        "max_range": min(scan.range_max, FARTHEST),
        "noise": robot.lidar.noise,
        "mount": (mount.x, mount.y, math.degrees(math.remainder(middle, math.tau))),
    }
    with blame("the scanner"):
        return replace(robot, lidar=convert(lidar, Lidar))


def as_seen_from(lidar: Lidar, scan: Scan, mount: Pose) -> Scan:
    """A scan that was taken at `mount`, as `lidar` would have taken it."""
    offset = Pose(*lidar.pose).inverse() @ mount
    scan = scan._replace(angle_min=scan.angle_min + offset.heading)
    if abs(offset.place) < SAME_PLACE:
        return scan
    values, kinds = kinds_of(scan)
    beams = np.flatnonzero(kinds == RETURNED)
    points = offset.place + values[beams] * np.exp(1j * (scan.angle_min + beams * scan.angle_increment))
    turn = math.tau / abs(scan.angle_increment)
    beams = ((np.angle(points) - scan.angle_min) / scan.angle_increment % turn + 0.5).astype(int) % round(turn)
    ranges = np.where(kinds == RETURNED, np.nan, scan.ranges)
    np.fmin.at(ranges, beams[beams < len(ranges)], np.abs(points)[beams < len(ranges)].clip(scan.range_min))
    return scan._replace(ranges=ranges)
