"""The ceiling: a driver that is given the map and its true pose."""

import numpy as np

from agents.classical.drivers import AMONG_MOVERS
from agents.classical.steering import WaypointSteering
from robot.model import Robot
from robot.readings import Readings
from simulator.episodes import MapHolder
from simulator.worlds.layout import resample

LOOK_AHEAD = np.arange(2, 44, 2)  # points along the path, which are one radius apart
WINDOW = np.arange(12)  # how many of them the robot can pass between decisions


class Planner(WaypointSteering, MapHolder):
    """Follows the shortest path that leaves room for the guard, and plans again if it is pushed off it."""

    name = "planner"
    SEARCH = AMONG_MOVERS
    elastic = True

    def start(self, robot: Robot, count: int) -> None:
        super().start(robot, count)
        self._paths, self._cursors = np.full((count, 1, 2), np.inf), np.zeros(count, np.int64)
        self._goals, self.radius = np.zeros((count, 2)), robot.girth.passing

    def waypoints(self, readings: Readings) -> np.ndarray:
        state, poses = self.simulation.state, self.simulation.poses
        goals = np.column_stack([state["goal_x"], state["goal_y"]])
        gaps = np.linalg.norm(self._ahead(WINDOW) - poses[:, None, :2], axis=2)
        self._cursors += gaps.argmin(axis=1)
        lost = (gaps.min(axis=1) > 3 * self.radius) | (goals != self._goals).any(axis=1) | readings.status["fresh"]
        replanning = np.flatnonzero(lost & readings.active)
        for robot in replanning[np.argsort(state["region"][replanning])].tolist():  # each goal's field is made once
            self._plan(robot)
        self._goals = goals
        offsets = np.nan_to_num(self._ahead(LOOK_AHEAD) - poses[:, None, :2], posinf=0)
        turned = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(-1j * poses[:, 2:])
        return np.stack([turned.real, turned.imag], axis=2)

    def _ahead(self, steps: np.ndarray) -> np.ndarray:
        along = np.minimum(self._cursors[:, None] + steps, self._paths.shape[1] - 1)
        return np.asarray(self._paths[np.arange(len(along))[:, None], along])

    def _plan(self, robot: int) -> None:
        layout, goal, (x, y, _) = (
            self.simulation.layout(robot),
            self.simulation.goal(robot),
            self.simulation.pose(robot),
        )
        corners = layout.roomy.shortest_path(x, y, goal)
        if not len(corners):
            corners = layout.shortest_path(x, y, goal)
        path = resample(np.vstack([(x, y), corners, goal[:2]]), self.radius)
        if len(path) > self._paths.shape[1]:
            self._paths = np.pad(self._paths, ((0, 0), (0, 2 * len(path) - self._paths.shape[1]), (0, 0)), mode="edge")
        self._paths[robot, : len(path)], self._paths[robot, len(path) :], self._cursors[robot] = path, path[-1], 0
