"""On-policy experience and the loss terms that the actor-critics share."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.network import Network, log_policy
from agents.perceptron import Perceptron, sample, softmax
from agents.settings import ActorCriticSettings
from simulator.kernels.jit import kernel
from simulator.kernels.rewards import RUNNING, TIMEOUT
from simulator.task import Task


class Batch(NamedTuple):
    """B transitions."""

    observations: Tensor  # (B, size)
    allowed: Tensor  # (B, actions)
    actions: Tensor  # (B,)
    log_probabilities: Tensor  # (B,) of those actions, when they were taken
    advantages: Tensor  # (B,)
    returns: Tensor  # (B,)


@kernel
def estimate_advantages(
    rewards: np.ndarray, values: np.ndarray, outcomes: np.ndarray, discount: float, gae_lambda: float, out: np.ndarray
) -> None:
    """Generalised advantage estimation (Schulman et al., 2016).

    `rewards` and `out` are (T, N); `values` and `outcomes` are (T + 1, N), before each step and
    after the last. A time limit cuts the sum, but the value of its final observation still counts.
    """
    for t in range(len(rewards) - 1, -1, -1):
        for robot in range(rewards.shape[1]):
            outcome = outcomes[t + 1, robot]
            future = values[t + 1, robot] if outcome in (RUNNING, TIMEOUT) else 0
            later = out[t + 1, robot] if outcome == RUNNING and t + 1 < len(rewards) else 0
            out[t, robot] = rewards[t, robot] + discount * (future + gae_lambda * later) - values[t, robot]


class Rollout:
    """Collects `settings.rollout` steps of every robot under the network's current policy."""

    def __init__(self, task: Task, network: Network, settings: ActorCriticSettings, rng: np.random.Generator) -> None:
        self.task, self.settings, self.rng = task, settings, rng
        steps, (count, actions) = settings.rollout, task.allowed.shape
        self._stacks = [
            Perceptron(network.architecture, network.array, count, stack)
            for stack in range(len(network.architecture.stacks))
        ]
        self._observations = np.zeros((steps, *task.observations.shape), np.float32)
        self._allowed = np.zeros((steps, count, actions), bool)
        self._probabilities = np.zeros((steps, count, actions), np.float32)
        self._actions = np.zeros((steps, count), np.int64)
        self._rewards, self._advantages = np.zeros((2, steps, count), np.float32)
        self._values = np.zeros((steps + 1, count), np.float32)
        self._outcomes = np.zeros((steps + 1, count), np.int8)

    def collect(self) -> np.ndarray:
        """Drive, and return the numbers of the real transitions: those that were not spent restarting."""
        task = self.task
        for t, uniforms in enumerate(self.rng.random(self._actions.shape)):
            softmax(self._evaluate(t), task.allowed, 1.0, self._probabilities[t])
            sample(self._probabilities[t], uniforms, self._actions[t])
            self._observations[t], self._allowed[t] = task.observations, task.allowed
            task.step(self._actions[t])
            self._rewards[t] = task.rewards
        self._evaluate(len(self._actions))
        estimate_advantages(
            self._rewards,
            self._values,
            self._outcomes,
            self.settings.discount,
            self.settings.gae_lambda,
            self._advantages,
        )
        return np.flatnonzero(self._outcomes[:-1] == RUNNING)

    def _evaluate(self, t: int) -> np.ndarray:
        outputs = [stack(self.task.observations) for stack in self._stacks]
        self._values[t], self._outcomes[t] = outputs[-1][:, -1], self.task.outcomes
        return outputs[0]

    def batch(self, numbers: np.ndarray) -> Batch:
        """The numbered transitions of the last `collect`."""

        def pick(array: np.ndarray) -> np.ndarray:
            return array.reshape(-1, *array.shape[2:]).take(numbers, axis=0)

        observations, allowed, actions = pick(self._observations), pick(self._allowed), pick(self._actions)
        probabilities, advantages, values = pick(self._probabilities), pick(self._advantages), pick(self._values)
        returns = advantages + values
        if self.settings.normalise_advantages and len(numbers) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        taken = np.log(probabilities[np.arange(len(numbers)), actions])
        return Batch(*map(torch.from_numpy, (observations, allowed, actions, taken, advantages, returns)))


class Terms(NamedTuple):
    taken: Tensor  # (B,) log probabilities of the batch's actions now
    values: Tensor  # (B,)
    entropy: Tensor  # mean, in nats
    penalty: Tensor  # the weighted value error, less the weighted entropy


def loss_terms(
    network: Network, batch: Batch, settings: ActorCriticSettings, trace: list[tuple[Tensor, Tensor]] | None = None
) -> Terms:
    """Everything in an actor-critic's loss but its policy term."""
    preferences, values = network(batch.observations, trace)
    log_probabilities = log_policy(preferences, batch.allowed)
    entropy = (log_probabilities.exp() * log_probabilities).sum() / -len(values)
    value_error = torch.nn.functional.mse_loss(values, batch.returns)
    penalty = settings.value_weight * value_error - settings.entropy_weight * entropy
    return Terms(log_probabilities.gather(0, batch.actions[None])[0], values, entropy.detach(), penalty)
