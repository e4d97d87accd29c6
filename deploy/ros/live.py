"""Drives a live robot through a link to ROS, and stops it however that ends."""

import math
import time
from collections.abc import Callable

import numpy as np

from core.geometry import rotation
from deploy.navigator import Command
from deploy.ros.link import Link, Topics
from deploy.ros.session import Session

POLL, LONGEST_SILENCE = 0.002, 0.04  # s between looks for messages, and between commands
REPORT_EVERY, STOPS_FOR = 0.5, 1.0  # s between plans and statuses, and for which a robot without a goal is told to stop
LAGGING, RESET = 0.6, 2.0  # s a second by which the robot's clock may fall behind ours, and s by which it has been set


class Clock:
    """The robot's own, which may be unset or simulated: ours, plus the offset of its least delayed odometry."""

    def __init__(self) -> None:
        self._offset, self._heard_at = 0.0, -math.inf

    def hear(self, stamp: float) -> None:
        now = time.monotonic()
        expected = self._offset - LAGGING * min(now - self._heard_at, 0.1)
        is_set = abs(stamp - now - self._offset) > RESET or self._heard_at < 0
        self._offset, self._heard_at = stamp - now if is_set else max(stamp - now, expected), now

    @property
    def now(self) -> float:
        return time.monotonic() + self._offset


class Live:
    """`may_move` can be switched at any time. While it is off, no velocity is published but the stop at the switch.

    Attributes:
        status: what the robot is doing, in words.
    """

    def __init__(self, session: Session, link: Link, may_move: bool) -> None:
        self.session, self.link, self.may_move, self.status = session, link, may_move, ""
        self._clock, self._stepped_at, self._reported_at, self._moved_at = Clock(), -math.inf, -math.inf, -math.inf

    def run(self, goes_on: Callable[[Live], bool]) -> None:
        """Until `goes_on`, which is called after each command, says no."""
        try:
            while True:
                if not self._step():
                    time.sleep(POLL)
                elif not goes_on(self):
                    return
        finally:
            try:
                for _ in range(5 * (self.may_move or time.monotonic() - self._moved_at < STOPS_FOR)):
                    self.link.command(0.0, 0.0, self.session.base_frame, self._clock.now)
                    time.sleep(0.02)
            finally:
                self.link.close()

    def _step(self) -> bool:
        session, has_scan = self.session, False
        for kind, message in self.link.receive():
            session.take(kind, message)
            has_scan |= kind == "scan"
            if kind == "odometry" and session.odometry:
                self._clock.hear(session.odometry.stamp)
        if not has_scan and time.monotonic() - self._stepped_at < LONGEST_SILENCE:
            return False
        self._stepped_at = time.monotonic()
        command, drives = session.step(self._clock.now), self.may_move and session.goal is not None
        self._moved_at = self._stepped_at if drives else self._moved_at
        if self._stepped_at - self._moved_at < STOPS_FOR:  # then it leaves the base to a joystick
            self.link.command(*(command if drives else Command(0.0, 0.0))[:2], session.base_frame, self._clock.now)
        status = command.reason or (self.link.trouble if drives else "watching") or "driving"
        if status != self.status or self._stepped_at - self._reported_at > REPORT_EVERY:
            self.status, self._reported_at = status, self._stepped_at
            self.link.report(status, self._plan(), session.odometry_frame, self._clock.now)
        return True

    def _plan(self) -> np.ndarray:
        """(K, 2) in the odometry's frame."""
        navigator = self.session.navigator
        if not (navigator and navigator.planner and navigator.errand):
            return np.zeros((0, 2))
        back, plan = navigator.senses.frame.inverse(), navigator.planner.plan(0)
        return np.asarray(plan[:: len(plan) // 50 + 1] @ rotation(back.heading) + back[:2])


def connect(version: int, topics: Topics, domain: int | None = None) -> Link:
    """The first thing that touches the network."""
    if version == 1:
        from deploy.ros.ros1 import Ros1

        return Ros1(topics)
    from deploy.ros.ros2 import Ros2

    return Ros2(topics, domain)
