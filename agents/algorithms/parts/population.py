"""Tries a whole population of perturbed networks at once, for the evolution strategies."""

import weakref

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.parts.learner import Learner, entropy_of
from agents.algorithms.settings import SearchSettings
from agents.networks.perceptron import Perceptron
from core.simd import aligned_zeros
from core.task import Outcome


def robots_needed(settings: SearchSettings) -> int:
    return 2 * settings.directions * settings.episodes


class Population:
    """Mirrored perturbations of a learner's network. All members drive the same episodes, with the same noise."""

    def __init__(self, learner: Learner, settings: SearchSettings) -> None:
        self.learner, self.settings = weakref.proxy(learner), settings  # the learner owns this
        learner.network.flat.mul_(settings.initial_scale)
        members = aligned_zeros(2, settings.directions, learner.network.architecture.size)
        self._members = torch.from_numpy(members)
        self._policy = Perceptron(learner.network.architecture, members, robots_needed(settings))

    def trial(self) -> tuple[Tensor, Tensor, dict[str, float]]:
        """Drive one generation.

        Returns:
            The (directions, size) unit Gaussian directions; the (2, directions) mean returns of
            going with and against each; and the metrics, whose loss is the negated mean return.
        """
        learner, settings, task = self.learner, self.settings, self.learner.task
        directions = torch.randn(self._members.shape[1:], generator=learner.generator)
        torch.add(learner.network.flat, directions, alpha=settings.noise, out=self._members[0])
        torch.add(learner.network.flat, directions, alpha=-settings.noise, out=self._members[1])
        episodes = learner.rng.integers(2**40, size=settings.episodes)
        task.reset(0, np.tile(episodes, 2 * settings.directions))
        returns, tried = np.zeros(len(task.rewards)), []
        while (running := task.outcomes == Outcome.RUNNING).any():
            actions = np.where(task.allowed, self._policy(task.observations, running), -np.inf).argmax(axis=1)
            task.step(actions)
            returns += task.rewards
            tried.append(actions[running])
        fitness = torch.from_numpy(returns.reshape(2, settings.directions, -1).mean(axis=2)).float()
        return directions, fitness, {"loss": -float(returns.mean()), "entropy": entropy_of(np.concatenate(tried))}
