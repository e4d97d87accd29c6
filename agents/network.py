"""The network that learners train, as PyTorch views of one flat vector (see `perceptron`)."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.matmul import BEATS_BLAS, COLUMNS, add_product
from agents.perceptron import Architecture
from simulator.kernels.lanes import aligned_zeros

FORBIDDEN = -1e9  # the preference for an action that the guard forbids
WORTH_THE_CALL = 1_500_000  # multiplications; below this, calling into Python costs more than `_Dense` saves


def _product(left: np.ndarray, right: np.ndarray, start: np.ndarray | float = 0.0) -> np.ndarray:
    """start + left @ right."""
    out = torch.empty(len(left), right.shape[1]).numpy()  # aligned, unlike NumPy's
    out[:] = start
    add_product(left, np.ascontiguousarray(right), out)
    return out


class _Dense(torch.autograd.Function):
    """`torch.addmm`, on the quicker product of `matmul`."""

    @staticmethod
    def forward(context: Any, bias: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
        context.arrays = left, right = inputs.numpy(force=True), weights.numpy(force=True)
        return torch.from_numpy(_product(left, right, bias.numpy(force=True)))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        (inputs, weights), upstream = context.arrays, gradient.contiguous().numpy()
        downstream = None
        if context.needs_input_grad[1] and len(weights) % COLUMNS:
            downstream = gradient @ torch.from_numpy(weights).T
        elif context.needs_input_grad[1]:
            downstream = torch.from_numpy(_product(upstream, weights.T))
        return gradient.sum(dim=0), downstream, torch.from_numpy(_product(inputs.T, upstream))


def _dense(bias: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
    suits = weights.shape[1] % COLUMNS == 0 and len(inputs) * weights.numel() > WORTH_THE_CALL
    quick = BEATS_BLAS and suits and torch.get_num_threads() == 1
    return (_Dense.apply if quick else torch.addmm)(bias, inputs, weights)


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
        self.layers = [
            (torch.from_numpy(matrix[:-1]).requires_grad_(), torch.from_numpy(matrix[-1]).requires_grad_())
            for matrix in architecture.layers(self.array)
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
        relu, heads = self.architecture.activation == "relu", []
        for first in range(0, len(self.layers), self._depth):
            x = observations
            for i, (weights, bias) in enumerate(self.layers[first : first + self._depth]):
                if i:  # in place is quicker, but would overwrite what `trace` holds
                    x = (x.relu_() if trace is None else x.relu()) if relu else x.tanh()
                inputs, x = x, _dense(bias, x, weights)
                if trace is not None:
                    trace.append((inputs, x))
            heads.append(x)
        return heads[0][:, : self.architecture.actions], heads[-1][:, -1]

    def gradient(self, loss: Tensor) -> Tensor:
        """(size,) the gradient of `loss`, laid out as `flat` is."""
        return torch.cat([part.reshape(-1) for part in torch.autograd.grad(loss, self._leaves)])


def log_policy(preferences: Tensor, allowed: Tensor) -> Tensor:
    """(actions, B) log probabilities. Actions come first because reducing over them is then vector work."""
    return preferences.T.masked_fill(~allowed.T, FORBIDDEN).contiguous().log_softmax(dim=0)
