"""Drives a real robot from laser scans in ROS's terms. It has not run on hardware."""

import cmath
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from core.errors import UserError
from deploy.errand import Errand, Goal, as_waypoints
from deploy.odometry import Odometry, Pose
from deploy.scans import Scan
from deploy.senses import Senses
from deploy.smoother import Smoother
from ensemble.catalogue import load_driver
from robot.driver import Driver, ask, choose, everyone
from robot.guard.braking import BrakingGuard
from robot.model import DEFAULT_ROBOT, Drive, Robot, load_robot
from robot.motion import dynamics_of, give_command
from robot.perception.mapping.guidance import FrontierPlanner, GridPlanner
from robot.perception.recovery import Recovery
from robot.prior_map import PriorMap
from robot.readings import NO_ACTION

ARRIVED, NO_GOAL, STALE = "arrived", "there is no goal", "the scan or the odometry is stale"
WAITING, OUT_OF_REACH = "waiting for people", "the goal is out of reach"
NOTHING_SAFE, NO_WAY = "blocked: no action is safe", "blocked: there is no way on from here"
GENTLY = 0.7  # the share of its braking with which a robot comes to its goal
PATIENT_FOR = 3.0  # s for which a long wait between two calls is expected again


class Command(NamedTuple):
    """Metres and radians a second. `reason` says why, whenever the robot is not making progress."""

    linear: float
    angular: float
    reason: str = ""


def with_brakes(robot: Robot) -> Robot:
    """A robot whose file has no [drive] is taken to be as sluggish as a Kobuki."""
    speeds, turn_rate = (min(min(robot.actions)[0], 0), robot.top_speed), robot.top_turn_rate or 1
    limits = {"acceleration": max(0.6, 0.8 * robot.top_speed), "turn_acceleration": max(5.0, 2 * turn_rate)}
    return (
        robot if robot.drive else replace(robot, drive=Drive(speed=speeds, turn_rate=turn_rate, latency=0.1, **limits))
    )


def capped(robot: Robot, speed: float) -> Robot:
    """The robot with its actions spread under a lower top speed, and gentler turns. A table of its own stays."""
    if not (drive := robot.drive) or speed >= robot.top_speed or robot.actions != drive.spread(robot.control_rate):
        return robot
    turn_rate = min(drive.turn_rate, max(drive.turn_rate * speed / robot.top_speed, 1.2))
    return replace(
        robot, actions=(), drive=replace(drive, speed=(max(drive.speed[0], -speed), speed), turn_rate=turn_rate)
    )


def _check_range(name: str, value: float, least: float, most: float) -> float:
    if not (isinstance(value, int | float | np.number) and least <= value <= most):
        raise UserError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")
    return float(value)


class Navigator:
    """The simulator's encoder, driver and guard, fed with a real robot's readings.

    Call `command` for every scan, and at least once a control period. The driver decides at the
    robot's control rate; between decisions each scan can only overrule an action that is no longer safe.

    Attributes:
        planner: the robot's own map and plan, once it has had a scan.
    """

    def __init__(
        self,
        driver: str | Path | Driver = "quorum",
        robot: str | Path | Robot | None = None,
        goal_radius: float = 0.3,
        max_age: float = 0.5,
        prior_map: PriorMap | None = None,
        max_speed: float | None = None,
    ) -> None:
        self.driver = driver if isinstance(driver, Driver) else load_driver(driver)
        if any(member.privileged for member in everyone(self.driver)):
            raise UserError(f"'{self.driver.name}' needs the map and the true pose, which a real robot does not have.")
        self.robot = load_robot(robot or self.driver.robot or DEFAULT_ROBOT)
        self.goal_radius = _check_range("goal_radius", goal_radius, 0, 1000)
        self.max_age = _check_range("max_age", max_age, 0.001, 3600)
        self.max_speed = math.inf if max_speed is None else _check_range("max_speed", max_speed, 0.01, math.inf)
        self.robot = capped(self.robot, self.max_speed) if self.driver.any_robot else self.robot
        braking = with_brakes(self.robot)
        self.driver.start(braking if self.driver.any_robot else self.robot, 1)
        self.senses = Senses(braking, prior_map)
        self.readings = self.senses.readings
        self.planner: GridPlanner | None = None
        self._guard, self._dynamics = BrakingGuard(self.readings), dynamics_of(braking)
        self._smoother = Smoother(self.robot.drive) if self.robot.drive else None
        self._speeds, self._turn_rates = np.array(self.robot.actions).T
        ahead = self._speeds[self._speeds > 0]
        self._fastest = ahead[ahead >= min(0.75 * self.max_speed, ahead.max())].min()  # the cap itself scales it down
        self._slowest = max(ahead.min(), 0.35 * ahead.max())  # on the way in to a goal
        self._called_at, self._longest_wait = math.nan, 0.0
        self.reset()

    def reset(self) -> None:
        """Forget where the robot has been, and which waypoints it has passed."""
        self.senses.forget()
        self.errand: Errand | None = None
        self._decided_at = -math.inf

    def command(
        self, scan: Scan | None, odometry: Odometry | None, goal: Goal | None, now: float,
        on_map: Sequence[float] | None = None,
    ) -> Command:  # fmt: skip
        """What to drive. `now` is on the stamps' clock.

        `goal` is (x, y), (x, y, heading) or a list of those, in the odometry's frame; an explorer needs none.
        `on_map` is the robot's pose on its prior map, if that map's frame is not the odometry's.
        """
        waypoints = None if goal is None else as_waypoints(goal)
        waited, self._called_at = min(now - self._called_at, self.max_age), now
        if waited > 0:
            self._longest_wait = max(waited, self._longest_wait * math.exp(-waited / PATIENT_FOR))
        if reason := self._fault(scan, odometry, waypoints, now, on_map):
            command, self.readings.allowed[:] = self._stop(reason), False
        else:
            assert scan and odometry
            self.senses.take(scan, odometry, None if on_map is None else Pose(*on_map))
            self._aim(waypoints, odometry)
            command = self._drive(odometry, now)
        return self._sent(command, now - self.senses.epoch, is_urgent=bool(reason or self.senses.trouble))

    def _sent(self, command: Command, stamp: float, is_urgent: bool) -> Command:
        """The command as the base is to get it. The speed cap keeps its arc."""
        share = min(self.max_speed / (abs(command.linear) + 1e-12), 1)
        linear, angular = float(command.linear * share), float(command.angular * share)
        if not math.isfinite(stamp):
            return command
        give_command(self.readings.commands[0], linear, angular, stamp)
        if self._smoother and (is_urgent or command.reason in (ARRIVED, NO_GOAL, OUT_OF_REACH)):
            self._smoother.stop()  # it stops as hard as the base can
        elif self._smoother:
            measured, lasts = self.senses.course.latest.turn_rate, self._longest_wait or self.robot.period
            linear, angular = self._smoother.shape(linear, angular, measured, stamp, lasts)
        return Command(linear, angular, command.reason)

    def _aim(self, waypoints: np.ndarray | None, odometry: Odometry) -> None:
        status = self.readings.status[0]
        if waypoints is None:
            self.errand, status["goal_bearing"], status["goal_distance"] = None, 0, 0
            return
        if not (self.errand and self.errand.goes_on_as(waypoints)):
            self.errand, status["fresh"] = Errand(waypoints, self.robot, self.goal_radius), True
        status["fresh"] |= self.errand.move_on(odometry.x, odometry.y)
        goal = self.senses.frame @ Pose(*waypoints[self.errand.number, :2])
        ahead = Pose(status["x"], status["y"], status["heading"]).inverse() @ goal
        status["goal_distance"], status["goal_bearing"] = cmath.polar(ahead.place)

    def _drive(self, odometry: Odometry, now: float) -> Command:
        readings, status, errand = self.readings, self.readings.status[0], self.errand
        age = max(now - self.senses.epoch - status["stamp"], 0)
        self._guard.judge(readings, np.ones(1, bool), age, self._longest_wait)
        self.planner = planner = readings.perceive(FrontierPlanner if self.driver.explores else GridPlanner)
        if self.senses.trouble or not (errand or self.driver.explores):
            readings.allowed[:] &= not self.senses.trouble
            return self._stop(self.senses.trouble or NO_GOAL)
        if errand and errand.has_arrived:
            return self._turn(
                errand.turn_left(odometry.heading + self.senses.course.latest.turn_rate * self._dynamics.latency)
            )
        is_crowded = bool(readings.perceive(Recovery).crowded[0])
        if errand and not self.driver.explores:
            errand.review(planner, status, is_crowded)
            is_crowded = errand.is_among_people
        if errand and errand.is_out_of_reach:
            return self._stop(OUT_OF_REACH)
        if not readings.safe.any():
            return self._stop(WAITING if is_crowded else NOTHING_SAFE)
        self._slow_down()
        action, is_due = int(status["last_action"]), status["stamp"] - self._decided_at >= 0.95 * self.robot.period
        if action == NO_ACTION or not readings.allowed[0, action] or is_due or status["fresh"]:
            status["key"] += 1
            status["last_action"] = action = int(choose(ask(self.driver, readings), readings.allowed)[0])
            status["fresh"], self._decided_at = False, float(status["stamp"])
        is_stalled = errand and errand.is_stalled
        return Command(*self._velocities(action, age), (WAITING if is_crowded else NO_WAY) if is_stalled else "")

    def _velocities(self, action: int, age: float) -> tuple[float, float]:
        """A continuous driver's own, while they are safe and no faster than an allowed action."""
        exact, fastest = self.driver.exact_velocities, np.abs(self._speeds[self.readings.allowed[0]]).max()
        if exact is None or abs(exact[0, 0]) > fastest + 1e-6:
            return self.robot.actions[action]
        is_safe = self._guard.finds_room(self.readings, exact, age, self._longest_wait)[0]
        return (float(exact[0, 0]), float(exact[0, 1])) if is_safe else self.robot.actions[action]

    def _slow_down(self) -> None:
        """Forbid what is faster than the cap, or than lets the robot stop at its goal, if something slower is safe."""
        allowed, fastest = self.readings.allowed[0], self._fastest
        if self.errand and self.errand.is_last and self.goal_radius:
            left = self.readings.goal_distance[0] - self.readings.velocities[0, 0] * self._dynamics.latency
            gentle = math.sqrt(2 * GENTLY * self._dynamics.acceleration * max(left, 0))
            fastest = min(fastest, max(gentle, self._slowest))
        if (slow := allowed & (np.abs(self._speeds) <= 1.05 * fastest)).any():
            allowed[:] = slow

    def _turn(self, angle: float) -> Command:
        """On the spot, to the goal's heading."""
        if not angle:
            return self._stop(ARRIVED)
        turns = self._turn_rates[self.readings.safe[0] & (self._speeds == 0)] * math.copysign(1, angle)
        if turns.max(initial=0) <= 0:
            return self._stop("blocked: there is no room to turn to the goal's heading")
        self.readings.status["last_action"] = NO_ACTION
        gain = min(2.5, 0.6 / (self._longest_wait + self._dynamics.latency + 1e-9))
        return Command(0.0, math.copysign(min(turns.max(), gain * abs(angle) + 0.1), angle))

    def _stop(self, reason: str) -> Command:
        self.readings.status["last_action"] = NO_ACTION
        return Command(0.0, 0.0, reason)

    def _fault(
        self, scan: Scan | None, odometry: Odometry | None, waypoints: np.ndarray | None, now: float,
        on_map: Sequence[float] | None,
    ) -> str:  # fmt: skip
        if scan is None or odometry is None or not len(scan.ranges):
            return "there is no scan or no odometry"
        numbers = [*scan[1:], *(value or 0 for value in odometry), now, *(() if on_map is None else on_map)]
        is_place = waypoints is None or (np.isfinite(waypoints[:, :2]).all() and not np.isnan(waypoints).any())
        if not (is_place and all(map(math.isfinite, numbers)) and scan.angle_increment):
            return "the scan's header, the odometry or the goal is not a finite number"
        return STALE if max(abs(now - scan.stamp), abs(now - odometry.stamp)) > self.max_age else ""
