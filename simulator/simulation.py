"""The batched simulator. Every environment, evaluation and screen is a view of it."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from simulator import guard, sensor
from simulator.course import Course
from simulator.errors import UserError
from simulator.index import new_stack
from simulator.kernels import step
from simulator.kernels.rewards import RUNNING
from simulator.layout import Layout
from simulator.readings import Readings
from simulator.robot import Robot
from simulator.world import Region


class Simulation:
    """N robots, each alone in one of a course's worlds.

    Episode i runs in world i modulo the number of worlds. Its start, goal and noise depend on
    the seed and on i alone. With `restarts`, a robot that has finished episode i spends its
    next step starting episode i + N; without, it waits.

    Attributes:
        readings: what the robots know.
        state: (N,) records of the truth, for metrics and drawing (`kernels.step.STATE`).
        rewards: (N,) what the last step paid.
    """

    def __init__(self, course: Course, robot: Robot, count: int, restarts: bool = False) -> None:
        self.course, self.robot, self.count = course, robot, count
        self.readings = Readings(robot, count)
        self.state = np.zeros(count, step.STATE)
        self.state["guarded"] = course.rules.guard
        self.outcomes = self.state["outcome"]
        self.poses = structured_to_unstructured(self.state[["x", "y", "heading"]])  # a view
        self.rewards = np.zeros(count, np.float32)
        self._period = robot.period

        reach, spans = guard.guard_tables(robot)
        rules = course.rules
        self._rules = np.zeros(1, step.RULES)
        self._rules[0] = (
            sensor.describe(robot.lidar, echo_range=reach.max()),
            robot.radius,
            (rules.max_steps - 1e-6) * robot.period,
            0,
            rules.routes.endswith("in_order"),
            rules.new_goal,
            rules.reward == "progress",
            restarts,
        )
        readings = self.readings
        self._arguments = (
            *(self._rules, self.state, self.rewards, *course.arrays),
            *(np.array(robot.actions, float), guard.substitutes(robot), reach, spans),
            *(sensor.beam_table(robot.lidar), new_stack(), sensor.noise_table(robot.lidar)),
            *(readings.padded_scan, readings.status, readings.safe, readings.allowed),
        )

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> Readings:
        """Start the given episode numbers, (N,), or else episodes 0 to N - 1."""
        self._rules["seed"] = seed % 2**63
        self.state["episode"] = np.arange(self.count) if episodes is None else episodes
        return self._order_all(step.START)

    def step(self, actions: np.ndarray, seconds: float | None = None) -> Readings:
        """Drive (N,) actions for one control period, or for `seconds`. Action -1 stands still.

        An action that the guard forbids is replaced by the most similar one that it allows.
        """
        orders = np.ascontiguousarray(actions, np.int64)
        duration = self._period if seconds is None else float(seconds)
        if orders.shape != (self.count,) or not step.advance(orders, duration, *self._arguments):
            raise UserError(f"expected {self.count} actions from 0 to {len(self.robot.actions) - 1}, not {actions}.")
        return self.readings

    def carry_on(self, seconds: float) -> Readings:
        """Keep driving the last actions, so that a view can move smoothly between decisions."""
        return self._order_all(step.CARRY_ON, seconds)

    def set_guard(self, guarded: bool | np.ndarray) -> None:
        """Switch the guard for all robots, or for each, from this moment."""
        self.state["guarded"] = guarded
        safe = self.readings.safe
        self.readings.allowed[:] = safe | ~(safe.any(axis=1) & self.state["guarded"])[:, None]

    def place(self, pose: tuple[float, float, float], goal: Region) -> Readings:
        """Start a task of the caller's own on every robot. The course must not pay for progress."""
        self._order_all(step.START)
        for name, value in zip(("x", "y", "heading", "goal_x", "goal_y", "goal_radius"), (*pose, *goal[:3]), strict=True):
            self.state[name] = value
        self._order_all(step.SENSE)
        self.readings.status["fresh"] = True
        return self.readings

    @property
    def running(self) -> np.ndarray:
        """(N,) whether each robot's episode is still going on."""
        return np.asarray(self.outcomes == RUNNING)

    def layout(self, robot: int = 0) -> Layout:
        return self.course.layouts[int(self.state["world"][robot])]

    def pose(self, robot: int = 0) -> tuple[float, float, float]:
        x, y, heading = self.poses[robot].tolist()
        return x, y, heading

    def goal(self, robot: int = 0) -> Region:
        me = self.state[robot]
        return Region(float(me["goal_x"]), float(me["goal_y"]), float(me["goal_radius"]), start=False)

    def _order_all(self, order: int, seconds: float = 0.0) -> Readings:
        return self.step(np.full(self.count, order), seconds)
