"""Tangent Bug (Kamon et al., 1998)."""

import math

import numpy as np

from agents.classical.points import free_run, nearby_points
from agents.classical.steering import WaypointSteering, goal_points
from core.compiling import kernel, record
from robot.model import Robot
from robot.perception.binning import BinnedScan
from robot.readings import Readings

DIRECTIONS = 54
MARGIN = 0.04  # m
# `side` is 0 on the way to the goal, and 1 or -1 while keeping a wall on the left or the right.
_MEMORY = record("nearest nearer_at", "serial side")


@kernel
def _aim(
    bins: np.ndarray, directions: np.ndarray, angles: np.ndarray, status: np.ndarray, goals: np.ndarray, radius: float,
    sight: float, patience: float, gap: float, points: np.ndarray, runs: np.ndarray, memory: np.ndarray,
    targets: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, own = status[robot], memory[robot]
        if not reading["active"]:
            continue
        if own["serial"] != reading["serial"]:
            own["serial"], own["side"], own["nearest"] = reading["serial"], 0, math.inf
        count = nearby_points(bins[robot], directions, sight, points)
        best, reachable = 0, math.inf  # the direction that can get nearest to the goal, and how near
        for i in range(len(angles)):
            dx, dy = math.cos(angles[i]), math.sin(angles[i])
            runs[i] = free_run(points, count, dx, dy, radius + 2 * MARGIN, sight - radius)
            run = min(runs[i], max(goals[robot, 0] * dx + goals[robot, 1] * dy, 0.0))
            left = math.sqrt((goals[robot, 0] - run * dx) ** 2 + (goals[robot, 1] - run * dy) ** 2)
            if left < reachable:
                best, reachable = i, left
        if reachable < own["nearest"] - radius or (
            not own["side"]
            and reading["goal_distance"] > own["nearest"] + 4 * radius
            and reachable < own["nearest"] + radius
        ):
            own["nearest"], own["side"], own["nearer_at"] = min(reachable, own["nearest"]), 0, reading["stamp"]
        if not own["side"] and reading["stamp"] - own["nearer_at"] > patience:  # a local minimum
            own["side"] = 1 if reading["goal_bearing"] > 0 else -1
        angle = (
            reading["goal_bearing"]
            if reachable >= reading["goal_distance"] - 1e-6 and abs(reading["goal_bearing"]) > angles[-1]
            else angles[best]
        )
        if own["side"]:  # sweep from the wall's side towards the other, to the first opening past an obstacle
            angle, blocked = own["side"] * math.pi / 2, False
            for step in range(len(angles)):
                i = len(angles) - 1 - step if own["side"] > 0 else step
                if runs[i] < gap:
                    angle, blocked = -own["side"] * 3.0, True
                elif blocked:
                    angle = angles[i]
                    break
            if not blocked:
                angle = reading["goal_bearing"]
        distance = min(reading["goal_distance"], 6 * radius)
        targets[robot, 0, 0], targets[robot, 0, 1] = distance * math.cos(angle), distance * math.sin(angle)


class TangentBug(WaypointSteering):
    """Heads for the visible point nearest the goal. At a dead end it follows the wall until it sees a nearer one."""

    name = "bug"
    SEARCH = WaypointSteering.SEARCH | {"patience": (0.5, 8.0), "gap": (2.0, 10.0)}

    def start(self, robot: Robot, count: int) -> None:
        super().start(robot, count)
        self.radius, self.max_range, self.points = (
            robot.girth.passing,
            robot.lidar.max_range,
            np.zeros((robot.lidar.beams, 2)),
        )
        self._patience = self.weights["patience"] * max(1, 3.4 * self.radius / robot.top_speed)
        self._angles = np.linspace(-1, 1, DIRECTIONS) * min(robot.lidar.angles[-1], 2.2)
        self._memory, self._targets = np.zeros(count, _MEMORY), np.zeros((count, 1, 2))

    def waypoints(self, readings: Readings) -> np.ndarray:
        bins = readings.perceive(BinnedScan)
        _aim(
            bins.ranges, bins.directions, self._angles, readings.status, goal_points(readings), self.radius,
            float(min(30 * self.radius, self.max_range)), float(self._patience), self.weights["gap"] * self.radius,
            self.points, np.empty(DIRECTIONS), self._memory, self._targets,
        )  # fmt: skip
        return self._targets
