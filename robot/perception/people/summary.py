"""Sums up the tracked walkers as numbers for a network."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.geometry import arc_poses, relative
from core.trigonometry import direction
from robot.perception.people.tracks import TRACKS, People
from robot.readings import Readings

STRIDE, WALKER_RADIUS = 0.5, 0.22  # s and m: the scales of these numbers, which stored agents have learned
FARTHEST = 4.0  # m
NEAREST = 2  # walkers described one by one
RISK_RANGE = 0.7  # m of predicted clearance at which risk falls to 0


@helper
def _counts(track: np.void, reading: np.void) -> bool:
    is_near = (track["x"] - reading["x"]) ** 2 + (track["y"] - reading["y"]) ** 2 < FARTHEST**2
    return bool(track["heeded"] and is_near and not track["missed"])


@kernel
def describe(
    status: np.ndarray, tracks: np.ndarray, period: float, radius: float, futures: np.ndarray, risks: np.ndarray,
    nearest: np.ndarray,
) -> None:  # fmt: skip
    """Which actions meet a walker, and the nearest ones.

    Args:
        futures: (actions, T, 3) x, y and time along each action, in the robot's frame.
        risks: (N, 2, actions) out: from 0 for no threat to over 1 for contact, in this stride and after it.
        nearest: (N, NEAREST, 4) out: the nearest walkers' direction over distance, and velocity, in the robot's frame.
    """
    for robot in range(len(status)):
        reading = status[robot]
        if not reading["active"]:
            continue
        for i in range(risks.shape[2]):
            risks[robot, 0, i] = risks[robot, 1, i] = 0
        for i in range(NEAREST * 4):
            nearest[robot, i // 4, i % 4] = 0
        cos, sin = math.cos(reading["heading"]), math.sin(reading["heading"])
        for track in tracks[robot]:
            if not _counts(track, reading):
                continue
            x, y = relative(track["x"], track["y"], reading)
            vx, vy = track["vx"] * cos + track["vy"] * sin, track["vy"] * cos - track["vx"] * sin
            for action in range(len(futures)):
                for t in range(futures.shape[1]):
                    time = futures[action, t, 2]
                    gap = math.sqrt(
                        (x + vx * time - futures[action, t, 0]) ** 2 + (y + vy * time - futures[action, t, 1]) ** 2
                    )
                    later = int(time > period * 1.01)
                    risks[robot, later, action] = max(
                        risks[robot, later, action], 1 - (gap - radius - WALKER_RADIUS) / RISK_RANGE
                    )
            square = max(x * x + y * y, 0.1)
            entry = (x / square, y / square, vx, vy)
            for slot in range(NEAREST):  # insert, nearest first
                held = nearest[robot, slot]
                if entry[0] ** 2 + entry[1] ** 2 > held[0] ** 2 + held[1] ** 2:
                    displaced = (np.float64(held[0]), np.float64(held[1]), np.float64(held[2]), np.float64(held[3]))
                    held[0], held[1], held[2], held[3] = entry
                    entry = displaced


@kernel
def describe_all_round(status: np.ndarray, tracks: np.ndarray, out: np.ndarray) -> None:
    """(N, 3, directions) all round the robot: how near walkers are, and their speeds towards it and to its left.

    Each walker is shared between the two directions that it lies between.
    """
    count = out.shape[2]
    for robot in range(len(status)):
        reading = status[robot]
        for i in range(3 * count * reading["active"]):
            out[robot, i // count, i % count] = 0
        for track in tracks[robot, : TRACKS * reading["active"]]:
            if _counts(track, reading):
                x, y = relative(track["x"], track["y"], reading)
                dx, dy = track["x"] - reading["x"], track["y"] - reading["y"]
                distance = max(math.hypot(x, y), 2 * WALKER_RADIUS)
                place, nearness = (direction(x, y) / (2 * math.pi) + 1) * count, max(1.5 / distance - 0.375, 0)
                for i, share in ((int(place), 1 - place % 1), (int(place) + 1, place % 1)):
                    weight = share * nearness
                    out[robot, 0, i % count] += weight
                    out[robot, 1, i % count] -= 2 * weight * (track["vx"] * dx + track["vy"] * dy) / distance
                    out[robot, 2, i % count] += 2 * weight * (track["vy"] * dx - track["vx"] * dy) / distance


class WalkerSummary:
    """A percept: `risks` and `nearest`, as `describe` gives them."""

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        self.risks = np.zeros((count, 2, len(robot.actions)), np.float32)
        self.nearest = np.zeros((count, NEAREST, 4), np.float32)
        # Each action for one stride, then straight on at its speed.
        times = STRIDE * np.array([0.5, 1, 1.5, 2, 2.5, 3])
        speeds, turn_rates = np.array(robot.actions).T[:, :, None]
        x, y, heading = arc_poses(speeds, turn_rates, np.minimum(times, STRIDE)).transpose(2, 0, 1)
        straight = speeds * (times - STRIDE).clip(0)
        futures = np.stack([x + straight * np.cos(heading), y + straight * np.sin(heading), times + 0 * x], axis=2)
        self._arguments = (STRIDE, float(robot.radius), futures, self.risks, self.nearest)

    @property
    def crowded(self) -> np.ndarray:
        """(N,) whether a walker is within 2 m."""
        return np.asarray(np.hypot(self.nearest[:, 0, 0], self.nearest[:, 0, 1]) > 1 / 2)

    def update(self, readings: Readings) -> None:
        describe(readings.status, readings.perceive(People).tracks, *self._arguments)
