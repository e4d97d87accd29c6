"""Gymnasium environments. The single one is the batched simulation with one robot."""

import inspect
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from core.cloning import Cloneable
from core.errors import UserError, suggest
from core.plugins import Parts
from core.task import Outcome
from robot.model import load_robot
from simulator.packing import PackedWorlds
from simulator.scenario import load_scenario
from simulator.simulation import Simulation
from simulator.step import Share
from simulator.task import NavigationTask
from simulator.worlds.formats import MapSource
from simulator.worlds.world import Region

if TYPE_CHECKING:
    from simulator.gym.viewer import Viewer

RENDER_MODES = ["human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 10}
# By outcome. Looking these up is quicker than comparing an array with an enum.
SUCCEEDED, TERMINATED, TRUNCATED = (
    np.isin(list(Outcome), kinds) for kinds in (Outcome.GOAL, (Outcome.GOAL, Outcome.COLLISION), Outcome.TIMEOUT)
)
OPTIONS = ("start", "goal", "map")
Info = dict[str, Any]


def check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise UserError(f"no render mode named '{mode}'. {suggest(str(mode), RENDER_MODES)}")
    return mode


def check_action(action: Any, count: int) -> int:
    if not 0 <= action < count or action != int(action):
        raise UserError(f"expected an action from 0 to {count - 1}, not {action}.")
    return int(action)


def check_options(options: Info | None, known: Collection[str]) -> Info:
    for name in set(options or ()) - set(known):
        raise UserError(f"reset() has no option '{name}'. {suggest(name, known) if known else 'It takes none.'}")
    return {name: value for name, value in (options or {}).items() if value is not None}


def _limit_given_to_make() -> int | None:
    """`gymnasium.make` keeps `max_episode_steps` from the environment, whose own limit would then cut in first."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not gymnasium.make.__code__:
        frame = frame.f_back
    limit = frame and (frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps)
    return limit if limit and limit > 0 else None


class Screen:
    """A viewer that opens when it is first needed. A copy of it is a closed one."""

    def __init__(self, render_mode: str | None) -> None:
        self.mode = check_render_mode(render_mode)
        self._viewer: Viewer | None = None

    def __reduce__(self) -> Any:
        return Screen, (self.mode,)

    @property
    def viewer(self) -> "Viewer":
        from simulator.gym.viewer import Viewer

        self._viewer = self._viewer or Viewer(in_window=self.mode == "human")
        return self._viewer

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
        self._viewer = None


class _Episodes(Cloneable):
    """What the single and the vector environment share."""

    def __init__(
        self, count: int, restarts: bool, maps: MapSource | Sequence[MapSource] | None, settings: dict[str, Any],
        threads: int = 1,
    ) -> None:  # fmt: skip
        parts = Parts(
            **{role: settings.pop(role) for role in ("reward", "observation") if callable(settings.get(role))}
        )
        scenario = load_scenario(**settings, **({"reward": "progress"} if parts.reward else {}))
        listed: Sequence[Any] = maps if isinstance(maps, list | tuple) else [] if maps is None else [maps]
        packed = PackedWorlds(scenario.layouts(listed), scenario.rules)
        self.simulation = Simulation(packed, load_robot(scenario.robot), count, restarts, draws_worlds=True)
        self.task = NavigationTask(self.simulation, scenario.observation, parts)
        encoder = self.task.encoder
        self.observation_space = spaces.Box(*encoder.bounds, encoder.observations.shape[1:], np.float32)
        self.action_count = self.task.allowed.shape[1]
        self.begun = self._warned = False
        bounds = np.linspace(0, count, max(min(threads, count) if self.task.divisible else 1, 1) + 1).astype(int)
        self.shares = [self.simulation.share(first, stop) for first, stop in pairwise(bounds.tolist())]

    def _unchanging(self) -> Sequence[object]:
        return [self.simulation.packed, *self.simulation.packed.arrays, self.simulation.packed.parts]

    def reset(self, seed: int | Sequence[int | None] | None, rng: np.random.Generator, options: Info) -> None:
        """A seed starts its episodes from the first. Without one, each robot goes on to its next."""
        simulation, count = self.simulation, self.simulation.count
        state, chosen = simulation.state, np.asarray(options.get("reset_mask", np.ones(count, bool)))
        if chosen.shape != (count,) or chosen.dtype != bool or not (self.begun or chosen.all()):
            raise UserError(f"reset_mask must be {count} booleans, and the first reset must be of every robot.")
        if not (seed is None or isinstance(seed, int) or len(seed) == count):
            raise UserError(f"give one seed, or a list of {count}.")
        starts, goals = (self._rows(options, name, widths) for name, widths in (("start", (2, 3)), ("goal", (2, 3))))
        if options.get("map", 0) not in range(worlds := len(simulation.packed.layouts)):
            raise UserError(f"the option 'map' must be a place in the list of maps, from 0 to {worlds - 1}.")
        if goals is not None and simulation.explores:
            raise UserError("an explorer has no goal.")

        if not self.begun or isinstance(seed, int):
            shared = seed if isinstance(seed, int) else int(rng.integers(2**62))
            state["seed"][chosen], state["stride"][chosen] = shared % 2**63, count
            state["episode"][chosen] = np.flatnonzero(chosen)
        else:
            state["episode"] += state["stride"] * chosen
        for robot, own in enumerate(() if seed is None or isinstance(seed, int) else seed):
            if own is not None and chosen[robot]:  # as a single environment with that seed
                state["seed"][robot], state["stride"][robot], state["episode"][robot] = int(own) % 2**63, 1, 0
        state["next_world"][chosen] = options.get("map", -1)
        simulation.begin(chosen)
        self.begun = True
        try:
            if starts is not None or goals is not None:
                for robot in np.flatnonzero(chosen).tolist():
                    self._set_task(robot, *(None if rows is None else rows[robot].tolist() for rows in (starts, goals)))
                simulation.begin(chosen, draw=False)
        except UserError:
            self.begun = False
            raise
        self.task.encoder.encode(simulation.readings)
        if simulation.walkers.size and not self._warned and (shortfall := simulation.packed.walkers_missing(state)):
            self._warned = True
            warnings.warn(shortfall, stacklevel=3)

    def _rows(self, options: Info, name: str, widths: tuple[int, ...]) -> np.ndarray | None:
        """(N, width) an option that is given once for all robots, or for each."""
        if name not in options:
            return None
        try:
            rows = np.asarray(options[name], float)
            if rows.shape[-1] in widths and np.isfinite(rows).all():
                return np.broadcast_to(rows, (self.simulation.count, rows.shape[-1]))
        except (ValueError, TypeError, IndexError):
            pass
        third = "heading" if name == "start" else "radius"
        raise UserError(f"the option '{name}' must be (x, y) or (x, y, {third}), once or for each robot.")

    def _set_task(self, robot: int, start: list[float] | None, target: list[float] | None) -> None:
        pose, goal = self.simulation.pose(robot), self.simulation.goal(robot)
        if start:
            pose = (start[0], start[1], [*start, pose[2]][2])
        if target:
            goal = Region(target[0], target[1], [*target, goal.radius][2], start=False)
            if goal.radius <= 0:
                raise UserError("the goal's radius must be above 0.")
        self.simulation.layout(robot).check_task(pose[:2], None if self.simulation.explores else goal)
        self.simulation.set_task(robot, pose, goal)

    def require_reset(self) -> None:
        if not self.begun:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")


class NavigateEnv(gymnasium.Env[np.ndarray, np.int64]):
    """Drive to the goal. docs/python.md lists the arguments, the observation and the info."""

    metadata = METADATA

    def __init__(
        self, map: MapSource | Sequence[MapSource] | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if limit := _limit_given_to_make():
            settings["max_steps"] = min(limit, settings.get("max_steps", limit))
        self._screen, self.render_mode = Screen(render_mode), render_mode
        self._episodes = _Episodes(1, False, map, settings)
        self.observation_space = self._episodes.observation_space
        self.action_space = spaces.Discrete(self._episodes.action_count)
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

    def step(self, action: np.int64) -> tuple[np.ndarray, float, bool, bool, Info]:
        self._action[0] = check_action(action, self._episodes.action_count)
        self._episodes.require_reset()
        self._episodes.task.step(self._action)
        observation, info = self._observe()
        outcome = info["outcome"]
        return (
            observation,
            self.simulation.rewards.item(),
            TERMINATED.item(outcome),
            TRUNCATED.item(outcome),
            info,
        )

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
        self._episodes = _Episodes(num_envs, True, map, settings, threads)
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = spaces.Discrete(self._episodes.action_count)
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
        if actions.dtype.kind not in "iu" or actions.min() < 0:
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
        return (
            observations,
            self.simulation.rewards.copy(),
            TERMINATED[info["outcome"]],
            TRUNCATED[info["outcome"]],
            info,
        )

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
