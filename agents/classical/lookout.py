"""Judges each action by the best escape from the tracked movers that it leaves open."""

import math
from itertools import product

import numpy as np

from agents.classical.points import nearby_points
from simulator.kernels.jit import kernel
from simulator.kernels.movers import TRACKS, is_mover
from simulator.kernels.walkers import RADIUS
from simulator.perception import Bins, Movers
from simulator.readings import Readings
from simulator.robot import Robot, arc_poses

STEPS = 6  # control periods that it looks ahead
CONCERN = 3.5  # m; farther movers are ignored
DISCOUNT = 0.8


def escapes(robot: Robot) -> np.ndarray:
    """(actions, K, STEPS, 2) positions: each action, then up to four sharp turns either way, then full speed."""
    speeds, turn_rates = np.array(robot.actions).T
    sharpness = turn_rates / (speeds + 0.01)
    ahead = int((speeds - np.abs(turn_rates)).argmax())
    turns = {
        int(sharpness.argmax()),
        int(sharpness.argmin()),
        int(np.where(speeds > 0, sharpness, 0).argmax()),
        int(np.where(speeds > 0, sharpness, 0).argmin()),
    }
    endings = sorted({(turn,) * count + (ahead,) * (STEPS - 1 - count) for turn in turns for count in range(5)})
    plans = np.array([(first, *ending) for first, ending in product(range(len(speeds)), endings)]).reshape(
        len(speeds), -1, STEPS
    )
    x, y, turned = arc_poses(speeds, turn_rates, np.array(robot.period))[plans].transpose(3, 0, 1, 2)
    places = ((x + 1j * y) * np.exp(1j * (turned.cumsum(axis=2) - turned))).cumsum(axis=2)
    return np.stack([places.real, places.imag], axis=3)


@kernel
def _judge(
    bins: np.ndarray, directions: np.ndarray, status: np.ndarray, tracks: np.ndarray, berth: float, doubt: float,
    routes: np.ndarray, radius: float, period: float, points: np.ndarray, movers: np.ndarray, dangers: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        now, count = status[robot], 0
        cos, sin = math.cos(now["heading"]), math.sin(now["heading"])
        for i in range(tracks.shape[1] * now["active"]):
            track = tracks[robot, i]
            dx, dy = track["x"] - now["x"], track["y"] - now["y"]
            if is_mover(track) and dx * dx + dy * dy < CONCERN * CONCERN:
                movers[count, 0], movers[count, 1] = dx * cos + dy * sin, dy * cos - dx * sin
                movers[count, 2], movers[count, 3] = (
                    track["vx"] * cos + track["vy"] * sin,
                    track["vy"] * cos - track["vx"] * sin,
                )
                count += 1
        walls = 0
        for i in range(
            nearby_points(bins[robot], directions, 12 * radius, points) if count else 0
        ):  # the movers' own points go
            still = (
                walls == 0
                or abs(points[i, 0] - points[walls - 1, 0]) + abs(points[i, 1] - points[walls - 1, 1]) > radius / 2
            )
            for j in range(count):
                still &= (points[i, 0] - movers[j, 0]) ** 2 + (points[i, 1] - movers[j, 1]) ** 2 > (RADIUS + 0.1) ** 2
            points[walls, 0], points[walls, 1] = points[i, 0], points[i, 1]
            walls += still
        for action in range(len(routes)):
            least = math.inf if count else 0.0
            for route in routes[action]:
                x = y = danger = 0.0
                blocked, weight = False, 1.0
                for step in range(STEPS):
                    if danger >= least:
                        break
                    if not blocked and (route[step, 0] != x or route[step, 1] != y):
                        for i in range(walls):
                            blocked |= (points[i, 0] - route[step, 0]) ** 2 + (points[i, 1] - route[step, 1]) ** 2 < (
                                radius + 0.04
                            ) ** 2
                        x, y = (x, y) if blocked else (route[step, 0], route[step, 1])
                    time = (step + 1) * period
                    for j in range(count):
                        gap = math.sqrt(
                            (movers[j, 0] + movers[j, 2] * time - x) ** 2
                            + (movers[j, 1] + movers[j, 3] * time - y) ** 2
                        )
                        danger += weight * min(max(1 - (gap - radius - RADIUS - doubt * time) / berth, 0.0), 1.5) ** 2
                    weight *= DISCOUNT
                least = min(least, danger)
            dangers[robot, action] = least


class Lookout:
    def __init__(self, robot: Robot, count: int) -> None:
        self._dangers = np.zeros((count, len(robot.actions)), np.float32)
        self._arguments = (
            escapes(robot),
            float(robot.radius),
            robot.period,
            np.zeros((robot.lidar.beams, 2)),
            np.zeros((TRACKS, 4)),
            self._dangers,
        )

    def dangers(self, readings: Readings, berth: float, doubt: float) -> np.ndarray:
        """(N, actions) from 0, for an escape that stays `berth` metres clear. A mover's disc grows by `doubt` m/s."""
        bins, tracks = readings.perceive(Bins), readings.perceive(Movers).tracks
        _judge(bins.ranges, bins.directions, readings.status, tracks, float(berth), float(doubt), *self._arguments)
        return self._dangers
