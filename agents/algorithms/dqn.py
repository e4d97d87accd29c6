"""Deep Q-learning (Mnih et al., 2015): double (van Hasselt et al., 2016), dueling (Wang et al., 2016), n-step."""

import numpy as np
import torch
from torch import Tensor

from agents.algorithms.parts.learner import Learner, TaskMaker, entropy_of
from agents.algorithms.parts.optimisers import Adam, clip_norm
from agents.algorithms.parts.replay_buffer import Replay
from agents.algorithms.settings import DQNSettings
from agents.networks.network import Network
from agents.networks.perceptron import Perceptron
from core.compiling import kernel


def action_values(advantages: Tensor, values: Tensor, actions: Tensor) -> Tensor:
    """(B,) Q of the given actions, from a dueling head's (B, actions) advantages and (B,) values."""
    by_action = advantages.T
    return values + by_action.gather(0, actions[None]).squeeze(0) - by_action.mean(dim=0)


@kernel
def double_values(online: np.ndarray, target: np.ndarray, allowed: np.ndarray, weights: np.ndarray) -> None:
    """Multiply (B,) `weights` by what the target network thinks of the allowed action that the online one prefers.

    Each network's outputs are (B, actions + 1): the advantages, then the value.
    """
    for i in range(len(weights)):
        best, total = -1, 0.0
        for action in range(allowed.shape[1]):
            total += target[i, action]
            if allowed[i, action] and (best < 0 or online[i, action] > online[i, best]):
                best = action
        weights[i] *= target[i, -1] + target[i, best] - total / allowed.shape[1]


@kernel
def mark_down(target: np.ndarray, allowed: np.ndarray, actions: np.ndarray, weight: float, out: np.ndarray) -> None:
    """Advantage learning (Bellemare et al., 2016): lower each target by `weight` times its action's gap to the best.

    A navigator's values differ by less than the network's error, so without this its choices are noisy.
    """
    for i in range(len(out)):
        best = target[i, actions[i]]
        for action in range(allowed.shape[1]):
            best = max(best, target[i, action]) if allowed[i, action] else best
        out[i] -= weight * (best - target[i, actions[i]])


@kernel
def epsilon_greedy(
    preferences: np.ndarray, allowed: np.ndarray, greedy: np.ndarray, uniforms: np.ndarray, actions: np.ndarray
) -> None:
    """Each robot's best allowed action where `greedy`, and elsewhere any allowed one."""
    for robot in range(len(actions)):
        best, choices = -1, 0
        for action in range(allowed.shape[1]):
            choices += allowed[robot, action]
        drawn = int(uniforms[robot] * choices)
        for action in range(allowed.shape[1]):
            if allowed[robot, action]:
                better = preferences[robot, action] > preferences[robot, best] if greedy[robot] else drawn == 0
                best, drawn = action if better or best < 0 else best, drawn - 1
        actions[robot] = max(best, 0)


class DQN(Learner):
    """A few epsilon-greedy steps of every robot, then one gradient step on a replayed batch."""

    def __init__(self, settings: DQNSettings, make_task: TaskMaker, seed: int) -> None:
        super().__init__(settings, make_task(settings.robots, True), "shared", seed)
        self.settings = settings
        self.target = Network(self.network.architecture, self.generator)
        self.actor = Perceptron(self.network.architecture, self.network.array, settings.robots)
        self.online_values = Perceptron(self.network.architecture, self.network.array, settings.batch)
        self.target_values = Perceptron(self.network.architecture, self.target.array, settings.batch)
        self.replay = Replay(self.task, settings.replay, settings.lookahead, settings.discount)
        self.optimiser = Adam(self.network.flat)
        self.state |= self.optimiser.state | {"target": self.target.flat}

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        epsilon = max(1 - progress / settings.exploration, settings.final_epsilon)
        tried = np.array([self._act(epsilon) for _ in range(settings.rollout)])
        sample = self.replay.sample(settings.batch, self.rng)
        if sample is None:
            return {}
        if int(self.state["count"]) % settings.target_every == 0:
            self.target.flat.copy_(self.network.flat)
        following, future = sample.next_observations, sample.next_weights
        double_values(self.online_values(following), self.target_values(following), sample.next_allowed, future)
        if settings.gap_weight:
            mark_down(
                self.target_values(sample.observations), sample.allowed, sample.actions, settings.gap_weight, future
            )
        observations, actions, targets = map(
            torch.from_numpy, (sample.observations, sample.actions, sample.returns + future)
        )
        loss = torch.nn.functional.smooth_l1_loss(action_values(*self.network(observations), actions), targets)
        self.optimiser.step(clip_norm(self.network.gradient(loss), settings.max_gradient_norm), self.rate(progress))
        return {"loss": loss.item(), "entropy": entropy_of(tried)}

    def _act(self, epsilon: float) -> np.ndarray:
        greedy, uniforms = self.rng.random((2, self.settings.robots))
        greedy, actions = greedy >= epsilon, np.empty(self.settings.robots, np.int64)
        epsilon_greedy(self.actor(self.task.observations, greedy), self.task.allowed, greedy, uniforms, actions)
        self.replay.step(actions)
        return actions
