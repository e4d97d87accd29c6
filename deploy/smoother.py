"""Shapes commands so that a real base moves as the guard expects it to."""

import math

import numpy as np

from robot.model import Drive

MEMORY = 1.0  # s of steady turning, over which the base's response is averaged
LEAST_RESPONSE, MOST_RESPONSE = 0.6, 1.4


class Smoother:
    """Ramps velocities within a drive's limits, since wheels that are told to jump skid and then cannot steer.

    It also learns what share of a commanded turn the base makes, which on skid steering depends on the floor.
    """

    def __init__(self, drive: Drive, period: float) -> None:
        self._drive, self._period = drive, period
        self._velocities, self._stamp, self._steady_since = np.zeros(2), -math.inf, 0.0
        self._sent, self.response = 0.0, 1.0

    def stop(self) -> None:
        self._velocities[:], self._sent = 0, 0.0

    def shape(self, speed: float, turn_rate: float, measured_turn_rate: float, stamp: float) -> tuple[float, float]:
        """The command that makes for these velocities. The next call is taken to come as soon as this one did."""
        drive, seconds, self._stamp = self._drive, min(stamp - self._stamp, self._period), stamp
        if abs(self._sent) > 0.05 * drive.turn_rate and stamp - self._steady_since > drive.latency + 0.08:
            share = min(max(measured_turn_rate / self._sent, LEAST_RESPONSE), MOST_RESPONSE)
            self.response += (share - self.response) * min(seconds / MEMORY, 1)
        most = np.array([drive.acceleration, drive.turn_acceleration]) * seconds
        change = np.clip((speed, turn_rate) - self._velocities, -most, most)
        self._velocities += change
        self._steady_since = stamp if abs(change[1]) > 1e-9 else self._steady_since
        self._sent = float(np.clip(self._velocities[1] / self.response, -drive.turn_rate, drive.turn_rate))
        return round(float(self._velocities[0]), 9), round(self._sent, 9)
