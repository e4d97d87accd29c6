"""What a robot works out from its readings and remembers: its pose, moving things, and its own map.

Get one with `readings.perceive(Movers)`. It is then updated once for each reading, however many
members of an ensemble ask.
"""

import math
import mmap

import numpy as np

from simulator.kernels import chart, crowd, guide, movers, reckoning, search, sightings
from simulator.kernels.bins import bin_scan
from simulator.readings import Readings
from simulator.robot import arc_poses
from simulator.world import rotation

BIN = math.radians(0.75)


class Bins:
    """The scan at about BIN a value.

    Attributes:
        ranges, surface: (N, bins) each bin's shortest range, and the less noisy mean of the surface that gave it.
        noise: (N,) one beam's standard deviation, in metres, as the scans show it.
    """

    def __init__(self, readings: Readings) -> None:
        lidar = readings.robot.lidar
        self._width = max(min(round(BIN / lidar.spacing), lidar.beams // 4), 1)
        self.angles = lidar.angles[:: self._width] + (self._width - 1) / 2 * lidar.spacing
        self.directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        self.ranges, self.surface = np.zeros((2, len(readings.status), len(self.angles)), np.float32)
        self.noise = np.zeros(len(readings.status))
        self.max_range = float(np.float32(lidar.max_range))

    def update(self, readings: Readings) -> None:
        beams, outputs = readings.scan.shape[1], (self.ranges, self.surface, self.noise)
        bin_scan(readings.padded_scan, readings.status, beams, self._width, self.max_range, *outputs)


class Reckoning:
    """`status` is the readings', with slip and drift taken out of the pose. Tracks and charts are in its frame."""

    def __init__(self, readings: Readings) -> None:
        self.status: np.ndarray = np.zeros_like(readings.status)
        self._odometry = np.zeros_like(readings.status)

    def update(self, readings: Readings) -> None:
        reckoning.reckon(readings.status, self._odometry, self.status)

    def to_odometry(self, robot: int, points: np.ndarray) -> np.ndarray:
        """(K, 2) points of this frame, in that of the robot's odometry."""
        ours, theirs = self.status[robot], self._odometry[robot]
        turn = rotation(theirs["heading"] - ours["heading"])
        return np.asarray((points - (ours["x"], ours["y"])) @ turn + (theirs["x"], theirs["y"]))


class Movers:
    """Tracks of moving things. `kernels.movers.follow` and `kernels.crowd.describe` explain the attributes."""

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        self.tracks = np.zeros((count, movers.TRACKS), movers.TRACK)
        self.risks = np.zeros((count, 2, len(robot.actions)), np.float32)
        self.nearest = np.zeros((count, crowd.NEAREST, 4), np.float32)
        # Each action for one period, then straight on at its speed.
        times = robot.period * np.array([0.5, 1, 1.5, 2, 2.5, 3])
        speeds, turn_rates = np.array(robot.actions).T[:, :, None]
        x, y, heading = arc_poses(speeds, turn_rates, np.minimum(times, robot.period)).transpose(2, 0, 1)
        straight = speeds * (times - robot.period).clip(0)
        futures = np.stack([x + straight * np.cos(heading), y + straight * np.sin(heading), times + 0 * x], axis=2)
        self._summary = (self.tracks, robot.period, float(robot.radius), futures, self.risks, self.nearest)
        last_scan, found = np.zeros_like(readings.perceive(Bins).surface), np.zeros(32, sightings.SIGHTING)
        self.bustle, self.still = np.zeros(count, np.int64), np.zeros(last_scan.shape, bool)
        last_status = np.zeros_like(readings.status)
        self._memory = (robot.period, last_scan, last_status, found, self.tracks, self.bustle, self.still)

    @property
    def crowded(self) -> np.ndarray:
        """(N,) whether a mover is within 2 m."""
        return np.asarray(np.hypot(self.nearest[:, 0, 0], self.nearest[:, 0, 1]) > 1 / 2)

    def update(self, readings: Readings) -> None:
        bins, status = readings.perceive(Bins), readings.perceive(Reckoning).status
        movers.follow(bins.surface, bins.angles, bins.directions, bins.noise, status, bins.max_range, *self._memory)
        crowd.describe(status, *self._summary)


class Chart:
    """Each robot's own map, and a plan on it to the goal.

    Attributes:
        cells: (N, SIDE × SIDE), as `kernels.chart` describes; `sheets` places them.
        guidance: (N, 5), with the columns that `kernels.guide` names.
    """

    explores = False

    def __init__(self, readings: Readings) -> None:
        count = len(readings.status)
        self._reckoning = readings.perceive(Reckoning)
        self.cell = readings.robot.radius * chart.CELL_PER_RADIUS
        self.sheets = np.zeros(count, chart.SHEET)
        self.sheets["serial"] = -1
        # NumPy would ask for huge pages, and a small map would then pay for clearing all of each chart.
        self.cells = np.frombuffer(
            mmap.mmap(-1, count * chart.SIDE**2 * 4, access=mmap.ACCESS_COPY), np.uint32
        ).reshape(count, -1)
        self.paths = np.zeros((count, search.LONGEST_PATH, 2), np.int32)
        self.guidance = np.zeros((count, 5), np.float32)
        scratch = (np.zeros(chart.SIDE**2, np.int64), np.empty(search.HEAP_SIZE, np.int64))
        self._arguments = (self.cell, self.explores, self.sheets, self.cells, self.paths, *scratch, self.guidance)

    def update(self, readings: Readings) -> None:
        bins, still = readings.perceive(Bins), readings.perceive(Movers).still
        status = readings.perceive(Reckoning).status
        guide.guide(
            bins.surface, bins.angles, bins.directions, bins.noise, bins.max_range, still, status, *self._arguments
        )

    def returns(self, robot: int) -> np.ndarray:
        """(K, 2) the cells that hold a return, in metres in the odometry frame."""
        sheet = self.sheets[robot]
        drawn = self.cells[robot].reshape(chart.SIDE, -1)[sheet["low_y"] : sheet["high_y"] + 1]
        return self._centres(robot, np.flatnonzero(drawn & chart.POINT) + sheet["low_y"] * chart.SIDE)

    def plan(self, robot: int) -> np.ndarray:
        """(K, 2) the rest of the path, in metres in the odometry frame."""
        return self._centres(robot, self.paths[robot, self.sheets[robot]["cursor"] : self.sheets[robot]["length"], 0])

    def _centres(self, robot: int, cells: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(cells, chart.SIDE)
        corner = (self.sheets[robot]["left"], self.sheets[robot]["bottom"])
        return self._reckoning.to_odometry(robot, (np.column_stack([columns, rows]) + 0.5) * self.cell + corner)


class FrontierChart(Chart):
    """A chart whose plan leads to the nearest floor that has not been swept. `unswept` is `probe_unswept`'s."""

    explores = True
    DIRECTIONS = 16

    def __init__(self, readings: Readings) -> None:
        super().__init__(readings)
        self.unswept = np.zeros((len(readings.status), self.DIRECTIONS, 2), np.float32)

    def update(self, readings: Readings) -> None:
        super().update(readings)
        guide.probe_unswept(self._reckoning.status, self.sheets, self.cells, self.cell, self.unswept)
