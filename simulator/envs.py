"""Gymnasium environments. The single one is the batched simulation with one robot."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from simulator.course import Course
from simulator.errors import UserError, suggest
from simulator.formats import MapSource
from simulator.kernels.rewards import COLLISION, GOAL, RUNNING, TIMEOUT
from simulator.robot import load_robot
from simulator.scenario import load_scenario
from simulator.simulation import Share, Simulation
from simulator.task import NavigationTask

if TYPE_CHECKING:
    from simulator.viewer import Viewer

RENDER_MODES = ["human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 10}
Info = dict[str, Any]


def check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise UserError(f"no render mode named '{mode}'. {suggest(str(mode), RENDER_MODES)}")
    return mode


def check_action(action: Any, count: int) -> int:
    if not 0 <= action < count or action != int(action):
        raise UserError(f"expected an action from 0 to {count - 1}, not {action}.")
    return int(action)


class _Episodes:
    """What the single and the vector environment share."""

    def __init__(
        self, count: int, restarts: bool, maps: MapSource | Sequence[MapSource] | None, render_mode: str | None,
        settings: dict[str, Any],
    ) -> None:  # fmt: skip
        self.render_mode = check_render_mode(render_mode)
        scenario = load_scenario(**settings)
        listed: Sequence[Any] = maps if isinstance(maps, list | tuple) else [] if maps is None else [maps]
        course = Course(scenario.layouts(listed), scenario.rules)
        self.simulation = Simulation(course, load_robot(scenario.robot), count, restarts)
        self.task = NavigationTask(self.simulation, scenario.observation)
        encoder = self.task.encoder
        self.observation_space = spaces.Box(*encoder.bounds, encoder.observations.shape[1:], np.float32)
        self.action_count = self.task.allowed.shape[1]
        self.seed: int | None = None
        self._viewer: Viewer | None = None

    def reset(self, seed: int | None, rng: np.random.Generator) -> None:
        """A seed starts its episodes from the first. Without one, those not yet driven follow."""
        if seed is not None or self.seed is None:
            self.seed, first = int(rng.integers(2**62)) if seed is None else seed, 0
        else:
            first = int(self.simulation.state["episode"].max()) + 1
        self.task.reset(self.seed, first + np.arange(self.simulation.count))

    def require_reset(self) -> None:
        if self.seed is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")

    def render(self, robot: int) -> np.ndarray | None:
        if self.render_mode is None:
            return None
        if self._viewer is None:
            from simulator.viewer import Viewer

            self._viewer = Viewer(in_window=self.render_mode == "human")
        return self._viewer.show(self.simulation, robot)

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
        self._viewer = None


class NavigateEnv(gymnasium.Env[np.ndarray, np.int64]):
    """Drive to the goal. docs/python.md lists the arguments, the observation and the info."""

    metadata = METADATA

    def __init__(
        self, map: MapSource | Sequence[MapSource] | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._episodes = _Episodes(1, False, map, render_mode, settings)
        self.simulation, self.render_mode = self._episodes.simulation, render_mode
        self.observation_space = self._episodes.observation_space
        self.action_space = spaces.Discrete(self._episodes.action_count)
        self._action = np.zeros(1, np.int64)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, action: np.int64) -> tuple[np.ndarray, float, bool, bool, Info]:
        self._action[0] = check_action(action, self._episodes.action_count)
        self._episodes.require_reset()
        self._episodes.task.step(self._action)
        observation, info = self._observe()
        outcome = info["outcome"]
        return observation, self.simulation.rewards.item(), outcome in (GOAL, COLLISION), outcome == TIMEOUT, info

    def _observe(self) -> tuple[np.ndarray, Info]:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcome = task.outcomes.item()
        info: Info = {"outcome": outcome, "is_success": outcome == GOAL, "action_mask": task.allowed[0].copy()}
        if self.simulation.explores:
            info["coverage"] = self.simulation.state["coverage"].item()
        return task.observations[0].copy(), info

    def render(self) -> Any:
        return self._episodes.render(0)

    def close(self) -> None:
        self._episodes.close()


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
        if max_episode_steps:
            settings["max_steps"] = max_episode_steps
        self._episodes = _Episodes(num_envs, True, map, render_mode, settings)
        self.simulation, self.num_envs, self.render_mode = self._episodes.simulation, num_envs, render_mode
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = spaces.Discrete(self._episodes.action_count)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        threads = min(threads, num_envs) if self._episodes.task.divisible else 1
        bounds = np.linspace(0, num_envs, max(threads, 1) + 1).astype(int).tolist()
        self._shares = [self.simulation.share(first, stop) for first, stop in pairwise(bounds)]
        self._everyone = np.broadcast_to(True, num_envs)  # Gymnasium's mask of who has each piece of info
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._episodes.reset(seed, self.np_random)
        return self._episodes.task.observations.copy(), self._info()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iu" or actions.min() < 0:
            raise UserError(f"expected whole numbers from 0 to {self._episodes.action_count - 1} as actions.")
        self._episodes.require_reset()
        observations = np.empty_like(self._episodes.task.observations)
        others = [self._pool.submit(self._step_share, actions, share, observations) for share in self._shares[1:]]
        self._step_share(actions, self._shares[0], observations)
        for other in others:
            other.result()
        info = self._info()
        truncated = info["outcome"] == TIMEOUT
        return observations, self.simulation.rewards.copy(), (info["outcome"] != RUNNING) & ~truncated, truncated, info

    def _step_share(self, actions: np.ndarray, share: Share, observations: np.ndarray) -> None:
        task, rows = self._episodes.task, slice(*share[:2])
        task.step_share(actions, share)
        observations[rows] = task.observations[rows]

    def _info(self) -> Info:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcomes = task.outcomes.copy()
        info = {"outcome": outcomes, "is_success": outcomes == GOAL, "action_mask": task.allowed.copy()}
        if self.simulation.explores:
            info["coverage"] = self.simulation.state["coverage"].copy()
        return info | {f"_{key}": self._everyone for key in info}

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._episodes.render(robot) for robot in range(self.num_envs))
        return self._episodes.render(0)

    def close_extras(self, **kwargs: Any) -> None:
        self._pool.shutdown()
        self._episodes.close()
