"""What a policy's logits mean: a choice among the allowed actions, or a Gaussian between them.

`torch.distributions` takes three times as long.
"""

import math
from typing import Protocol

import torch
from torch import Tensor


class Distribution(Protocol):
    def log_prob(self, actions: Tensor) -> Tensor:
        """(B,) nats."""

    def mean_entropy(self) -> Tensor: ...


class MaskedCategorical:
    """The softmax of (B, actions) logits over the allowed actions."""

    def __init__(self, logits: Tensor, action_masks: Tensor) -> None:
        # (actions, B): with the long axis last, this is vector work.
        self.log_probs = torch.where(action_masks, logits, -1e9).T.contiguous().log_softmax(dim=0)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(0, actions[None]).squeeze(0)

    def mean_entropy(self) -> Tensor:
        return (self.log_probs.exp() * self.log_probs).sum() / -self.log_probs.shape[1]


class Gaussian:
    """Over speed and turn rate, with (B, 2) means and a (2,) logarithm of the standard deviation."""

    def __init__(self, means: Tensor, log_deviation: Tensor) -> None:
        self.means, self.log_deviation = means, log_deviation

    def log_prob(self, actions: Tensor) -> Tensor:
        scores = (actions - self.means) / self.log_deviation.exp()
        return (-scores.square() / 2 - self.log_deviation - math.log(math.tau) / 2).sum(dim=1)

    def mean_entropy(self) -> Tensor:
        return (self.log_deviation + math.log(math.tau * math.e) / 2).sum()
