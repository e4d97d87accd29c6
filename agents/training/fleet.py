"""Trains one policy on many kinds of robot at once."""

from collections.abc import Sequence

import numpy as np

from agents.training.monitor import MonitoredTask
from core.simd import aligned_zeros
from robot.perception.prospects import FEATURES


class Fleet:
    """Tasks that observe prospects, as one. A robot with fewer actions has its rows repeated, and masked.

    Its robots take turns row by row, so that each member of a population meets them all.

    Args:
        turns: how many rows in each turn belong to each task.
    """

    per_action = True

    def __init__(self, tasks: Sequence[MonitoredTask], turns: Sequence[int]) -> None:
        self.tasks, count = tasks, sum(len(task.rewards) for task in tasks)
        owners, actions = (
            np.resize(np.repeat(np.arange(len(tasks)), turns), count),
            max(task.allowed.shape[1] for task in tasks),
        )
        self._rows = [np.flatnonzero(owners == i) for i in range(len(tasks))]
        self.observations, self.allowed = aligned_zeros(count, actions * FEATURES), np.zeros((count, actions), bool)
        self.rewards, self.outcomes = np.zeros(count, np.float32), np.zeros(count, np.int64)

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        for i, (task, rows) in enumerate(zip(self.tasks, self._rows, strict=True)):
            task.reset(seed + i, None if episodes is None else episodes[rows])
        self._gather()

    def step(self, actions: np.ndarray) -> None:
        for task, rows in zip(self.tasks, self._rows, strict=True):
            task.step(actions[rows])
        self._gather()

    def _gather(self) -> None:
        for task, rows in zip(self.tasks, self._rows, strict=True):
            self.observations[rows] = task.observations.take(np.arange(self.observations.shape[1]), axis=1, mode="wrap")
            self.allowed[rows, : task.allowed.shape[1]] = task.allowed
            self.rewards[rows], self.outcomes[rows] = task.rewards, task.outcomes
