"""Episodes as a learner sees them."""

from enum import IntEnum
from typing import Protocol

import numpy as np


class Outcome(IntEnum):
    RUNNING = 0
    GOAL = 1
    COLLISION = 2
    TIMEOUT = 3


class Task(Protocol):
    """N episodes in step. All arrays are overwritten in place.

    The step that ends an episode leaves its final observation. The next step ignores that
    robot's action and pays nothing: it starts a new episode, or waits if the task does not restart.

    A continuous task has a `scaled_table` of shape (actions, 2), and takes (N, 2) actions on that scale.
    One that is made of like tasks, which threads may step apart, lists them as its `shares`.
    """

    observations: np.ndarray  # (N, size) float32
    allowed: np.ndarray  # (N, actions) the action mask
    rewards: np.ndarray  # (N,) float32
    outcomes: np.ndarray  # (N,) each an Outcome

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None: ...

    def step(self, actions: np.ndarray) -> None: ...
