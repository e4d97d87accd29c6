"""Trains stable-baselines3's PPO on the Gymnasium environment: `python -m examples.train_with_sb3`."""

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import quorumnav  # noqa: F401 (registers the environments)


def main(steps: int = 40_000) -> float:
    """Returns the share of 20 episodes that the trained policy finishes."""
    torch.set_num_threads(1)
    envs = make_vec_env(
        lambda: gymnasium.make("QuorumNav/Navigate-v0", map="pillars", max_steps=200), n_envs=16, seed=0
    )
    model = PPO(
        "MlpPolicy", envs, n_steps=64, batch_size=256, n_epochs=4, learning_rate=2e-3, gamma=0.97, seed=0
    ).learn(steps)

    env, successes = gymnasium.make("QuorumNav/Navigate-v0", map="open_room"), 0
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        while not info["outcome"]:
            observation, _, _, _, info = env.step(model.predict(observation, deterministic=True)[0])
        successes += info["is_success"]
    return successes / 20


if __name__ == "__main__":
    print(f"Success: {main():.0%}")
