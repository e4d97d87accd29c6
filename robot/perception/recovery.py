"""Keeps a greedy driver from standing still, dithering, circling or staying wedged, by narrowing its choice."""

import math

import numpy as np

from core.compiling import helper, kernel, record
from core.geometry import wrap
from robot.actions import undoing_turns
from robot.clearance import Body, body_of, clearance, margin_of, roll
from robot.motion import Dynamics, after_latency, dynamics_of
from robot.perception.people.tracks import People
from robot.perception.surroundings import NEAR, Surroundings
from robot.readings import Readings

# Seconds in one place after which a robot may no longer wait, and must back off; and for how long it does.
RESTLESS, WEDGED, BACKING = 1.0, 4.0, 1.2
# After winding so many radians and getting no nearer its goal, it is circling it. It then slows, for so many seconds.
CIRCLING, SLOWING = 7.5, 2.5
CROWDED = 2.5  # m from someone, within which waiting is no sign of being stuck
ANCHOR = record("x y since heading winding nearest slow_until", "serial")


@kernel
def _mark_roomy(
    status: np.ndarray, commands: np.ndarray, allowed: np.ndarray, points: np.ndarray, counts: np.ndarray, circle: Body,
    dynamics: Dynamics, margin: float, actions: np.ndarray, roomy: np.ndarray,
) -> None:  # fmt: skip
    """Whether each action, and braking after it, leaves the turning `circle` clear. True for all if it is not now."""
    for robot in range(len(status)):
        if not status[robot]["active"]:
            continue
        near, count, now = (
            points[robot, NEAR],
            counts[robot, NEAR],
            after_latency(status[robot], commands[robot], dynamics),
        )
        gap = clearance(near, count, circle, now)
        for action in range(len(actions)):
            speed, turn_rate, least = actions[action, 0], actions[action, 1], min(margin, gap - 1e-6)
            roomy[robot, action] = gap < 0 or speed == 0
            if allowed[robot, action] and not roomy[robot, action]:
                held, room, _, left = roll(
                    near, count, circle, dynamics, now, gap, speed, turn_rate, dynamics.period, least
                )
                braking = held.speed / dynamics.acceleration
                roomy[robot, action] = not (
                    left or roll(near, count, circle, dynamics, held, room, 0.0, 0.0, braking, least)[3]
                )


@kernel
def _mark_crowded(status: np.ndarray, tracks: np.ndarray, crowded: np.ndarray) -> None:
    for robot in range(len(status)):
        reading, crowded[robot] = status[robot], False
        for track in tracks[robot, : tracks.shape[1] * reading["active"]]:
            if track["heeded"] and track["has_moved"]:
                crowded[robot] |= (track["x"] - reading["x"]) ** 2 + (track["y"] - reading["y"]) ** 2 < CROWDED**2


@helper
def _is_circling(anchor: np.void, reading: np.void, slowness: float) -> bool:
    if anchor["serial"] != reading["serial"]:
        anchor["nearest"], anchor["slow_until"] = math.inf, -math.inf
    anchor["winding"] += wrap(reading["heading"] - anchor["heading"])
    anchor["heading"] = reading["heading"]
    if reading["goal_distance"] < anchor["nearest"] - 0.1 or not 0 < reading["goal_distance"] < anchor["nearest"] + 4:
        anchor["nearest"], anchor["winding"] = min(reading["goal_distance"], anchor["nearest"]), 0.0
    if abs(anchor["winding"]) > CIRCLING:
        anchor["winding"], anchor["slow_until"] = 0.0, reading["stamp"] + SLOWING * slowness
    return bool(reading["stamp"] < anchor["slow_until"] and abs(reading["goal_bearing"]) > 0.3)


@kernel
def _narrow(
    status: np.ndarray, allowed: np.ndarray, safe: np.ndarray, crowded: np.ndarray, roomy: np.ndarray,
    actions: np.ndarray, undoing: np.ndarray, leash: float, slowness: float, anchors: np.ndarray, stalled: np.ndarray,
    sensible: np.ndarray,
) -> None:  # fmt: skip
    top_speed = 0.0
    for action in range(len(actions)):
        top_speed = max(top_speed, actions[action, 0])
    for robot in range(len(status)):
        reading, anchor = status[robot], anchors[robot]
        if not reading["active"]:
            continue
        circling = _is_circling(anchor, reading, slowness)
        if (
            anchor["serial"] != reading["serial"]
            or math.hypot(reading["x"] - anchor["x"], reading["y"] - anchor["y"]) > leash
        ):
            anchor["serial"], anchor["since"] = reading["serial"], reading["stamp"]
            anchor["x"], anchor["y"] = reading["x"], reading["y"]
        stalled[robot] = waited = (reading["stamp"] - anchor["since"]) / slowness
        backing = waited % (WEDGED + BACKING) > WEDGED
        yielding = crowded[robot] and waited % (WEDGED + BACKING) <= WEDGED and waited < 4 * WEDGED  # to a walker
        for strictness in range(1 if yielding else 3, -1, -1):
            found = False
            for action in range(len(actions)):
                speed, turn_rate, fine = actions[action, 0], actions[action, 1], allowed[robot, action]
                if strictness:
                    fine &= roomy[robot, action]
                if strictness > 1:
                    fine &= not undoing[reading["last_action"], action]
                    fine &= speed != 0 or turn_rate != 0 or waited < RESTLESS or abs(reading["speed"]) > 0.02
                    fine &= not circling or speed < 0.2 * top_speed
                if strictness > 2 and backing:
                    fine &= speed < 0 and safe[robot, action]
                sensible[robot, action] = fine
                found |= fine
            if found:
                break


class Recovery:
    """A percept.

    Attributes:
        stalled: (N,) seconds that each robot has stayed in one place; a slow robot's count for less.
        crowded: (N,) whether someone is near.
    """

    def __init__(self, readings: Readings) -> None:
        robot, count = readings.robot, len(readings.status)
        self.stalled, self._sensible, anchors = np.zeros(count), np.ones_like(readings.allowed), np.zeros(count, ANCHOR)
        anchors["serial"], self.crowded = -1, np.zeros(count, bool)
        self._roomy, self._circle = np.ones_like(readings.allowed), None
        if robot.footprint and not robot.reverses:
            self._circle = (
                body_of(robot, as_disc=True),
                dynamics_of(robot),
                margin_of(robot),
            )
        slowness = max(0.5, 1.2 / (robot.top_turn_rate or 1), 2 * robot.radius / robot.top_speed)
        tables = (np.array(robot.actions, float), undoing_turns(robot))
        self._actions = tables[0]
        self._arguments = (self._roomy, *tables, float(robot.radius), slowness, anchors, self.stalled, self._sensible)

    def update(self, readings: Readings) -> None:
        _mark_crowded(readings.status, readings.perceive(People).tracks, self.crowded)

    def sensible(self, readings: Readings) -> np.ndarray:
        """(N, actions) those of the allowed actions that are worth choosing. There is always one."""
        if self._circle:
            memory = readings.perceive(Surroundings).memory
            _mark_roomy(
                readings.status,
                readings.commands,
                readings.allowed,
                memory.points,
                memory.counts,
                *self._circle,
                self._actions,
                self._roomy,
            )
        _narrow(readings.status, readings.allowed, readings.safe, self.crowded, *self._arguments)
        return self._sensible
