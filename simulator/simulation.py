"""The batched simulator. Every environment, evaluation and screen is a view of it."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from simulator import guard, sensor
from simulator.course import Course
from simulator.errors import UserError
from simulator.index import new_stack
from simulator.kernels import coverage, records, step, tree
from simulator.kernels.lanes import WIDTH, aligned_zeros
from simulator.kernels.rewards import RUNNING
from simulator.layout import Layout
from simulator.readings import Readings
from simulator.robot import Robot
from simulator.world import MAX_WALKERS, Region

Share = tuple[int, int, np.ndarray, np.ndarray, np.ndarray]


def goal_of(state: np.void) -> Region:
    """The goal in one robot's state. When exploring its radius is 0."""
    return Region(float(state["goal_x"]), float(state["goal_y"]), float(state["goal_radius"]), start=False)


class Simulation:
    """N robots, each alone in one of a course's worlds.

    Episode i runs in world i modulo the number of worlds. Its start, goal and noise depend on
    the seed and on i alone. With `draws_worlds`, they decide its world too. With `restarts`, a robot
    that has finished episode i spends its next step starting episode i + N; without, it waits.

    Attributes:
        readings: what the robots know.
        state: (N,) records of the truth, for metrics and drawing (`kernels.records.STATE`).
        walkers: (N, most walkers) records of each robot's walkers.
        covered, artifacts: when exploring, (N, tiles) flags and (N, 5) tiles of the layout's `route_map`.
        rewards: (N,) what the last step paid.
    """

    def __init__(
        self, course: Course, robot: Robot, count: int, restarts: bool = False, draws_worlds: bool = False
    ) -> None:
        self.course, self.robot, self.count = course, robot, count
        self.readings = Readings(robot, count)
        self.state = np.zeros(count, records.STATE)
        self.state["guarded"] = course.rules.guard
        self.state["next_world"] = -1
        self.outcomes = self.state["outcome"]
        self.poses = structured_to_unstructured(self.state[["x", "y", "heading"]])  # a view
        self.rewards = np.zeros(count, np.float32)
        self.walkers = np.zeros((count, course.worlds["walkers"].max()), records.WALKER)
        self._period, rules = robot.period, course.rules
        self.explores = rules.task == "explore"
        grids, explorers = course.worlds["grid"], count * self.explores
        self.covered = np.zeros((explorers, (grids["rows"] * grids["columns"]).max()), bool)
        self.artifacts = np.zeros((explorers, coverage.ARTIFACTS), np.int64)
        sight_lines = np.zeros((explorers, self.readings.padded_scan.shape[1]), np.float32)

        self._rules = np.zeros(1, records.RULES)
        self._rules[0] = (
            *(
                sensor.describe(robot, rules.camera),
                robot.radius,
                robot.period,
                (rules.max_steps - 1e-6) * robot.period,
                rules.collision_cost,
                rules.detour_cost,
                rules.crowding_cost,
                draws_worlds,
            ),
            *(rules.routes.endswith("in_order"), rules.new_goal, rules.reward == "progress", restarts, self.explores),
        )
        self._tables = (np.array(robot.actions, float), guard.substitutes(robot), *guard.guard_tables(robot))
        self._noise, self._sight_lines = sensor.normal_table(robot.lidar.beams), sight_lines
        self._bind(course.regions, course.fields)
        self._everyone = self.share(0, count)

    def _bind(self, regions: np.ndarray, fields: np.ndarray) -> None:
        """Gather the kernels' arguments."""
        course, self._regions, self._fields = self.course, regions, fields
        self._arguments = (
            *(
                self._rules,
                self.state,
                self.rewards,
                self.walkers,
                course.worlds,
                regions,
                course.routes,
                course.onward,
            ),
            *(course.haunts, course.blocks, course.spots, course.links, fields),
            *(*self._tables, self._noise, self._sight_lines, *self.readings.arrays),
        )
        self._survey = (
            *(self._rules, self.state, self.readings.status, self.rewards, course.worlds, regions),
            *(course.spots, course.parts, self._sight_lines, self.covered, self.artifacts),
        )

    def share(self, first: int, stop: int) -> Share:
        """Robots `first` to `stop`, with scratch space of their own, so that threads can step shares at once."""
        return (
            first,
            stop,
            sensor.beam_table(self.robot.lidar),
            new_stack(),
            aligned_zeros(MAX_WALKERS // WIDTH + 1, tree.ROWS, WIDTH),
        )

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> Readings:
        """Start the given episode numbers, (N,), or else episodes 0 to N - 1."""
        self.state["seed"], self.state["stride"] = seed % 2**63, self.count
        self.state["episode"] = np.arange(self.count) if episodes is None else episodes
        return self._order_all(step.START)

    def step(self, actions: np.ndarray, seconds: float | None = None, share: Share | None = None) -> Readings:
        """Drive (N,) actions for one control period, or for `seconds`. Action -1 stands still.

        An action that the guard forbids is replaced by the most similar one that it allows.
        """
        orders = np.ascontiguousarray(actions, np.int64)
        duration = self._period if seconds is None else float(seconds)
        if orders.shape != (self.count,) or not step.advance(
            orders, duration, *(share or self._everyone), *self._arguments
        ):
            raise UserError(f"expected {self.count} actions from 0 to {len(self.robot.actions) - 1}, not {actions}.")
        self.readings.up_to_date.clear()
        if self.explores:
            coverage.survey(*self._survey)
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
        """Start a task of the caller's own on every robot."""
        self._order_all(step.START)
        for robot in range(self.count):
            self.set_task(robot, pose, goal)
        return self._order_all(step.PLACE)

    def set_task(self, robot: int, pose: tuple[float, float, float], goal: Region) -> None:
        """Replace the start and goal of an episode that has just begun. A PLACE order then takes its readings."""
        course, me, layout = self.course, self.state[robot], self.layout(robot)
        tiles = int((course.worlds["grid"]["rows"] * course.worlds["grid"]["columns"]).max()) * (not self.explores)
        if self._regions is course.regions:  # each robot gets a region and a distance field of its own
            spare_regions, spare_fields = np.zeros(self.count, records.REGION), np.empty(self.count * tiles, np.float32)
            self._bind(np.concatenate([course.regions, spare_regions]), np.concatenate([course.fields, spare_fields]))
        own = len(course.regions) + robot
        self._regions[own] = self._regions[me["region"]]
        if self.explores:
            if not (part := layout.route_map.part_at(*pose[:2])):
                raise UserError(f"the start at ({pose[0]:g}, {pose[1]:g}) has too little room to explore from.")
            self._regions[own]["part"], self._regions[own]["part_tiles"] = part, layout.route_map.part_sizes[part]
        elif tiles:
            roadmap, at = layout.route_map, len(course.fields) + robot * tiles
            field = layout.field(goal, roadmap)
            if not len(roadmap.descend(field, *pose[:2], most=1)):  # only a tight gap leads there
                field = np.hypot(*(roadmap.spots + roadmap.corner - goal[:2]).T)
            self._regions[own]["field_at"], self._fields[at : at + len(field)] = at, field
        me["x"], me["y"], me["heading"] = pose
        me["goal_x"], me["goal_y"], me["goal_radius"], me["region"], me["to_go"] = *goal[:3], own, np.inf

    def set_camera(self, on: bool) -> Readings:
        """Switch the depth camera from this moment."""
        self._rules["lidar"] = sensor.describe(self.robot, on)
        return self._order_all(step.SENSE)

    @property
    def camera_on(self) -> bool:
        return bool(self._rules["lidar"]["last_camera_beam"][0] >= 0)

    def walker_positions(self, robot: int = 0) -> np.ndarray:
        """(K, 2) in metres."""
        crowd = self.walkers[robot, : self.course.worlds["walkers"][self.state["world"][robot]]]
        return np.column_stack([crowd["x"], crowd["y"]])[crowd["x"] != tree.FAR]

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
        return goal_of(self.state[robot])

    def _order_all(self, order: int, seconds: float = 0.0) -> Readings:
        return self.step(np.full(self.count, order), seconds)
