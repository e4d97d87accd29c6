"""Proximal policy optimisation (Schulman et al., 2017): several passes over each rollout, in shuffled minibatches."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from agents.algorithms.parts.actor_critic import ActorCritic, normalised
from agents.algorithms.settings import PPOSettings


def clipped_objective(ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """Equation 7: the mean of min(r A, clip(r, 1 − ε, 1 + ε) A), for (B,) probability ratios r."""
    return torch.minimum(ratios * advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * advantages).mean()


class PPO(ActorCritic[PPOSettings]):
    def update(self, progress: float) -> dict[str, float]:
        settings, losses, entropies = self.settings, [], []
        self.anneal(progress)
        if not self.collect():
            return {}
        for _ in range(settings.epochs):
            for batch in self.rollout.minibatches(settings.minibatches, self.device):
                distribution, values = self.evaluate(batch)
                advantages = normalised(batch.advantages) if settings.normalise_advantages else batch.advantages

                # r = π(a | s) / π_old(a | s), and the loss is equation 9 with its sign changed.
                ratios = (distribution.log_prob(batch.actions) - batch.log_probs).exp()
                policy_loss = -clipped_objective(ratios, advantages, settings.clip_range)
                value_loss = mse_loss(values, batch.returns)
                entropy = distribution.mean_entropy()
                loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy
                self.descend(loss, settings.max_gradient_norm)
                losses.append(loss.item())
                entropies.append(entropy.item())
        return {"loss": float(np.mean(losses)), "entropy": float(np.mean(entropies))}
