"""Tabular Q-learning (Watkins, 1989), for tasks whose observation is one-hot."""

import numpy as np

from core.compiling import kernel
from core.task import Outcome, Task


@kernel
def back_up(
    values: np.ndarray, cells: np.ndarray, actions: np.ndarray, rewards: np.ndarray, arrivals: np.ndarray,
    before: np.ndarray, after: np.ndarray, discount: float, rate: float,
) -> None:  # fmt: skip
    """Move (cells, actions) `values` towards each transition's target. `before` and `after` are its outcomes."""
    for i in range(len(cells)):
        if before[i] == Outcome.RUNNING:
            best = -np.inf
            for value in values[arrivals[i]]:
                best = max(best, value)
            target = rewards[i] + discount * best * (after[i] in (Outcome.RUNNING, Outcome.TIMEOUT))
            values[cells[i], actions[i]] += rate * (target - values[cells[i], actions[i]])


class QLearning:
    """Epsilon-greedy. Both epsilon and the rate fall linearly over the run."""

    def __init__(self, task: Task, rate: float, discount: float, seed: int) -> None:
        self.task, self.rate, self.discount, self.rng = task, rate, discount, np.random.default_rng(seed)
        self.values = np.zeros((task.observations.shape[1], task.allowed.shape[1]))
        task.reset(seed)

    def update(self, progress: float) -> None:
        task = self.task
        cells, before = task.observations.argmax(axis=1), task.outcomes.copy()
        exploring = self.rng.random(len(cells)) < max(1 - 2 * progress, 0.05)
        actions = np.where(
            exploring, self.rng.integers(self.values.shape[1], size=len(cells)), self.values[cells].argmax(axis=1)
        )
        task.step(actions)
        arrivals = task.observations.argmax(axis=1)
        transitions = (cells, actions, task.rewards, arrivals, before, task.outcomes.copy())
        back_up(self.values, *transitions, self.discount, self.rate * (1 - progress))
