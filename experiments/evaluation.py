"""Runs drivers on the same episodes and measures them."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from agents.method import Method
from core.errors import UserError
from core.names import distinct_labels
from core.settings import convert
from core.task import Outcome
from ensemble.ensemble import Ensemble
from experiments.statistics import interquartile_mean
from experiments.threads import CORES, in_threads, is_copyable, twin
from robot.driver import Driver, choose, preferred_robot
from robot.model import Robot, load_robot
from simulator.episodes import BATCH, Episodes, drive
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation, goal_of
from simulator.worlds.formats import MapSource
from simulator.worlds.map_sets import MapSet, load_map_sets
from simulator.worlds.recordings import Recording

MAX_EPISODES = 1_000_000


class Trial:
    """Numbered episodes on one set of maps, the same for every driver. `rules` are those of `Rules`."""

    def __init__(
        self,
        map_set: MapSet,
        robot: Robot,
        episodes: int | np.ndarray,
        seed: int = 0,
        played: Recording | None = None,
        **rules: Any,
    ) -> None:
        if isinstance(episodes, int) and not 1 <= episodes <= MAX_EPISODES:
            raise UserError(f"the number of episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")
        self.map_set, self.robot, self.seed = map_set, robot, seed
        self.numbers = np.arange(episodes) if isinstance(episodes, int) else episodes
        self.packed = PackedWorlds(map_set.layouts, convert({"reward": "thesis"} | rules, Rules), played)
        self.explores = self.packed.rules.task == "explore"
        self._shortest: dict[int, float] = {}

    def shortest(self, starts: np.ndarray) -> np.ndarray:
        """(E,) metres from each start to its goal, worked out once for all drivers."""
        for start in starts[np.argsort(starts["region"])]:  # in this order each goal's field is made once
            if start["episode"] not in self._shortest:
                layout = self.map_set.layouts[start["world"]]
                goal = goal_of(start)
                length = layout.shortest(start["x"], start["y"], goal)
                straight = (
                    math.dist((start["x"], start["y"]), goal[:2]) - goal.radius
                )  # for a start that the roadmap misses
                self._shortest[start["episode"]] = length if length < math.inf else straight
        return np.array([self._shortest[number] for number in starts["episode"]])

    def run(
        self, driver: Driver, keep_paths: bool = False, batch: int = BATCH, tick: Callable[[float], None] | None = None
    ) -> Result:
        """`tick` gets the share of episodes finished, at every step. It may raise to cancel."""
        if isinstance(driver, Method) and len(driver.runs) > 1:
            return self._run_each(driver, keep_paths, batch, tick or (lambda share: None))
        disagreements = (
            Disagreements([member.name for member in driver.members]) if isinstance(driver, Ensemble) else None
        )

        def watch(simulation: Simulation, actions: np.ndarray) -> None:
            if tick:
                earlier = np.searchsorted(self.numbers, simulation.state["episode"][0])
                tick(float(earlier + np.count_nonzero(simulation.outcomes)) / len(self.numbers))
            if disagreements and isinstance(driver, Ensemble):
                disagreements.count(driver.ballots, actions, simulation)

        episodes = drive(driver, self.packed, self.robot, self.numbers, self.seed, keep_paths, batch, watch)
        last = episodes.last  # with new goals on arrival, time runs out for the robot that does well too
        last["outcome"][(last["outcome"] == Outcome.TIMEOUT) & (last["goals"] > 0)] = Outcome.GOAL
        return Result(driver.name, self, episodes, disagreements)

    def _run_each(self, method: Method, keep_paths: bool, batch: int, tick: Callable[[float], None]) -> Result:
        runs: list[Episodes] = []
        for run in method.runs:
            runs.append(
                self.run(run, keep_paths, batch, lambda share: tick((len(runs) + share) / len(method.runs))).episodes
            )
        first, last = (np.concatenate(states) for states in zip(*((run.first, run.last) for run in runs), strict=True))
        return Result(
            method.name, self, Episodes(first, last, [path for run in runs for path in run.paths]), seeds=len(runs)
        )


@dataclass
class Disagreements:
    """How often an ensemble's members disagreed, and how often each then had its way."""

    members: list[str]
    decisions: int = 0
    disputed: int = 0
    prevailed: Any = 0  # (members,) once anything has been counted

    def count(self, ballots: np.ndarray, actions: np.ndarray, simulation: Simulation) -> None:
        running, choices = simulation.running, choose(ballots, simulation.readings.allowed)
        disputed = running & (choices != choices[0]).any(axis=0)
        self.decisions += int(np.count_nonzero(running))
        self.disputed += int(np.count_nonzero(disputed))
        self.prevailed = self.prevailed + ((choices == actions) & disputed).sum(axis=1)


@dataclass(eq=False)
class Result:
    """One driver's episodes in one trial. A method's are those of each of its `seeds` in turn."""

    driver: str
    trial: Trial
    episodes: Episodes
    disagreements: Disagreements | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # more for `summary` to report
    scope: str = ""  # whose races it is limited to, if it has only some of the trial's episodes
    is_person: bool = False
    seeds: int = 1

    @property
    def numbers(self) -> np.ndarray:
        """(E,) those of the episodes that each seed drove."""
        return self.episodes.last["episode"][: len(self.episodes.last) // self.seeds]

    def by_seed(self, metric: str) -> np.ndarray:
        """(seeds, E) a metric's values."""
        return self.metrics[metric].reshape(self.seeds, -1)

    def centre(self, metric: str) -> float:
        """The mean over the episodes; for a method, the interquartile mean of its seeds' means."""
        means = self.by_seed(metric).mean(axis=1)
        return float(interquartile_mean(means) if self.seeds > 1 else means[0])

    @property
    def map(self) -> str:
        return self.trial.map_set.name + (f" ({self.scope})" if self.scope else "")

    @property
    def label(self) -> str:
        return self.driver + " (ceiling)" * bool(self.notes.get("ceiling"))

    def only(self, places: np.ndarray, scope: str) -> Result:
        """The same driver in some of its episodes."""
        places = (len(self.numbers) * np.arange(self.seeds)[:, None] + places).ravel()
        first, last, paths = self.episodes.first, self.episodes.last, self.episodes.paths
        episodes = Episodes(first[places], last[places], [paths[i] for i in places if paths])
        return Result(self.driver, self.trial, episodes, None, self.notes, scope, seeds=self.seeds)

    @cached_property
    def metrics(self) -> dict[str, np.ndarray]:
        """(E,) values of each metric. With new goals on arrival, SPL is that of the first."""
        last = self.episodes.last
        success = (last["outcome"] == Outcome.GOAL).astype(float)
        measured = {
            "success": success,
            "collision": (last["outcome"] == Outcome.COLLISION).astype(float),
            "timeout": (last["outcome"] == Outcome.TIMEOUT).astype(float),
            "spl": np.zeros(len(last)),
            "seconds": last["seconds"],
            "score": last["score"],
        }
        if self.trial.explores:
            return measured | {"coverage": last["coverage"], "artifacts": last["artifacts_found"].astype(float)}
        shortest = self.trial.shortest(self.episodes.first)
        efficiency = np.divide(
            shortest, np.maximum(last["driven_to_goal"], shortest), out=np.ones(len(last)), where=shortest > 0
        )
        goals = {"goals": last["goals"].astype(float)} if self.trial.packed.rules.new_goal else {}
        return measured | {"spl": success * efficiency} | goals

    def summary(self) -> dict[str, Any]:
        head: dict[str, Any] = {
            "driver": self.driver,
            "map": self.map,
            "episodes": len(self.numbers),
            "guard": self.trial.packed.rules.guard,
            "robot": self.trial.robot.name,
            "prior_map": bool(self.trial.packed.rules.prior_map),
            "walkers": float(self.episodes.first["walkers"].mean()),
            "cut_off_m2": round(self.trial.map_set.cut_off, 1),
        }
        if self.seeds > 1:
            head["seeds"] = self.seeds
        return head | {name: self.centre(name) for name in self.metrics} | self.manners | self.notes

    @property
    def manners(self) -> dict[str, float]:
        """Means over the episodes: jerk in m/s³ and, if anyone was about, who hit whom and how near the robot came."""
        last = self.episodes.last
        means = {"jerk": last["jerk"] / np.maximum(last["seconds"], 1e-9)}
        if (met := np.isfinite(last["least_gap"])).any():
            means |= {"ran_into": last["ran_into"], "was_hit": last["hit_walker"] & ~last["ran_into"]}
            means |= {"least_gap": last["least_gap"][met], "close_seconds": last["close_seconds"]}
        return {name: float(values.mean()) for name, values in means.items()}

    @property
    def failures(self) -> np.ndarray:
        """The places in `episodes` of those that did not end at the goal."""
        return np.flatnonzero(self.episodes.last["outcome"] != Outcome.GOAL)

    def trace_lines(self) -> Iterator[str]:
        """A line of JSON for each episode. The trial must have been run with `keep_paths`."""
        for i, (last, path) in enumerate(zip(self.episodes.last, self.episodes.paths, strict=True)):
            line = {
                "driver": self.driver,
                "map": self.map,
                "episode": int(last["episode"]),
                "outcome": Outcome(last["outcome"]).name.lower(),
                **({"run": i // len(self.numbers)} if self.seeds > 1 else {}),
            }
            yield (
                json.dumps(line | {"goal": None if self.trial.explores else goal_of(last)[:3], "path": path.tolist()})
                + "\n"
            )


def robot_for(drivers: Sequence[Driver], robot: str | Robot | None = None, task: str = "goal") -> Robot:
    """The robot that was asked for, or else the one that the drivers were made for. All must suit it and the task."""
    convert({"task": task}, Rules)
    chosen = load_robot(robot) if robot else preferred_robot(drivers) or load_robot()
    for driver in drivers:
        driver.check_task(task)
        driver.start(chosen, 1)
    return chosen


def run_trials(
    drivers: Sequence[Driver],
    trials: Sequence[Trial],
    keep_paths: bool = False,
    report: Callable[[float], None] = lambda share: None,
    threads: int = 1,
) -> list[Result]:
    """Every driver in every trial, driver by driver. `report` gets the share done. `threads` change no result."""
    threads = min(threads, len(drivers) * len(trials)) if all(map(is_copyable, drivers)) else 1

    def run(driver: Driver, trial: Trial, tick: Callable[[float], None]) -> Result:
        return trial.run(twin(driver) if threads > 1 else driver, keep_paths, tick=tick)

    results = in_threads([partial(run, driver, trial) for driver in drivers for trial in trials], threads, report)
    names = [driver.name for driver in drivers]
    labels = distinct_labels(names, names)
    for i, result in enumerate(results):
        result.driver, _ = labels[i // len(trials)], result.metrics
    return results


def evaluate(
    drivers: Sequence[Driver], maps: Sequence[MapSource], episodes: int = 100, seed: int = 0,
    robot: str | Robot | None = None, keep_paths: bool = False, **rules: Any,
) -> list[Result]:  # fmt: skip
    """Every driver on every map, driver by driver. `rules` are those of `Rules`."""
    chosen = robot_for(drivers, robot, rules.get("task", "goal"))
    trials = [Trial(map_set, chosen, episodes, seed, **rules) for map_set in load_map_sets(maps, chosen.girth)]
    return run_trials(drivers, trials, keep_paths, threads=CORES)
