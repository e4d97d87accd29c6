"""QuorumNav/TrapGrid-v0."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from simulator.gym.common import METADATA, TERMINATED, TRUNCATED, Info, Screen, check_action, check_options
from simulator.traps.grid import ACTIONS, load_grid
from simulator.traps.task import TrapTask


class TrapGridEnv(gymnasium.Env[np.ndarray, np.int64]):
    """`grid` is open, scattered or ringed. Actions are up, right, down and left."""

    metadata = METADATA

    def __init__(self, grid: str = "scattered", render_mode: str | None = None) -> None:
        self.grid, self.render_mode = load_grid(grid), render_mode
        self.observation_space = spaces.Box(0, 1, (self.grid.cells,), np.float32)
        self.action_space = spaces.Discrete(ACTIONS)
        self._task = TrapTask(self.grid, 1, False)
        self._screen = Screen(render_mode)

    def action_masks(self) -> np.ndarray:
        return np.ones(ACTIONS, bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        check_options(options, ())
        self._task.reset(int(self.np_random.integers(2**62)))
        return self._observe()

    def step(self, action: np.int64) -> tuple[np.ndarray, float, bool, bool, Info]:
        self._task.step(np.array([check_action(action, ACTIONS)]))
        observation, info = self._observe()
        outcome = info["outcome"]
        return observation, self._task.rewards.item(), TERMINATED.item(outcome), TRUNCATED.item(outcome), info

    def _observe(self) -> tuple[np.ndarray, Info]:
        if self.render_mode == "human":
            self.render()
        return self._task.observations[0].copy(), {
            "outcome": self._task.outcomes.item(),
            "cell": self._task.players["cell"].item(),
        }

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from simulator.traps.drawing import draw_grid

        surface = self._screen.viewer.blank()
        draw_grid(surface, self.grid, player=self._task.players["cell"].item())
        return self._screen.viewer.present(surface)

    def close(self) -> None:
        self._screen.close()
