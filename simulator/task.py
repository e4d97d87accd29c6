"""A batch of episodes as learners and Gymnasium see it: observations in, actions out."""

import numpy as np

from robot.perception.observations import make_encoder
from robot.perception.observations.encoder import Observation
from simulator.simulation import Simulation
from simulator.step import Share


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
        self.encoder.encode(self.simulation.step(actions, share=share), share.first, share.stop)
