"""The batched simulator. Every environment, evaluation and screen is a view of it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from core.compiling import specialised
from core.errors import UserError
from core.simd import WIDTH, aligned_zeros
from core.task import Outcome
from robot.actions import action_table, look_up
from robot.guard.braking import BrakingGuard
from robot.guard.by_scan import GridGuard, guard_tables, on_grid, scan_suffices
from robot.model import Robot
from robot.motion import dynamics_of
from robot.prior_map import PriorMap
from robot.readings import Readings
from simulator import exploration, records, step
from simulator.packing import PackedWorlds
from simulator.physics import bodies, scanner, spatial_index
from simulator.rewards import worths
from simulator.rules import REWARD_TERMS, Rules
from simulator.step import Share
from simulator.worlds.layout import Layout
from simulator.worlds.world import MAX_WALKERS, Region


def goal_of(state: np.void) -> Region:
    """The goal in one robot's state. When exploring its radius is 0."""
    return Region(float(state["goal_x"]), float(state["goal_y"]), float(state["goal_radius"]), start=False)


def _rules_record(rules: Rules, robot: Robot) -> np.ndarray:
    """(1,) RULES."""
    settings = {name: getattr(rules, name) for name in (*REWARD_TERMS, "new_goal")}
    settings |= {"lidar": scanner.describe(robot, rules.camera), "radius": robot.radius}
    settings |= dynamics_of(robot)._asdict() | worths(robot, rules.jerk_cost) | {"has_inertia": bool(robot.drive)}
    settings |= zip(("mount_x", "mount_y", "mount_yaw"), robot.lidar.pose, strict=True)
    settings |= zip(("time_limit", "seconds_per_metre"), rules.limit(robot), strict=True)
    settings |= {"in_order": rules.routes.endswith("in_order"), "explores": rules.task == "explore"}
    settings |= {"pays_progress": rules.reward == "progress"}
    if errors := robot.odometry:
        settings |= {"misjudges": True, "distance_error": errors.distance, "turn_error": errors.turn}
        settings |= {"drift": math.radians(errors.drift), "localisation_error": errors.localisation}
    record = np.zeros(1, records.RULES)
    for name, value in settings.items():
        record[name] = value
    return record


class Simulation:
    """N robots, each alone in one of the packed worlds.

    Episode i runs in world i modulo the number of worlds. Its start, goal and noise depend on
    the seed and on i alone. With `draws_worlds`, they decide its world too. With `restarts`, a robot
    that has finished episode i spends its next step starting episode i + N; without, it waits.

    Attributes:
        readings: what the robots know.
        state: (N,) records of the truth, for metrics and drawing (`records.STATE`).
        walkers: (N, most walkers) records of each robot's walkers.
        covered, artifacts: when exploring, (N, tiles) flags and (N, 5) tiles of the layout's `route_map`.
        velocities: (N, 2) the speeds and turn rates that were last commanded.
        guard: the one that remembers and brakes, unless the latest scan is all that the robot needs.
        rewards: (N,) what the last step paid.
    """

    def __init__(
        self, packed: PackedWorlds, robot: Robot, count: int, restarts: bool = False, draws_worlds: bool = False
    ) -> None:
        self.packed, self.robot, self.count = packed, robot, count
        rules, self._maps, self._period = packed.rules, packed.arrays, robot.period
        self.readings = readings = Readings(robot, count)
        self.state = np.zeros(count, records.STATE)
        self.state["guarded"], self.state["next_world"] = rules.guard, -1
        self.outcomes = self.state["outcome"]
        self.poses = structured_to_unstructured(self.state[["x", "y", "heading"]])  # a view
        self.rewards, self.velocities = np.zeros(count, np.float32), np.zeros((count, 2))
        self.walkers = np.zeros((count, self._maps.worlds["walkers"].max()), records.WALKER)
        self.explores = rules.task == "explore"
        grids, explorers = self._maps.worlds["grid"], count * self.explores
        self._most_tiles = int((grids["rows"] * grids["columns"]).max())
        self.covered = np.zeros((explorers, self._most_tiles), bool)
        self.artifacts = np.zeros((explorers, exploration.ARTIFACTS), np.int64)
        self._faultless_scans = np.zeros((explorers, readings.arrays.ranges.shape[1]), np.float32)

        self._rules = _rules_record(rules, robot)
        has_low = any(layout.world.low for layout in packed.layouts) and robot.camera.field_of_view > 0
        self.guard = None if scan_suffices(robot) and not has_low else BrakingGuard(readings)
        self._rules["restarts"], self._rules["draws_worlds"] = restarts, draws_worlds
        self._rules["judges_by_scan"] = not self.guard
        readings.camera_on = self.camera_on
        if rules.prior_map:
            readings.prior_map = self._prior_map
        corners = np.array(robot.footprint or (), float).reshape(-1, 2)
        self._truth = truth = step.Truth(
            self._rules, self.state, self.walkers, self.rewards, corners, readings.commands
        )
        counters = (self.outcomes, readings.last_action, self.state["steps"])
        self._looking_up = (action_table(robot), readings.allowed, *counters, self.velocities)
        sensors = (scanner.normal_table(robot.lidar.beams), guard_tables(robot))
        self._sensing = (truth, self._maps.worlds, self._maps.blocks, *sensors, readings.arrays, self._faultless_scans)
        self._everyone = self.share(0, count)

    @cached_property
    def _kernels(self) -> Any:
        share, status = self._everyone, self.readings.status
        return (
            specialised(look_up, np.zeros(2, np.int64), 0, 0, *self._looking_up),
            specialised(step.advance, self.velocities, 0.0, self._truth, self._maps, status, share),
            specialised(step.sense, *self._sensing, share),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kernels"}

    def share(self, first: int, stop: int) -> Share:
        walker_blocks = aligned_zeros(2 * MAX_WALKERS // WIDTH + 1, spatial_index.ROWS, WIDTH)
        return Share(first, stop, spatial_index.new_stack(), scanner.beam_table(self.robot.lidar), walker_blocks)

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> Readings:
        """Start the given episode numbers, (N,), or else episodes 0 to N - 1."""
        self.state["seed"], self.state["stride"] = seed % 2**63, self.count
        self.state["episode"] = np.arange(self.count) if episodes is None else episodes
        return self.begin(np.ones(self.count, bool))

    def begin(self, chosen: np.ndarray, draw: bool = True) -> Readings:
        """Start the episodes that `state` names, for (N,) `chosen` robots. Without `draw` they keep `set_task`'s."""
        self.velocities[chosen] = 0
        step.begin(
            np.ascontiguousarray(chosen), draw, self._truth, self._maps, self.readings.status, self._everyone.stack
        )
        return self._sense(self._everyone)

    def step(
        self, actions: np.ndarray, seconds: float | None = None, share: Share | None = None,
        exact: np.ndarray | None = None,
    ) -> Readings:  # fmt: skip
        """Drive (N,) actions for one control period, or for `seconds`. NO_ACTION stands still.

        An action that the guard forbids is replaced by the most similar one that it allows. (N, 2) `exact`
        velocities are driven in place of the actions, wherever the guard finds room for them.
        """
        share, numbers = share or self._everyone, np.ascontiguousarray(actions, np.int64)
        look_up_actions, _, _ = self._kernels
        if numbers.shape != (self.count,) or not look_up_actions(numbers, share.first, share.stop, *self._looking_up):
            raise UserError(f"expected {self.count} actions from 0 to {len(self.robot.actions) - 1}, not {actions}.")
        if exact is not None:
            unchecked = ~self.state["guarded"]
            free = unchecked if unchecked.all() else unchecked | self._exact_guard.finds_room(self.readings, exact)
            np.copyto(self.velocities, exact, where=(free & self.running)[:, None])
        return self.drive(self._period if seconds is None else float(seconds), share)

    @cached_property
    def _exact_guard(self) -> BrakingGuard | GridGuard:
        if not self.guard and scan_suffices(on_grid(self.robot)):
            return GridGuard(self.robot)
        return self.guard or BrakingGuard(self.readings)

    def drive(self, seconds: float, share: Share | None = None) -> Readings:
        """Drive at `velocities`, which the guard does not check. Between decisions this moves a view smoothly."""
        share = share or self._everyone
        _, advance, _ = self._kernels
        advance(self.velocities, seconds, self._truth, self._maps, self.readings.status, share)
        return self._sense(share)

    def _sense(self, share: Share) -> Readings:
        _, _, sense = self._kernels
        sense(*self._sensing, share)
        self._judge()
        if self.explores:
            found = (self._faultless_scans, self.covered, self.artifacts)
            exploration.survey(self._truth, self._maps, self.readings.status, self.packed.parts, *found)
        return self.readings

    def _judge(self) -> None:
        if self.guard:
            self.guard.judge(self.readings, self.state["guarded"])

    def set_guard(self, guarded: bool | np.ndarray) -> None:
        """Switch the guard for all robots, or for each, from this moment."""
        self.state["guarded"] = guarded
        safe = self.readings.safe
        permitted = self.guard.permitted if self.guard else safe | ~safe.any(axis=1, keepdims=True)
        self.readings.allowed[:] = permitted | ~self.state["guarded"][:, None]

    def _prior_map(self, robot: int) -> PriorMap:
        return self.packed.prior_maps[int(self.state["world"][robot])]

    def place(self, pose: tuple[float, float, float], goal: Region) -> Readings:
        """Start a task of the caller's own on every robot."""
        self.begin(everyone := np.ones(self.count, bool))
        for robot in range(self.count):
            self.set_task(robot, pose, goal)
        return self.begin(everyone, draw=False)

    def crowd(self, robot: int = 0) -> np.ndarray:
        """A copy of one robot's walkers, with their destinations counted from their own world's first."""
        world = self._maps.worlds[self.state["world"][robot]]
        crowd = self.walkers[robot, : world["walkers"]].copy()
        crowd["destination"] -= world["first_destination"]
        crowd["first_stop"] -= world["first_destination"]
        return crowd

    def resume(self, state: np.ndarray, crowd: np.ndarray) -> Readings:
        """Put a lone robot in a lone world at a moment of another simulation. It remembers nothing from before."""
        self.reset(int(state["seed"]), np.array([state["episode"]]))
        self.set_task(0, (float(state["x"]), float(state["y"]), float(state["heading"])), goal_of(state.flat[0]))
        self.begin(np.ones(1, bool), draw=False)
        for name in ("seconds", "time_limit", "driven", "speed", "turn_rate", "walkers", "next_person"):
            self.state[name] = state[name]
        self.walkers[0, : len(crowd)], status = crowd, self.readings.status
        status["speed"], status["turn_rate"], status["serial"] = (
            state["speed"],
            state["turn_rate"],
            status["serial"] + 1,
        )
        self.readings.commands[0, :, :2] = state["speed"], state["turn_rate"]
        return self._sense(self._everyone)

    def set_task(self, robot: int, pose: tuple[float, float, float], goal: Region) -> None:
        """Replace the start and goal of an episode that has just begun. Then call `begin` without `draw`."""
        shared, state, roadmap = self.packed.arrays, self.state[robot], self.layout(robot).route_map
        tiles = self._most_tiles * (not self.explores)
        if len(self._maps.regions) == len(shared.regions):  # each robot gets a region and a distance field of its own
            self._maps = shared._replace(
                regions=np.concatenate([shared.regions, np.zeros(self.count, records.REGION)]),
                fields=np.concatenate([shared.fields, np.empty(self.count * tiles, np.float32)]),
            )
        regions, own = self._maps.regions, len(shared.regions) + robot
        regions[own] = regions[state["region"]]
        if self.explores:
            if not (part := roadmap.part_at(*pose[:2])):
                raise UserError(f"the start at ({pose[0]:g}, {pose[1]:g}) has too little room to explore from.")
            regions[own]["part"], regions[own]["part_tiles"] = part, roadmap.part_sizes[part]
        elif tiles:
            field, at = self.layout(robot).field(goal, roadmap), len(shared.fields) + robot * tiles
            if not len(roadmap.descend(field, *pose[:2], most=1)):  # only a tight gap leads there
                field = np.hypot(*(roadmap.spots + roadmap.corner - goal[:2]).T)
            regions[own]["field_at"], self._maps.fields[at : at + len(field)] = at, field
        state["x"], state["y"], state["heading"] = pose
        state["goal_x"], state["goal_y"], state["goal_radius"] = goal[:3]
        state["region"], state["to_go"] = own, np.inf

    def set_camera(self, on: bool) -> Readings:
        """Switch the depth camera from this moment."""
        self._rules["lidar"] = scanner.describe(self.robot, on)
        self.readings.camera_on = self.camera_on
        step.sense(*self._sensing, self._everyone)
        self._judge()
        return self.readings

    @property
    def camera_on(self) -> bool:
        return bool(self._rules["lidar"]["last_camera_beam"][0] >= 0)

    def walker_circles(self, robot: int = 0) -> np.ndarray:
        """(K, 3, 3) x, y and radius of each walker's body and legs. K is constant: the absent are far away."""
        crowd = self.walkers[robot, : self.packed.arrays.worlds["walkers"][self.state["world"][robot]]]
        circles = np.empty((len(crowd), 3, 3))
        bodies.outline(crowd, circles)
        return circles

    @property
    def running(self) -> np.ndarray:
        """(N,) whether each robot's episode is still going on."""
        return np.asarray(self.outcomes == Outcome.RUNNING)

    def layout(self, robot: int = 0) -> Layout:
        return self.packed.layouts[int(self.state["world"][robot])]

    def pose(self, robot: int = 0) -> tuple[float, float, float]:
        x, y, heading = self.poses[robot].tolist()
        return x, y, heading

    def goal(self, robot: int = 0) -> Region:
        return goal_of(self.state[robot])
