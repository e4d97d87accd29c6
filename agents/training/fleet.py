"""Joins several tasks into one: to train a policy on many kinds of robot, or to step its robots on many cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from agents.training.monitor import MonitoredTask
from core.simd import aligned_zeros
from core.task import Task


def rows_of(turns: Sequence[int], count: int) -> list[np.ndarray]:
    """Each task's share of `count` rows, when they take so many in turn. A task that gets none is left out."""
    owners = np.resize(np.repeat(np.arange(len(turns)), turns), count)
    return [np.flatnonzero(owners == task) for task in np.unique(owners)]


class Fleet:
    """Tasks as one. If they observe prospects, a robot with fewer actions has its rows repeated, and masked.

    Its robots take turns row by row, so that each member of a population meets them all. No task shares anything that
    changes with another, so the order in which threads step them makes no difference.

    Args:
        rows: those of each task, from `rows_of`.
    """

    def __init__(self, tasks: Sequence[MonitoredTask], rows: Sequence[np.ndarray], threads: int = 1) -> None:
        self.tasks, count = tasks, sum(len(task.rewards) for task in tasks)
        self.per_action, self.scaled_table = tasks[0].per_action, tasks[0].scaled_table
        self._rows = rows
        self.observations = aligned_zeros(count, max(task.observations.shape[1] for task in tasks))
        self.allowed = np.zeros((count, max(task.allowed.shape[1] for task in tasks)), bool)
        self.rewards, self.outcomes = np.zeros(count, np.float32), np.zeros(count, np.int64)
        are_alike = len({task.simulation.robot for task in tasks}) == 1
        self.shares: Sequence[Task] = tasks if are_alike and threads > 1 else ()
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        def reset_one(i: int) -> None:
            if episodes is None:
                self.tasks[i].reset(seed + i)
            else:
                self.tasks[i].reset(seed, episodes[self._rows[i]])
            self._gather(i)

        list(self._map(reset_one, range(len(self.tasks))))

    def step(self, actions: np.ndarray) -> None:
        def step_one(i: int) -> None:
            self.tasks[i].step(actions[self._rows[i]])
            self._gather(i)

        list(self._map(step_one, range(len(self.tasks))))

    def _gather(self, i: int) -> None:
        task, rows, width = self.tasks[i], self._rows[i], self.observations.shape[1]
        own = task.observations
        self.observations[rows] = own if own.shape[1] == width else own.take(np.arange(width), axis=1, mode="wrap")
        self.allowed[rows, : task.allowed.shape[1]] = task.allowed
        self.rewards[rows], self.outcomes[rows] = task.rewards, task.outcomes
