"""A real robot's odometry, as an unbroken course that can be read at any recent moment."""

import cmath
import math
from collections import deque
from typing import NamedTuple

from robot.model import Drive

KEPT_FOR = 1.5  # s
JUMP, LOST = 0.08, 2.0  # m beyond what the drive explains: odometry has jumped, and the robot has been carried off


class Odometry(NamedTuple):
    """Metres, radians and seconds, in any fixed frame. Without its velocities, they are worked out from the poses."""

    x: float
    y: float
    heading: float
    stamp: float
    speed: float | None = None
    turn_rate: float | None = None


class Pose(NamedTuple):
    """A frame in the plane. `a @ b` is the pose `b`, which is given in the frame `a`, in the frame that `a` is in."""

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    @property
    def place(self) -> complex:
        return complex(self.x, self.y)

    def __matmul__(self, other: Pose) -> Pose:
        place = self.place + other.place * cmath.rect(1, self.heading)
        return Pose(place.real, place.imag, math.remainder(self.heading + other.heading, math.tau))

    def inverse(self) -> Pose:
        place = -self.place * cmath.rect(1, -self.heading)
        return Pose(place.real, place.imag, -self.heading)


class Fix(NamedTuple):
    stamp: float
    pose: Pose
    speed: float
    turn_rate: float
    is_mean: bool  # whether the velocities are those since the fix before, and not of this moment

    def after(self, seconds: float) -> Pose:
        step = cmath.rect(self.speed * seconds, self.turn_rate * seconds / 2)
        return self.pose @ Pose(step.real, step.imag, self.turn_rate * seconds)


class Course:
    """Poses are in a frame of its own, which goes on smoothly when odometry jumps.

    Attributes:
        frame: the odometry's frame, in that one.
    """

    def __init__(self, drive: Drive) -> None:
        self.frame, self._drive, self._fixes = Pose(), drive, deque[Fix]()

    def add(self, odometry: Odometry) -> bool:
        """Returns whether the robot is somewhere else altogether."""
        drive, fixes, stamp = self._drive, self._fixes, odometry.stamp
        if fixes and stamp < fixes[-1].stamp - KEPT_FOR:  # the clock has been set back
            fixes.clear()
        if fixes and stamp <= fixes[-1].stamp:
            return False
        pose, speed, turn_rate, is_lost = self.frame @ Pose(*odometry[:3]), 0.0, 0.0, False
        fastest, sharpest = 1.5 * max(map(abs, drive.speed)), 1.5 * drive.turn_rate
        if fixes:
            last, seconds = fixes[-1], stamp - fixes[-1].stamp
            moved, surprise = last.pose.inverse() @ pose, abs(pose.place - last.after(seconds).place)
            explained = min(2 * max(drive.acceleration, 2) * seconds**2, 2 * fastest * seconds)
            speed = (moved.place * cmath.rect(1, -moved.heading / 2)).real / seconds
            turn_rate, is_lost = moved.heading / seconds, abs(moved.place) > fastest * seconds + LOST
            is_second = len(fixes) == 1 and abs(speed) < fastest  # there was no speed to expect
            if (surprise > JUMP + explained and not is_second) or abs(moved.heading) > JUMP + sharpest * seconds:
                pose, speed, turn_rate = last.after(min(seconds, KEPT_FOR)), last.speed, last.turn_rate
                self.frame = pose @ Pose(*odometry[:3]).inverse()
                if abs(moved.place) <= fastest * seconds:  # or a wrong speed would be believed for ever
                    speed = (speed + moved.x / seconds) / 2
        speed = speed if odometry.speed is None else odometry.speed
        turn_rate = turn_rate if odometry.turn_rate is None else odometry.turn_rate
        fixes.append(
            Fix(
                stamp,
                pose,
                min(max(speed, -fastest), fastest),
                min(max(turn_rate, -sharpest), sharpest),
                odometry.turn_rate is None,
            )
        )
        while len(fixes) > 2 and fixes[1].stamp < stamp - KEPT_FOR:
            fixes.popleft()
        return is_lost

    @property
    def latest(self) -> Fix:
        return self._fixes[-1]

    def at(self, stamp: float) -> Fix:
        nearest = min(self._fixes, key=lambda fix: abs(fix.stamp - stamp))
        nearest = next((fix for fix in self._fixes if fix.is_mean and fix.stamp >= stamp), nearest)
        fix, i = nearest._replace(stamp=stamp, pose=nearest.after(stamp - nearest.stamp)), self._fixes.index(nearest)
        if not nearest.is_mean or i < 2:
            return fix
        first, before = self._fixes[i - 2], self._fixes[i - 1]  # a mean lags, so follow the trend of the last two
        share = min((2 * stamp - nearest.stamp - before.stamp) / (nearest.stamp - first.stamp), 1)
        speed, turn_rate = (now + share * (now - was) for now, was in zip(nearest[2:4], before[2:4], strict=True))
        return fix._replace(speed=speed, turn_rate=turn_rate)
