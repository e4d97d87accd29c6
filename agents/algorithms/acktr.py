"""Actor-critic with a Kronecker-factored trust region (Wu et al., 2017): A2C's loss, along its natural gradient."""

from contextlib import nullcontext

import numpy as np
import torch
from torch.nn.functional import mse_loss

from agents.algorithms.parts.kfac import KFAC
from agents.algorithms.parts.learner import Learner, TaskMaker
from agents.algorithms.parts.rollout import MaskedCategorical, Rollout, normalised
from agents.algorithms.settings import ACKTRSettings
from agents.networks.inference import NetworkMaker


class ACKTR(Learner):
    optimiser: KFAC

    def __init__(self, settings: ACKTRSettings, make_task: TaskMaker, seed: int, network: NetworkMaker | None) -> None:
        super().__init__(settings, make_task(settings.robots, True), settings.critic, seed, network)
        self.settings = settings
        self.rollout = Rollout(self.task, self.inference(settings.robots), settings, self.rng)
        self.optimiser = KFAC(self.policy, settings)

    def update(self, progress: float) -> dict[str, float]:
        settings, observing = self.settings, self.optimiser.wants_statistics
        self.anneal(progress)
        batch = self.rollout.collect(self.weights)
        if not batch.size:
            return {}
        with self.optimiser.recording() if observing else nullcontext():
            logits, values = self.policy(batch.observations)
        distribution = MaskedCategorical(logits, batch.action_masks)
        log_probs = distribution.log_prob(batch.actions)

        if (
            observing
        ):  # section 3.1: the Fisher matrix of p(a, v | s) = π(a | s) p(v | s), with a Gaussian for the value
            drawn = values.detach() + torch.from_numpy(self.rng.standard_normal(batch.size, np.float32))
            self.optimiser.observe(log_probs - settings.value_fisher_weight * (values - drawn).square())

        advantages = normalised(batch.advantages) if settings.normalise_advantages else batch.advantages
        policy_loss, entropy = -(log_probs * advantages).mean(), distribution.mean_entropy()
        loss = policy_loss + settings.value_weight * mse_loss(values, batch.returns) - settings.entropy_weight * entropy
        self.descend(loss, max_gradient_norm=None)  # the trust region limits the step
        return {"loss": loss.item(), "entropy": entropy.item()}
