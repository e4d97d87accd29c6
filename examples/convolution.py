"""A 1D convolution over the scan: `quorumnav train ppo --plugin examples/convolution.py --out conv --seconds 60`."""

import torch
from torch import Tensor, nn

SECTORS = 60  # the stock observation begins with the scan, pooled into this many


class ScanConvolution(nn.Module):
    """The same small filters look at every direction. The goal and the rest join in afterwards."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.filters = nn.Sequential(nn.Conv1d(1, 8, kernel_size=6, stride=3), nn.ReLU(), nn.Flatten())
        features = self.filters(torch.zeros(1, 1, SECTORS)).shape[1] + inputs - SECTORS
        self.body = nn.Sequential(nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())
        self.logits, self.value = nn.Linear(64, actions), nn.Linear(64, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        scan, rest = observations[:, None, :SECTORS], observations[:, SECTORS:]
        hidden = self.body(torch.cat([self.filters(scan), rest], dim=1))
        return self.logits(hidden), self.value(hidden).squeeze(1)


network = ScanConvolution
