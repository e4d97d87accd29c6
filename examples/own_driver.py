"""Plugs a driver of your own into a comparison and an ensemble: `python -m examples.own_driver`."""

import numpy as np

from quorumnav import Driver, Ensemble, Readings, Result, Robot, evaluate, load_driver


class Homing(Driver):
    """Prefers whichever action leaves the robot facing the goal. The guard does the rest."""

    name = "homing"

    def start(self, robot: Robot, count: int) -> None:
        self.turns = np.array(robot.actions)[:, 1] * robot.period

    def decide(self, readings: Readings) -> np.ndarray:
        misses = np.abs(readings.goal_bearing[:, None] - self.turns)
        weights = np.exp(-5 * misses) * readings.allowed
        return weights / weights.sum(axis=1, keepdims=True)


def main() -> list[Result]:
    team = Ensemble("vote", [Homing(), load_driver("ppo"), load_driver("mapper")])
    return evaluate([Homing(), team], ["open_room", "trap"], episodes=20)


if __name__ == "__main__":
    for result in main():
        print(result.summary())
