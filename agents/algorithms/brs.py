"""Basic random search (Mania et al., 2018, algorithm 1)."""

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.population import Population, robots_needed
from agents.algorithms.settings import BRSSettings


class BRS(Learner):
    """Steps along the directions, each weighted by the raw difference in return between its two members."""

    def __init__(self, settings: BRSSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(robots_needed(settings), False), "none", seed)
        self.population = Population(self, settings)

    def update(self, progress: float) -> dict[str, float]:
        directions, returns, metrics = self.population.trial()
        self.network.flat.add_((returns[0] - returns[1]) @ directions, alpha=self.rate(progress) / len(directions))
        return metrics
