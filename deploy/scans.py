"""A real scanner's readings, brought onto a robot's own beams."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from core.compiling import kernel
from robot.model import Robot

WIDEST_GAP = math.radians(15)  # between a scanner's beams, beyond which nothing is known of what lies between them
OUT_OF_VIEW, SILENT, FAR, RETURNED = range(4)  # what a beam says. SILENT is a 0 or NaN: it may not mean far at all


class Scan(NamedTuple):
    """The fields of a sensor_msgs/LaserScan, in the sensor's own frame. `stamp` is in seconds."""

    ranges: Sequence[float] | np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    stamp: float


def kinds_of(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's metres, which are inf without a return and 0 if it is too close to measure, and what it says."""
    values = np.asarray(scan.ranges, float)
    returned = ((values >= scan.range_min) & (values < scan.range_max) & (values > 0)) | (values == -np.inf)
    kinds = np.where(returned, RETURNED, np.where(values >= scan.range_max, FAR, SILENT))
    return np.where(returned, values.clip(0), np.inf), kinds


@kernel
def _resample(
    values: np.ndarray, said: np.ndarray, first: float, step: float, angles: np.ndarray, ranges: np.ndarray,
    kinds: np.ndarray,
) -> None:  # fmt: skip
    count, turn, spare = len(values), math.tau / abs(step), max((angles[1] - angles[0]) / abs(step) - 1, 0)
    is_round = count > turn - 1.5
    for beam in range(len(angles)):
        at = ((angles[beam] - first) / step + 0.5) % turn - 0.5
        ranges[beam], kinds[beam] = math.inf, OUT_OF_VIEW
        if (at > count - 0.5 and not is_round) or (abs(step) > WIDEST_GAP and abs(at - round(at)) > 0.05):
            continue
        for i in range(math.floor(at - spare + 1e-3), math.ceil(at + spare - 1e-3) + 1):
            if is_round or 0 <= i < count:
                ranges[beam], kinds[beam] = min(ranges[beam], values[i % count]), max(kinds[beam], said[i % count])


def resample_scan(scan: Scan, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `kinds_of`, at each of `angles`. Each takes the shortest reading beside it, so that no return is lost."""
    ranges, kinds = np.empty(len(angles)), np.empty(len(angles), np.int64)
    _resample(*kinds_of(scan), float(scan.angle_min), float(scan.angle_increment), angles, ranges, kinds)
    return ranges, kinds


def outline_ranges(robot: Robot) -> np.ndarray:
    """(beams,) metres from the lidar to where each beam leaves the robot; 0 if it never crosses it."""
    (x, y, yaw), angles = robot.lidar.pose, robot.lidar.angles
    body = shapely.Polygon(robot.footprint) if robot.footprint else shapely.Point(0, 0).buffer(robot.radius, 32)
    ends = 20 * np.column_stack([np.cos(angles + yaw), np.sin(angles + yaw)]) + (x, y)
    beams = shapely.linestrings(np.stack([np.broadcast_to((x, y), ends.shape), ends], axis=1))
    return np.nan_to_num(shapely.hausdorff_distance(shapely.intersection(beams, body), shapely.Point(x, y)))
