"""A batch of episodes as learners and Gymnasium see it: observations in, actions out."""

from typing import Protocol

import numpy as np

from simulator.encoders import Observation, make_encoder
from simulator.simulation import Share, Simulation


class Task(Protocol):
    """N episodes in step. All arrays are overwritten in place.

    The step that ends an episode leaves its final observation. The next step ignores that
    robot's action and pays nothing: it starts a new episode, or waits if the task does not restart.
    """

    observations: np.ndarray  # (N, size) float32
    allowed: np.ndarray  # (N, actions) bool
    rewards: np.ndarray  # (N,) float32
    outcomes: np.ndarray  # (N,) RUNNING, GOAL, COLLISION or TIMEOUT

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None: ...

    def step(self, actions: np.ndarray) -> None: ...


class NavigationTask:
    """A simulation seen through an encoder."""

    def __init__(self, simulation: Simulation, observation: Observation) -> None:
        self.simulation = simulation
        self.encoder = make_encoder(observation, simulation.robot, simulation.count)
        self.observations = self.encoder.observations
        self.allowed = self.encoder.allowed
        self.rewards = simulation.rewards
        self.outcomes = simulation.outcomes

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        self.encoder.encode(self.simulation.reset(seed, episodes))

    def step(self, actions: np.ndarray) -> None:
        self.encoder.encode(self.simulation.step(actions))

    @property
    def divisible(self) -> bool:
        """Whether threads may each `step_share`. Exploring and perceiving work on the whole batch."""
        return not (self.simulation.explores or self.encoder.perceives)

    def step_share(self, actions: np.ndarray, share: Share) -> None:
        self.encoder.encode(self.simulation.step(actions, share=share), *share[:2])
