"""What every learner has in common."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.settings import LearnerSettings
from agents.networks.network import Network
from agents.networks.perceptron import Architecture, Critic
from core.task import Task

# Makes a task of so many robots, which either restart when they finish or wait.
TaskMaker = Callable[[int, bool], Task]


class Learner(ABC):
    """Improves `network` on a task.

    Attributes:
        state: the live tensors that a checkpoint holds, by name.
    """

    def __init__(self, settings: LearnerSettings, task: Task, critic: Critic, seed: int) -> None:
        self.task, self._schedule = task, settings
        self.rng = np.random.default_rng(seed)
        self.generator = torch.Generator().manual_seed(seed)
        architecture = Architecture(
            inputs=task.observations.shape[1],
            actions=task.allowed.shape[1],
            hidden=settings.hidden,
            activation=settings.activation,
            critic=critic,
        )
        self.network = Network(architecture, self.generator)
        self.state: dict[str, Tensor] = {"parameters": self.network.flat}
        task.reset(seed)

    def rate(self, progress: float) -> float:
        return self._schedule.learning_rate * (1 - progress if self._schedule.anneal else 1)

    @abstractmethod
    def update(self, progress: float) -> dict[str, float]:
        """Gather experience and learn from it once, `progress` (0 to 1) of the way through the run.

        Returns:
            The `loss`, and the `entropy` in nats of the actions tried.
        """


def make_learner(algorithm: str, settings: LearnerSettings, make_task: TaskMaker, seed: int) -> Learner:
    """The learner that `algorithms/<algorithm>.py` defines, under its name in capitals."""
    learner: Learner = getattr(importlib.import_module(f"..{algorithm}", __package__), algorithm.upper())(
        settings, make_task, seed
    )
    return learner


def entropy_of(actions: np.ndarray) -> float:
    """The entropy of the actions' frequencies, for learners whose policy has none of its own."""
    shares = [count / actions.size for count in np.bincount(actions.ravel()).tolist() if count]
    return -sum(share * math.log(share) for share in shares)
