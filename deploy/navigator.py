"""Drives a real robot from laser scans in ROS's terms. It has not run on hardware."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import UserError
from deploy.scan_matching import ScanMatcher
from deploy.scans import Scan, is_touching, resample_scan
from deploy.smoother import Smoother
from ensemble.catalogue import load_driver
from robot.driver import Driver, ask, choose, everyone
from robot.guard.braking import BrakingGuard
from robot.guard.by_scan import guard_tables, mark_safe, scan_suffices, swept_reach
from robot.model import DEFAULT_ROBOT, Robot, load_robot
from robot.motion import give_command
from robot.prior_map import PriorMap
from robot.readings import NO_ACTION, Readings

BLOCKED = "no action is safe"
type Point = tuple[float, float]
type Pose = tuple[float, float, float]


class Odometry(NamedTuple):
    """Metres, radians and seconds, in any fixed frame. Without its velocities, they are worked out from the poses."""

    x: float
    y: float
    heading: float
    stamp: float
    speed: float | None = None
    turn_rate: float | None = None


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
        prior_map: PriorMap | None = None,
    ) -> None:
        self.driver = driver if isinstance(driver, Driver) else load_driver(driver)
        if any(member.privileged for member in everyone(self.driver)):
            raise UserError(f"'{self.driver.name}' needs the map and the true pose, which a real robot does not have.")
        self.robot = load_robot(robot or self.driver.robot or DEFAULT_ROBOT)
        self.goal_radius, self.max_age = goal_radius, max_age
        self.driver.start(self.robot, 1)
        self.readings = Readings(self.robot, 1)
        self.readings.prior_map = (lambda _: prior_map) if prior_map else None
        self._guard = None if scan_suffices(self.robot) else BrakingGuard(self.readings)
        if self._guard:
            self.readings.vouched = np.zeros_like(self.readings.scan)
        else:
            self._must_see = swept_reach(self.robot, with_margin=False) > self.robot.radius + 0.001
        self._smoother = Smoother(self.robot.drive, self.robot.period) if self.robot.drive else None
        self._matcher, self._speed = ScanMatcher(self.robot.lidar), 0.0
        self._odometry: Odometry | None = None
        self._epoch: float | None = None  # stamps count from here, as a simulation's do from 0
        self._goal: tuple[float, float] | None = None
        self.reset()

    def reset(self) -> None:
        """Forget where the robot has been. A new goal does this too."""
        status = self.readings.status
        status["serial"] += 1
        status["active"], status["fresh"], status["last_action"] = True, True, NO_ACTION
        self._decided_at = -math.inf

    def command(
        self, scan: Scan | None, odometry: Odometry | None, goal: Point | None, now: float, on_map: Pose | None = None
    ) -> Command:
        """What to drive. `goal` is in the odometry's frame, or None for an explorer; `now` is on the stamps' clock.

        `on_map` is the robot's pose on its prior map, if that map's frame is not the odometry's.
        """
        status = self.readings.status[0]
        if math.isfinite(now):
            self._epoch = now if self._epoch is None else self._epoch
            if now - self._epoch < status["stamp"] - self.max_age:  # the clock has been set back
                self._epoch = now - status["stamp"]
            status["stamp"] = max(now - self._epoch, math.nextafter(status["stamp"], math.inf))
        if reason := self._fault(scan, odometry, goal, now, on_map):
            command = self._stop(reason)
        else:
            assert scan and odometry
            command = self._drive(scan, odometry, goal, on_map)
        give_command(self.readings.commands[0], float(command.linear), float(command.angular), float(status["stamp"]))
        if self._smoother and command.reason not in ("", BLOCKED):
            self._smoother.stop()  # it stops as hard as the base can
        elif self._smoother:
            return Command(*self._smoother.shape(*command[:2], status["turn_rate"], status["stamp"]), command.reason)
        return command

    def _drive(self, scan: Scan, odometry: Odometry, goal: Point | None, on_map: Pose | None) -> Command:
        if goal is not None and (self._goal is None or math.dist(goal, self._goal) > 1):
            self.reset()
        self._goal = goal
        self._locate(odometry, goal, on_map)
        if goal is not None and math.dist(goal, odometry[:2]) <= self.goal_radius:
            return self._stop("arrived")
        if reason := self._sense(scan, odometry):
            return self._stop(reason)
        readings, status = self.readings, self.readings.status[0]
        action, is_due = int(status["last_action"]), status["stamp"] - self._decided_at >= 0.95 * self.robot.period
        if action == NO_ACTION or not readings.safe[0, action] or is_due:
            status["key"] += 1
            status["last_action"] = action = int(choose(ask(self.driver, readings), readings.allowed)[0])
            status["fresh"], self._decided_at = False, float(status["stamp"])
        return Command(*self.robot.actions[action])

    def _locate(self, odometry: Odometry, goal: Point | None, on_map: Pose | None) -> None:
        status, last = self.readings.status[0], self._odometry
        status["x"], status["y"], status["heading"] = odometry[:3]
        status["map_x"], status["map_y"], status["map_heading"] = odometry[:3] if on_map is None else on_map
        status["speed"] = self._speed
        if last and (seconds := odometry.stamp - last.stamp) > 0:
            turn = math.remainder(odometry.heading - last.heading, math.tau)
            course = last.heading + turn / 2
            status["speed"] = (
                (odometry.x - last.x) * math.cos(course) + (odometry.y - last.y) * math.sin(course)
            ) / seconds
            status["turn_rate"] = turn / seconds
        if odometry.speed is not None:
            status["speed"] = odometry.speed
        if odometry.turn_rate is not None:
            status["turn_rate"] = odometry.turn_rate
        if drive := self.robot.drive:  # a jump in odometry is no speed
            status["speed"] = np.clip(status["speed"], *(1.5 * max(map(abs, drive.speed)) * np.array([-1, 1])))
            status["turn_rate"] = np.clip(status["turn_rate"], -1.5 * drive.turn_rate, 1.5 * drive.turn_rate)
        self._odometry, self._speed = odometry, float(status["speed"])
        if goal is not None:
            dx, dy = goal[0] - odometry.x, goal[1] - odometry.y
            status["goal_bearing"] = math.remainder(math.atan2(dy, dx) - odometry.heading, math.tau)
            status["goal_distance"] = math.hypot(dx, dy)

    def _stop(self, reason: str) -> Command:
        self.readings.status["last_action"] = NO_ACTION
        return Command(0.0, 0.0, reason)

    def _fault(
        self, scan: Scan | None, odometry: Odometry | None, goal: Point | None, now: float, on_map: Pose | None
    ) -> str:
        if scan is None or odometry is None or not len(scan.ranges):
            return "there is no scan or no odometry"
        if goal is None and not self.driver.explores:
            return "there is no goal"
        numbers = [*scan[1:], *(value or 0 for value in odometry), *(() if goal is None else goal), now]
        if not np.isfinite([*numbers, *(() if on_map is None else on_map)]).all() or not scan.angle_increment:
            return "the scan's header, the odometry or the goal is not a finite number"
        if max(abs(now - scan.stamp), abs(now - odometry.stamp)) > self.max_age:
            return "the scan or the odometry is stale"
        return ""

    def _sense(self, scan: Scan, odometry: Odometry) -> str:
        """Fill in the readings' scan and the guard's verdicts. Returns a reason to stop, if there is one."""
        readings, lidar = self.readings, self.robot.lidar
        ranges, covered = resample_scan(scan, lidar.angles)
        if not covered.any():
            return "the scan has no valid reading"
        if is_touching(scan, self.robot):
            return "something is touching the robot, or too close to measure"
        measured = np.where(covered, ranges, np.inf).clip(lidar.min_range, lidar.max_range)
        # A beam with no return vouches only for as far as the sensor reaches.
        if self._guard and readings.vouched is not None:
            readings.scan[0], readings.vouched[0] = measured, covered * scan.range_max
            self._matcher.update(measured, complex(odometry.x, odometry.y), odometry.heading, scan.stamp)
            readings.odometry[0, :2] += self._matcher.offset.real, self._matcher.offset.imag
            readings.velocities[0, 0] += self._matcher.slip
            self._guard.judge(readings, np.ones(1, bool))
        else:
            readings.scan[0] = np.where(covered, np.minimum(ranges, scan.range_max), np.inf).clip(max=lidar.max_range)
            mark_safe(readings.arrays.ranges, 0, guard_tables(self.robot), readings.safe)
            readings.safe[0] &= ~(self._must_see & ~covered).any(axis=1)
            readings.allowed[:], readings.scan[0] = readings.safe, measured
        return "" if readings.safe.any() else BLOCKED
