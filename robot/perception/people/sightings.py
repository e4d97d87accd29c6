"""Splits a scan into pieces that could be a leg or a body, and asks earlier scans whether that floor was free."""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, integer, record
from core.geometry import relative
from core.simd import WIDTH, load, sqrt, store, where
from core.trigonometry import cos_sin
from robot.perception.binning import bin_at, places_of, range_at, returns_from

# A piece of a scan, in the odometry's frame. (x, y) is its centre, and (near_x, near_y) a point on its surface.
#   whole    nothing hides either of its edges
#   arrived  it stands where an earlier scan saw free floor
#   taken    a track has claimed it
SIGHTING = record("x y near_x near_y width", "", "whole arrived taken")
FARTHEST = 8.0  # m
WIDEST, WIDEST_LEG = 1.1, 0.19  # m
JUMP = 0.11  # m between neighbouring returns, besides what their spacing and noise explain
PROBES_APART, BESIDE_WALLS_WITHIN = 0.08, 3.0  # m
SLACK, SLACK_PER_METRE = 0.04, 0.012  # m by which odometry may misplace a point from one scan to another


class Scanner(NamedTuple):
    angles: np.ndarray  # (bins,) from straight ahead
    rays: np.ndarray  # as `BinnedScan` has them
    hints: np.ndarray  # (bins, padded) scratch space for `_screen`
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
        seen = min(seen, ranges[i - bins * (i >= bins)])
    return seen - distance


@helper
def _end_of_piece(ranges: np.ndarray, first: int, spacing: float, noise: float) -> int:
    stop = first + 1
    while stop < len(ranges) and abs(ranges[stop] - ranges[stop - 1]) < JUMP + 3 * noise + ranges[stop] * spacing:
        stop += 1
    return stop


class Look(NamedTuple):
    """One robot's scan, with (K, bins) `earlier` ones that were taken at (K,) `poses`."""

    ranges: np.ndarray
    scanner: Scanner
    noise: float
    x: float  # the lidar's place and the robot's heading, in the odometry's frame
    y: float
    heading: float
    earlier: np.ndarray
    poses: np.ndarray


@helper
def _screen(look: Look) -> None:
    """Give each bin a bit for each earlier scan whose nearest beam saw past its return. Few have any."""
    scanner, bins = look.scanner, len(look.ranges)
    for i in range(0, bins, WIDTH):
        store(scanner.hints, i, 0)
    for k in range(len(look.poses)):
        from_x, from_y = relative(look.x, look.y, look.poses[k])
        cos, sin = cos_sin(look.heading - look.poses[k]["heading"])
        for i in range(0, bins, WIDTH):
            if load(look.ranges, i) < FARTHEST + WIDEST:
                x, y = returns_from(look.ranges, scanner.rays, i)
                x, y = x * cos - y * sin + (from_x - scanner.x), x * sin + y * cos + (from_y - scanner.y)
                past = range_at(look.earlier[k], places_of(scanner.angles, x, y)) - sqrt(x * x + y * y)
                store(scanner.hints, i, load(scanner.hints, i) + where(past > JUMP + 3 * look.noise, 1 << k, 0))


@helper
def _has_arrived(look: Look, i: int) -> bool:
    """Whether bin i's return stands where an earlier scan saw free floor."""
    hints = int(look.scanner.hints[i])
    if not hints:
        return False
    along_x, along_y = cos_sin(look.heading + look.scanner.angles[i])
    x, y = look.x + look.ranges[i] * along_x, look.y + look.ranges[i] * along_y
    for k in range(len(look.poses)):
        if hints >> k & 1 and sight_past(look.earlier[k], look.poses[k], look.scanner, x, y) > JUMP + 3 * look.noise:
            return True
    return False


@helper
def _describe(look: Look, first: int, stop: int, sighting: np.void) -> bool:
    """Fill in `sighting` from a run of returns. Returns whether it is small enough to be someone."""
    ranges, angles, last, distance = look.ranges, look.scanner.angles, stop - 1, 0.0
    for i in range(first, stop):
        distance += ranges[i]
    distance /= stop - first
    width = (stop - first) * (angles[1] - angles[0]) * distance
    if (
        distance > min(FARTHEST, 0.98 * look.scanner.max_range)
        or math.hypot(width, ranges[first] - ranges[last]) > WIDEST
    ):
        return False
    along_x, along_y = cos_sin(look.heading + (angles[first] + angles[last]) / 2)
    depth, near = distance + 0.4 * width, ranges[(first + last) // 2]  # a disc's centre is behind what shows of it
    sighting["x"], sighting["y"] = look.x + depth * along_x, look.y + depth * along_y
    sighting["near_x"], sighting["near_y"] = look.x + near * along_x, look.y + near * along_y
    sighting["width"], sighting["whole"], sighting["taken"] = width, False, False
    sighting["arrived"] = _has_arrived(look, (first + last) // 2)
    return True


@helper
def _find_beside_wall(look: Look, first: int, stop: int, sightings: np.ndarray, count: int) -> int:
    """Someone who brushes a wall is one piece with it, but stands on floor that was free. Returns the new count."""
    ranges, angles, i, began, probes = look.ranges, look.scanner.angles, first, first, 0
    while count < len(sightings) and (i < stop or probes):
        apart = int(PROBES_APART / (ranges[min(i, stop - 1)] * (angles[1] - angles[0]))) + 1
        is_new = i < stop and ranges[i] < BESIDE_WALLS_WITHIN and _has_arrived(look, integer(i))
        if probes > 1 and not is_new:
            count += _describe(look, began, min(i, stop), sightings[count])
        began, probes, i = began if probes else i, (probes + 1) * is_new, i + apart
    return count


@helper
def find(
    ranges: np.ndarray, reading: np.void, noise: float, scanner: Scanner, earlier: np.ndarray, poses: np.ndarray,
    sightings: np.ndarray,
) -> int:  # fmt: skip
    """Fill `sightings` from (bins,) ranges, and count them."""
    spacing, (cos, sin) = scanner.angles[1] - scanner.angles[0], cos_sin(reading["heading"])
    x, y = reading["x"] + scanner.x * cos - scanner.y * sin, reading["y"] + scanner.x * sin + scanner.y * cos
    look, count, stop = Look(ranges, scanner, float(noise), x, y, reading["heading"], earlier, poses), 0, 0
    _screen(look)
    while stop < len(ranges) and count < len(sightings):
        first, stop = stop, _end_of_piece(ranges, stop, spacing, noise)
        if _describe(look, first, stop, sightings[count]):
            hidden = int(not first or ranges[first - 1] < ranges[first])
            hidden += stop == len(ranges) or ranges[stop] < ranges[stop - 1]
            sightings[count]["whole"] = not hidden
            count += sightings[count]["arrived"] or hidden < 2
        else:
            count = _find_beside_wall(look, first, stop, sightings, count)
    return count
