"""The cause of a collision, read from its replay."""

import math

import numpy as np

from core.geometry import rotation
from core.task import Outcome
from experiments.interactive.replay import Replay

SAME_PERSON = 0.7  # m between a track and whom it follows
LOOK_BACK = 1.0  # s


def cause_of(replay: Replay) -> str:
    """Who hit whom, and whether the robot had seen it coming. Empty if there was no collision."""
    if replay.outcome != Outcome.COLLISION:
        return ""
    if len(replay.states) < 2:
        return "Only the path was kept, so the cause is unknown."
    return _person(replay) if replay.states[-1]["hit_walker"] else _obstacle(replay)


def _returns(replay: Replay, i: int) -> np.ndarray:
    """(K, 2) where the beams of a moment's scan ended."""
    lidar, pose, scan = replay.robot.lidar, replay.poses[i], replay.scans[i].astype(float)
    angles = lidar.angles + lidar.pose[2]
    ends = scan[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + lidar.pose[:2]
    return np.asarray(ends[scan < lidar.max_range] @ rotation(pose[2]) + pose[:2])


def _near(points: np.ndarray, place: np.ndarray, reach: float) -> bool:
    return bool((np.linalg.norm(points - place, axis=1) < reach).any())


def _person(replay: Replay) -> str:
    (x, y, heading), bodies, last = replay.poses[-1], replay.walkers[-1][:, 0], len(replay.times) - 1
    who = int((np.hypot(bodies[:, 0] - x, bodies[:, 1] - y) - bodies[:, 2]).argmin())
    bearing = math.remainder(math.atan2(bodies[who, 1] - y, bodies[who, 0] - x) - heading, math.tau)
    side = ("in front", "on its left" if bearing > 0 else "on its right", "behind it")[
        int(abs(bearing) / math.pi * 2 + 0.5)
    ]
    speed = abs(replay.traces[-2].speed)
    words = f"A person {side} walked into the robot."
    if replay.states[-1]["ran_into"]:
        words = f"The robot ran into a person {side}, at {speed:.1f} m/s."
    first = last
    while first and _near(replay.tracked[first - 1], replay.walkers[first - 1][who, 0, :2], SAME_PERSON):
        first -= 1
    if first < last:
        return f"{words} It had been tracking them for {replay.times[-1] - replay.times[first]:.1f} s."
    recent = [(i, replay.walkers[i][who, 0]) for i in range(replay.moment(replay.times[-1] - LOOK_BACK), last)]
    if any(_near(_returns(replay, i), body[:2], body[2] + 0.05) for i, body in recent):
        return f"{words} They were in its scan, but it was not tracking them."
    return f"{words} It had not seen them in the last second."


def _obstacle(replay: Replay) -> str:
    before, place = len(replay.times) - 2, np.array(replay.poses[-1][:2])
    is_seen = _near(_returns(replay, before), place, replay.robot.radius + 0.06)
    words = f"The robot hit an obstacle that its scan {'showed' if is_seen else 'did not show'}."
    if not replay.states[before]["guarded"]:
        return f"{words} The guard was off."
    was_cornered = bool(replay.counts) and replay.counts[-1].allowed.sum() in (1, len(replay.robot.actions)) and is_seen
    return f"{words} The guard {'had no safe action left' if was_cornered else 'had allowed the action'}."
