"""Deep Q-learning (Mnih et al., 2015): a few epsilon-greedy steps of every robot, then a step on a replayed batch.

It is double (van Hasselt et al., 2016), dueling (Wang et al., 2016) and n-step, with advantage learning (Bellemare et
al., 2016). A policy's logits serve as its advantages.
"""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from agents.algorithms.parts.learner import Learner, TaskMaker, entropy_of
from agents.algorithms.parts.replay_buffer import ReplayBuffer, Sample
from agents.algorithms.settings import DQNSettings
from agents.networks.architecture import Weights
from agents.networks.inference import Inference, NetworkMaker
from agents.networks.tensors import section
from robot.driver import choose


def action_values(advantages: Any, values: Any) -> Any:
    """(B, actions) Q = V + A − mean A, from arrays or tensors of (B, actions) advantages and (B,) values."""
    return advantages + (values - advantages.mean(axis=1))[:, None]


def targets_of(sample: Sample, online: Inference, target: Inference, gap_weight: float) -> np.ndarray:
    """(B,) y = R + γⁿ Q⁻(s′, argmax Q(s′, ·)) − α (max Q⁻(s, ·) − Q⁻(s, a)), where Q⁻ is the target network.

    The last term widens the gaps between a navigator's values, which are smaller than the network's error.
    """
    rows = np.arange(len(sample.actions))
    best_next = choose(online(sample.next_observations)[0], sample.next_action_masks)
    targets = sample.returns + sample.next_discounts * action_values(*target(sample.next_observations))[rows, best_next]
    if gap_weight:
        advantages, _ = target(sample.observations)
        gaps = advantages[rows, choose(advantages, sample.action_masks)] - advantages[rows, sample.actions]
        targets -= gap_weight * gaps
    return np.asarray(targets)


class DQN(Learner):
    def __init__(
        self, settings: DQNSettings, make_task: TaskMaker, seed: int, network: NetworkMaker | None, device: str = "cpu"
    ) -> None:
        super().__init__(settings, make_task(settings.robots, True), "shared", seed, network, device)
        self.settings, self.updates = settings, 0
        self.online, self.target = self.inference(max(settings.robots, settings.batch)), self.inference(settings.batch)
        self.replay_buffer = ReplayBuffer(self.task, settings.replay, settings.lookahead, settings.discount)
        self.optimiser = torch.optim.Adam(self.parameters.values(), eps=1e-5, fused=True)
        self._set_target(self.weights)

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        self.anneal(progress)
        self.online.load(self.weights)
        epsilon = max(1 - progress / settings.exploration, settings.final_epsilon)
        tried = np.array([self._act(epsilon) for _ in range(settings.rollout)])
        sample = self.replay_buffer.sample(settings.batch, self.rng)
        if sample is None:
            return {}
        if self.updates % settings.target_every == 0:
            self._set_target(self.weights)
        self.updates += 1

        targets = self.tensor(targets_of(sample, self.online, self.target, settings.gap_weight))
        q = action_values(*self.policy(self.tensor(sample.observations)))
        loss = smooth_l1_loss(q.gather(1, self.tensor(sample.actions[:, None])).squeeze(1), targets)
        self.descend(loss, settings.max_gradient_norm)
        return {"loss": loss.item(), "entropy": entropy_of(tried)}

    def _act(self, epsilon: float) -> np.ndarray:
        """Step each robot by its best allowed action or, with chance `epsilon`, by any allowed one."""
        task = self.task
        greedy = self.rng.random(len(task.allowed)) >= epsilon
        scores = np.where(
            greedy[:, None], self.online(task.observations, greedy)[0], self.rng.random(task.allowed.shape)
        )
        self.replay_buffer.step(actions := choose(scores, task.allowed))
        return actions

    def _set_target(self, weights: Weights) -> None:
        self._target_weights = {name: values.copy() for name, values in weights.items()}
        self.target.load(weights)

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {f"target/{name}": values for name, values in self._target_weights.items()}

    def restore(self, state: Weights) -> None:
        super().restore(state)
        self._set_target(section(state, "target"))
        self.updates = 1
