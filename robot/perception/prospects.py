"""Describes each action by what would follow it, on this robot: held for a moment, and then driven straight on.

The numbers are scaled by the robot's own size and limits, and are the same for a turn to the left as for its mirror
image. One scorer, tuned or learned, therefore serves every action of every robot.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from core.compiling import helper, kernel
from core.simd import aligned_zeros
from robot.clearance import CREEP, WIDE, Body, body_of, clearance, margin_of, roll, sway_of
from robot.model import Robot
from robot.motion import SPEED, TURN_RATE, Dynamics, Motion, after_latency, dynamics_of
from robot.perception.mapping.guidance import REMAINING, FrontierPlanner, GridPlanner
from robot.perception.people.foresight import Foresight
from robot.perception.recovery import Recovery
from robot.perception.route import Routes, heading_error, look_along, project
from robot.perception.surroundings import ALL, Surroundings
from robot.readings import Readings

HOLD, ONWARD = 0.4, 0.9  # s, or a period if that is longer; and s of driving straight on
BEHIND = 1.7  # radians


class Feature(IntEnum):
    """Each lies between about -1 and 2. From SPEED_NOW on they are the same for all of a robot's actions."""

    GAIN = 0  # along the route while the action is held, as a share of the most possible
    LATER_GAIN = 1  # by the end, or by the first contact
    OFF_ROUTE = 2
    LATER_OFF_ROUTE = 3
    NEAR_ERROR = 4  # of the heading, to a point a little farther along the route, in right angles
    FAR_ERROR = 5
    TIGHTNESS = 6  # 1 at contact, falling with the least clearance
    LATER_TIGHTNESS = 7
    FREE = 8  # the share of the time before any contact, for an action that drives ahead
    SPEED = 9
    TURN = 10
    REVERSES = 11
    STANDS = 12
    JERK = 13  # the change from the last command
    OVERSPEED = 14  # above the route's speed limit
    DANGER = 15  # from walkers
    ROOT_DANGER = 16
    UNSAFE = 17
    UNSWEPT = 18  # floor that an explorer has yet to search, in the direction that the action leaves it facing
    FAR_UNSWEPT = 19
    SPEED_NOW = 20
    TIGHTNESS_NOW = 21
    ERROR_NOW = 22
    STALLED = 23
    MEAN_DANGER = 24
    GOAL_NEARNESS = 25


FEATURES = len(Feature)


class Scales(NamedTuple):
    """A robot's sizes, in metres and seconds."""

    body: Body
    dynamics: Dynamics
    hold: float
    onward: float
    margin: float
    top_speed: float
    top_turn_rate: float
    near: float  # how far along the route it aims, at a standstill
    lane: float  # how far off the route counts as 1
    sway: float


def scales_of(robot: Robot, onward: float = ONWARD) -> Scales:
    near, lane = 1.3 * robot.radius + 0.05, robot.radius + 0.25 * robot.top_speed
    limits = (float(robot.top_speed), float(robot.top_turn_rate or 1))
    body, hold = body_of(robot, as_disc=not robot.reverses), max(HOLD, robot.period)
    return Scales(
        body, dynamics_of(robot), hold, float(onward), margin_of(robot) + 0.005, *limits, near, lane, sway_of(robot)
    )


@helper
def tightness(gap: float) -> float:
    return (0.1 / (min(max(gap, 0), WIDE) + 0.1) - 0.2) / 0.8


@helper
def settled_heading(motion: Motion, dynamics: Dynamics) -> float:
    """Where the robot will point once it has stopped turning."""
    return motion.heading + motion.turn_rate * abs(motion.turn_rate) / (2 * dynamics.turn_acceleration)


@helper
def overspeed(route: np.ndarray, along: float, gap: float, speed: float, scales: Scales) -> float:
    """The share of the top speed by which a speed is more than the route allows there, or the guard at that gap."""
    limit = min(look_along(route, along)[2], CREEP + max(gap - scales.margin, 0) / (1.5 * scales.sway + 1e-9))
    return max(speed - limit, 0) / scales.top_speed


@helper
def _roll_out(
    points: np.ndarray, count: int, route: np.ndarray, scales: Scales, now: Motion, gap: float, speed: float,
    turn_rate: float, out: np.ndarray,
) -> float:  # fmt: skip
    """Fill in GAIN to FREE, and OVERSPEED. Returns the heading that the action leads to."""
    body, dynamics, hold, top = scales.body, scales.dynamics, scales.hold, scales.top_speed
    onward = scales.onward
    margin = min(scales.margin, gap - 0.0005)
    held, gap, least, left = roll(points, count, body, dynamics, now, gap, speed, turn_rate, hold, margin)
    end, later_least, later_left = held, least, onward
    if not left:
        end, gap, later_least, later_left = roll(points, count, body, dynamics, held, gap, speed, 0.0, onward, margin)
    gain, off = project(route, held.x, held.y, 1.5 * math.sqrt(held.x**2 + held.y**2) + scales.near)
    later_gain, later_off = project(route, end.x, end.y, 1.5 * math.sqrt(end.x**2 + end.y**2) + scales.near)
    heading, aim = settled_heading(held, dynamics), max(gain, 0) + scales.near
    out[Feature.GAIN.value], out[Feature.LATER_GAIN.value] = gain / (top * hold), later_gain / (top * (hold + onward))
    out[Feature.OFF_ROUTE.value] = min(2 * off / scales.lane, 2)
    out[Feature.LATER_OFF_ROUTE.value] = min(later_off / scales.lane, 2)
    out[Feature.NEAR_ERROR.value] = heading_error(route, aim + 0.2 * abs(now.speed), held.x, held.y, heading) * (
        2 / math.pi
    )
    out[Feature.FAR_ERROR.value] = heading_error(route, aim + scales.near + 0.5 * top, held.x, held.y, heading) * (
        2 / math.pi
    )
    out[Feature.TIGHTNESS.value], out[Feature.LATER_TIGHTNESS.value] = tightness(least), tightness(later_least)
    out[Feature.FREE.value] = (1 - (left + later_left) / (hold + onward)) * (speed > 0)
    out[Feature.OVERSPEED.value] = min(2 * overspeed(route, gain, least, held.speed, scales), 2)
    return heading


@helper
def _back_out(
    points: np.ndarray, count: int, scales: Scales, now: Motion, actions: np.ndarray, safe: np.ndarray,
    wanted: np.ndarray,
) -> None:  # fmt: skip
    """A polygon whose way lies behind it, and which has no room to turn round, may only reverse."""
    circle, possible = Body(scales.body.sides[:0], scales.body.radius, 0.0), False
    for action in range(len(actions)):
        possible |= wanted[action] and safe[action] and actions[action, 0] < 0
    if possible and clearance(points, count, circle, now) < scales.margin:
        for action in range(len(actions)):
            wanted[action] &= actions[action, 0] < 0


@kernel
def _describe(
    status: np.ndarray, commands: np.ndarray, wanted: np.ndarray, safe: np.ndarray, points: np.ndarray,
    counts: np.ndarray, routes: np.ndarray, dangers: np.ndarray, stalled: np.ndarray, remaining: np.ndarray,
    unswept: np.ndarray, scales: Scales, actions: np.ndarray, features: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, route, near, count = status[robot], routes[robot], points[robot, ALL], counts[robot, ALL]
        if not reading["active"]:
            continue
        now = after_latency(reading, commands[robot], scales.dynamics)
        gap, mean_danger = clearance(near, count, scales.body, now), 0.0
        for action in range(len(actions)):
            mean_danger += min(dangers[robot, action], 1) / len(actions)
        error = heading_error(route, 2 * scales.near, now.x, now.y, now.heading)
        if scales.body.lever and error > BEHIND and gap < scales.body.radius:
            _back_out(near, count, scales, now, actions, safe[robot], wanted[robot])
        situation = (
            now.speed / scales.top_speed, tightness(gap), error * (2 / math.pi), min(stalled[robot] / 4, 1.5),
            2 * math.sqrt(mean_danger), 4 / (4 + remaining[robot] / scales.top_speed),
        )  # fmt: skip
        for action in range(len(actions)):
            out, speed, turn_rate = features[robot, action], actions[action, 0], actions[action, 1]
            for i in range(Feature.SPEED_NOW.value):
                out[i] = 0
            for i in range(len(situation)):
                out[Feature.SPEED_NOW.value + i] = situation[i]
            out[Feature.UNSAFE.value] = not safe[robot, action]
            if not wanted[robot, action]:
                continue
            heading = _roll_out(near, count, route, scales, now, gap, speed, turn_rate, out)
            out[Feature.SPEED.value], out[Feature.TURN.value] = (
                speed / scales.top_speed,
                abs(turn_rate) / scales.top_turn_rate,
            )
            out[Feature.REVERSES.value], out[Feature.STANDS.value] = speed < 0, speed == 0 and turn_rate == 0
            out[Feature.JERK.value] = (
                abs(turn_rate - commands[robot, 0, TURN_RATE]) / scales.top_turn_rate
                + abs(speed - commands[robot, 0, SPEED]) / scales.top_speed
            ) / 2
            danger = min(dangers[robot, action], 2)
            out[Feature.DANGER.value], out[Feature.ROOT_DANGER.value] = 2 * danger, 3 * math.sqrt(danger)
            directions = unswept.shape[1]
            if directions:
                towards = int(np.rint(heading / (2 * math.pi) * directions)) % directions
                out[Feature.UNSWEPT.value] = unswept[robot, towards, 0]
                out[Feature.FAR_UNSWEPT.value] = unswept[robot, towards, 1]


class Prospects:
    """The features of each action, for following some waypoints.

    Attributes:
        features: (N, actions, FEATURES). An action that is not `sensible` has only UNSAFE and the situation.
        sensible: (N, actions) as `Recovery` gives them.
        dangers: (N, actions) from people.
    """

    def __init__(self, robot: Robot, count: int, elastic: bool = True, onward: float = ONWARD) -> None:
        self.routes, self.features = Routes(robot, count, elastic), aligned_zeros(count, len(robot.actions), FEATURES)
        self._robot = (scales_of(robot, onward), np.array(robot.actions, float))
        self._foresight = Foresight(robot, count)
        self.dangers, self._unswept = (
            np.zeros((count, len(robot.actions)), np.float32),
            np.zeros((count, 0, 2), np.float32),
        )

    def describe(
        self,
        readings: Readings,
        waypoints: np.ndarray,
        remaining: np.ndarray,
        wary: bool,
        unswept: np.ndarray | None = None,
    ) -> None:
        """For (N, K, 2) waypoints of a way that is (N,) metres long. Only the `wary` forecast walkers."""
        memory, recovery = readings.perceive(Surroundings).memory, readings.perceive(Recovery)
        self.sensible = recovery.sensible(readings).copy()
        if wary:
            self.dangers = self._foresight.dangers(readings, self.sensible, waypoints, remaining.astype(float))
        _describe(
            readings.status, readings.commands, self.sensible, readings.safe, memory.points, memory.counts,
            self.routes.follow(readings, waypoints), self.dangers, recovery.stalled, remaining.astype(float),
            self._unswept if unswept is None else unswept, *self._robot, self.features,
        )  # fmt: skip


class GoalProspects(Prospects):
    """A percept: the prospects along the robot's own plan to the goal."""

    planner = GridPlanner

    def __init__(self, readings: Readings) -> None:
        super().__init__(readings.robot, len(readings.status))

    @classmethod
    def of(cls, readings: Readings) -> Prospects:
        """The percept, brought up to date if the guard has been switched since."""
        prospects = readings.perceive(cls)
        if prospects._allowed != readings.allowed.tobytes():
            prospects.update(readings)
        return prospects

    def update(self, readings: Readings) -> None:
        self._allowed = readings.allowed.tobytes()
        plan = readings.perceive(self.planner)
        self.describe(readings, plan.waypoints, plan.guidance[:, REMAINING], True, getattr(plan, "unswept", None))


class FrontierProspects(GoalProspects):
    """Likewise, to the nearest floor that it has not swept."""

    planner = FrontierPlanner
