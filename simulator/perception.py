"""What a robot works out from its readings and remembers: moving things, and its own map.

Get one with `readings.perceive(Movers)`. It is then updated once for each reading, however many
members of an ensemble ask.
"""

import math

import numpy as np

from simulator.kernels import chart, guide, movers
from simulator.readings import Readings
from simulator.robot import arc_poses

BIN = math.radians(0.75)


class Bins:
    """The scan at about BIN a value: `ranges` is (N, bins), and `angles` (bins,)."""

    def __init__(self, readings: Readings) -> None:
        lidar = readings.robot.lidar
        self._width = max(min(round(BIN / lidar.spacing), lidar.beams // 4), 1)
        self.angles = lidar.angles[:: self._width] + (self._width - 1) / 2 * lidar.spacing
        self.directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        self.ranges = np.zeros((len(readings.status), len(self.angles)), np.float32)

    def update(self, readings: Readings) -> None:
        movers.bin_scan(readings.padded_scan, readings.status, readings.scan.shape[1], self._width, self.ranges)


class Movers:
    """Tracks of moving things, and the `risks` and `nearest` of `kernels.movers.follow`."""

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        self.tracks = np.zeros((count, movers.TRACKS), movers.TRACK)
        self.risks = np.zeros((count, 2, len(robot.actions)), np.float32)
        self.nearest = np.zeros((count, movers.NEAREST, 4), np.float32)
        # Each action for one period, then straight on at its speed.
        times = robot.period * np.array([0.5, 1, 1.5, 2, 2.5, 3])
        speeds, turn_rates = np.array(robot.actions).T[:, :, None]
        x, y, heading = arc_poses(speeds, turn_rates, np.minimum(times, robot.period)).transpose(2, 0, 1)
        straight = speeds * (times - robot.period).clip(0)
        futures = np.stack([x + straight * np.cos(heading), y + straight * np.sin(heading), times + 0 * x], axis=2)
        self._arguments = (
            np.full(count, -1),
            robot.period,
            float(robot.radius),
            futures,
            self.tracks,
            self.risks,
            self.nearest,
        )

    @property
    def crowded(self) -> np.ndarray:
        """(N,) whether a mover is within 2 m."""
        return np.asarray(np.hypot(self.nearest[:, 0, 0], self.nearest[:, 0, 1]) > 1 / 2)

    def update(self, readings: Readings) -> None:
        bins = readings.perceive(Bins)
        movers.follow(bins.ranges, bins.angles, readings.status, *self._arguments)


class Chart:
    """Each robot's own map, and a plan on it to the goal.

    Attributes:
        cells: (N, SIDE × SIDE), as `kernels.chart` describes; `sheets` places them.
        guidance: (N, 5), with the columns that `kernels.guide` names.
    """

    explores = False

    def __init__(self, readings: Readings) -> None:
        count = len(readings.status)
        self.cell = readings.robot.radius * chart.CELL_PER_RADIUS
        self.sheets = np.zeros(count, chart.SHEET)
        self.sheets["serial"] = -1
        self.cells = np.zeros((count, chart.SIDE**2), np.uint32)
        self.paths = np.zeros((count, guide.LONGEST_PATH, 2), np.int32)
        self.guidance = np.zeros((count, 5), np.float32)
        self._arguments = (
            *(
                self.cell,
                float(np.float32(readings.robot.lidar.max_range)),
                self.explores,
                self.sheets,
                self.cells,
                self.paths,
            ),
            *(np.zeros(chart.SIDE**2, np.int64), np.empty(guide.HEAP_SIZE, np.int64), self.guidance),
        )

    def update(self, readings: Readings) -> None:
        bins, tracks = readings.perceive(Bins), readings.perceive(Movers).tracks
        guide.guide(bins.ranges, bins.angles, bins.directions, tracks, readings.status, *self._arguments)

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
        return np.asarray(
            (np.column_stack([columns, rows]) + 0.5) * self.cell
            + (self.sheets[robot]["left"], self.sheets[robot]["bottom"])
        )


class FrontierChart(Chart):
    """A chart whose plan leads to the nearest floor that has not been swept. `unswept` is `probe_unswept`'s."""

    explores = True
    DIRECTIONS = 16

    def __init__(self, readings: Readings) -> None:
        super().__init__(readings)
        self.unswept = np.zeros((len(readings.status), self.DIRECTIONS, 2), np.float32)

    def update(self, readings: Readings) -> None:
        super().update(readings)
        guide.probe_unswept(readings.status, self.sheets, self.cells, self.cell, self.unswept)
