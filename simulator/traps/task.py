"""The game as a batch of episodes, for the same learners that drive the robot."""

import numpy as np

from core.cloning import Cloneable
from core.compiling import kernel, record
from core.randomness import mix, uniform
from core.simd import aligned_zeros
from core.task import Outcome
from simulator.traps.grid import ACTIONS, CHANCES, TrapGrid

_PLAYER = record("", "episode cell steps outcome")


@kernel
def _play(
    actions: np.ndarray, seed: int, start: int, restarts: bool, thresholds: np.ndarray, arrivals: np.ndarray,
    pay: np.ndarray, endings: np.ndarray, players: np.ndarray, observations: np.ndarray, rewards: np.ndarray,
) -> int:  # fmt: skip
    moved = 0
    for i in range(len(players)):
        player, rewards[i] = players[i], 0
        observations[i, player["cell"]] = 0
        if player["outcome"] != Outcome.RUNNING and restarts:
            player["episode"] += len(players)
            player["cell"], player["steps"], player["outcome"] = start, 0, Outcome.RUNNING
        elif player["outcome"] == Outcome.RUNNING:
            draw, move = uniform(mix(seed, player["episode"]), player["steps"]), 0
            while move < thresholds.shape[1] - 1 and draw >= thresholds[actions[i], move]:
                move += 1
            rewards[i], player["cell"] = pay[player["cell"], move], arrivals[player["cell"], move]
            player["steps"] += 1
            player["outcome"] = (
                Outcome.TIMEOUT
                if endings[player["cell"]] == Outcome.RUNNING and player["steps"] >= len(endings)
                else endings[player["cell"]]
            )
            moved += 1
        observations[i, player["cell"]] = 1
    return moved


class TrapTask(Cloneable):
    """A `Task` whose observation is the player's cell, one-hot. `steps` counts the moves made."""

    def __init__(self, grid: TrapGrid, count: int, restarts: bool) -> None:
        self.players = np.zeros(count, _PLAYER)
        self.observations = aligned_zeros(count, grid.cells)
        self.allowed = np.ones((count, ACTIONS), bool)
        self.rewards = np.zeros(count, np.float32)
        self.outcomes = self.players["outcome"]
        self.steps, self._seed, self._start = 0, 0, grid.start
        self._arguments = (
            *(grid.start, restarts, CHANCES.cumsum(axis=1), grid.arrivals, grid.rewards, grid.endings),
            *(self.players, self.observations, self.rewards),
        )

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        self._seed = seed % 2**63
        self.players["episode"] = np.arange(len(self.players)) if episodes is None else episodes
        self.players["cell"], self.players["steps"], self.outcomes[:] = self._start, 0, Outcome.RUNNING
        self.observations[:], self.rewards[:] = np.arange(self.observations.shape[1]) == self._start, 0

    def step(self, actions: np.ndarray) -> None:
        self.steps += _play(actions, self._seed, *self._arguments)
