"""A batch of episodes as learners and Gymnasium see it: observations in, actions out."""

import numpy as np

from core.plugins import STOCK, Parts
from robot.driver import choose, continuous_actions
from robot.perception.observations import make_encoder
from robot.perception.observations.encoder import Observation
from simulator.own_reward import pay
from simulator.simulation import Simulation
from simulator.step import Share


class NavigationTask:
    """A simulation seen through an encoder. If it is `continuous`, its actions are (N, 2) `ContinuousActions`."""

    def __init__(
        self, simulation: Simulation, observation: Observation, parts: Parts = STOCK, continuous: bool = False
    ) -> None:
        self._continuous = continuous_actions(simulation.robot) if continuous else None
        self.scaled_table = self._continuous.scaled_table if self._continuous else None
        self.simulation, self._reward = simulation, parts.reward
        self.encoder = make_encoder(observation, simulation.robot, simulation.count, own=parts.observation)
        self.observations = self.encoder.observations
        self.per_action = observation.kind == "prospects" and not parts.observation
        self.allowed = self.encoder.allowed
        self.rewards = simulation.rewards
        self.outcomes = simulation.outcomes

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        self.encoder.encode(self.simulation.reset(seed, episodes))

    def step(self, actions: np.ndarray) -> None:
        before, exact = self.simulation.state.copy() if self._reward else None, None
        if self._continuous:
            exact = self._continuous.velocities(actions)
            actions = choose(self._continuous.nearness(exact), self.allowed)
        self.simulation.step(actions, exact=exact)
        if self._reward and before is not None:
            pay(self._reward, self.simulation, before)
        self.encoder.encode(self.simulation.readings)

    @property
    def divisible(self) -> bool:
        """Whether threads may each `step_share`. Exploring, remembering and users' functions need the whole batch."""
        remembers = self.simulation.guard or self.encoder.perceives or self._continuous
        return not (self.simulation.explores or remembers or self._reward)

    def step_share(self, actions: np.ndarray, share: Share) -> None:
        if self.divisible:
            self.encoder.encode(self.simulation.step(actions, share=share), share.first, share.stop)
        else:
            self.step(actions)
