"""A whole stack of layers as one step of autograd, on the product of `matmul`.

On small networks PyTorch spends more on each operation's bookkeeping than on its arithmetic. This gives the
gradients of `Network`'s plain layers, with bias and activation fused into each product.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.networks.matmul import COLUMNS, accumulate, add_product
from agents.networks.perceptron import LINEAR, RELU, apply_layer
from core.compiling import integer, kernel
from core.simd import WIDTH, load, repeat, store, where


def _room(rows: int, columns: int) -> np.ndarray:
    """An aligned array with whole blocks of columns, and slack for a last block of four rows."""
    return torch.empty(rows + 3, -(-columns // COLUMNS) * COLUMNS).numpy()[:rows]


@kernel
def _forward(inputs: np.ndarray, matrix: np.ndarray, activation: int, out: np.ndarray) -> None:
    last = len(inputs) - 1
    for row in range(0, len(inputs), 4):
        rows = (row, min(row + 1, last), min(row + 2, last), min(row + 3, last))
        apply_layer(inputs, rows, matrix, integer(0), len(matrix) - 1, matrix.shape[1], activation, out[row:])


@kernel
def _widen(source: np.ndarray, out: np.ndarray) -> None:
    """Copy into the first columns of `out`, and clear the rest."""
    for row in range(len(out)):
        for column in range(0, out.shape[1], WIDTH):
            store(out, row * out.shape[1] + column, repeat(0))
        for column in range(source.shape[1]):
            out[row, np.uint64(column)] = source[row, np.uint64(column)]


@kernel
def _differentiate(inputs: np.ndarray, upstream: np.ndarray, out: np.ndarray) -> None:
    """The gradient of the weights, and in the last row that of the bias."""
    for at in range(0, out.size, WIDTH):
        store(out, at, repeat(0))
    add_product(inputs.T, upstream, out)
    for column in range(0, out.shape[1], WIDTH):
        sums = repeat(0)
        for row in range(len(upstream)):
            sums = sums + load(upstream, row * upstream.shape[1] + column)
        store(out, (len(out) - 1) * out.shape[1] + column, sums)


@kernel
def _backward(
    upstream: np.ndarray, transposed: np.ndarray, activated: np.ndarray, activation: int, out: np.ndarray
) -> None:
    """The gradient before the activation that gave a layer its inputs, `activated`."""
    last, width, zero = len(out) - 1, out.shape[1], repeat(0)
    for row in range(0, len(out), 4):
        rows = (row, min(row + 1, last), min(row + 2, last), min(row + 3, last))
        for column in range(0, width, COLUMNS):
            zeros = (zero, zero, zero, zero, zero, zero, zero, zero)
            for i, sums in enumerate(
                accumulate(zeros, upstream, rows, integer(0), len(transposed), transposed, column, width)
            ):
                at = (row + i // 2) * width + column + i % 2 * WIDTH
                y = load(activated, at)
                store(out, at, where(y > 0, sums, 0) if activation == RELU else sums * (1 - y * y))


class Stack(torch.autograd.Function):
    """Gives the first `actions` outputs, (B, actions), and the last, (B,). In memory each output is one row."""

    @staticmethod
    def forward(
        context: Any, observations: np.ndarray, matrices: list[np.ndarray], activation: int, actions: int, *_: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The tensors are each layer's weights and bias, whose memory `matrices` share."""
        values = [observations]
        for matrix in matrices:
            values.append(_room(len(observations), matrix.shape[1]))
            _forward(values[-2], matrix, LINEAR if matrix is matrices[-1] else activation, values[-1])
        context.kept = values, matrices, activation
        rows = values[-1][:, : matrices[-1].shape[1]].T.copy()
        return torch.from_numpy(rows[:actions].T), torch.from_numpy(rows[-1])

    @staticmethod
    def backward(context: Any, of_first: Tensor, of_last: Tensor) -> tuple[Tensor | None, ...]:
        values, matrices, activation = context.kept
        upstream, gradients = values[-1], []
        _widen(np.asfortranarray(of_first.numpy()), upstream)
        upstream[:, matrices[-1].shape[1] - 1] += of_last.numpy()
        for inputs, matrix in zip(values[-2::-1], matrices[::-1], strict=True):
            height, width = matrix.shape
            sums = _room(inputs.shape[1] + 1, width)
            _differentiate(inputs, upstream, sums)
            gradients += [torch.from_numpy(sums[-1, :width]), torch.from_numpy(sums[: height - 1, :width])]
            if matrix is not matrices[0]:
                transposed, downstream = _room(width, height - 1), _room(len(inputs), height - 1)
                _widen(matrix[:-1].T, transposed)
                _backward(upstream, transposed, inputs, activation, downstream)
                upstream = downstream
        return None, None, None, None, *gradients[::-1]
