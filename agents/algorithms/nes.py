"""Natural evolution strategies, mirrored and rank-normalised (Salimans et al., 2017)."""

from torch import Tensor

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.optimisers import Adam
from agents.algorithms.parts.population import Population, robots_needed
from agents.algorithms.settings import NESSettings


def centred_ranks(returns: Tensor) -> Tensor:
    """Ranks from -0.5 to 0.5. Ties share their mean rank, so that equal returns push nowhere."""
    _, group, sizes = returns.unique(return_inverse=True, return_counts=True)
    ranks: Tensor = sizes.cumsum(0) - (sizes + 1) / 2
    return ranks[group] / (returns.numel() - 1) - 0.5


class NES(Learner):
    """Adam follows the directions, each weighted by the difference in rank between its two members."""

    def __init__(self, settings: NESSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(robots_needed(settings), False), "none", seed)
        self.settings = settings
        self.population = Population(self, settings)
        self.optimiser = Adam(self.network.flat, epsilon=1e-8)
        self.state |= self.optimiser.state

    def update(self, progress: float) -> dict[str, float]:
        directions, returns, metrics = self.population.trial()
        ranks = centred_ranks(returns)
        ascent = (ranks[0] - ranks[1]) @ directions / returns.numel()
        self.optimiser.step(self.settings.weight_decay * self.network.flat - ascent, self.rate(progress))
        return metrics
