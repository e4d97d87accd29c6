"""On-policy experience, for the actor-critics."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.settings import ActorCriticSettings
from agents.networks.architecture import Weights
from agents.networks.inference import Inference
from core.compiling import kernel
from core.task import Outcome, Task
from robot.driver import softmax


class Batch(NamedTuple):
    """B transitions."""

    observations: Tensor  # (B, size)
    action_masks: Tensor  # (B, actions) true where an action was allowed
    actions: Tensor  # (B,)
    log_probs: Tensor  # (B,) of those actions, when they were taken
    advantages: Tensor  # (B,)
    returns: Tensor  # (B,)

    @property
    def size(self) -> int:
        return len(self.actions)

    def take(self, rows: np.ndarray) -> Batch:
        return Batch(*(torch.from_numpy(part.numpy().take(rows, axis=0)) for part in self))


class MaskedCategorical:
    """The softmax of (B, actions) logits over the allowed actions. `torch.distributions` takes three times as long."""

    def __init__(self, logits: Tensor, action_masks: Tensor) -> None:
        # (actions, B): with the long axis last, this is vector work.
        self._log_probs = torch.where(action_masks, logits, -1e9).T.contiguous().log_softmax(dim=0)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probs.gather(0, actions[None]).squeeze(0)

    def mean_entropy(self) -> Tensor:
        return (self._log_probs.exp() * self._log_probs).sum() / -self._log_probs.shape[1]


def normalised(advantages: Tensor) -> Tensor:
    deviation, mean = torch.std_mean(advantages, correction=0)
    return (advantages - mean) / (deviation + 1e-8) if len(advantages) > 1 else advantages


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
def sample(probabilities: np.ndarray, uniforms: np.ndarray, actions: np.ndarray) -> None:
    """Draw each robot's action. One of probability 0 is never drawn."""
    for robot in range(len(actions)):
        left = uniforms[robot]
        for action in range(probabilities.shape[1]):
            if probabilities[robot, action] > 0 and left >= 0:
                actions[robot] = action
                left -= probabilities[robot, action]


class Rollout:
    """Collects `settings.rollout` steps of every robot."""

    def __init__(self, task: Task, actor: Inference, settings: ActorCriticSettings, rng: np.random.Generator) -> None:
        self.task, self.actor, self.settings, self.rng = task, actor, settings, rng
        steps, (count, actions) = settings.rollout, task.allowed.shape
        self.observations = np.zeros((steps, *task.observations.shape), np.float32)
        self.action_masks = np.zeros((steps, count, actions), bool)
        self.probabilities = np.zeros((steps, count, actions), np.float32)
        self.actions = np.zeros((steps, count), np.int64)
        self.rewards, self.advantages = np.zeros((2, steps, count), np.float32)
        self.values = np.zeros((steps + 1, count), np.float32)
        self.outcomes = np.zeros((steps + 1, count), np.int8)

    def collect(self, weights: Weights) -> Batch:
        """Drive with these weights. Steps that were spent restarting are left out."""
        task, settings = self.task, self.settings
        self.actor.load(weights)
        for t, uniforms in enumerate(self.rng.random(self.actions.shape)):
            self.observations[t], self.action_masks[t], self.outcomes[t] = (
                task.observations,
                task.allowed,
                task.outcomes,
            )
            logits, self.values[t] = self.actor(task.observations)
            softmax(logits, task.allowed, 1.0, self.probabilities[t])
            sample(self.probabilities[t], uniforms, self.actions[t])
            task.step(self.actions[t])
            self.rewards[t] = task.rewards
        self.values[-1], self.outcomes[-1] = self.actor(task.observations)[1], task.outcomes
        estimate_advantages(
            self.rewards, self.values, self.outcomes, settings.discount, settings.gae_lambda, self.advantages
        )
        log_probs = np.log(np.take_along_axis(self.probabilities, self.actions[..., None], axis=2)[..., 0])
        returns = self.advantages + self.values[:-1]
        parts = (self.observations, self.action_masks, self.actions, log_probs, self.advantages, returns)
        everything = Batch(*(torch.from_numpy(part.reshape(-1, *part.shape[2:])) for part in parts))
        return everything.take(np.flatnonzero(self.outcomes[:-1] == Outcome.RUNNING))
