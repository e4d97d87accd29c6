"""Runs a network without PyTorch.

Drivers use this, so the window drives before PyTorch has loaded, and a robot's result is the
same bit for bit whatever the batch size. A network is one flat float32 vector: for each layer in
turn an (inputs + 1, outputs) matrix, whose last row is the bias.
"""

import math
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from agents.networks.matmul import COLUMNS, Rows, accumulate
from core.compiling import helper, integer, kernel
from core.settings import Settings
from core.simd import WIDTH, Lanes, aligned_zeros, load, maximum, minimum, padded, store

Widths = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(max_length=8)]
Activation = Literal["relu", "tanh"]
Critic = Literal["shared", "separate", "none"]
LINEAR, RELU, TANH = 0, 1, 2
ACTIVATIONS = {"relu": RELU, "tanh": TANH}


class Architecture(Settings, frozen=True, kw_only=True):
    """A shared critic is the last output of the actor's stack; a separate one is a stack of its own."""

    inputs: int
    actions: int
    hidden: Widths
    activation: Activation
    critic: Critic

    @property
    def stacks(self) -> list[tuple[int, ...]]:
        """The widths of each stack of layers, the actor's first."""
        heads = {"shared": [self.actions + 1], "separate": [self.actions, 1], "none": [self.actions]}[self.critic]
        return [(self.inputs, *self.hidden, head) for head in heads]

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """Every layer's matrix, in the order of the flat vector."""
        return [(inputs + 1, outputs) for widths in self.stacks for inputs, outputs in pairwise(widths)]

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes))

    def layers(self, parameters: np.ndarray) -> list[np.ndarray]:
        """Views of each layer's matrix."""
        parts = np.split(parameters, np.cumsum([math.prod(shape) for shape in self.shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]


class Perceptron:
    """One stack of an architecture, for `count` robots.

    Args:
        parameters: (size,) or, for a population, (members, size), from `aligned_zeros`. It is read
            at every call, not copied. Each member drives an equal run of the robots.
    """

    def __init__(self, architecture: Architecture, parameters: np.ndarray, count: int, stack: int = 0) -> None:
        widths = architecture.stacks[stack]
        offset = sum(map(math.prod, architecture.shapes[: stack * (len(widths) - 1)]))
        self.outputs = np.zeros((count, widths[-1]), np.float32)
        self._arguments = (
            parameters.reshape(-1, architecture.size),
            offset,
            np.array(widths, np.int64),
            ACTIVATIONS[architecture.activation],
            aligned_zeros(2, 4, padded(max(widths[1:])) + WIDTH),
            self.outputs,
        )
        self._everyone = np.ones(count, bool)

    def __call__(self, observations: np.ndarray, active: np.ndarray | None = None) -> np.ndarray:
        """(count, outputs) for up to `count` rows of inputs, overwritten by the next call.

        Rows that are not `active` may be stale.
        """
        _forward(observations, self._everyone if active is None else np.ascontiguousarray(active), *self._arguments)
        return self.outputs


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
def apply_layer(
    source: np.ndarray, rows: Rows, weights: np.ndarray, at: int, inputs: int, outputs: int,
    activation: int, target: np.ndarray,
) -> None:  # fmt: skip
    for column in range(0, outputs, COLUMNS):
        low, high = load(weights, at + inputs * outputs + column), load(weights, at + inputs * outputs + column + WIDTH)
        biases = (low, high, low, high, low, high, low, high)
        for i, sums in enumerate(accumulate(biases, source, rows, integer(0), inputs, weights, at + column, outputs)):
            store(target, i // 2 * target.shape[1] + column + i % 2 * WIDTH, _activate(sums, activation))


@kernel
def _forward(
    observations: np.ndarray, active: np.ndarray, parameters: np.ndarray, offset: int, widths: np.ndarray,
    activation: int, scratch: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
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
                apply_layer(
                    source, (0, 1, 2, 3) if k else rows, parameters, at, widths[k], widths[k + 1], kind, scratch[k % 2]
                )
                at += (widths[k] + 1) * widths[k + 1]
            for i in range(found):
                for j in range(widths[depth]):
                    outputs[rows[i], j] = scratch[(depth - 1) % 2, i, j]


@kernel
def softmax(preferences: np.ndarray, allowed: np.ndarray, temperature: float, out: np.ndarray) -> None:
    """(N, actions) probabilities, 0 where not allowed. Extra columns of `preferences` are ignored."""
    for robot in range(len(out)):
        top, total = np.float32(-np.inf), np.float32(0)
        for action in range(out.shape[1]):
            top = max(top, preferences[robot, action]) if allowed[robot, action] else top
        for action in range(out.shape[1]):
            exponent = max((preferences[robot, action] - top) / np.float32(temperature), np.float32(-60))
            out[robot, action] = math.exp(exponent) if allowed[robot, action] else 0
            total += out[robot, action]
        for action in range(out.shape[1]):
            out[robot, action] /= total


@kernel
def sample(probabilities: np.ndarray, uniforms: np.ndarray, actions: np.ndarray) -> None:
    """Draw each robot's action. One of probability 0 is never drawn."""
    for robot in range(len(actions)):
        left = uniforms[robot]
        for action in range(probabilities.shape[1]):
            if probabilities[robot, action] > 0 and left >= 0:
                actions[robot] = action
                left -= probabilities[robot, action]
