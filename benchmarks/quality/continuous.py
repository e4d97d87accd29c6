"""Continuous PPO on the TurtleBot 4, beside discrete PPO and stable-baselines3's SAC, on RobLearn's test maps.

All train on generated maps, on one core. SAC gets the observation with the robot's own plan, and is judged after each
spell, off the clock, until it succeeds or its time is up.
"""

import time

import gymnasium
import numpy as np
import torch

import quorumnav
from benchmarks.common import roblearn, scratch, show
from benchmarks.quality.learning import MAPS

ROBOT, SECONDS, EPISODES = "turtlebot4", 30, 100
SPELLS = (150, 300, 600)  # s of training in all; the first is five times ours
SETTINGS = {"robot": ROBOT, "observation": {"sectors": 24, "memory_directions": 0, "chart": "goal"}}


class _Sac(quorumnav.GymnasiumDriver):
    def __init__(self) -> None:
        from stable_baselines3 import SAC
        from stable_baselines3.common.env_util import make_vec_env

        super().__init__(continuous=True, **SETTINGS)
        envs = make_vec_env(lambda: gymnasium.make("QuorumNav/Continuous-v0", max_steps=300, **SETTINGS), 8, seed=0)
        small = {"policy_kwargs": {"net_arch": [64, 64]}, "ent_coef": "auto_0.01", "learning_starts": 1000}
        self.model = SAC("MlpPolicy", envs, 1e-3, gamma=0.97, tau=0.02, seed=0, **small)

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, deterministic=True)[0]

    def learn_for(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        self.model.learn(10**9, lambda *_: time.perf_counter() < until, reset_num_timesteps=False)


def _judged(driver: quorumnav.Driver) -> list[float]:
    rows = [one.summary() for one in quorumnav.evaluate([driver], [*map(roblearn, MAPS)], EPISODES, time_limit=300)]
    return [*(100 * row["success"] for row in rows), float(np.mean([row["jerk"] for row in rows]))]


def run() -> None:
    torch.set_num_threads(1)
    header, rows = ("Learner", "Seconds", *(f"{name}, %" for name in MAPS), "Jerk, m/s³"), []
    for name, seed in (("continuous", 1), ("continuous", 2), ("continuous", 3), ("discrete", 1)):
        with scratch() as folder:
            agent = quorumnav.train(
                "ppo", folder, seconds=SECONDS, seed=seed, robot=ROBOT, continuous=name != "discrete"
            )
        rows.append((f"{name} PPO, seed {seed}", SECONDS, *_judged(agent)))
    show(header, rows)
    sac, rows = _Sac(), []
    for before, after in zip((0, *SPELLS), SPELLS, strict=False):
        sac.learn_for(after - before)
        rows.append((f"SAC, {sac.model.num_timesteps:,} steps", after, *_judged(sac)))
        if min(rows[-1][2:-1]) >= 99:
            break
    show(header, rows)
