"""Each learner beside stable-baselines3: the same vector environment, networks and settings, on one thread."""

from typing import Any

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv

from agents.agent import AgentDriver
from agents.training.plan import Plan, make_plan
from agents.training.run import Run
from benchmarks.common import scratch, show, timed
from experiments.evaluation import evaluate
from robot.driver import Driver
from robot.model import Robot
from robot.perception.observations import make_encoder
from robot.readings import Readings

SEEDS = 3
STEPS = {"default": 600_000, "thesis": 36_000}
HEADER = ("Learner", "Steps/s", "stable-baselines3", "Ratio, by seed", "Success", "Its success")


class Adapter(VecEnv):
    """The native vector environment, as stable-baselines3 wants it. It sees a restart as an episode's first step.

    Attributes:
        steps: counted as a run counts its own, without those that only restart an episode.
    """

    def __init__(self, env: Any) -> None:
        self.env, self.steps = env, 0
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        return self.env.reset(seed=0)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, _ = self.env.step(self.actions)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for i in np.flatnonzero(truncated):
            infos[i] = {"terminal_observation": observations[i], "TimeLimit.truncated": True}
        ended = terminated | truncated
        self.steps += self.num_envs - np.count_nonzero(ended)
        return observations, rewards, ended, infos

    def get_attr(self, *_: Any) -> list[None]:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


class Trunk(BaseFeaturesExtractor):
    """Layers that the actor and the critic share."""

    def __init__(self, space: Any, hidden: tuple[int, ...]) -> None:
        super().__init__(space, hidden[-1])
        widths = (space.shape[0], *hidden)
        self.layers = torch.nn.Sequential(
            *(part for i in range(len(hidden)) for part in (torch.nn.Linear(*widths[i : i + 2]), torch.nn.ReLU()))
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations)


class PeerDriver(Driver):
    """Drives as a bundled agent does: the most probable of the encoder's allowed actions."""

    def __init__(self, model: Any, plan: Plan) -> None:
        self.model, self.plan = model, plan

    def start(self, robot: Robot, count: int) -> None:
        self.encoder = make_encoder(self.plan.observation, robot, count)

    @torch.no_grad()
    def decide(self, readings: Readings) -> np.ndarray:
        observations, policy = torch.from_numpy(self.encoder.encode(readings)), self.model.policy
        scores = (
            policy.q_net(observations)
            if self.plan.algorithm == "dqn"
            else policy.get_distribution(observations).distribution.logits
        )
        return scores.softmax(dim=1).numpy() * self.encoder.allowed


def peer(plan: Plan, preset: str) -> Any:
    ours = plan.learner
    env = Adapter(gymnasium.make_vec("QuorumNav/Navigate-v0", ours.robots, preset=preset, max_steps=ours.episode_steps))
    shared = {"gamma": ours.discount, "max_grad_norm": ours.max_gradient_norm, "seed": plan.seed, "device": "cpu"}
    shared["learning_rate"] = (lambda left: ours.learning_rate * left) if ours.anneal else ours.learning_rate
    if plan.algorithm == "dqn":
        return sb3.DQN(
            "MlpPolicy", env, buffer_size=ours.replay, batch_size=ours.batch, train_freq=ours.rollout,
            n_steps=ours.lookahead, target_update_interval=ours.target_every * ours.rollout * ours.robots,
            exploration_fraction=ours.exploration, exploration_final_eps=ours.final_epsilon, learning_starts=1000,
            policy_kwargs={"net_arch": list(ours.hidden)}, **shared,
        )  # fmt: skip
    trunk = {"features_extractor_class": Trunk, "features_extractor_kwargs": {"hidden": ours.hidden}, "net_arch": []}
    network = trunk if ours.critic == "shared" else {"net_arch": list(ours.hidden)}
    shared |= {
        "n_steps": ours.rollout,
        "gae_lambda": ours.gae_lambda,
        "ent_coef": ours.entropy_weight,
        "vf_coef": ours.value_weight,
    }
    shared["normalize_advantage"] = ours.normalise_advantages
    if plan.algorithm == "ppo":
        batch = ours.robots * ours.rollout // ours.minibatches
        return sb3.PPO(
            "MlpPolicy",
            env,
            batch_size=batch,
            n_epochs=ours.epochs,
            clip_range=ours.clip_range,
            policy_kwargs=network,
            **shared,
        )
    if ours.optimiser == "rmsprop":
        network |= {"optimizer_class": RMSpropTFLike, "optimizer_kwargs": {"eps": 1e-5}}
    return sb3.A2C("MlpPolicy", env, use_rms_prop=False, policy_kwargs=network, **shared)


def side_by_side(algorithm: str, preset: str, seed: int) -> list[float]:
    """Our steps a second, theirs, the ratio, and with the default preset each one's success."""
    plan = make_plan(
        algorithm, preset, steps=STEPS[preset], seed=seed, unguarded_share=0, validations=1, validation_episodes=1
    )
    with scratch() as folder:
        end = Run(plan, folder).train()
    model = peer(plan, preset)
    seconds, _ = timed(lambda: model.learn(plan.steps))
    theirs, drivers = model.env.steps / seconds, [AgentDriver(end.agent, "ours"), PeerDriver(model, plan)]
    results = evaluate(drivers, ["mixed:test"], 1000) if preset == "default" else []
    return [
        end.steps_per_second,
        theirs,
        end.steps_per_second / theirs,
        *(r.metrics["success"].mean() for r in results),
    ]


def compared(preset: str, *algorithms: str) -> list[tuple[object, ...]]:
    torch.set_num_threads(1)
    rows = []
    for algorithm in algorithms:
        rounds = np.array([side_by_side(algorithm, preset, seed) for seed in range(SEEDS)])
        successes = [f"{share:.1%}" for share in rounds[:, 3:].mean(axis=0)] or ["", ""]
        ratios = " / ".join(f"{ratio:.2f}" for ratio in rounds[:, 2])
        rows.append((f"{algorithm}, {preset}", *np.median(rounds[:, :2], axis=0).tolist(), ratios, *successes))
    return rows


def run() -> None:
    rows = compared("default", "ppo", "a2c", "dqn") + compared("thesis", "a2c", "ppo")
    for algorithm in ("acktr", "nes", "brs"):
        with scratch() as folder:
            end = Run(make_plan(algorithm, seconds=3, validations=1, validation_episodes=1), folder).train()
        rows.append((f"{algorithm}, default", end.steps_per_second, "", "", "", ""))
    show(HEADER, rows)


if __name__ == "__main__":
    show(HEADER, compared("default", "ppo", "a2c", "dqn"))
