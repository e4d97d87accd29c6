"""A robot's table of actions, as an adapter from an action's number to its velocities."""

from typing import NamedTuple

import numpy as np

from core.compiling import kernel
from robot.model import Robot
from robot.readings import NO_ACTION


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
