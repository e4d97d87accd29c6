"""A policy with a memory: a gated recurrent unit (Cho et al., 2014) in front of any other policy."""

import torch
from torch import Tensor, nn

from agents.networks.architecture import Architecture


class RecurrentPolicy(nn.Module):
    """The GRU sums up what has been seen so far, and `policy` gets that summary beside the observation."""

    def __init__(self, architecture: Architecture, policy: nn.Module) -> None:
        super().__init__()
        self.rows, self.policy = architecture.rows, policy
        self.gru = nn.GRUCell(architecture.inputs // self.rows, architecture.memory)

    def forward(self, observations: Tensor, memory: Tensor, goes_on: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Run T steps of B robots.

        Args:
            observations: (T, B, inputs).
            memory: (B, width) before the first step.
            goes_on: (T, B) false where an episode ends, and the memory with it.

        Returns:
            (T · B, actions) logits, (T · B,) values, and the memory after the last step.
        """
        rows, memories = observations.unflatten(2, (self.rows, -1)), []
        for seen, kept in zip(rows.mean(dim=2), goes_on, strict=True):
            memories.append(self.gru(seen, memory))
            memory = memories[-1] * kept[:, None]
        recalled = torch.stack(memories)[:, :, None].expand(-1, -1, self.rows, -1)
        logits, values = self.policy(torch.cat([rows, recalled], dim=3).flatten(2).flatten(0, 1))
        return logits, values, memory
