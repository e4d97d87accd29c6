"""The game as a batch of episodes, for the same learners that drive the robot."""

import numpy as np

from simulator.cloning import Cloneable
from simulator.kernels.chance import mix, uniform
from simulator.kernels.jit import kernel
from simulator.kernels.lanes import aligned_zeros
from simulator.kernels.records import record
from simulator.kernels.rewards import RUNNING, TIMEOUT
from simulator.kernels.step import START
from simulator.traps.grid import ACTIONS, CHANCES, TrapGrid

_PLAYER = record("", "episode cell steps outcome")


@kernel
def _play(
    actions: np.ndarray, seed: int, start: int, restarts: bool, thresholds: np.ndarray, arrivals: np.ndarray,
    pay: np.ndarray, endings: np.ndarray, players: np.ndarray, observations: np.ndarray, rewards: np.ndarray,
) -> int:  # fmt: skip
    moved = 0
    for i in range(len(players)):
        me, rewards[i] = players[i], 0
        observations[i, me["cell"]] = 0
        if actions[i] == START or (me["outcome"] != RUNNING and restarts):
            me["episode"] += len(players) * (actions[i] != START)
            me["cell"], me["steps"], me["outcome"] = start, 0, RUNNING
        elif me["outcome"] == RUNNING:
            draw, move = uniform(mix(seed, me["episode"]), me["steps"]), 0
            while move < thresholds.shape[1] - 1 and draw >= thresholds[actions[i], move]:
                move += 1
            rewards[i], me["cell"] = pay[me["cell"], move], arrivals[me["cell"], move]
            me["steps"] += 1
            me["outcome"] = (
                TIMEOUT if endings[me["cell"]] == RUNNING and me["steps"] >= len(endings) else endings[me["cell"]]
            )
            moved += 1
        observations[i, me["cell"]] = 1
    return moved


class TrapTask(Cloneable):
    """A `simulator.task.Task` whose observation is the player's cell, one-hot. `steps` counts the moves made."""

    def __init__(self, grid: TrapGrid, count: int, restarts: bool) -> None:
        self.players = np.zeros(count, _PLAYER)
        self.observations = aligned_zeros(count, grid.cells)
        self.allowed = np.ones((count, ACTIONS), bool)
        self.rewards = np.zeros(count, np.float32)
        self.outcomes = self.players["outcome"]
        self.steps = self._seed = 0
        self._arguments = (
            *(grid.start, restarts, CHANCES.cumsum(axis=1), grid.arrivals, grid.rewards, grid.endings),
            *(self.players, self.observations, self.rewards),
        )

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        self._seed = seed % 2**63
        self.players["episode"] = np.arange(len(self.players)) if episodes is None else episodes
        self.step(np.full(len(self.players), START))

    def step(self, actions: np.ndarray) -> None:
        self.steps += _play(actions, self._seed, *self._arguments)
