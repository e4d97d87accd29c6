"""Runs drivers on the same episodes and measures them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ensemble.ensemble import Ensemble
from simulator.course import Course, Rules
from simulator.driver import Driver
from simulator.episodes import BATCH, Episodes, drive
from simulator.errors import UserError
from simulator.kernels.rewards import COLLISION, GOAL, OUTCOME_NAMES, TIMEOUT
from simulator.layout import Layout
from simulator.robot import Robot, load_robot
from simulator.simulation import Simulation
from simulator.world import Region, World

MAX_EPISODES = 1_000_000


class Trial:
    """Numbered episodes on one map, the same for every driver."""

    def __init__(self, world: World | Layout, robot: Robot, episodes: int, seed: int = 0, **rules: Any) -> None:
        if not 1 <= episodes <= MAX_EPISODES:
            raise UserError(f"the number of episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")
        self.layout = world if isinstance(world, Layout) else Layout(world, robot.radius)
        self.robot, self.seed, self.numbers = robot, seed, np.arange(episodes)
        self.course = Course([self.layout], Rules(reward="thesis", **rules))
        self._shortest: np.ndarray | None = None

    def shortest(self, starts: np.ndarray) -> np.ndarray:
        """(E,) metres from each start to its goal, worked out once for all drivers."""
        if self._shortest is None:
            self._shortest = np.empty(len(starts))
            for i in np.argsort(starts["region"]):  # so that each goal's field is made once
                self._shortest[i] = self.layout.shortest(starts["x"][i], starts["y"][i], goal_of(starts[i]))
        return self._shortest

    def run(
        self, driver: Driver, keep_paths: bool = False, batch: int = BATCH, tick: Callable[[], None] | None = None
    ) -> "Result":
        """`tick` is called at every step; it may raise to cancel."""
        quarrels = Quarrels(np.zeros(len(driver.members), np.int64))

        def watch(simulation: Simulation, actions: np.ndarray) -> None:
            if tick:
                tick()
            if isinstance(driver, Ensemble):
                quarrels.count(driver.ballots, actions, simulation)

        episodes = drive(driver, self.course, self.robot, self.numbers, self.seed, keep_paths, batch, watch)
        return Result(driver.name, self, episodes, [member.name for member in driver.members], quarrels)


def goal_of(state: np.void) -> Region:
    return Region(float(state["goal_x"]), float(state["goal_y"]), float(state["goal_radius"]), start=False)


@dataclass
class Quarrels:
    """How often an ensemble's members disagreed, and how often each then had its way."""

    prevailed: np.ndarray
    decisions: int = 0
    disputed: int = 0

    def count(self, ballots: np.ndarray, actions: np.ndarray, simulation: Simulation) -> None:
        running = simulation.running
        choices = np.where(simulation.readings.allowed, ballots, -1).argmax(axis=2)
        disputed = running & (choices != choices[0]).any(axis=0)
        self.decisions += np.count_nonzero(running)
        self.disputed += np.count_nonzero(disputed)
        self.prevailed += ((choices == actions) & disputed).sum(axis=1)


@dataclass(eq=False)
class Result:
    """One driver's episodes in one trial."""

    driver: str
    trial: Trial
    episodes: Episodes
    members: list[str] = field(default_factory=list)
    quarrels: Quarrels | None = None

    @property
    def map(self) -> str:
        return self.trial.layout.world.name

    @cached_property
    def metrics(self) -> dict[str, np.ndarray]:
        """(E,) values of each metric. With new goals on arrival, success means reaching the first."""
        last = self.episodes.last
        success = last["goals"] > 0
        shortest = self.trial.shortest(self.episodes.first)
        with np.errstate(invalid="ignore"):
            efficiency = np.nan_to_num(shortest / np.maximum(last["driven_to_goal"], shortest), nan=1.0)
        return {
            "success": success.astype(float),
            "collision": (last["outcome"] == COLLISION).astype(float),
            "timeout": (last["outcome"] == TIMEOUT).astype(float),
            "spl": success * efficiency,
            "score": last["score"],
            "seconds": last["seconds"],
        }

    def summary(self) -> dict[str, Any]:
        head = {"driver": self.driver, "map": self.map, "episodes": len(self.episodes.last), "guard": self.trial.course.rules.guard}
        return head | {name: float(values.mean()) for name, values in self.metrics.items()}

    @property
    def failures(self) -> np.ndarray:
        """The numbers of the episodes that did not end at the goal."""
        return np.flatnonzero(self.episodes.last["outcome"] != GOAL)

    def trace_lines(self) -> Iterator[str]:
        """A line of JSON for each episode. The trial must have been run with `keep_paths`."""
        for number, (last, path) in enumerate(zip(self.episodes.last, self.episodes.paths, strict=True)):
            line = {"driver": self.driver, "map": self.map, "episode": number, "outcome": OUTCOME_NAMES[last["outcome"]]}
            yield json.dumps(line | {"goal": goal_of(last)[:3], "path": path.tolist()}) + "\n"


def robot_for(drivers: Sequence[Driver], robot: str | Robot | None = None) -> Robot:
    """The robot that was asked for, or else the one that the drivers were made for. All must be able to drive it."""
    chosen = load_robot(robot) if robot else next((d.robot for d in drivers if d.robot), None) or load_robot()
    for driver in drivers:
        driver.start(chosen, 1)
    return chosen


def evaluate(
    drivers: Sequence[Driver], worlds: Sequence[World], episodes: int = 100, seed: int = 0,
    robot: str | Robot | None = None, keep_paths: bool = False, **rules: Any,
) -> list[Result]:  # fmt: skip
    """Every driver on every map, driver by driver. `rules` are those of `simulator.course.Rules`."""
    chosen = robot_for(drivers, robot)
    trials = [Trial(world, chosen, episodes, seed, **rules) for world in worlds]
    return [trial.run(driver, keep_paths) for driver in drivers for trial in trials]
