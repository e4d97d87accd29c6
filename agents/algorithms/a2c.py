"""Advantage actor-critic: the synchronous form of Mnih et al. (2016). One gradient step on each short rollout."""

import torch
from torch.nn.functional import mse_loss

from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.rmsprop import TensorFlowRMSProp
from agents.algorithms.parts.rollout import MaskedCategorical, Rollout, normalised
from agents.algorithms.settings import A2CSettings
from agents.networks.inference import NetworkMaker


class A2C(Learner):
    def __init__(self, settings: A2CSettings, make_task: TaskMaker, seed: int, network: NetworkMaker | None) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed, network)
        self.settings = settings
        self.rollout = Rollout(self.task, self.inference(settings.robots), settings, self.rng)
        if settings.optimiser == "adam":
            self.optimiser = torch.optim.Adam(self.parameters.values(), eps=1e-5, fused=True)
        else:
            self.optimiser = TensorFlowRMSProp(self.parameters.values(), settings.learning_rate)

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        self.anneal(progress)
        batch = self.rollout.collect(self.weights)
        if not batch.size:
            return {}
        logits, values = self.policy(batch.observations)
        distribution = MaskedCategorical(logits, batch.action_masks)
        advantages = normalised(batch.advantages) if settings.normalise_advantages else batch.advantages

        # The policy gradient is ∇ log π(a | s) · A(s, a).
        policy_loss = -(distribution.log_prob(batch.actions) * advantages).mean()
        value_loss = mse_loss(values, batch.returns)
        entropy = distribution.mean_entropy()
        loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
        self.descend(loss, settings.max_gradient_norm)
        return {"loss": loss.item(), "entropy": entropy.item()}
