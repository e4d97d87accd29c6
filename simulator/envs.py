"""Gymnasium environments. The single one is the batched simulation with one robot."""

from collections.abc import Sequence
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
from simulator.simulation import Simulation
from simulator.task import NavigationTask

if TYPE_CHECKING:
    from simulator.viewer import Viewer

RENDER_MODES = ["human", "rgb_array"]
Info = dict[str, Any]


class _Episodes:
    """What the single and the vector environment share."""

    def __init__(
        self, count: int, restarts: bool, maps: MapSource | Sequence[MapSource] | None, render_mode: str | None,
        settings: dict[str, Any],
    ) -> None:  # fmt: skip
        if render_mode not in (None, *RENDER_MODES):
            raise UserError(f"no render mode named '{render_mode}'. {suggest(str(render_mode), RENDER_MODES)}")
        scenario = load_scenario(**settings)
        listed = maps if isinstance(maps, list | tuple) else [] if maps is None else [maps]
        course = Course(scenario.layouts(listed), scenario.rules)
        self.simulation = Simulation(course, load_robot(scenario.robot), count, restarts)
        self.task = NavigationTask(self.simulation, scenario.observation)
        encoder = self.task.encoder
        self.observation_space = spaces.Box(*encoder.bounds, encoder.observations.shape[1:], np.float32)
        self.action_count = self.task.allowed.shape[1]
        self.render_mode = render_mode
        self.seed: int | None = None
        self._viewer: Viewer | None = None

    def reset(self, seed: int | None, rng: np.random.Generator) -> None:
        """A seed starts its episodes from the first. Without one, those not yet driven follow."""
        if seed is not None or self.seed is None:
            self.seed, first = int(rng.integers(2**62)) if seed is None else seed, 0
        else:
            first = int(self.simulation.state["episode"].max()) + 1
        self.task.reset(self.seed, first + np.arange(self.simulation.count))

    def step(self, actions: np.ndarray) -> None:
        if self.seed is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        self.task.step(actions)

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

    metadata = {"render_modes": RENDER_MODES, "render_fps": 10}  # noqa: RUF012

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
        if not 0 <= action < self._episodes.action_count or action != int(action):
            raise UserError(f"expected an action from 0 to {self._episodes.action_count - 1}, not {action}.")
        self._action[0] = action
        self._episodes.step(self._action)
        observation, info = self._observe()
        outcome = info["outcome"]
        return observation, self.simulation.rewards.item(), outcome in (GOAL, COLLISION), outcome == TIMEOUT, info

    def _observe(self) -> tuple[np.ndarray, Info]:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcome = task.outcomes.item()
        info = {"outcome": outcome, "is_success": outcome == GOAL, "action_mask": task.allowed[0].copy()}
        return task.observations[0].copy(), info

    def render(self) -> Any:
        return self._episodes.render(0)

    def close(self) -> None:
        self._episodes.close()


class NavigateVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """`num_envs` robots in one simulation. A robot that has finished restarts on its next step."""

    metadata = NavigateEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        map: MapSource | Sequence[MapSource] | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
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

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iu" or actions.min() < 0:
            raise UserError(f"expected whole numbers from 0 to {self._episodes.action_count - 1} as actions.")
        self._episodes.step(actions)
        observations, info = self._observe()
        truncated = info["outcome"] == TIMEOUT
        return observations, self.simulation.rewards.copy(), (info["outcome"] != RUNNING) & ~truncated, truncated, info

    def _observe(self) -> tuple[np.ndarray, Info]:
        if self.render_mode == "human":
            self.render()
        task = self._episodes.task
        outcomes, everyone = task.outcomes.copy(), np.ones(self.num_envs, bool)
        info = {"outcome": outcomes, "is_success": outcomes == GOAL, "action_mask": task.allowed.copy()}
        return task.observations.copy(), info | {f"_{key}": everyone for key in info}

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._episodes.render(robot) for robot in range(self.num_envs))
        return self._episodes.render(0)

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()
