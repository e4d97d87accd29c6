"""On-policy experience and the loss terms that the actor-critics share."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.settings import ActorCriticSettings
from agents.networks.network import Network
from agents.networks.perceptron import Perceptron, sample, softmax
from core.compiling import kernel
from core.task import Outcome, Task

FORBIDDEN = -1e9  # added to the preference for an action that the guard forbids


class Batch(NamedTuple):
    """B transitions."""

    observations: Tensor  # (B, size)
    bars: Tensor  # (actions, B) FORBIDDEN where the guard forbade an action, and otherwise 0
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
            future = values[t + 1, robot] if outcome in (Outcome.RUNNING, Outcome.TIMEOUT) else 0
            later = out[t + 1, robot] if outcome == Outcome.RUNNING and t + 1 < len(rewards) else 0
            out[t, robot] = rewards[t, robot] + discount * (future + gae_lambda * later) - values[t, robot]


@kernel
def _gather(
    numbers: np.ndarray, normalise: bool, allowed: np.ndarray, actions: np.ndarray, probabilities: np.ndarray,
    advantages: np.ndarray, values: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill (3 + actions, B) `out` with the numbered transitions' log probabilities, advantages, returns and bars."""
    total = squares = 0.0
    for i, at in enumerate(numbers):
        out[0, i], out[1, i], out[2, i] = (
            math.log(probabilities[at, actions[at]]),
            advantages[at],
            advantages[at] + values[at],
        )
        total, squares = total + advantages[at], squares + np.float64(advantages[at]) ** 2
        for action in range(allowed.shape[1]):
            out[3 + action, i] = FORBIDDEN * (not allowed[at, action])
    mean = total / len(numbers)
    scale = 1 / (math.sqrt(max(squares / len(numbers) - mean * mean, 0)) + 1e-8)
    for i in range(len(numbers) * (normalise and len(numbers) > 1)):
        out[1, i] = (out[1, i] - mean) * scale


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
        kept = (self._observations, self._allowed, self._actions, self._probabilities, self._advantages, self._values)
        self._by_number = [array.reshape(-1, *array.shape[2:]) for array in kept]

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
        return np.flatnonzero(self._outcomes[:-1] == Outcome.RUNNING)

    def _evaluate(self, t: int) -> np.ndarray:
        outputs = [stack(self.task.observations) for stack in self._stacks]
        self._values[t], self._outcomes[t] = outputs[-1][:, -1], self.task.outcomes
        return outputs[0]

    def batch(self, numbers: np.ndarray) -> Batch:
        """The numbered transitions of the last `collect`."""
        observations, allowed, actions, probabilities, advantages, values = self._by_number
        rows = np.empty((3 + allowed.shape[1], len(numbers)), np.float32)
        _gather(numbers, self.settings.normalise_advantages, allowed, actions, probabilities, advantages, values, rows)
        parts = (observations.take(numbers, axis=0), rows[3:], actions.take(numbers), *rows[:3])
        return Batch(*map(torch.from_numpy, parts))


class Terms(NamedTuple):
    taken: Tensor  # (B,) log probabilities of the batch's actions now
    values: Tensor  # (B,)
    entropy: float  # mean, in nats
    penalty: Tensor  # the weighted value error, less the weighted entropy


def loss_terms(
    network: Network, batch: Batch, settings: ActorCriticSettings, trace: list[tuple[Tensor, Tensor]] | None = None
) -> Terms:
    """Everything in an actor-critic's loss but its policy term."""
    preferences, values = network(batch.observations, trace)
    log_probabilities = (preferences.T + batch.bars).log_softmax(dim=0)  # with actions first, this is vector work
    certainty = (log_probabilities.exp() * log_probabilities).sum()
    value_error = torch.nn.functional.mse_loss(values, batch.returns)
    penalty = (settings.value_weight * value_error).add(certainty, alpha=settings.entropy_weight / len(batch.actions))
    taken = log_probabilities.gather(0, batch.actions[None]).squeeze(0)
    return Terms(taken, values, -certainty.item() / len(batch.actions), penalty)
