"""The network that learners train, as PyTorch views of one flat vector (see `perceptron`)."""

import math

import numpy as np
import torch
from torch import Tensor

from agents.networks.matmul import BEATS_BLAS
from agents.networks.perceptron import ACTIVATIONS, Architecture
from agents.networks.stack import Stack
from core.simd import aligned_zeros


class Network:
    """An actor, and perhaps a critic.

    Attributes:
        array, flat: every parameter, as NumPy and PyTorch views of the same memory.
        layers: each layer's (weights, bias), which are what autograd differentiates.
    """

    def __init__(self, architecture: Architecture, generator: torch.Generator) -> None:
        self.architecture = architecture
        self.array = aligned_zeros(architecture.size)
        self.flat = torch.from_numpy(self.array)
        self._matrices = architecture.layers(self.array)
        self.layers = [
            (torch.from_numpy(matrix[:-1]).requires_grad_(), torch.from_numpy(matrix[-1]).requires_grad_())
            for matrix in self._matrices
        ]
        self._leaves = [leaf for layer in self.layers for leaf in layer]
        self._depth = len(architecture.hidden) + 1
        with torch.no_grad():
            for i, (weights, _) in enumerate(self.layers):
                is_head = (i + 1) % self._depth == 0
                torch.nn.init.orthogonal_(weights, 1.0 if is_head else math.sqrt(2), generator)
            self.layers[self._depth - 1][0][:, : architecture.actions] *= 0.01  # begin undecided

    def __call__(self, observations: Tensor, trace: list[tuple[Tensor, Tensor]] | None = None) -> tuple[Tensor, Tensor]:
        """(B, actions) preferences and (B,) values. `trace` gets each layer's input and pre-activation."""
        heads = [self._stack(first, observations, trace) for first in range(0, len(self.layers), self._depth)]
        return heads[0][0], heads[-1][1]

    def _stack(self, first: int, x: Tensor, trace: list[tuple[Tensor, Tensor]] | None) -> tuple[Tensor, Tensor]:
        """The first outputs, one for each action, and the last, of the stack that begins with layer `first`."""
        activation, actions, stop = self.architecture.activation, self.architecture.actions, first + self._depth
        if BEATS_BLAS and trace is None and torch.get_num_threads() == 1:
            leaves = self._leaves[2 * first : 2 * stop]
            return Stack.apply(
                x.contiguous().numpy(), self._matrices[first:stop], ACTIVATIONS[activation], actions, *leaves
            )
        for i, (weights, bias) in enumerate(self.layers[first:stop]):
            if i:  # in place is quicker, but would overwrite what `trace` holds
                x = (x.relu_() if trace is None else x.relu()) if activation == "relu" else x.tanh()
            inputs, x = x, torch.addmm(bias, x, weights)
            if trace is not None:
                trace.append((inputs, x))
        return x[:, :actions], x[:, -1]

    def gradient(self, loss: Tensor) -> Tensor:
        """(size,) the gradient of `loss`, laid out as `flat` is."""
        parts = torch.autograd.grad(loss, self._leaves)
        return torch.from_numpy(np.concatenate([part.numpy() for part in parts], axis=None))
