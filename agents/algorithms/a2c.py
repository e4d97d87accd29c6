"""Advantage actor-critic: the synchronous form of Mnih et al. (2016)."""

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.optimisers import Adam, RMSProp, clip_norm
from agents.algorithms.parts.rollout import Rollout, loss_terms
from agents.algorithms.settings import A2CSettings


class A2C(Learner):
    """One gradient step on each short rollout."""

    def __init__(self, settings: A2CSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed)
        self.settings = settings
        self.rollout = Rollout(self.task, self.network, settings, self.rng)
        self.optimiser = Adam(self.network.flat) if settings.optimiser == "adam" else RMSProp(self.network.flat)
        self.state |= self.optimiser.state

    def update(self, progress: float) -> dict[str, float]:
        transitions = self.rollout.collect()
        if not len(transitions):
            return {}
        batch = self.rollout.batch(transitions)
        terms = loss_terms(self.network, batch, self.settings)
        loss = terms.penalty - (terms.taken * batch.advantages).mean()
        gradient = clip_norm(self.network.gradient(loss), self.settings.max_gradient_norm)
        self.optimiser.step(gradient, self.rate(progress))
        return {"loss": loss.item(), "entropy": terms.entropy}
