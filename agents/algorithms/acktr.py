"""Actor-critic with a Kronecker-factored trust region (Wu et al., 2017): A2C's loss, along its natural gradient."""

from contextlib import nullcontext

import numpy as np
from torch.nn.functional import mse_loss

from agents.algorithms.parts.actor_critic import ActorCritic, normalised
from agents.algorithms.parts.kfac import KFAC
from agents.algorithms.settings import ACKTRSettings


class ACKTR(ActorCritic[ACKTRSettings]):
    optimiser: KFAC

    def make_optimiser(self) -> KFAC:
        return KFAC(self.policy, self.settings, self.parameters.values())

    def update(self, progress: float) -> dict[str, float]:
        settings, observing = self.settings, self.optimiser.wants_statistics
        self.anneal(progress)
        if not self.collect():
            return {}
        batch = self.rollout.whole(self.device)
        with self.optimiser.recording() if observing else nullcontext():
            distribution, values = self.evaluate(batch)
        log_probs = distribution.log_prob(batch.actions)

        # Section 3.1: the Fisher matrix of p(a, v | s) = π(a | s) p(v | s), with a Gaussian for the value.
        if observing:
            drawn = values.detach() + self.tensor(self.rng.standard_normal(len(values), np.float32))
            self.optimiser.observe(log_probs - settings.value_fisher_weight * (values - drawn).square())

        advantages = normalised(batch.advantages) if settings.normalise_advantages else batch.advantages
        policy_loss, entropy = -(log_probs * advantages).mean(), distribution.mean_entropy()
        loss = policy_loss + settings.value_weight * mse_loss(values, batch.returns) - settings.entropy_weight * entropy
        self.descend(loss, max_gradient_norm=None)  # the trust region limits the step
        return {"loss": loss.item(), "entropy": entropy.item()}
