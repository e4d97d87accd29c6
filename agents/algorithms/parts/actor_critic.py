"""What A2C, PPO and ACKTR share: gathering a rollout, and running the policy on it."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from agents.algorithms.parts.distributions import Distribution, Gaussian, MaskedCategorical
from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.rollout import Batch, Rollout
from agents.algorithms.settings import ActorCriticSettings
from agents.networks.architecture import Weights
from agents.networks.inference import NetworkMaker


def normalised(advantages: Tensor) -> Tensor:
    deviation, mean = torch.std_mean(advantages, correction=0)
    return (advantages - mean) / (deviation + 1e-8) if len(advantages) > 1 else advantages


class ActorCritic[S: ActorCriticSettings](Learner):
    """A continuous policy is a Gaussian, whose mean is the allowed actions' velocities weighted by the softmax.

    The same network thus serves both kinds of action, and its mean stays within the drive's limits.
    """

    def __init__(
        self, settings: S, make_task: TaskMaker, seed: int, network: NetworkMaker | None, device: str = "cpu"
    ) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed, network, device)
        self.settings = settings
        self.log_deviation = nn.Parameter(torch.full((2,), math.log(settings.initial_deviation), device=self.device))
        if self.architecture.continuous:
            self.parameters["log_deviation"] = self.log_deviation
        self.rollout = Rollout(self.task, self.inference, settings, self.rng, self.scaled_table)
        self.optimiser = self.make_optimiser()

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters.values(), eps=1e-5, fused=True)

    def collect(self) -> int:
        """Fill the rollout. Returns how many transitions it holds."""
        return self.rollout.collect(self.weights, self.log_deviation.detach().cpu())

    def evaluate(self, batch: Batch) -> tuple[Distribution, Tensor]:
        """The policy's distribution over each transition's actions, and its (B,) values."""
        if history := batch.history:
            logits, values, _ = self.policy(history.observations, history.memory, history.goes_on)
            logits, values = logits[history.goes_on.flatten()], values[history.goes_on.flatten()]
        else:
            logits, values = self.policy(batch.observations)
        choice = MaskedCategorical(logits, batch.action_masks)
        if self.scaled_table is None:
            return choice, values
        return Gaussian(choice.log_probs.exp().T @ self.tensor(self.scaled_table), self.log_deviation), values

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"log_deviation": self.log_deviation.numpy(force=True)}

    def restore(self, state: Weights) -> None:
        super().restore(state)
        if self.architecture.continuous:
            self.log_deviation.detach().copy_(torch.tensor(state["log_deviation"]))
