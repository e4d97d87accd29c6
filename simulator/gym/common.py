"""What the Gymnasium environments share."""

import warnings
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces

from core.cloning import Cloneable
from core.errors import UserError, suggest
from core.plugins import Parts
from core.task import Outcome
from robot.model import load_robot
from simulator.packing import PackedWorlds
from simulator.scenario import load_scenario
from simulator.simulation import Simulation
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


def check_continuous(actions: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Values beyond ±1 are clipped later, as an unbounded Gaussian policy needs."""
    values = np.asarray(actions)
    if values.shape != shape or values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise UserError(f"expected a speed and a turn rate from -1 to 1, in the shape {shape}, not {actions}.")
    return values.reshape(-1, 2)


def check_options(options: Info | None, known: Collection[str]) -> Info:
    for name in set(options or ()) - set(known):
        raise UserError(f"reset() has no option '{name}'. {suggest(name, known) if known else 'It takes none.'}")
    return {name: value for name, value in (options or {}).items() if value is not None}


class Screen:
    """A viewer that opens when it is first needed. A copy of it is a closed one."""

    def __init__(self, render_mode: str | None) -> None:
        self.mode = check_render_mode(render_mode)
        self._viewer: Viewer | None = None

    def __reduce__(self) -> Any:
        return Screen, (self.mode,)

    @property
    def viewer(self) -> Viewer:
        from simulator.gym.viewer import Viewer

        self._viewer = self._viewer or Viewer(in_window=self.mode == "human")
        return self._viewer

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
        self._viewer = None


class EpisodeBatch(Cloneable):
    """What the single and the vector environment share."""

    def __init__(
        self, count: int, restarts: bool, maps: MapSource | Sequence[MapSource] | None, settings: dict[str, Any],
        threads: int = 1,
    ) -> None:  # fmt: skip
        parts = Parts(
            **{role: settings.pop(role) for role in ("reward", "observation") if callable(settings.get(role))}
        )
        self.continuous = bool(settings.pop("continuous", False))
        scenario = load_scenario(**settings, **({"reward": "progress"} if parts.reward else {}))
        listed: Sequence[Any] = maps if isinstance(maps, list | tuple) else [] if maps is None else [maps]
        packed = PackedWorlds(scenario.layouts(listed), scenario.rules)
        self.simulation = Simulation(packed, load_robot(scenario.robot), count, restarts, draws_worlds=True)
        self.task = NavigationTask(self.simulation, scenario.observation, parts, self.continuous)
        encoder = self.task.encoder
        self.observation_space = spaces.Box(*encoder.bounds, encoder.observations.shape[1:], np.float32)
        self.action_count = self.task.allowed.shape[1]
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1, 1, (2,), np.float32) if self.continuous else spaces.Discrete(self.action_count)
        )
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
        except ValueError, TypeError, IndexError:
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
