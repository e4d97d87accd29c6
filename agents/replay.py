"""DQN's memory of recent steps."""

from typing import NamedTuple

import numpy as np

from simulator.kernels.jit import kernel
from simulator.kernels.rewards import RUNNING, TIMEOUT
from simulator.task import Task


class Sample(NamedTuple):
    """B stretches of up to `lookahead` steps."""

    observations: np.ndarray  # (B, size) at the start
    allowed: np.ndarray  # (B, actions) there
    actions: np.ndarray  # (B,) the first action
    returns: np.ndarray  # (B,) the discounted rewards along the stretch
    next_observations: np.ndarray  # (B, size) at the end
    next_allowed: np.ndarray  # (B, actions)
    next_weights: np.ndarray  # (B,) the discount on the value there: 0 after a goal or a collision


@kernel
def _look_ahead(
    rewards: np.ndarray, outcomes: np.ndarray, stride: int, steps: int, discount: float, places: np.ndarray,
    returns: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    """Move each of `places` on by `steps`, or to its episode's end, summing the rewards on the way."""
    for i in range(len(places)):
        at, total, weight = places[i], 0.0, 1.0
        for _ in range(steps):
            if outcomes[at] == RUNNING:
                total, weight, at = total + weight * rewards[at], weight * discount, at + stride
                at -= len(rewards) * (at >= len(rewards))
        places[i], returns[i], weights[i] = at, total, weight * (outcomes[at] in (RUNNING, TIMEOUT))


class Replay:
    """A ring of steps of every robot, in order, so each observation is stored once."""

    def __init__(self, task: Task, capacity: int, lookahead: int, discount: float) -> None:
        self.task, self.lookahead, self.discount = task, lookahead, discount
        self.count = len(task.observations)
        self.size = max(capacity // self.count, 2 * lookahead) * self.count
        self.observations = np.zeros((self.size, task.observations.shape[1]), np.float32)
        self.allowed = np.zeros((self.size, task.allowed.shape[1]), bool)
        self.outcomes, self.actions = np.zeros((2, self.size), np.int8)
        self.rewards = np.zeros(self.size, np.float32)
        self.stored = 0

    def step(self, actions: np.ndarray) -> None:
        """Step the task, and remember it."""
        task, rows = self.task, slice(self.stored % self.size, self.stored % self.size + self.count)
        self.observations[rows], self.allowed[rows], self.outcomes[rows] = (
            task.observations,
            task.allowed,
            task.outcomes,
        )
        task.step(actions)
        self.actions[rows], self.rewards[rows] = actions, task.rewards
        self.stored += self.count

    def sample(self, count: int, rng: np.random.Generator) -> Sample | None:
        """Up to `count` stretches, none of which crosses the end of an episode; None if there are none yet."""
        oldest, stop = max(self.stored - self.size, 0), self.stored - self.lookahead * self.count
        if stop <= oldest:
            return None
        first = rng.integers(oldest, stop, 2 * count) % self.size
        first = first[self.outcomes[first] == RUNNING][:count]
        if not len(first):
            return None
        last, (returns, weights) = first.copy(), np.empty((2, len(first)), np.float32)
        _look_ahead(self.rewards, self.outcomes, self.count, self.lookahead, self.discount, last, returns, weights)
        observations, following = self.observations.take(first, axis=0), self.observations.take(last, axis=0)
        return Sample(
            observations,
            self.allowed.take(first, axis=0),
            self.actions[first].astype(np.int64),
            returns,
            following,
            self.allowed.take(last, axis=0),
            weights,
        )
