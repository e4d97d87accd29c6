"""On-policy experience, for the actor-critics."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.parts.distributions import Gaussian
from agents.algorithms.settings import ActorCriticSettings
from agents.networks.architecture import Weights
from agents.networks.inference import Inference
from core.compiling import kernel
from core.task import Outcome, Task
from robot.actions import blend
from robot.driver import softmax


class History(NamedTuple):
    """T steps of B robots in order, as a recurrent policy needs them."""

    observations: Tensor  # (T, B, size)
    memory: Tensor  # (B, width) before the first
    goes_on: Tensor  # (T, B) false for an episode's final observation, which begins no transition


class Batch(NamedTuple):
    """B transitions."""

    observations: Tensor  # (B, size)
    action_masks: Tensor  # (B, actions) true where an action was allowed
    actions: Tensor  # (B,), or (B, 2) if they are continuous
    log_probs: Tensor  # (B,) of those actions, when they were taken
    advantages: Tensor  # (B,)
    returns: Tensor  # (B,)
    history: History | None


class Share(NamedTuple):
    """The robots that one thread drives."""

    task: Task
    actor: Inference
    robots: slice  # their columns in the rollout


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
    """Collects `settings.rollout` steps of every robot. With a `scaled_table`, the actions are continuous.

    Each of a task's `shares` is driven through the whole rollout by a thread and an actor of its own.
    """

    def __init__(
        self, task: Task, make_actor: Callable[[int], Inference], settings: ActorCriticSettings,
        rng: np.random.Generator, scaled_table: np.ndarray | None = None,
    ) -> None:  # fmt: skip
        self.settings, self.rng, self.scaled_table = settings, rng, scaled_table
        self._shares: list[Share] = []
        stop = 0
        for share in getattr(task, "shares", ()) or [task]:
            first, stop = stop, stop + len(share.rewards)
            self._shares.append(Share(share, make_actor(stop - first), slice(first, stop)))
        self._map = ThreadPoolExecutor(len(self._shares)).map if len(self._shares) > 1 else map
        steps, (count, actions) = settings.rollout, task.allowed.shape
        self.observations = np.zeros((steps, *task.observations.shape), np.float32)
        self.action_masks = np.zeros((steps, count, actions), bool)
        self.probabilities = np.zeros((steps, count, actions), np.float32)
        self.actions = np.zeros((steps, count), np.int64) if scaled_table is None else np.zeros((steps, count, 2), "f4")
        self.rewards, self.advantages, self.log_probs = np.zeros((3, steps, count), np.float32)
        self.values = np.zeros((steps + 1, count), np.float32)
        self.outcomes = np.zeros((steps + 1, count), np.int8)

    def collect(self, weights: Weights, log_deviation: Tensor) -> int:
        """Drive with these weights. Returns the number of transitions: steps spent restarting are none."""
        settings = self.settings
        self._first_memory = np.concatenate([share.actor.memory for share in self._shares])
        draws = (self.rng.random if self.scaled_table is None else self.rng.standard_normal)(self.actions.shape)
        list(self._map(partial(self._drive, weights, log_deviation, draws), self._shares))
        estimate_advantages(
            self.rewards, self.values, self.outcomes, settings.discount, settings.gae_lambda, self.advantages
        )
        if self.scaled_table is None:
            self.log_probs = np.log(np.take_along_axis(self.probabilities, self.actions[..., None], axis=2)[..., 0])
        self._returns, self._goes_on = self.advantages + self.values[:-1], self.outcomes[:-1] == Outcome.RUNNING
        return int(np.count_nonzero(self._goes_on))

    def _drive(self, weights: Weights, log_deviation: Tensor, draws: np.ndarray, share: Share) -> None:
        """Fill the columns of one share's robots."""
        task, actor, robots = share
        actor.load(weights)
        for t, draw in enumerate(draws[:, robots]):
            now = t, robots
            self.observations[now], self.action_masks[now] = task.observations, task.allowed
            self.outcomes[now] = task.outcomes
            logits, self.values[now] = actor(task.observations)
            if actor.memory.size:
                actor.memory[task.outcomes != Outcome.RUNNING] = 0
            softmax(logits, task.allowed, 1.0, self.probabilities[now])
            if self.scaled_table is None:
                sample(self.probabilities[now], draw, self.actions[now])
            else:
                means = torch.from_numpy(blend(self.probabilities[now], self.scaled_table))
                self.actions[now] = means.numpy() + log_deviation.exp().numpy() * draw
                self.log_probs[now] = (
                    Gaussian(means, log_deviation).log_prob(torch.from_numpy(self.actions[now])).numpy()
                )
            task.step(self.actions[now])
            self.rewards[now] = task.rewards
        memory = actor.memory  # the next rollout begins with this same observation
        self.values[-1, robots], self.outcomes[-1, robots] = actor(task.observations)[1], task.outcomes
        actor.memory = memory

    def whole(self, device: torch.device) -> Batch:
        return self._batch(np.flatnonzero(self._goes_on), np.arange(self._goes_on.shape[1]), device)

    def minibatches(self, count: int, device: torch.device) -> Iterator[Batch]:
        """Every transition once, shuffled. For a recurrent policy each robot's steps stay together."""
        places = np.arange(self._goes_on.size).reshape(self._goes_on.shape)
        is_recurrent = bool(self._first_memory.size)
        units = np.flatnonzero(self._goes_on.any(axis=0) if is_recurrent else self._goes_on)
        for part in np.array_split(self.rng.permutation(units), min(count, len(units))):
            yield self._batch(places[:, part][self._goes_on[:, part]] if is_recurrent else part, part, device)

    def _batch(self, rows: np.ndarray, robots: np.ndarray, device: torch.device) -> Batch:
        def tensors(*arrays: np.ndarray) -> list[Any]:
            return [torch.from_numpy(array).to(device) for array in arrays]

        parts = (self.observations, self.action_masks, self.actions, self.log_probs, self.advantages, self._returns)
        history = None
        if self._first_memory.size:
            history = History(
                *tensors(self.observations[:, robots], self._first_memory[robots], self._goes_on[:, robots])
            )
        taken = tensors(*(part.reshape(-1, *part.shape[2:]).take(rows, axis=0) for part in parts))
        return Batch._make([*taken, history])
