"""Plugs a driver of your own into a comparison and an ensemble: `python -m examples.own_driver`."""

import numpy as np

from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble
from experiments.evaluation import Result, evaluate
from robot.driver import Driver
from robot.model import Robot
from robot.readings import Readings


class Homing(Driver):
    """Prefers whichever action leaves the robot facing the goal. The guard does the rest."""

    name = "homing"

    def start(self, robot: Robot, count: int) -> None:
        self.turns = np.array(robot.actions)[:, 1] * robot.period

    def decide(self, readings: Readings) -> np.ndarray:
        misses = np.abs(readings.status["goal_bearing"][:, None] - self.turns)
        weights = np.exp(-5 * misses) * readings.allowed
        return weights / weights.sum(axis=1, keepdims=True)


def main() -> list[Result]:
    team = Ensemble("vote", [Homing(), load_driver("ppo"), load_driver("mapper")])
    return evaluate([Homing(), team], ["open_room", "trap"], episodes=20)


if __name__ == "__main__":
    for result in main():
        print(result.summary())
