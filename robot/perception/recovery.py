"""Keeps a greedy driver from standing still, dithering or staying wedged, by narrowing the actions that it may choose."""

import math

import numpy as np

from core.compiling import kernel, record
from robot.actions import undoing_turns
from robot.perception.walker_features import WalkerSummary
from robot.readings import Readings

# Seconds in one place after which a robot may no longer wait, and must back off; and for how long it does.
RESTLESS, WEDGED, BACKING = 1.0, 4.0, 1.2
ANCHOR = record("x y since", "serial")


@kernel
def _narrow(
    status: np.ndarray, allowed: np.ndarray, safe: np.ndarray, crowded: np.ndarray, actions: np.ndarray,
    undoing: np.ndarray, leash: float, slowness: float, anchors: np.ndarray, stalled: np.ndarray, sensible: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, anchor = status[robot], anchors[robot]
        if not reading["active"]:
            continue
        if (
            anchor["serial"] != reading["serial"]
            or math.hypot(reading["x"] - anchor["x"], reading["y"] - anchor["y"]) > leash
        ):
            anchor["serial"], anchor["since"] = reading["serial"], reading["stamp"]
            anchor["x"], anchor["y"] = reading["x"], reading["y"]
        stalled[robot] = waited = (reading["stamp"] - anchor["since"]) / slowness
        backing = waited % (WEDGED + BACKING) > WEDGED
        for strictness in range(2 * (not crowded[robot]), -1, -1):  # among walkers, waiting and turning back make sense
            found = False
            for action in range(len(actions)):
                speed, turn_rate, fine = actions[action, 0], actions[action, 1], allowed[robot, action]
                if strictness:
                    fine &= not undoing[reading["last_action"], action]
                    fine &= speed != 0 or turn_rate != 0 or waited < RESTLESS or abs(reading["speed"]) > 0.02
                if strictness > 1 and backing:
                    fine &= speed < 0 and safe[robot, action]
                sensible[robot, action] = fine
                found |= fine
            if found:
                break


class Recovery:
    """A percept.

    Attributes:
        stalled: (N,) seconds that each robot has stayed in one place; a slow robot's count for less.
    """

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        self.stalled, self._sensible, anchors = np.zeros(count), np.ones_like(readings.allowed), np.zeros(count, ANCHOR)
        anchors["serial"] = -1
        slowness = max(1.0, 1.2 / (robot.top_turn_rate or 1), 2 * robot.radius / robot.top_speed)
        tables = (np.array(robot.actions, float), undoing_turns(robot))
        self._arguments = (*tables, float(robot.radius), slowness, anchors, self.stalled, self._sensible)

    def update(self, readings: Readings) -> None:
        self._crowded = readings.perceive(WalkerSummary).crowded

    def sensible(self, readings: Readings) -> np.ndarray:
        """(N, actions) those of the allowed actions that are worth choosing. There is always one."""
        _narrow(readings.status, readings.allowed, readings.safe, self._crowded, *self._arguments)
        return self._sensible
