"""What every learner has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.settings import LearnerSettings
from agents.networks.architecture import Architecture, Critic, Weights
from agents.networks.inference import Inference, NetworkMaker, make_inference
from agents.networks.modules import find_device, load_weights, make_policy
from agents.networks.tensors import section
from core.task import Task

# Makes a task of so many robots, which either restart when they finish or wait.
TaskMaker = Callable[[int, bool], Task]


class Learner(ABC):
    """Improves a policy on a task.

    Attributes:
        policy: the `nn.Module` that learns.
        parameters: all that is trained, by name.
        device: where the gradients are worked out. Acting is always done on the processor, beside the simulator.
    """

    optimiser: torch.optim.Optimizer

    def __init__(
        self,
        settings: LearnerSettings,
        task: Task,
        critic: Critic,
        seed: int,
        network: NetworkMaker | None,
        device: str = "cpu",
    ) -> None:
        self.task, self._schedule, self._network, self.rng = task, settings, network, np.random.default_rng(seed)
        task.reset(seed)
        inputs, actions = task.observations.shape[1], task.allowed.shape[1]
        self.scaled_table: np.ndarray | None = getattr(task, "scaled_table", None)
        self.architecture = Architecture(
            inputs=inputs,
            actions=actions,
            hidden=settings.hidden,
            activation=settings.activation,
            critic=critic,
            per_action=getattr(task, "per_action", False) and not network,
            continuous=self.scaled_table is not None,
            memory=getattr(settings, "memory", 0),
        )
        self.device = find_device(device)
        self.policy = make_policy(self.architecture, network, seed).to(self.device)
        self._tensors = self.policy.state_dict()
        self.parameters = {name: value for name, value in self.policy.named_parameters() if value.requires_grad}

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The policy's `state_dict`. Copy what you keep."""
        return {name: tensor.numpy(force=True) for name, tensor in self._tensors.items()}

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    @abstractmethod
    def update(self, progress: float) -> dict[str, float]:
        """Gather experience and learn from it once, `progress` (0 to 1) of the way through the run.

        Returns:
            The `loss`, if it has one, and the `entropy` in nats of the actions tried.
        """

    def inference(self, count: int, members: int = 0) -> Inference:
        """A copy of the policy for acting. Give it weights with its `load`."""
        return make_inference(self.architecture, self._network, count, members)

    def anneal(self, progress: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self._schedule.learning_rate * (1 - progress if self._schedule.anneal else 1)

    def descend(self, loss: Tensor, max_gradient_norm: float | None) -> None:
        """One step of the optimiser."""
        self.optimiser.zero_grad()
        loss.backward()
        if max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.parameters.values(), max_gradient_norm)
        self.optimiser.step()

    def state(self) -> dict[str, np.ndarray]:
        """What a checkpoint holds."""
        state = {f"policy/{name}": values for name, values in self.weights.items()}
        for name, parameter in self.parameters.items():
            state |= {
                f"optimiser/{name}/{key}": kept.numpy(force=True)
                for key, kept in self.optimiser.state[parameter].items()
            }
        return state

    def restore(self, state: Weights) -> None:
        load_weights(self.policy, section(state, "policy"))
        for name, parameter in self.parameters.items():
            kept = section(state, f"optimiser/{name}")
            self.optimiser.state[parameter] |= {
                key: torch.tensor(values, device=self.device) for key, values in kept.items()
            }


def entropy_of(actions: np.ndarray) -> float:
    """The entropy of the actions' frequencies, for learners whose policy has none of its own."""
    shares = [count / actions.size for count in np.bincount(actions.ravel()).tolist() if count]
    return -sum(share * math.log(share) for share in shares)
