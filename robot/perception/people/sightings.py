"""Splits a scan into pieces that could be a leg or a body, and asks earlier scans whether that floor was free."""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, record
from core.geometry import relative
from robot.perception.binning import bin_at

# A piece of a scan, in the odometry's frame. (x, y) is its centre, and (near_x, near_y) a point on its surface.
#   whole    nothing hides either of its edges
#   arrived  it stands where an earlier scan saw free floor
#   taken    a track has claimed it
SIGHTING = record("x y near_x near_y width", "", "whole arrived taken")
FARTHEST = 8.0  # m
WIDEST, WIDEST_LEG = 1.1, 0.19  # m
JUMP = 0.11  # m between neighbouring returns, besides what their spacing and noise explain
SLACK, SLACK_PER_METRE = 0.04, 0.012  # m by which odometry may misplace a point from one scan to another


class Scanner(NamedTuple):
    angles: np.ndarray  # (bins,) from straight ahead
    directions: np.ndarray  # (bins, 2)
    x: float  # the lidar's place on the robot
    y: float
    max_range: float


@helper
def sight_past(ranges: np.ndarray, pose: np.void, scanner: Scanner, x: float, y: float) -> float:
    """Metres that a scan taken at `pose` sees past a point and all that is beside it; -inf if it is out of view."""
    x, y = relative(x, y, pose)
    x, y, spacing = x - scanner.x, y - scanner.y, scanner.angles[1] - scanner.angles[0]
    middle, distance, bins = bin_at(scanner.angles, x, y), math.sqrt(x * x + y * y) + 1e-6, len(ranges)
    spread, seen = min(int((SLACK / distance + SLACK_PER_METRE) / spacing) + 1, bins // 8), math.inf
    if not (spread <= middle < bins - spread or bins * spacing > 6.27):
        return -math.inf
    for i in range(middle - spread, middle + spread + 1):
        seen = min(seen, ranges[i % bins])
    return seen - distance


@helper
def _end_of_piece(ranges: np.ndarray, first: int, spacing: float, noise: float) -> int:
    stop = first + 1
    while stop < len(ranges) and abs(ranges[stop] - ranges[stop - 1]) < JUMP + 2 * noise + ranges[stop] * spacing:
        stop += 1
    return stop


@helper
def find(
    ranges: np.ndarray, reading: np.void, noise: float, scanner: Scanner, earlier: np.ndarray, poses: np.ndarray,
    sightings: np.ndarray,
) -> int:  # fmt: skip
    """Fill `sightings` from (bins,) ranges, and count them. (K, bins) `earlier` scans were taken at (K,) `poses`."""
    spacing, cos, sin = (
        scanner.angles[1] - scanner.angles[0],
        math.cos(reading["heading"]),
        math.sin(reading["heading"]),
    )
    count = stop = 0
    while stop < len(ranges) and count < len(sightings):
        first, stop = stop, _end_of_piece(ranges, stop, spacing, noise)
        last, distance = stop - 1, 0.0
        for i in range(first, stop):
            distance += ranges[i] / (stop - first)
        width = (stop - first) * spacing * distance
        hidden = int(not first or ranges[first - 1] < ranges[first])
        hidden += stop == len(ranges) or ranges[stop] < ranges[last]
        if (
            distance > min(FARTHEST, 0.98 * scanner.max_range)
            or math.hypot(width, ranges[first] - ranges[last]) > WIDEST
        ):
            continue
        angle = reading["heading"] + (scanner.angles[first] + scanner.angles[last]) / 2
        from_x = reading["x"] + scanner.x * cos - scanner.y * sin
        from_y = reading["y"] + scanner.x * sin + scanner.y * cos
        depth, near = distance + 0.4 * width, ranges[(first + last) // 2]  # a disc's centre is behind what shows of it
        sighting, along_x, along_y = sightings[count], math.cos(angle), math.sin(angle)
        sighting["x"], sighting["y"] = from_x + depth * along_x, from_y + depth * along_y
        sighting["near_x"], sighting["near_y"] = from_x + near * along_x, from_y + near * along_y
        sighting["width"], sighting["whole"], sighting["arrived"], sighting["taken"] = width, not hidden, False, False
        for k in range(len(poses)):
            past = sight_past(earlier[k], poses[k], scanner, sighting["near_x"], sighting["near_y"])
            sighting["arrived"] |= past > JUMP + 3 * noise
        count += sighting["arrived"] or hidden < 2
    return count
