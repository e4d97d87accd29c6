"""Natural evolution strategies, mirrored and rank-normalised (Salimans et al., 2017)."""

import torch
from torch import Tensor

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.population import Population, robots_needed
from agents.algorithms.settings import NESSettings
from agents.networks.inference import NetworkMaker


def centred_ranks(returns: Tensor) -> Tensor:
    """Ranks from -0.5 to 0.5. Ties share their mean rank, so that equal returns push nowhere."""
    _, group, sizes = returns.unique(return_inverse=True, return_counts=True)
    ranks: Tensor = sizes.cumsum(0) - (sizes + 1) / 2
    return ranks[group] / (returns.numel() - 1) - 0.5


class NES(Learner):
    def __init__(self, settings: NESSettings, make_task: TaskMaker, seed: int, network: NetworkMaker | None) -> None:
        super().__init__(settings, make_task(robots_needed(settings), False), "none", seed, network)
        self.population = Population(self, settings)
        self.optimiser = torch.optim.Adam(self.parameters.values(), weight_decay=settings.weight_decay, fused=True)

    def update(self, progress: float) -> dict[str, float]:
        self.anneal(progress)
        directions, returns, metrics = self.population.evaluate()
        # Algorithm 1: the gradient is the mean of F(θ + σ ε) ε, with ranks for F.
        ranks = centred_ranks(returns)
        self.population.set_gradient(-(ranks[0] - ranks[1]) @ directions / returns.numel())
        self.optimiser.step()
        return metrics
