"""Where a robot has been told to go, and why it is not getting there."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from core.errors import UserError
from robot.model import Robot
from robot.perception.mapping.guidance import GridPlanner

type Goal = Sequence[float] | Sequence[Sequence[float]] | np.ndarray
MAX_WAYPOINTS = 10_000
SAME_GOAL = 1.0  # m by which localisation may move a goal
PASSED, HOLDS = 0.5, 0.2  # m: near enough to a waypoint, and how far beyond its radius an arrival holds
FACING, STILL_FACING = 0.06, 0.25  # radians, likewise
STALLED, MOVED = 2.0, 3.0  # s besides turning round and driving so many radii, which backing off does not reach
AT_THE_WALL, SURE_AFTER, SEALED_FOR = 1.2, 2.0, 30.0  # m and s: to see that a wall is there, and to believe the map
LINGER = 12.0  # s for which someone who was near may still be what is in the way
GROUND, FRUITLESS = 0.75, 25.0  # m of a square of ground, and m that could have been driven without reaching a new one


def as_waypoints(goal: Goal) -> np.ndarray:
    """(K, 3) x, y and heading, which is inf where there is none. A copy, so that the caller may change theirs."""
    try:
        rows: Any = [goal] if len(goal) and np.ndim(goal[0]) == 0 else goal
        points = np.array([(*row, math.inf) if len(row) == 2 else row for row in rows], float)
        if points.ndim == 2 and points.shape[1] == 3 and len(points) <= MAX_WAYPOINTS:
            return points
    except TypeError, ValueError, KeyError:
        pass
    raise UserError(f"a goal is (x, y), (x, y, heading), or a list of 1 to {MAX_WAYPOINTS:,} such, not {goal!r:.80}.")


class Errand:
    """One list of waypoints. Only the last one's heading counts.

    Attributes:
        number: of the waypoint that is next.
        is_out_of_reach: whether the robot has found no way to it.
    """

    def __init__(self, waypoints: np.ndarray, robot: Robot, radius: float) -> None:
        self.waypoints, self.number, self._robot, self._radius = waypoints, 0, robot, radius
        self.has_arrived = self._is_facing = False
        self._alone_for = math.inf
        self._hope()

    def _hope(self) -> None:
        self.is_out_of_reach, self._stamp = False, math.nan
        self._anchor, self._still_for = complex(math.inf), 0.0
        self._ground, self._fruitless_for, self._sealed_for = set[tuple[int, int]](), 0.0, 0.0

    @property
    def is_last(self) -> bool:
        return self.number == len(self.waypoints) - 1

    def goes_on_as(self, waypoints: np.ndarray) -> bool:
        """Whether these are the same, as localisation has moved them, and if so take them. One may be appended."""
        known = len(self.waypoints)
        if len(waypoints) < known:
            return False
        moved = np.hypot(*(waypoints[:known, :2] - self.waypoints[:, :2]).T)
        if moved[self.number] > SAME_GOAL and not (known > 1 and self._is_rigid(waypoints)):
            return False
        if moved[self.number] > self._radius and self.is_out_of_reach:
            self._hope()
        self.waypoints = waypoints
        return True

    def _is_rigid(self, waypoints: np.ndarray) -> bool:
        old, new = (points[: len(self.waypoints), :2] @ (1, 1j) for points in (self.waypoints, waypoints))
        turn = np.angle(((new - new[0]) * (old - old[0]).conj()).sum())
        return bool(abs(turn) < 0.5 and np.abs((old - old[0]) * np.exp(1j * turn) - (new - new[0])).max() < 0.01)

    def move_on(self, x: float, y: float) -> bool:
        """For a robot at (x, y). Returns whether it has just passed a waypoint."""
        number = self.number
        while not self.is_last and math.dist(self.waypoints[self.number, :2], (x, y)) < max(self._radius, PASSED):
            self.number += 1
            self._hope()
        radius = self._radius + HOLDS * self.has_arrived
        self.has_arrived = self.is_last and math.dist(self.waypoints[-1, :2], (x, y)) < radius
        return self.number != number

    def turn_left(self, heading: float) -> float:
        """Radians that an arrived robot has yet to turn; 0 once it faces the right way."""
        wanted = self.waypoints[-1, 2]
        error = math.remainder(wanted - heading, math.tau) if math.isfinite(wanted) else 0.0
        self._is_facing = abs(error) < (STILL_FACING if self._is_facing else FACING)
        return 0.0 if self._is_facing else error

    @property
    def is_stalled(self) -> bool:
        robot = self._robot
        return self._still_for > STALLED + math.pi / (robot.top_turn_rate or 1) + MOVED * robot.radius / robot.top_speed

    @property
    def is_among_people(self) -> bool:
        return self._alone_for < LINGER

    def review(self, planner: GridPlanner, reading: np.void, is_crowded: bool) -> None:
        """Call for each scan while the robot is under way."""
        robot, here, seconds = self._robot, complex(reading["x"], reading["y"]), reading["stamp"] - self._stamp
        self._stamp, seconds = reading["stamp"], seconds if seconds < 1 else 0.0
        self._still_for += seconds
        self._alone_for = 0.0 if is_crowded else self._alone_for + seconds
        is_crowded = self.is_among_people
        if abs(here - self._anchor) > MOVED * robot.radius:
            self._anchor, self._still_for = here, 0.0
        square = round(here.real / GROUND), round(here.imag / GROUND)
        self._fruitless_for = (self._fruitless_for + seconds * (not is_crowded)) * (square in self._ground)
        self._ground.add(square)
        goal = here + reading["goal_distance"] * np.exp(1j * (reading["heading"] + reading["goal_bearing"]))
        walls = planner.walls_on_plan(0) @ (1, 1j)
        walls = walls[np.abs(walls - goal) > self._radius - planner.cell / 2]
        if len(walls):
            is_near = np.abs(walls - here).min() < AT_THE_WALL + robot.radius and not is_crowded
            self._sealed_for = min(self._sealed_for + seconds * (SEALED_FOR / SURE_AFTER if is_near else 1), SEALED_FOR)
        else:
            self._sealed_for = max(self._sealed_for - seconds * SEALED_FOR, 0)
        is_sealed = self._sealed_for >= SEALED_FOR or (self.is_out_of_reach and self._sealed_for > 0)
        if is_sealed:  # it will go on if the way opens
            self._fruitless_for = 0.0
        self.is_out_of_reach = is_sealed or self._fruitless_for > FRUITLESS / min(robot.top_speed, 0.7)
