"""Optimisers of one flat vector.

`torch.optim` would add a second to start-up and, on networks this small, much of each update.
"""

import math

import torch
from torch import Tensor


def clip_norm(gradient: Tensor, limit: float) -> Tensor:
    """Scale `gradient`, in place, to a length of at most `limit`."""
    norm = math.sqrt(gradient @ gradient)
    return gradient.mul_(limit / norm) if norm > limit else gradient


class Adam:
    """Kingma and Ba (2015)."""

    def __init__(self, parameters: Tensor, epsilon: float = 1e-5) -> None:
        self.parameters, self.epsilon = parameters, epsilon
        self.state = {"mean": torch.zeros_like(parameters), "square": torch.zeros_like(parameters)}
        self.state["count"] = torch.zeros((), dtype=torch.int64)

    def step(self, gradient: Tensor, rate: float) -> None:
        count = int(self.state["count"].add_(1))
        mean = self.state["mean"].lerp_(gradient, 0.1)
        square = self.state["square"].lerp_(gradient * gradient, 0.001)
        correction = math.sqrt(1 - 0.999**count)
        self.parameters.addcdiv_(
            mean, square.sqrt().add_(self.epsilon * correction), value=-rate * correction / (1 - 0.9**count)
        )


class RMSProp:
    """TensorFlow's form, which the thesis used: the mean square starts at 1, and epsilon is under the root."""

    def __init__(self, parameters: Tensor) -> None:
        self.parameters = parameters
        self.state = {"square": torch.ones_like(parameters)}

    def step(self, gradient: Tensor, rate: float) -> None:
        square = self.state["square"].mul_(0.99).addcmul_(gradient, gradient, value=0.01)
        self.parameters.addcmul_(gradient, (square + 1e-5).rsqrt_(), value=-rate)
