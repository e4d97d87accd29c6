"""Shapes commands so that a real base moves as the guard expects it to."""

import math
from collections import deque

import numpy as np

from robot.model import Drive

MEMORY = 4.0  # s over which the base's response is averaged
PRIOR = 0.01  # s at the top turn rate that the last estimate is worth
STEADY = 0.15  # s between calls, beyond which the base lags too far behind them to learn from
BURST = 0.015  # s between calls that the base cannot tell apart
LEAST_RESPONSE, MOST_RESPONSE = 0.6, 1.4


class Smoother:
    """Ramps velocities within a drive's limits, since wheels that are told to jump skid and then cannot steer.

    It also learns what share of a commanded turn the base makes, which on skid steering depends on the floor.
    """

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._velocities, self._stamp = np.zeros(2), -math.inf
        self._before, self._began = np.zeros(2), -math.inf
        self._sent = deque([(-math.inf, 0.0)])  # stamps and turn rates, from the one in force on
        self._sums, self.response = np.zeros(2), 1.0  # of a least-squares fit of the measured turn rate to that one

    def stop(self) -> None:
        self._velocities[:] = self._before[:] = 0
        self._sent = deque([(-math.inf, 0.0)])

    def shape(
        self, speed: float, turn_rate: float, measured_turn_rate: float, stamp: float, lasts: float
    ) -> tuple[float, float]:
        """The command that makes for these velocities, if the next comes within `lasts` seconds."""
        drive, seconds, self._stamp = self._drive, min(max(stamp - self._stamp, 0), lasts), stamp
        while len(self._sent) > 1 and self._sent[1][0] < stamp - drive.latency + 1e-9:
            self._sent.popleft()
        seconds *= lasts < STEADY
        in_force, kept = self._sent[0][1] / drive.turn_rate, math.exp(-seconds / MEMORY)
        self._sums = kept * self._sums + seconds * in_force * np.array([measured_turn_rate / drive.turn_rate, in_force])
        made, asked = self._sums + PRIOR * np.array([self.response, 1])
        self.response = float(np.clip(made / asked, LEAST_RESPONSE, MOST_RESPONSE))
        if not 0 <= stamp - self._began < BURST:  # or else this call takes the place of the last
            self._before, self._began = self._velocities.copy(), stamp
        most = np.array([drive.acceleration, drive.turn_acceleration]) * lasts
        self._velocities = self._before + np.clip((speed, turn_rate) - self._before, -most, most)
        sent = float(np.clip(self._velocities[1] / self.response, -drive.turn_rate, drive.turn_rate))
        self._sent.append((stamp, sent))
        return round(float(self._velocities[0]), 9), round(sent, 9)
