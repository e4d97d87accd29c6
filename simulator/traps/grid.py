"""The game's maps and rules, as tables that both the simulator and the exact solver read."""

from functools import cache

import numpy as np

from core.errors import UserError, suggest
from core.task import Outcome

# S start, G goal, # obstacle, x trap. `scattered` and `ringed` have ten obstacles and ten traps: 20% each.
MAPS = {
    "open": """
        S......
        ....#..
        .......
        .x.....
        .....x.
        ..#....
        ......G""",
    "scattered": """
        S..#x.x
        ...#.x#
        #...x.x
        x#...#.
        .x#....
        #x.#...
        x.x#..G""",
    "ringed": """
        S..#.x#
        .......
        #.xx#x.
        .x#..#.
        #x.G...
        .#xx#x.
        ..x..#.""",
}
MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1), (0, 0)])  # rows and columns: up, right, down, left, and staying
ACTIONS = 4
INTENDED, SLIP = 0.9, 0.025
GOAL_REWARD, TRAP_REWARD, STEP_REWARD, BUMP_REWARD = 100.0, -100.0, -5.0, -10.0
CHANCES = np.full((ACTIONS, len(MOVES)), SLIP) + np.eye(ACTIONS, len(MOVES)) * (INTENDED - SLIP)


class TrapGrid:
    """Attributes:
    arrivals, rewards: (cells, 5) where each actual move leads, and what it pays.
    endings: (cells,) GOAL, COLLISION for a trap, or RUNNING.
    """

    def __init__(self, text: str) -> None:
        self.marks = np.array([list(row) for row in text.split()])
        flat, self.cells = self.marks.ravel(), self.marks.size
        self.start = int(np.flatnonzero(flat == "S")[0])
        self.endings = np.select([flat == "G", flat == "x"], [Outcome.GOAL, Outcome.COLLISION], Outcome.RUNNING)
        places = np.argwhere(self.marks != "")[:, None] + MOVES
        bumps = np.pad(self.marks == "#", 1, constant_values=True)[places[..., 0] + 1, places[..., 1] + 1]
        self.arrivals = np.where(bumps, np.arange(self.cells)[:, None], places @ (self.marks.shape[1], 1))
        ending = self.endings[self.arrivals]
        self.rewards = np.select(
            [bumps, ending == Outcome.GOAL, ending == Outcome.COLLISION],
            [BUMP_REWARD, GOAL_REWARD, TRAP_REWARD],
            STEP_REWARD,
        )

    def _action_values(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(
            (self.rewards + np.where(self.endings == Outcome.RUNNING, values, 0)[self.arrivals]) @ CHANCES.T
        )

    def solve(self) -> tuple[float, np.ndarray]:
        """By value iteration over the step limit: the best expected return, and (cells,) the best first actions."""
        values = np.zeros((self.cells, ACTIONS))
        for _ in range(self.cells):
            values = self._action_values(values.max(axis=1))
        return float(values[self.start].max()), values.argmax(axis=1)

    def expected_return(self, policy: np.ndarray) -> float:
        """The exact return from the start of (cells,) actions, or of (cells, actions) probabilities."""
        values, chances = np.zeros(self.cells), np.eye(ACTIONS)[policy] if policy.ndim == 1 else policy
        for _ in range(self.cells):
            values = (self._action_values(values) * chances).sum(axis=1)
        return float(values[self.start])


@cache
def load_grid(name: str) -> TrapGrid:
    if name not in MAPS:
        raise UserError(f"no trap grid named '{name}'. {suggest(name, MAPS)}")
    return TrapGrid(MAPS[name])
