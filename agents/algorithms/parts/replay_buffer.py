"""DQN's replay buffer."""

from typing import NamedTuple

import numpy as np
import torch

from core.compiling import kernel
from core.task import Outcome, Task


class Sample(NamedTuple):
    """B stretches of up to `lookahead` steps."""

    observations: np.ndarray  # (B, size) at the start
    action_masks: np.ndarray  # (B, actions) there
    actions: np.ndarray  # (B,) the first action
    returns: np.ndarray  # (B,) the discounted rewards along the stretch
    next_observations: np.ndarray  # (B, size) at the end
    next_action_masks: np.ndarray  # (B, actions)
    next_discounts: np.ndarray  # (B,) the discount on the value there: 0 after a goal or a collision


@kernel
def _follow(
    rewards: np.ndarray, outcomes: np.ndarray, stride: int, steps: int, discount: float, draws: np.ndarray,
    places: np.ndarray, sums: np.ndarray,
) -> int:  # fmt: skip
    """Follow each of `draws` that is a real transition for `steps`, or to its episode's end. Returns how many were.

    (2, B) `places` gets each stretch's first and last place, and `sums` its return and the discount after it.
    """
    found = 0
    for draw in draws:
        first = at = draw % len(rewards)
        if outcomes[first] != Outcome.RUNNING or found == places.shape[1]:
            continue
        total, weight = 0.0, 1.0
        for _ in range(steps):
            if outcomes[at] == Outcome.RUNNING:
                total, weight, at = total + weight * rewards[at], weight * discount, at + stride
                at -= len(rewards) * (at >= len(rewards))
        places[0, found], places[1, found] = first, at
        sums[0, found], sums[1, found] = total, weight * (outcomes[at] in (Outcome.RUNNING, Outcome.TIMEOUT))
        found += 1
    return found


class ReplayBuffer:
    """A ring of steps of every robot, in order, so each observation is stored once.

    Observations are kept in half precision, which is finer than the lidar's noise, and halves the memory to fetch.
    """

    def __init__(self, task: Task, capacity: int, lookahead: int, discount: float) -> None:
        self.task, self.lookahead, self.discount = task, lookahead, discount
        self.count = len(task.observations)
        self.size = max(capacity // self.count, 2 * lookahead) * self.count
        self.observations = np.zeros((self.size, task.observations.shape[1]), np.float16)
        self.action_masks = np.zeros((self.size, task.allowed.shape[1]), bool)
        self.outcomes, self.actions = np.zeros((2, self.size), np.int8)
        self.rewards = np.zeros(self.size, np.float32)
        self.stored = 0

    def step(self, actions: np.ndarray) -> None:
        """Step the task, and remember it."""
        task, rows = self.task, slice(self.stored % self.size, self.stored % self.size + self.count)
        torch.from_numpy(self.observations[rows]).copy_(torch.from_numpy(task.observations))  # NumPy converts slowly
        self.action_masks[rows], self.outcomes[rows] = task.allowed, task.outcomes
        task.step(actions)
        self.actions[rows], self.rewards[rows] = actions, task.rewards
        self.stored += self.count

    def sample(self, count: int, rng: np.random.Generator) -> Sample | None:
        """Up to `count` stretches, none of which crosses the end of an episode; None if there are none yet."""
        oldest, stop = max(self.stored - self.size, 0), self.stored - self.lookahead * self.count
        if stop <= oldest:
            return None
        draws, places, sums = (
            rng.integers(oldest, stop, 2 * count),
            np.empty((2, count), np.int64),
            np.empty((2, count), np.float32),
        )
        found = _follow(self.rewards, self.outcomes, self.count, self.lookahead, self.discount, draws, places, sums)
        if not found:
            return None
        places, sums = places[:, :found], sums[:, :found]
        observations = torch.from_numpy(self.observations.take(places, axis=0)).float().numpy()
        action_masks = self.action_masks.take(places, axis=0)
        actions = self.actions.take(places[0]).astype(np.int64)
        return Sample(observations[0], action_masks[0], actions, sums[0], observations[1], action_masks[1], sums[1])
