"""Makes and runs any policy as the PyTorch module that it is, and says when a user's own misbehaves."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks import policy
from agents.networks.architecture import Architecture, Weights
from agents.networks.recurrent import RecurrentPolicy
from core.errors import UserError
from core.plugins import check_output, name_of

_SEEDING = threading.Lock()  # modules initialise themselves from PyTorch's one generator, and runs share a process


def make_policy(
    architecture: Architecture, network: Callable[[int, int], Any] | None = None, seed: int | None = None
) -> nn.Module:
    """The user's `network`, or else the stock one. Without a seed, PyTorch's generator is left as it was."""
    with _SEEDING, torch.random.fork_rng([], enabled=seed is None):
        torch.manual_seed(seed or 0)
        layers = architecture.behind_memory
        module = network(layers.inputs, layers.actions) if network else policy.Policy(layers)
        if not isinstance(module, nn.Module) or not any(weight.requires_grad for weight in module.parameters()):
            raise UserError(f"the network '{name_of(network)}' must make an nn.Module that has parameters to train.")
        if any(map(nn.parameter.is_lazy, module.parameters())):
            module(torch.zeros(2, layers.inputs))
        return RecurrentPolicy(architecture, module) if architecture.memory else module


def find_device(name: str) -> torch.device:
    try:
        torch.ones(1, device=name.lower()).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise UserError(f"PyTorch cannot use the device '{name}' here: {cause}. Use cpu, cuda or mps.") from None
    return torch.device(name.lower())


def load_weights(module: nn.Module, weights: Weights) -> None:
    own = module.state_dict()
    for name in own.keys() | weights.keys():
        if name not in own or name not in weights or own[name].shape != weights[name].shape:
            raise UserError(f"the network '{type(module).__name__}' has changed since it was trained: see '{name}'.")
        own[name].copy_(torch.tensor(weights[name]))


class ModuleInference:
    """An `Inference` that calls `forward`, in evaluation mode."""

    def __init__(
        self, architecture: Architecture, network: Callable[[int, int], Any] | None, count: int, members: int
    ) -> None:
        self.module = make_policy(architecture, network).eval()
        self._actions, self._members, self._batches = architecture.actions, members, True
        self._who = f"the network '{type(self.module).__name__}'"
        self._population: dict[str, Tensor] = {}
        self.memory = np.zeros((count, architecture.memory), np.float32)
        with torch.no_grad():  # before `_each_member` could obscure what is wrong
            layers = self.module.policy if isinstance(self.module, RecurrentPolicy) else self.module
            self._checked(layers(torch.zeros(2, architecture.behind_memory.inputs)), 2, np.zeros(2, bool))

    def load(self, weights: Weights) -> None:
        if self._members:
            self._population = {name: torch.from_numpy(values) for name, values in weights.items()}
        else:
            load_weights(self.module, weights)

    def __call__(self, observations: np.ndarray, active: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad():
            inputs = torch.from_numpy(observations).clone()  # `forward` may write to its input
            return self._checked((self._each_member if self._members else self.module)(inputs), len(inputs), active)

    def _each_member(self, inputs: Tensor) -> list[Tensor]:
        def forward(weights: dict[str, Tensor], rows: Tensor) -> Any:
            return torch.func.functional_call(self.module, weights, rows)

        inputs = inputs.unflatten(0, (self._members, -1))
        if self._batches:
            try:
                return [part.flatten(0, 1) for part in torch.vmap(forward)(self._population, inputs)]
            except RuntimeError:  # not every operation can be batched over weights
                self._batches = False
        each = [forward({k: v[i] for k, v in self._population.items()}, rows) for i, rows in enumerate(inputs)]
        return [torch.cat(parts) for parts in zip(*each, strict=True)]

    def _checked(self, outputs: Any, count: int, active: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        if not (isinstance(outputs, tuple | list) and [isinstance(part, Tensor) for part in outputs] == [True, True]):
            raise UserError(f"{self._who} must return two tensors: (B, actions) logits and (B,) values.")
        logits = check_output(self._who, "logits", outputs[0].numpy(force=True), (count, self._actions), active)
        return logits, check_output(self._who, "values", outputs[1].numpy(force=True), (count,), active)


class RecurrentInference(ModuleInference):
    """Each call is a step in the lives of the same robots."""

    @torch.no_grad()
    def __call__(self, observations: np.ndarray, active: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        memory = torch.from_numpy(self.memory)
        *outputs, after = self.module(torch.from_numpy(observations)[None], memory, torch.ones(1, len(memory)))
        self.memory = after.numpy()
        return self._checked(outputs, len(memory), active)
