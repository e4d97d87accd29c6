"""Advantage actor-critic: the synchronous form of Mnih et al. (2016). One gradient step on each short rollout."""

import torch
from torch.nn.functional import mse_loss

from agents.algorithms.parts.actor_critic import ActorCritic, normalised
from agents.algorithms.parts.rmsprop import TensorFlowRMSProp
from agents.algorithms.settings import A2CSettings


class A2C(ActorCritic[A2CSettings]):
    def make_optimiser(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "rmsprop":
            return TensorFlowRMSProp(self.parameters.values(), self.settings.learning_rate)
        return super().make_optimiser()

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        self.anneal(progress)
        if not self.collect():
            return {}
        batch = self.rollout.whole(self.device)
        distribution, values = self.evaluate(batch)
        advantages = normalised(batch.advantages) if settings.normalise_advantages else batch.advantages

        # The policy gradient is ∇ log π(a | s) · A(s, a).
        policy_loss = -(distribution.log_prob(batch.actions) * advantages).mean()
        value_loss = mse_loss(values, batch.returns)
        entropy = distribution.mean_entropy()
        loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        self.descend(loss, settings.max_gradient_norm)
        return {"loss": loss.item(), "entropy": entropy.item()}
