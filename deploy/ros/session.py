"""One robot's messages in, and its commands out. Recordings, ROS 1 and ROS 2 all go through this."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from core.errors import UserError
from deploy.errand import as_waypoints
from deploy.navigator import Command, Navigator
from deploy.odometry import Odometry, Pose
from deploy.ros.frames import Frames, frame_of, pose_of, seconds_of
from deploy.ros.mounting import as_seen_from, fitted
from deploy.scans import Scan
from ensemble.ensemble import as_ensemble
from robot.driver import Driver
from robot.model import Robot

type Kind = Literal["scan", "odometry", "transforms", "goal"]
MAP = "map"
MOST_READINGS = 100_000  # in one scan
REMOUNTED = 0.01  # m or radians by which the scanner must move for the robot to be described again


def scan_of(message: Any) -> Scan:
    if len(message.ranges) > MOST_READINGS:
        raise UserError(f"a scan has {len(message.ranges):,} readings; the limit is {MOST_READINGS:,}.")
    limits = (message.angle_min, message.angle_increment, message.range_min, min(message.range_max, 1000))
    return Scan(np.asarray(message.ranges, float), *map(float, limits), seconds_of(message))  # type: ignore[call-arg]


def odometry_of(message: Any) -> Odometry:
    """Some bases leave the velocities at 0, so those are then worked out from the poses."""
    pose, twist = message.pose.pose, message.twist.twist
    velocities = (twist.linear.x, twist.angular.z) if twist.linear.x or twist.angular.z else ()
    return Odometry(*pose_of(pose.position, pose.orientation), seconds_of(message), *velocities)


class Session:
    """`options` are the Navigator's.

    Attributes:
        navigator: is made for the scanner and its mount, once those are known.
        mount: the scanner's pose on the robot. `is_mount_known` unless it is only the robot file's.
        goal: a frame, which is the odometry's if it is empty, and (K, 3) waypoints in it.
    """

    def __init__(self, driver: Driver, robot: Robot, **options: Any) -> None:
        self.driver, self.robot, self.options, self.frames = as_ensemble(driver), robot, options, Frames()
        self.navigator: Navigator | None = None
        self.scan: Scan | None = None
        self.odometry: Odometry | None = None
        self.goal: tuple[str, np.ndarray] | None = None
        self._pursued: object = None
        self.mount, self.is_mount_known, self._is_upside_down = Pose(*robot.lidar.pose), False, False
        self.odometry_frame, self.base_frame, self._scan_frame = "odom", "base_link", ""
        self._mounted_at, self.command = -math.inf, Command(0, 0, "there is no scan or no odometry")
        self._rehearse()

    def _rehearse(self) -> None:
        """Refuse what cannot drive, and load the kernels, before there is a robot to keep waiting."""
        navigator, lidar = Navigator(self.driver, self.robot, **self.options), self.robot.lidar
        for stamp in (0.0, 0.1):
            ranges = np.full(lidar.beams, 0.9 * lidar.max_range)
            scan = Scan(ranges, lidar.angles[0], lidar.spacing, lidar.min_range, lidar.max_range, stamp)
            navigator.command(scan, Odometry(stamp / 10, 0, 0, stamp), (2000, 0), stamp)

    def take(self, kind: Kind, message: Any) -> None:
        match kind:
            case "scan":
                self.scan, self._scan_frame = scan_of(message), frame_of(message.header.frame_id)
            case "odometry":
                self.odometry, self.odometry_frame = odometry_of(message), frame_of(message.header.frame_id)
                self.base_frame = frame_of(message.child_frame_id) or self.base_frame
            case "transforms":
                self.frames.add(message)
            case "goal":
                self.go_to([pose_of(message.pose.position, message.pose.orientation)], message.header.frame_id)

    def go_to(self, waypoints: Sequence[Sequence[float]] | None, frame: str = "") -> None:
        """With None, the robot stops."""
        self.goal = None if waypoints is None else (frame_of(frame), as_waypoints(waypoints))

    def step(self, now: float) -> Command:
        """What to drive. `now` is on the stamps' clock."""
        self.command = self._decide(now)
        return self.command

    def _decide(self, now: float) -> Command:
        scan, odometry, goal, on_map = self.scan, self.odometry, None, None
        if scan is None or odometry is None or len(scan.ranges) < 8:
            return self._halt(now, f"blind: there is no {'odometry' if scan and not odometry else 'scan'}")
        if not (np.isfinite(scan[1:]).all() and scan.angle_increment):
            return self._halt(now, "blind: the scan's header is not valid")
        navigator = self._mount(scan, now)
        if self.options.get("prior_map"):
            if not (found := self.frames.find(self.odometry_frame, MAP)):
                return self._halt(now, f"lost: no transform joins '{MAP}' to '{self.odometry_frame}'")
            on_map = found[0] @ Pose(*odometry[:3])
        if (given := self.goal) is not self._pursued:  # read once, since a window may change it meanwhile
            navigator.errand, self._pursued = None, given
        if given:
            frame, waypoints = given
            if not (found := self.frames.find(frame or self.odometry_frame, self.odometry_frame)):
                return self._halt(now, f"lost: no transform joins the goal's '{frame}' to '{self.odometry_frame}'")
            places = found[0].place + waypoints[:, :2] @ (1, 1j) * np.exp(1j * found[0].heading)
            goal = np.column_stack([places.real, places.imag, waypoints[:, 2] + found[0].heading])
            if frame == self.base_frame and self.goal is given:  # or it would run ahead of the robot for ever
                self.goal = ("", goal)
        scan = as_seen_from(navigator.robot.lidar, self._upright(scan), self.mount)
        return navigator.command(scan, odometry, goal, now, on_map)

    def _upright(self, scan: Scan) -> Scan:
        if self._is_upside_down:
            return scan._replace(angle_min=-scan.angle_min, angle_increment=-scan.angle_increment)
        return scan

    def _halt(self, now: float, reason: str) -> Command:
        if self.navigator:  # so that it knows that the robot has been stopped
            self.navigator.command(None, None, None, now)
        return Command(0.0, 0.0, reason)

    def _mount(self, scan: Scan, now: float) -> Navigator:
        if not self.is_mount_known or abs(now - self._mounted_at) > 1:
            self._mounted_at, found = now, self.frames.find(self._scan_frame, self.base_frame)
            if found:
                change = self.mount.inverse() @ found[0]
                if max(abs(change.place), abs(change.heading)) > REMOUNTED or found[1] != self._is_upside_down:
                    self.navigator, (self.mount, self._is_upside_down) = None, found
                self.is_mount_known = True
        if self.navigator is None:
            robot = fitted(self.robot, self._upright(scan), self.mount) if self.driver.any_robot else self.robot
            self.navigator = Navigator(self.driver, robot, **self.options)
        return self.navigator
