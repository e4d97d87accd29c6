"""The policy network. Change it as you like: acting, learning, validation and export all run this `forward`."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from agents.networks.architecture import Activation, Architecture


class Policy(nn.Module):
    """A multilayer perceptron. A shared critic is the actor's last output; a separate one has layers of its own."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        actor, *critic = architecture.stacks
        self.actor = perceptron(actor, architecture.activation, undecided=architecture.logits)
        self.critic = perceptron(critic[0], architecture.activation) if critic else None

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """(B, inputs) observations to (B, actions) logits and (B,) values."""
        if self.architecture.per_action:
            observations = observations.unflatten(1, (self.architecture.actions, -1))
        outputs = self.actor(observations)
        values = outputs if self.critic is None else self.critic(observations)
        if self.architecture.per_action:  # each row has its say in the value
            return outputs[..., 0], values[..., -1].mean(dim=1)
        return outputs[:, : self.architecture.actions], values[:, -1]


def perceptron(widths: tuple[int, ...], activation: Activation, undecided: int = 0) -> nn.Sequential:
    """Linear layers, initialised orthogonally (Saxe et al., 2014). The first `undecided` outputs begin near 0."""
    linears = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
    layers: list[nn.Module] = []
    for linear in linears:
        nn.init.orthogonal_(linear.weight, 1.0 if linear is linears[-1] else math.sqrt(2))
        nn.init.zeros_(linear.bias)
        layers += [linear, nn.ReLU(inplace=True) if activation == "relu" else nn.Tanh()]
    with torch.no_grad():
        linears[-1].weight[:undecided] *= 0.01
    return nn.Sequential(*layers[:-1])
