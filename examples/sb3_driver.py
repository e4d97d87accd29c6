"""A stable-baselines3 model as a driver, which appears in Compare and votes in Watch.

    python -m examples.sb3_driver                                   # trains it, and saves sb3-model.zip
    quorumnav --plugin examples/sb3_driver.py --driver vote:sb3,ppo,dwa --robot turtlebot2

Loading such a file runs the code in it, so load only your own.
"""

import gymnasium
import numpy as np
from stable_baselines3 import SAC

import quorumnav

MODEL = "sb3-model.zip"
SETTINGS = {"robot": "turtlebot2"}  # what the environment is made with


class Sb3(quorumnav.GymnasiumDriver):
    name = "sb3"

    def __init__(self) -> None:
        super().__init__(continuous=True, **SETTINGS)
        self.model = SAC.load(MODEL, device="cpu")

    def act(self, observations: np.ndarray) -> np.ndarray:
        """For a model of `Navigate-v0`, leave `continuous` out, and return its probability for each action."""
        return self.model.predict(observations, deterministic=True)[0]


def train(steps: int = 30_000) -> None:
    env = gymnasium.make("QuorumNav/Continuous-v0", max_steps=200, **SETTINGS)
    SAC("MlpPolicy", env, 1e-3, gamma=0.97, train_freq=4, policy_kwargs={"net_arch": [64, 64]}, seed=0).learn(
        steps
    ).save(MODEL)


if __name__ == "__main__":
    train()
