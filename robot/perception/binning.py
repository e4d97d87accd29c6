"""The scan in bins of a few neighbouring beams, which is less noisy and quicker to search."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.geometry import wrap
from core.simd import (
    WIDTH,
    Lanes,
    aligned_zeros,
    count_from,
    gather,
    lane,
    load,
    maximum,
    minimum,
    padded,
    repeat,
    round_down,
    sqrt,
    store,
    where,
)
from core.trigonometry import direction, turns
from robot.readings import Readings

EDGE = 0.17  # m; a larger jump between neighbouring returns parts two things
NOISE_MEMORY = 0.7


@helper
def _roughness(scan: np.ndarray, max_range: float) -> float:
    """A beam's standard deviation, from second differences, whose mean size is √(12 / π) times that."""
    bends, count = 0.0, 1e-9
    for beam in range(1, len(scan) - 1, 8):
        bend = abs(scan[beam - 1] - 2 * scan[beam] + scan[beam + 1])
        usable = (bend < 2 * EDGE) & (scan[beam] < max_range)
        bends, count = bends + bend * usable, count + usable
    return bends / count / math.sqrt(12 / math.pi)


@kernel
def bin_scan(
    ranges: np.ndarray, status: np.ndarray, beams: int, width: int, max_range: float, shortest: np.ndarray,
    surface: np.ndarray, noise: np.ndarray,
) -> None:  # fmt: skip
    """Of every `width` beams, the `shortest`, and the mean of those on the same `surface`. Both heal dropped beams.

    `noise` (N,) gets a beam's standard deviation in metres.
    """
    for robot in range(len(status)):
        if not status[robot]["active"]:
            continue
        scan, bins = ranges[robot], shortest.shape[1]
        for i in range(0, bins, WIDTH):
            first, least, total, count = count_from(i) * width, repeat(math.inf), repeat(0), repeat(0)
            for beam in range(width):
                least = minimum(least, gather(scan, minimum(first + beam, beams - 1)))
            for beam in range(width):
                measured = gather(scan, minimum(first + beam, beams - 1))
                near = (measured < least + EDGE) & (first + beam < beams)
                total, count = where(near, total + measured, total), where(near, count + 1, count)
            at, real = robot * bins + i, first < beams
            store(shortest, at, where(real, least, load(shortest, at)))
            store(surface, at, where(real, where(least < max_range, total / count, least), load(surface, at)))
        memory = 0.0 if status[robot]["fresh"] else NOISE_MEMORY
        noise[robot] = memory * noise[robot] + (1 - memory) * _roughness(scan[:beams], max_range)


@helper
def bin_at(angles: np.ndarray, x: float, y: float) -> int:
    """The bin that looks at a point in the robot's frame. It may lie outside the scan."""
    half = (angles[-1] - angles[0]) / 2
    return int(np.floor((wrap(direction(x, y) - angles[0] - half) + half) / (angles[1] - angles[0]) + 0.5))


@helper
def places_of(angles: np.ndarray, x: Lanes, y: Lanes) -> Lanes:
    """Where points lie among the bins: their whole parts are what `bin_at` gives."""
    off_middle = turns(x, y) - (angles[0] + angles[-1]) * (0.25 / math.pi)
    return (off_middle - round_down(off_middle + 0.5)) * (math.tau / (angles[1] - angles[0])) + len(angles) / 2


@helper
def range_at(ranges: np.ndarray, places: Lanes) -> Lanes:
    """Of (bins,) ranges. A place outside the scan gets the nearest bin's."""
    return gather(ranges, minimum(maximum(places, 0), len(ranges) - 1))


@helper
def returns_from(ranges: np.ndarray, rays: np.ndarray, first: int) -> tuple[Lanes, Lanes]:
    """The x and y of sixteen bins' returns. Lanes past the last bin hold 0."""
    metres = load(ranges, first)
    return metres * load(rays, first), metres * load(rays, rays.shape[1] + first)


@kernel
def recentre(
    sensed: np.ndarray, status: np.ndarray, angles: np.ndarray, rays: np.ndarray, x: float, y: float, max_range: float,
    out: np.ndarray,
) -> None:  # fmt: skip
    """The (N, bins) ranges of a lidar at (x, y), as one at the robot's centre would have them."""
    bins = len(angles)
    for robot in range(len(status)):
        if not status[robot]["active"]:
            continue
        for i in range(bins):
            out[robot, i] = max_range
        last, last_range = -1, np.float32(0)
        for first in range(0, bins, WIDTH):
            px, py = returns_from(sensed[robot], rays, first)
            px, py = px + x, py + y
            places, distances = round_down(places_of(angles, px, py)), sqrt(px * px + py * py)
            usable = (load(sensed[robot], first) < max_range) & (places >= 0) & (places < bins)
            for i in range(min(WIDTH, bins - first)):
                if not usable >> i & 1:
                    last = -1
                    continue
                at, distance = int(lane(places, i)), lane(distances, i)
                begin = last + 1 if 0 <= last < at < last + 8 and abs(distance - last_range) < EDGE else at
                while begin <= at:  # a surface that is nearer the centre than the lidar spreads over more bins
                    out[robot, np.uint64(begin)] = min(out[robot, np.uint64(begin)], distance)
                    begin += 1
                last, last_range = at, distance


BIN = math.radians(0.75)


class BinnedScan:
    """The scan at about BIN a value, as seen from the robot's centre. `angles` are from straight ahead.

    Attributes:
        directions, rays: each bin's cosine and sine, as (bins, 2) and as (2, bins) padded to whole lanes.
        ranges, surface: (N, bins) each bin's shortest range, and the less noisy mean of the surface that gave it.
        shortest, sensed: (N, bins) those two, from where the lidar really is.
        noise: (N,) one beam's standard deviation, in metres, as the scans show it.
    """

    def __init__(self, readings: Readings) -> None:
        lidar = readings.robot.lidar
        self._width = max(min(round(BIN / lidar.spacing), lidar.beams // 4), 1)
        self.angles = lidar.angles[:: self._width] + (self._width - 1) / 2 * lidar.spacing + lidar.pose[2]
        self.directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        self.rays = aligned_zeros(2, padded(len(self.angles)))
        self.rays[:, : len(self.angles)] = self.directions.T
        self.ranges, self.surface = aligned_zeros(2, len(readings.status), len(self.angles))
        self.sensed, self.shortest, self._offset = self.surface, self.ranges, lidar.pose[:2]
        if any(self._offset):
            self.sensed, self.shortest = aligned_zeros(2, *self.ranges.shape)
            self.ranges = self.surface
        self.noise = np.zeros(len(readings.status))
        self.max_range = float(np.float32(lidar.max_range))

    def least_of(self, values: np.ndarray) -> np.ndarray:
        """(N, bins) from (N, beams)."""
        return np.asarray(np.minimum.reduceat(values, np.arange(0, values.shape[1], self._width), axis=1))

    def update(self, readings: Readings) -> None:
        beams, outputs = readings.scan.shape[1], (self.shortest, self.sensed, self.noise)
        bin_scan(readings.arrays.ranges, readings.status, beams, self._width, self.max_range, *outputs)
        if any(self._offset):
            recentre(self.sensed, readings.status, self.angles, self.rays, *self._offset, self.max_range, self.surface)
