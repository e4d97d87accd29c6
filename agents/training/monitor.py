"""Counts what happens in a learner's task, and keeps a few of its episodes to show."""

from typing import NamedTuple

import numpy as np

from core.compiling import kernel
from core.plugins import Parts
from core.task import Outcome
from robot.perception.observations.encoder import Observation
from simulator.simulation import Simulation, goal_of
from simulator.task import NavigationTask
from simulator.worlds.world import Region, World

STEPS, REWARD = 0, 4  # places in the totals; between them is a count for each Outcome that ends an episode
UNDER_WAY, FINISHED = 0, 1  # the two paths of each shown robot
FEWEST_EPISODES = 20  # behind a point of a curve
SHOWN = 12
LONGEST_SHOWN = 1024  # steps


class ShownEpisode(NamedTuple):
    world: World
    goal: Region
    path: np.ndarray  # (steps + 1, 3) x, y and heading
    outcome: int


@kernel
def _record(
    state: np.ndarray, status: np.ndarray, totals: np.ndarray, shown: np.ndarray, paths: np.ndarray, ends: np.ndarray
) -> None:
    """Add to `totals`, and keep the paths of the `shown` robots."""
    for robot in range(len(state)):
        if status[robot]["active"] and not status[robot]["fresh"]:
            totals[STEPS] += 1
            if state[robot]["outcome"] != Outcome.RUNNING:
                totals[state[robot]["outcome"]] += 1
                totals[REWARD] += state[robot]["total_reward"]
    for i in range(len(shown)):
        own = state[shown[i]]
        if status[shown[i]]["active"]:
            last = min(own["steps"], LONGEST_SHOWN - 1)
            paths[UNDER_WAY, i, last, 0], paths[UNDER_WAY, i, last, 1], paths[UNDER_WAY, i, last, 2] = (
                own["x"],
                own["y"],
                own["heading"],
            )
            if own["outcome"] != Outcome.RUNNING:
                ends[i] = own
                for step in range(last + 1):
                    for axis in range(3):
                        paths[FINISHED, i, step, axis] = paths[UNDER_WAY, i, step, axis]


class MonitoredTask(NavigationTask):
    """A navigation task that keeps count."""

    def __init__(
        self, simulation: Simulation, observation: Observation, parts: Parts, continuous: bool = False
    ) -> None:
        super().__init__(simulation, observation, parts, continuous)
        self._totals, self._reported = np.zeros((2, 5))
        shown = np.linspace(0, simulation.count - 1, SHOWN).astype(np.int64)
        self._paths = np.zeros((2, SHOWN, LONGEST_SHOWN, 3))
        self._ends: np.ndarray = np.zeros(SHOWN, simulation.state.dtype)
        self._arguments = (simulation.state, simulation.readings.status, self._totals, shown, self._paths, self._ends)

    def reset(self, seed: int, episodes: np.ndarray | None = None) -> None:
        super().reset(seed, episodes)
        _record(*self._arguments)

    def step(self, actions: np.ndarray) -> None:
        super().step(actions)
        _record(*self._arguments)

    @property
    def steps(self) -> int:
        return int(self._totals[STEPS])

    def rates(self) -> dict[str, float]:
        """Success, collisions and mean reward of the episodes that ended since the last report, if there are enough.

        The first to end are the lucky ones, so a robot that is still in its first episode counts against success.
        """
        totals, simulation = self._totals - self._reported, self.simulation
        episodes = totals[Outcome.GOAL : REWARD].sum()
        if episodes < FEWEST_EPISODES:
            return {}
        self._reported[:] = self._totals
        unfinished = np.count_nonzero(simulation.running & (simulation.state["episode"] < simulation.count))
        rates = {"success": totals[Outcome.GOAL] / (episodes + unfinished)}
        rates |= {"collision": totals[Outcome.COLLISION] / episodes, "reward": totals[REWARD] / episodes}
        return {name: float(rate) for name, rate in rates.items()}

    def shown(self) -> tuple[ShownEpisode, ...]:
        """The latest finished episode of each of a few robots."""
        layouts = self.simulation.packed.layouts
        return tuple(
            ShownEpisode(layouts[end["world"]].world, goal_of(end), path[: end["steps"] + 1].copy(), end["outcome"])
            for end, path in zip(self._ends, self._paths[FINISHED], strict=True)
            if end["outcome"] != Outcome.RUNNING
        )
