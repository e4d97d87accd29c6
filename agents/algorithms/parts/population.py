"""Tries a whole population of perturbed policies at once, for the evolution strategies."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from agents.algorithms.parts.learner import Learner, entropy_of
from agents.algorithms.settings import SearchSettings
from core.task import Outcome
from robot.actions import blend
from robot.driver import choose, softmax


def robots_needed(settings: SearchSettings) -> int:
    return 2 * settings.directions * settings.episodes


class Population:
    """Mirrored perturbations of a learner's policy. All members drive the same episodes, with the same noise."""

    def __init__(self, learner: Learner, settings: SearchSettings) -> None:
        self.task, self.rng, self.parameters, self.settings = learner.task, learner.rng, learner.parameters, settings
        self._members = learner.inference(robots_needed(settings), members=2 * settings.directions)
        self._scaled_table = learner.scaled_table
        fixed = (*learner.policy.named_parameters(), *learner.policy.named_buffers())
        self._untrained = {name: value for name, value in fixed if not value.requires_grad}
        self._generator = torch.Generator().manual_seed(int(self.rng.integers(2**62)))
        for parameter in self.parameters.values():
            parameter.detach().mul_(settings.initial_scale)

    def _split(self, vectors: Tensor) -> dict[str, Tensor]:
        """(..., size) vectors in the parameters' shapes, by name."""
        parts = vectors.split([parameter.numel() for parameter in self.parameters.values()], dim=-1)
        named = zip(self.parameters.items(), parts, strict=True)
        return {name: part.reshape(*vectors.shape[:-1], *parameter.shape) for (name, parameter), part in named}

    def set_gradient(self, gradient: Tensor) -> None:
        for name, part in self._split(gradient).items():
            self.parameters[name].grad = part

    def evaluate(self) -> tuple[Tensor, Tensor, dict[str, float]]:
        """Drive one generation.

        Returns:
            The (directions, size) unit Gaussian directions; the (2, directions) mean returns of
            going with and against each; and the metrics. There is no loss.
        """
        settings, task, centre = self.settings, self.task, parameters_to_vector(self.parameters.values()).detach()
        directions = torch.randn(settings.directions, len(centre), generator=self._generator)
        members = centre + settings.noise * torch.cat([directions, -directions])
        shared = {name: value.expand(len(members), *value.shape) for name, value in self._untrained.items()}
        self._members.load({name: values.numpy() for name, values in (shared | self._split(members)).items()})
        task.reset(0, np.tile(self.rng.integers(2**40, size=settings.episodes), len(members)))
        returns, tried = np.zeros(len(task.rewards)), []
        probabilities = np.empty(task.allowed.shape, np.float32)
        while (running := task.outcomes == Outcome.RUNNING).any():
            logits, _ = self._members(task.observations, running)
            if settings.sampled:  # the best score after Gumbel noise is a draw; all members get the same noise
                logits = logits + np.tile(self.rng.gumbel(size=(settings.episodes, logits.shape[1])), (len(members), 1))
            actions = choose(logits, task.allowed)
            if self._scaled_table is None:
                task.step(actions)
            else:
                softmax(logits, task.allowed, settings.temperature, probabilities)
                task.step(blend(probabilities, self._scaled_table))
            returns += task.rewards
            tried.append(actions[running])
        fitness = torch.from_numpy(returns.reshape(2, settings.directions, -1).mean(axis=2)).float()
        return directions, fitness, {"entropy": entropy_of(np.concatenate(tried))}
