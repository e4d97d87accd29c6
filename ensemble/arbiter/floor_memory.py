"""When a robot last saw each patch of floor round it, and when it last saw a walker there."""

import numpy as np

from core.compiling import helper, kernel
from core.trigonometry import cos_sin
from robot.perception.assumptions import STRIDE
from robot.perception.binning import BinnedScan
from robot.perception.tracking import Tracker, is_walker
from robot.readings import Readings

CELL, SIDE = 0.25, 64  # m, and cells; the grid wraps round
SEEN, TRODDEN = 0, 1
SIGHT = 3.0  # m
AGES = 64  # strides; an older stamp counts as none


@helper
def cell_at(x: float, y: float) -> int:
    return (int(np.floor(y / CELL)) & (SIDE - 1)) * SIDE + (int(np.floor(x / CELL)) & (SIDE - 1))


@kernel
def _stamp(
    bins: np.ndarray, directions: np.ndarray, max_range: float, status: np.ndarray, tracks: np.ndarray,
    clocks: np.ndarray, stamps: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, own = status[robot], stamps[robot]
        if not reading["active"]:
            continue
        cos, sin = cos_sin(reading["heading"])
        for i in range(0, bins.shape[1], 6):
            ahead, aside = directions[i, 0] * CELL, directions[i, 1] * CELL
            dx, dy = ahead * cos - aside * sin, ahead * sin + aside * cos
            for step in range(int(min(bins[robot, i], SIGHT) / CELL + 1) * (bins[robot, i] < max_range)):
                own[SEEN, cell_at(reading["x"] + dx * step, reading["y"] + dy * step)] = clocks[robot]
        for track in tracks[robot]:
            if is_walker(track) and not track["unseen_for"]:
                for i in range(-1, 2):
                    for j in range(-1, 2):
                        own[TRODDEN, cell_at(track["x"] + i * CELL, track["y"] + j * CELL)] = clocks[robot]


class FloorMemory:
    """A percept. `stamps` (N, 2, SIDE × SIDE) hold readings of `clocks` (N,), which count strides."""

    def __init__(self, readings: Readings) -> None:
        self.clocks = np.zeros(len(readings.status), np.int64)
        self._serials, self._began = self.clocks - 1, self.clocks.copy()
        self.stamps = np.zeros((len(readings.status), 2, SIDE * SIDE), np.int32)

    def update(self, readings: Readings) -> None:
        bins, status = readings.perceive(BinnedScan), readings.status
        tracks = readings.perceive(Tracker).tracks
        self._began = np.where(status["serial"] == self._serials, self._began, self.clocks + AGES)
        self.clocks[:], self._serials[:] = self._began + status["stamp"] / STRIDE + 1e-6, status["serial"]
        _stamp(bins.surface, bins.directions, bins.max_range, status, tracks, self.clocks, self.stamps)
