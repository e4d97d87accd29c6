"""The stock policy's layers as a kernel, which reads its weights as one flat vector. See `inference`."""

import numpy as np

from agents.networks.architecture import Architecture, Weights
from core.compiling import helper, kernel
from core.errors import UserError
from core.simd import WIDTH, Lanes, aligned_zeros, load, maximum, minimum, padded, store

LINEAR, RELU, TANH = 0, 1, 2
COLUMNS = 2 * WIDTH
Sums = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
Rows = tuple[int, int, int, int]


class FastInference:
    """An `Inference` for up to `count` rows. It reads `flat`, from `aligned_zeros`, at every call."""

    def __init__(
        self, architecture: Architecture, count: int, members: int = 0, flat: np.ndarray | None = None
    ) -> None:
        flat = aligned_zeros(members or 1, architecture.size) if flat is None else flat[None]
        self._views, self._actions = architecture.views(flat if members else flat[0]), architecture.actions
        self._rows = architecture.rows  # for each robot
        self.memory = np.zeros((count, 0), np.float32)
        count *= self._rows
        self._everyone, self._stacks, offset = np.ones(count, bool), [], 0
        activation = RELU if architecture.activation == "relu" else TANH
        for widths in architecture.stacks:
            scratch, outputs = aligned_zeros(2, 4, padded(max(widths[1:])) + WIDTH), np.zeros((count, widths[-1]), "f4")
            self._stacks.append((flat, offset, np.array(widths, np.int64), activation, scratch, outputs))
            offset += int(np.dot(np.add(widths[:-1], 1), widths[1:]))

    def load(self, weights: Weights) -> None:
        if weights.keys() != self._views.keys() or any(weights[k].shape != v.shape for k, v in self._views.items()):
            raise UserError("these weights are not those of the network that is described beside them.")
        for name, view in self._views.items():
            view[:] = weights[name]

    def __call__(self, observations: np.ndarray, active: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        count, rows = len(observations), self._rows
        active = self._everyone if active is None else np.repeat(active, rows)
        for stack in self._stacks:
            _forward(observations.reshape(count * rows, -1), active, *stack)
        logits, values = self._stacks[0][-1][: count * rows], stack[-1][: count * rows, -1]
        if rows == 1:
            return logits[:, : self._actions], values
        return logits[:, 0].reshape(count, rows), values.reshape(count, rows).mean(axis=1)


@helper
def _accumulate(sums: Sums, left: np.ndarray, rows: Rows, depth: int, right: np.ndarray, at: int, stride: int) -> Sums:
    """Add four rows of `left` times 32 columns of `right`: eight sums in flight keep the multipliers busy."""
    a0, a1, b0, b1, c0, c1, d0, d1 = sums
    a, b, c, d = np.uint64(rows[0]), np.uint64(rows[1]), np.uint64(rows[2]), np.uint64(rows[3])
    for i in range(depth):
        w0, w1, j = load(right, at + i * stride), load(right, at + i * stride + WIDTH), np.uint64(i)
        a0, a1 = a0 + w0 * left[a, j], a1 + w1 * left[a, j]
        b0, b1 = b0 + w0 * left[b, j], b1 + w1 * left[b, j]
        c0, c1 = c0 + w0 * left[c, j], c1 + w1 * left[c, j]
        d0, d1 = d0 + w0 * left[d, j], d1 + w1 * left[d, j]
    return a0, a1, b0, b1, c0, c1, d0, d1


@helper
def _activate(x: Lanes, activation: int) -> Lanes:
    if activation == RELU:
        return maximum(x, 0)
    if activation == TANH:  # a Padé approximant at x / 8, doubled three times
        t = minimum(maximum(x, -9), 9) * 0.125
        s = t * t
        t = t * (945 + s * (105 + s)) / (945 + s * (420 + 15 * s))
        for _ in range(3):
            t = 2 * t / (1 + t * t)
        return t
    return x


@helper
def _apply_layer(
    source: np.ndarray, rows: Rows, weights: np.ndarray, at: int, inputs: int, outputs: int,
    activation: int, target: np.ndarray,
) -> None:  # fmt: skip
    for column in range(0, outputs, COLUMNS):
        low, high = load(weights, at + inputs * outputs + column), load(weights, at + inputs * outputs + column + WIDTH)
        biases = (low, high, low, high, low, high, low, high)
        for i, sums in enumerate(_accumulate(biases, source, rows, inputs, weights, at + column, outputs)):
            store(target, i // 2 * target.shape[1] + column + i % 2 * WIDTH, _activate(sums, activation))


@kernel
def _forward(
    observations: np.ndarray, active: np.ndarray, parameters: np.ndarray, offset: int, widths: np.ndarray,
    activation: int, scratch: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    """Take the active rows through the layers four at a time, between the two halves of `scratch`."""
    share, depth = len(observations) // len(parameters), len(widths) - 1
    for member in range(len(parameters)):
        robot, stop = member * share, (member + 1) * share
        while robot < stop:
            rows, found = (robot, robot, robot, robot), 0
            while robot < stop and found < 4:
                if active[robot]:
                    rows, found = (robot, rows[0], rows[1], rows[2]), found + 1
                robot += 1
            if not found:
                break
            at = member * parameters.shape[1] + offset
            for k in range(depth):
                source = scratch[(k + 1) % 2] if k else observations
                kind = activation if k < depth - 1 else LINEAR
                _apply_layer(
                    source, (0, 1, 2, 3) if k else rows, parameters, at, widths[k], widths[k + 1], kind, scratch[k % 2]
                )
                at += (widths[k] + 1) * widths[k + 1]
            for i in range(found):
                for j in range(widths[depth]):
                    outputs[rows[i], j] = scratch[(depth - 1) % 2, i, j]
