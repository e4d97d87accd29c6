"""Turns a real robot's scans and odometry into the readings that drivers take."""

import math

import numpy as np

from deploy.keep_out import draw_zones
from deploy.odometry import Course, Odometry, Pose
from deploy.scan_matching import ScanMatcher
from deploy.scans import Scan, outline_ranges, resample_scan
from deploy.silence import LOST_BEAMS, Silence
from robot.model import Robot
from robot.perception.people.tracks import People
from robot.prior_map import PriorMap
from robot.readings import NO_ACTION, Readings

SET_BACK = 1.0  # s by which a scan must be older than the last for the clock to have been set back
INSIDE = 0.03  # m within the outline, besides noise, at which a return is no longer of something beside the robot


class Senses:
    """The readings are of the moment of the newest scan.

    Attributes:
        trouble: why that scan cannot be driven by, if it cannot.
        epoch: the stamp from which the readings' stamps count.
    """

    def __init__(self, robot: Robot, prior_map: PriorMap | None) -> None:
        assert robot.drive
        self.readings, self.course, self._prior_map = Readings(robot, 1), Course(robot.drive), prior_map
        self.readings.prior_map = (lambda _: prior_map) if prior_map and len(prior_map.blocked) else None
        self.readings.vouched = np.zeros_like(self.readings.scan)
        self._silence, self._matcher, self._outline = Silence(robot), ScanMatcher(robot.lidar), outline_ranges(robot)
        self._mount, self._angles = Pose(*robot.lidar.pose), robot.lidar.angles
        self._bridge = min(2 * math.ceil(LOST_BEAMS / 2 / robot.lidar.spacing) + 1, robot.lidar.beams)
        self.trouble, self.epoch, self._scanned_at = "", math.nan, math.nan
        self.forget()

    def forget(self) -> None:
        status = self.readings.status
        status["serial"] += 1
        status["active"], status["fresh"], status["last_action"] = True, True, NO_ACTION
        self._silence.forget()

    @property
    def frame(self) -> Pose:
        """The odometry's frame, in that of the readings."""
        return self._slip @ self.course.frame

    @property
    def _slip(self) -> Pose:
        return Pose(self._matcher.offset.real, self._matcher.offset.imag)

    def take(self, scan: Scan, odometry: Odometry, on_map: Pose | None) -> None:
        """A scan that is no newer than the last changes nothing."""
        status = self.readings.status[0]
        if self.course.add(odometry):
            self.forget()
        if self._scanned_at - SET_BACK < scan.stamp <= self._scanned_at:
            return
        if not scan.stamp > self._scanned_at:
            self.epoch = scan.stamp - status["stamp"] - SET_BACK
        self._scanned_at, status["stamp"] = scan.stamp, scan.stamp - self.epoch
        lidar, fix = self.readings.robot.lidar, self.course.at(scan.stamp)
        ranges, kinds = resample_scan(scan, self._angles)
        self._matcher.update(ranges.clip(max=lidar.max_range), fix.pose.place, fix.pose.heading, status["stamp"])
        pose = self._slip @ fix.pose
        status["x"], status["y"], status["heading"] = pose
        status["speed"], status["turn_rate"] = fix.speed + self._matcher.slip, fix.turn_rate
        on_map = (on_map or Pose(*odometry[:3])) @ (self.course.frame @ Pose(*odometry[:3])).inverse() @ fix.pose
        status["map_x"], status["map_y"], status["map_heading"] = on_map
        self._see(scan, ranges, kinds, pose @ self._mount, on_map @ self._mount)

    def _see(self, scan: Scan, ranges: np.ndarray, kinds: np.ndarray, eye: Pose, eye_on_map: Pose) -> None:
        readings, lidar, prior = self.readings, self.readings.robot.lidar, self._prior_map
        inside = self._outline - INSIDE - 3 * lidar.noise
        is_touching = (np.maximum(ranges, scan.range_min) < inside).any()
        is_touching |= scan.range_min < inside.min() and np.isneginf(scan.ranges).any()  # even out of its view
        sensed, stamp = np.maximum(ranges, self._outline + 1e-3), float(readings.stamp[0])
        ranges, vouched = self._silence.interpret(sensed, kinds, float(scan.range_max), eye, stamp, self._people())
        if prior and len(prior.keep_out):
            first = eye_on_map.heading + self._angles[0]
            draw_zones(prior.keep_out, prior.resolution, eye_on_map.x, eye_on_map.y, first, lidar.spacing, ranges)
        assert readings.vouched is not None
        readings.scan[0] = ranges.clip(np.maximum(self._outline, lidar.min_range) + 1e-3, lidar.max_range)
        readings.measured = (np.convolve(ranges == sensed, np.ones(self._bridge), "same") > 0)[None]  # or is bridged
        readings.vouched[0], readings.loses_returns = vouched, self._silence.loses_returns
        self.trouble = (
            "blind: the scan has no valid reading" if self._silence.is_dead
            else "blocked: something is touching the robot, or too close to measure" if is_touching
            else ""
        )  # fmt: skip

    def _people(self) -> np.ndarray:
        """(K, 3) discs round those who were tracked in the last scan."""
        if not (people := self.readings.percepts.get(People)):
            return np.zeros((0, 3))
        tracks = people.tracks[0, people.tracks["heeded"][0]]
        return np.column_stack([tracks["x"], tracks["y"], tracks["radius"] + 0.25])
