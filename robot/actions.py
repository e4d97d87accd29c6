"""Adapters between a robot's velocities and its actions: the numbers in its table, or a continuous pair."""

from typing import Any, NamedTuple

import numpy as np

from core.compiling import kernel
from robot.model import Robot
from robot.readings import NO_ACTION

VOTE_WIDTH = 0.2  # of the limits: how far from a continuous driver's velocities an action still gets its vote


class ActionTable(NamedTuple):
    velocities: np.ndarray  # (actions + 1, 2) m/s and rad/s; the last row, NO_ACTION's, stands still
    substitutes: np.ndarray  # (actions, actions) for each action, all actions from the most alike to the least


def action_table(robot: Robot) -> ActionTable:
    substitutes = [action_gaps(robot, *action).argsort(kind="stable") for action in robot.actions]
    return ActionTable(np.array([*robot.actions, (0, 0)], float), np.array(substitutes, np.int64))


def action_gaps(robot: Robot, speed: float, turn_rate: float) -> np.ndarray:
    """(actions,) how unlike the given velocities each action is."""
    scale = (robot.top_speed, robot.top_turn_rate or 1.0)
    return np.asarray(np.linalg.norm((np.array(robot.actions) - (speed, turn_rate)) / scale, axis=1))


def nearness(velocities: Any, table: Any, limits: Any) -> Any:
    """(N, actions) logits for how near (N, 2) velocities are to each action in a table. Arrays or tensors."""
    return (((velocities[:, None] - table) / limits) ** 2).sum(axis=2) / (-2 * VOTE_WIDTH**2)


def blend(probabilities: Any, table: Any) -> Any:
    """(N, 2) the weighted means of a table's actions. Unlike a matrix product, it rounds alike in any batch."""
    return (probabilities[:, :, None] * table).sum(axis=1)


class ContinuousActions:
    """A speed and a turn rate, each scaled so that -1 and 1 are the robot's limits.

    Attributes:
        table: (actions, 2) the velocities of the robot's own actions. `scaled_table` has them scaled.
        limits: (2,) the top speed and turn rate in that table.
    """

    def __init__(self, robot: Robot) -> None:
        self.table, self.limits = np.array(robot.actions), np.array([robot.top_speed, robot.top_turn_rate or 1.0])
        drive = robot.drive
        slowest, fastest = drive.speed if drive else (min(self.table[:, 0].min(), 0), robot.top_speed)
        sharpest = drive.turn_rate if drive else robot.top_turn_rate
        self._middle = np.array([(slowest + fastest) / 2, 0])
        self._half = np.array([(fastest - slowest) / 2, sharpest])
        self._rim = np.array([1, drive.wheel_separation / 2 if drive else 0]) / max(fastest, -slowest)
        self.scaled_table = ((self.table - self._middle) / np.maximum(self._half, 1e-9)).astype(np.float32)

    def velocities(self, actions: np.ndarray) -> np.ndarray:
        """(N, 2) m/s and rad/s for scaled actions."""
        return self.limited(self._middle + self._half * actions)

    def limited(self, velocities: np.ndarray) -> np.ndarray:
        """(N, 2) velocities that the drive permits. Where a wheel would be too fast, the arc is driven slower."""
        within = velocities.clip(self._middle - self._half, self._middle + self._half)
        return np.asarray(within / np.maximum(np.abs(within) @ self._rim, 1)[:, None])

    def nearness(self, velocities: np.ndarray) -> np.ndarray:
        return np.asarray(nearness(velocities, self.table, self.limits), np.float32)


def undoing_turns(robot: Robot) -> np.ndarray:
    """(actions + 1, actions) whether an action turns back on the spot after another. The last row is for none."""
    spins = np.array([*(0 if speed else turn for speed, turn in robot.actions), 0])
    return np.asarray(spins[:, None] * spins[:-1] < 0)


@kernel
def look_up(
    actions: np.ndarray, first: int, stop: int, table: ActionTable, allowed: np.ndarray, finished: np.ndarray,
    driven: np.ndarray, decisions: np.ndarray, velocities: np.ndarray,
) -> bool:  # fmt: skip
    """Fill rows `first` to `stop` of (N, 2) `velocities`. An unknown action changes nothing, and gives False.

    A forbidden action is replaced by the most similar allowed one. (N,) `driven` gets the result, and `decisions`
    counts up, except where `finished`.
    """
    for action in actions:
        if not NO_ACTION <= action < allowed.shape[1]:
            return False
    for robot in range(first, stop):
        action = wish = NO_ACTION if finished[robot] else actions[robot]
        if wish != NO_ACTION and not allowed[robot, wish]:
            for action in table.substitutes[wish]:
                if allowed[robot, action]:
                    break
        if not finished[robot]:
            driven[robot], decisions[robot] = action, decisions[robot] + 1
        velocities[robot, 0], velocities[robot, 1] = table.velocities[action, 0], table.velocities[action, 1]
    return True
