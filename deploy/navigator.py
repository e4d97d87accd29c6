"""Drives a real robot from laser scans in ROS's terms. It has not run on hardware."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import UserError
from ensemble.catalogue import load_driver
from robot.driver import Driver, ask, choose, everyone
from robot.guard.by_scan import guard_tables, mark_safe, swept_reach
from robot.model import DEFAULT_ROBOT, Robot, load_robot
from robot.readings import NO_ACTION, Readings

SMALL_GAP, WIDEST_GAP = math.radians(2.5), math.radians(15)


class Scan(NamedTuple):
    """The fields of a sensor_msgs/LaserScan, from a sensor at the robot's centre. `stamp` is in seconds."""

    ranges: Sequence[float] | np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    stamp: float


class Odometry(NamedTuple):
    """Metres, radians and seconds, in any fixed frame."""

    x: float
    y: float
    heading: float
    stamp: float


class Command(NamedTuple):
    """Metres and radians a second. `reason` says why, when the robot is told to stop."""

    linear: float
    angular: float
    reason: str = ""


class Navigator:
    """The simulator's encoder, driver and guard, fed with a real robot's readings.

    Call `command` for every scan, and at least once a control period. The driver decides at the
    robot's control rate; between decisions each scan can only overrule an action that is no longer safe.
    """

    def __init__(
        self,
        driver: str | Path | Driver = "quorum",
        robot: str | Path | Robot | None = None,
        goal_radius: float = 0.3,
        max_age: float = 0.5,
    ) -> None:
        self.driver = driver if isinstance(driver, Driver) else load_driver(driver)
        if any(member.privileged for member in everyone(self.driver)):
            raise UserError(f"'{self.driver.name}' needs the map and the true pose, which a real robot does not have.")
        self.robot = load_robot(robot or self.driver.robot or DEFAULT_ROBOT)
        self.goal_radius, self.max_age = goal_radius, max_age
        self.driver.start(self.robot, 1)
        self.readings = Readings(self.robot, 1)
        self._must_see = swept_reach(self.robot, with_margin=False) > self.robot.radius + 0.001
        self._goal: tuple[float, float] | None = None
        self.reset()

    def reset(self) -> None:
        """Forget where the robot has been. A new goal does this too."""
        status = self.readings.status
        status["serial"] += 1
        status["active"], status["fresh"], status["last_action"] = True, True, NO_ACTION
        self._decided_at = -math.inf

    def command(
        self, scan: Scan | None, odometry: Odometry | None, goal: tuple[float, float] | None, now: float
    ) -> Command:
        """What to drive. `goal` is in the odometry's frame, or None for an explorer; `now` is on the stamps' clock."""
        if reason := self._fault(scan, odometry, goal, now):
            return self._stop(reason)
        assert scan and odometry
        if goal is not None and (self._goal is None or math.dist(goal, self._goal) > 1):
            self.reset()
        self._goal = goal
        if goal is not None and math.dist(goal, odometry[:2]) <= self.goal_radius:
            return self._stop("arrived")
        if reason := self._sense(scan):
            return self._stop(reason)
        readings, status = self.readings, self.readings.status[0]
        action = int(status["last_action"])
        if (
            action == NO_ACTION
            or not readings.safe[0, action]
            or not 0 <= now - self._decided_at < 0.95 * self.robot.period
        ):
            status["x"], status["y"], status["heading"] = odometry[:3]
            if goal is not None:
                dx, dy = goal[0] - odometry.x, goal[1] - odometry.y
                status["goal_bearing"] = math.remainder(math.atan2(dy, dx) - odometry.heading, math.tau)
                status["goal_distance"] = math.hypot(dx, dy)
            status["key"] += 1
            status["stamp"] = max(now, math.nextafter(status["stamp"], math.inf))
            status["last_action"] = action = int(choose(ask(self.driver, readings), readings.allowed)[0])
            status["fresh"], self._decided_at = False, now
        return Command(*self.robot.actions[action])

    def _stop(self, reason: str) -> Command:
        self.readings.status["last_action"] = NO_ACTION
        return Command(0.0, 0.0, reason)

    def _fault(self, scan: Scan | None, odometry: Odometry | None, goal: tuple[float, float] | None, now: float) -> str:
        if scan is None or odometry is None or not len(scan.ranges):
            return "there is no scan or no odometry"
        if goal is None and not self.driver.explores:
            return "there is no goal"
        if (
            not np.isfinite([*scan[1:], *odometry, *(() if goal is None else goal), now]).all()
            or not scan.angle_increment
        ):
            return "the scan's header, the odometry or the goal is not a finite number"
        if max(abs(now - scan.stamp), abs(now - odometry.stamp)) > self.max_age:
            return "the scan or the odometry is stale"
        return ""

    def _sense(self, scan: Scan) -> str:
        """Fill in the readings' scan and the guard's verdicts. Returns a reason to stop, if there is one."""
        readings, lidar = self.readings, self.robot.lidar
        ranges, covered = resample_scan(scan, lidar.angles)
        if not covered.any():
            return "the scan has no valid reading"
        values = np.asarray(scan.ranges, float)
        if ((values == -np.inf) | ((values >= scan.range_min) & (values <= self.robot.radius) & (values > 0))).any():
            return "something is touching the robot, or too close to measure"
        # A beam with no return vouches only for as far as the sensor reaches.
        readings.scan[0] = np.where(covered, np.minimum(ranges, scan.range_max), np.inf).clip(max=lidar.max_range)
        mark_safe(readings.arrays.ranges, 0, guard_tables(self.robot), readings.safe)
        readings.safe[0] &= ~(self._must_see & ~covered).any(axis=1)
        readings.allowed[:] = readings.safe
        readings.scan[0] = np.where(covered, ranges, np.inf).clip(lidar.min_range, lidar.max_range)
        return "" if readings.safe.any() else "no action is safe"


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
    ranges = np.where(covered, np.minimum(values[after - 1], values[after]), np.inf)
    spacing = angles[1] - angles[0]
    for rounding in (np.floor, np.ceil):
        beams = rounding((bearings - angles[0]) / spacing).astype(int)
        inside = (beams >= 0) & (beams < len(angles))
        np.minimum.at(ranges, beams[inside], values[inside])
    return ranges, covered | np.isfinite(ranges) & (np.abs(bearings[after] - angles) < spacing / 2)
