"""The vector environment: one batched simulation."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from core.errors import UserError
from simulator.gym.common import (
    METADATA,
    OPTIONS,
    SUCCEEDED,
    TERMINATED,
    TRUNCATED,
    EpisodeBatch,
    Info,
    Screen,
    check_continuous,
    check_options,
)
from simulator.simulation import Simulation
from simulator.step import Share
from simulator.worlds.formats import MapSource


class _Pool(ThreadPoolExecutor):
    """A copy of it is a new one of the same size."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._size = threads

    def __reduce__(self) -> Any:
        return _Pool, (self._size,)


class NavigateVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """`num_envs` robots in one simulation. A robot that has finished restarts on its next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        map: MapSource | Sequence[MapSource] | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        threads: int = 1,
        **settings: Any,
    ) -> None:
        if max_episode_steps and max_episode_steps > 0:
            settings["max_steps"] = min(max_episode_steps, settings.get("max_steps", max_episode_steps))
        self._screen, self.num_envs, self.render_mode = Screen(render_mode), num_envs, render_mode
        self._episodes = EpisodeBatch(num_envs, True, map, settings, threads)
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = self._episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone = np.broadcast_to(True, num_envs)  # Gymnasium's mask of who has each piece of info
        self._pool = _Pool(len(self._episodes.shares))

    @property
    def simulation(self) -> Simulation:
        return self._episodes.simulation

    def action_masks(self) -> np.ndarray:
        """(N, actions) booleans."""
        return self._episodes.task.allowed.copy()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        seed = int(seed) if isinstance(seed, np.integer) else seed
        super().reset(seed=seed if isinstance(seed, int) else None)
        self._episodes.reset(seed, self.np_random, check_options(options, (*OPTIONS, "reset_mask")))
        return self._episodes.task.observations.copy(), self._info()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        actions = np.asarray(actions)
        if self._episodes.continuous:
            actions = check_continuous(actions, (self.num_envs, 2))
        elif actions.dtype.kind not in "iu" or actions.min() < 0:
            raise UserError(f"expected whole numbers from 0 to {self._episodes.action_count - 1} as actions.")
        self._episodes.require_reset()
        observations = np.empty_like(self._episodes.task.observations)
        others = [
            self._pool.submit(self._step_share, actions, share, observations) for share in self._episodes.shares[1:]
        ]
        self._step_share(actions, self._episodes.shares[0], observations)
        for other in others:
            other.result()
        info = self._info()
        outcomes = info["outcome"]
        return observations, self.simulation.rewards.copy(), TERMINATED[outcomes], TRUNCATED[outcomes], info

    def _step_share(self, actions: np.ndarray, share: Share, observations: np.ndarray) -> None:
        task, rows = self._episodes.task, slice(share.first, share.stop)
        task.step_share(actions, share)
        observations[rows] = task.observations[rows]

    def _info(self) -> Info:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcomes = task.outcomes.copy()
        info = {
            "outcome": outcomes,
            "is_success": SUCCEEDED[outcomes],
            "action_mask": task.allowed.astype(np.int8),
        }
        if self.simulation.explores:
            info["coverage"] = self.simulation.state["coverage"].copy()
        return info | {f"_{key}": self._everyone for key in info}

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._screen.viewer.show(self.simulation, robot) for robot in range(self.num_envs))
        return self._screen.viewer.show(self.simulation, 0) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._pool.shutdown()
        self._screen.close()
