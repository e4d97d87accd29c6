"""A network's sizes, and the weights of the stock one as a flat vector. Importing this does not load PyTorch."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from core.settings import Settings

Widths = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(max_length=8)]
Memory = Annotated[int, Meta(ge=0, le=1024)]
Activation = Literal["relu", "tanh"]
Critic = Literal["shared", "separate", "none"]
Weights = Mapping[str, np.ndarray]  # a module's `state_dict`


class Architecture(Settings, frozen=True, kw_only=True):
    """A user's own network is given only `inputs` and `actions`.

    The flat vector holds, for each layer in turn, an (inputs + 1, outputs) matrix whose last row is the bias.
    """

    inputs: int
    actions: int
    hidden: Widths
    activation: Activation
    critic: Critic
    per_action: bool = False  # the inputs are a row for each action, and the same layers score every row
    continuous: bool = False  # the logits weigh the actions' velocities, and the weighted mean is driven
    memory: Memory = 0  # the width of a GRU, whose state joins the inputs

    @property
    def behind_memory(self) -> Architecture:
        """The layers that get each row of the inputs with the GRU's state after it."""
        return msgspec.structs.replace(self, inputs=self.inputs + self.rows * self.memory, memory=0)

    @property
    def rows(self) -> int:
        """How many the inputs have."""
        return self.actions // self.logits

    def resized(self, actions: int) -> Architecture:
        """The same weights for another robot's actions, if they are scored row by row."""
        inputs = self.inputs // self.actions * actions
        return msgspec.structs.replace(self, inputs=inputs, actions=actions) if self.per_action else self

    @property
    def logits(self) -> int:
        """How many the actor's last layer gives."""
        return 1 if self.per_action else self.actions

    @property
    def stacks(self) -> list[tuple[int, ...]]:
        """The widths of the actor's layers, then those of a separate critic's."""
        heads = {"shared": [self.logits + 1], "separate": [self.logits, 1], "none": [self.logits]}[self.critic]
        return [(self.inputs * self.logits // self.actions, *self.hidden, head) for head in heads]

    @property
    def shapes(self) -> dict[str, tuple[int, int]]:
        """Each layer's matrix, by the layer's name in `Policy`."""
        return {
            f"{name}.{2 * depth}": (inputs + 1, outputs)
            for name, widths in zip(("actor", "critic"), self.stacks, strict=False)
            for depth, (inputs, outputs) in enumerate(pairwise(widths))
        }

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def views(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """The weights in a (..., size) flat vector, by name. They share its memory."""
        views, start = {}, 0
        for name, shape in self.shapes.items():
            matrix = flat[..., start : (start := start + math.prod(shape))].reshape(*flat.shape[:-1], *shape)
            views[f"{name}.weight"], views[f"{name}.bias"] = matrix[..., :-1, :].mT, matrix[..., -1, :]
        return views
