"""Basic random search (Mania et al., 2018)."""

import torch

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.population import Population, robots_needed
from agents.algorithms.settings import BRSSettings
from agents.networks.inference import NetworkMaker


class BRS(Learner):
    def __init__(self, settings: BRSSettings, make_task: TaskMaker, seed: int, network: NetworkMaker | None) -> None:
        super().__init__(settings, make_task(robots_needed(settings), False), "none", seed, network)
        self.population = Population(self, settings)
        self.optimiser = torch.optim.SGD(self.parameters.values())

    def update(self, progress: float) -> dict[str, float]:
        self.anneal(progress)
        directions, returns, metrics = self.population.evaluate()
        # Algorithm 1: θ ← θ + α / N · Σ (r₊ − r₋) δ.
        self.population.set_gradient(-(returns[0] - returns[1]) @ directions / len(directions))
        self.optimiser.step()
        return metrics
