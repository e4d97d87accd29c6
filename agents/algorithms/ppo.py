"""Proximal policy optimisation with the clipped objective (Schulman et al., 2017)."""

import numpy as np
from torch import Tensor

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.optimisers import Adam, clip_norm
from agents.algorithms.parts.rollout import Rollout, loss_terms
from agents.algorithms.settings import PPOSettings


def clipped_objective(ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """The mean gain from (B,) probability ratios, which stops growing outside 1 ± `clip_range`.

    The paper's min(r A, clip(r) A) is min(r A, A + ε |A|), which takes half the operations.
    """
    return (ratios * advantages).clamp(max=advantages.add(advantages.abs(), alpha=clip_range)).mean()


class PPO(Learner):
    """Several passes over each rollout, in shuffled minibatches."""

    def __init__(self, settings: PPOSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed)
        self.settings = settings
        self.rollout = Rollout(self.task, self.network, settings, self.rng)
        self.optimiser = Adam(self.network.flat)
        self.state |= self.optimiser.state

    def update(self, progress: float) -> dict[str, float]:
        settings, transitions = self.settings, self.rollout.collect()
        if not len(transitions):
            return {}
        losses, entropies = [], []
        for _ in range(settings.epochs):
            for numbers in np.array_split(
                self.rng.permutation(transitions), min(settings.minibatches, len(transitions))
            ):
                batch = self.rollout.batch(numbers)
                terms = loss_terms(self.network, batch, settings)
                ratios = (terms.taken - batch.log_probabilities).exp()
                loss = terms.penalty - clipped_objective(ratios, batch.advantages, settings.clip_range)
                gradient = clip_norm(self.network.gradient(loss), settings.max_gradient_norm)
                self.optimiser.step(gradient, self.rate(progress))
                losses.append(loss.item())
                entropies.append(terms.entropy)
        return {"loss": float(np.mean(losses)), "entropy": float(np.mean(entropies))}
