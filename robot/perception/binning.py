"""The scan in bins of a few neighbouring beams, which is less noisy and quicker to search."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.geometry import wrap
from core.trigonometry import direction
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
        scan = ranges[robot]
        for i in range(shortest.shape[1]):
            first, stop = np.uint64(i * width), np.uint64(min((i + 1) * width, beams))
            least, total, count = scan[first], np.float32(0), np.float32(0)
            for beam in range(first, stop):
                least = min(least, scan[beam])
            for beam in range(first, stop):
                near = np.float32(scan[beam] < least + np.float32(EDGE))
                total, count = total + near * scan[beam], count + near
            shortest[robot, i], surface[robot, i] = least, total / count if least < max_range else least
        memory = 0.0 if status[robot]["fresh"] else NOISE_MEMORY
        noise[robot] = memory * noise[robot] + (1 - memory) * _roughness(scan[:beams], max_range)


@helper
def bin_at(angles: np.ndarray, x: float, y: float) -> int:
    """The bin that looks at a point in the robot's frame. It may lie outside the scan."""
    half = (angles[-1] - angles[0]) / 2
    return int(np.floor((wrap(direction(x, y) - angles[0] - half) + half) / (angles[1] - angles[0]) + 0.5))


@kernel
def recentre(
    sensed: np.ndarray, status: np.ndarray, angles: np.ndarray, directions: np.ndarray, x: float, y: float,
    max_range: float, out: np.ndarray,
) -> None:  # fmt: skip
    """The (N, bins) ranges of a lidar at (x, y), as one at the robot's centre would have them."""
    bins = len(angles)
    for robot in range(len(status)):
        for i in range(bins * status[robot]["active"]):
            out[robot, i] = max_range
        last, last_range = -1, 0.0
        for i in range(bins * status[robot]["active"]):
            px, py = x + sensed[robot, i] * directions[i, 0], y + sensed[robot, i] * directions[i, 1]
            at, distance = bin_at(angles, px, py), math.sqrt(px * px + py * py)
            if sensed[robot, i] >= max_range or not 0 <= at < bins:
                last = -1
                continue
            first = last + 1 if 0 <= last < at < last + 8 and abs(distance - last_range) < EDGE else at
            for j in range(first, at + 1):  # a surface that is nearer the centre than the lidar spreads over more bins
                out[robot, j] = min(out[robot, j], distance)
            last, last_range = at, distance


BIN = math.radians(0.75)


class BinnedScan:
    """The scan at about BIN a value, as seen from the robot's centre. `angles` are from straight ahead.

    Attributes:
        ranges, surface: (N, bins) each bin's shortest range, and the less noisy mean of the surface that gave it.
        shortest, sensed: (N, bins) those two, from where the lidar really is.
        noise: (N,) one beam's standard deviation, in metres, as the scans show it.
    """

    def __init__(self, readings: Readings) -> None:
        lidar = readings.robot.lidar
        self._width = max(min(round(BIN / lidar.spacing), lidar.beams // 4), 1)
        self.angles = lidar.angles[:: self._width] + (self._width - 1) / 2 * lidar.spacing + lidar.pose[2]
        self.directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        self.ranges, self.surface = np.zeros((2, len(readings.status), len(self.angles)), np.float32)
        self.sensed, self.shortest, self._offset = self.surface, self.ranges, lidar.pose[:2]
        if any(self._offset):
            self.sensed, self.shortest = np.zeros((2, *self.ranges.shape), np.float32)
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
            recentre(
                self.sensed, readings.status, self.angles, self.directions, *self._offset, self.max_range, self.surface
            )
