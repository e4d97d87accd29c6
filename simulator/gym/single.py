"""The single environment: the batched simulation with one robot."""

import inspect
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from simulator.gym.common import (
    METADATA,
    OPTIONS,
    SUCCEEDED,
    TERMINATED,
    TRUNCATED,
    EpisodeBatch,
    Info,
    Screen,
    check_action,
    check_continuous,
    check_options,
)
from simulator.simulation import Simulation
from simulator.worlds.formats import MapSource


def _limit_given_to_make() -> int | None:
    """`gymnasium.make` keeps `max_episode_steps` from the environment, whose own limit would then cut in first."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not gymnasium.make.__code__:
        frame = frame.f_back
    limit = frame and (frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps)
    return limit if limit and limit > 0 else None


class NavigateEnv(gymnasium.Env[np.ndarray, Any]):
    """Drive to the goal. docs/python.md lists the arguments, the observation and the info."""

    metadata = METADATA

    def __init__(
        self, map: MapSource | Sequence[MapSource] | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if limit := _limit_given_to_make():
            settings["max_steps"] = min(limit, settings.get("max_steps", limit))
        self._screen, self.render_mode = Screen(render_mode), render_mode
        self._episodes = EpisodeBatch(1, False, map, settings)
        self.observation_space = self._episodes.observation_space
        self.action_space = self._episodes.action_space
        self._action = np.zeros(1, np.int64)

    @property
    def simulation(self) -> Simulation:
        return self._episodes.simulation

    def action_masks(self) -> np.ndarray:
        """(actions,) booleans, as sb3-contrib's MaskablePPO asks for them."""
        return self._episodes.task.allowed[0].copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._episodes.reset(seed, self.np_random, check_options(options, OPTIONS))
        return self._observe()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self._episodes.continuous:
            self._action = check_continuous(action, (2,))
        else:
            self._action[0] = check_action(action, self._episodes.action_count)
        self._episodes.require_reset()
        self._episodes.task.step(self._action)
        observation, info = self._observe()
        outcome = info["outcome"]
        reward = self.simulation.rewards.item()
        return observation, reward, TERMINATED.item(outcome), TRUNCATED.item(outcome), info

    def _observe(self) -> tuple[np.ndarray, Info]:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcome = task.outcomes.item()
        info: Info = {
            "outcome": outcome,
            "is_success": SUCCEEDED.item(outcome),
            "action_mask": task.allowed[0].astype(np.int8),
        }
        if self.simulation.explores:
            info["coverage"] = self.simulation.state["coverage"].item()
        return task.observations[0].copy(), info

    def render(self) -> Any:
        return self._screen.viewer.show(self.simulation, 0) if self.render_mode else None

    def close(self) -> None:
        self._screen.close()
