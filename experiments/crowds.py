"""Two protocols among people who ignore the robot: errands through recorded pedestrians, and CrowdNav's circle."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import UserError
from core.task import Outcome
from experiments.evaluation import Result, Trial, run_trials
from robot.driver import Driver
from robot.model import Robot
from robot.readings import Readings
from simulator.records import TAKE
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import MapSet
from simulator.worlds.recordings import LEFT_OUT_WITHIN, Recording, load_recording
from simulator.worlds.world import Region, World

ERRAND = 8.0  # m, along the y axis and centred on the origin
GOAL_RADIUS, TIME_LIMIT, LEAST_PEOPLE = 0.4, 60.0, 4
GROUND = 50.0  # m from the middle of the open ground to its fence, which is beyond the bundled lidars' range


class Blind(Driver):
    """Goes straight for the goal, whatever is in the way. Without the guard, it shows how hard a scene is."""

    name = "blind"

    def decide(self, readings: Readings) -> np.ndarray:
        robot = readings.robot
        wishes = np.column_stack([robot.top_speed * np.cos(readings.goal_bearing), 2 * readings.goal_bearing])
        liking = np.exp(-np.abs(np.array(robot.actions) - wishes[:, None]).sum(axis=2))
        return np.asarray(liking / liking.sum(axis=1, keepdims=True))


def open_ground(name: str, robot: Robot, goal_radius: float) -> MapSet:
    """The robot starts facing its goal."""
    start = Region(0, -ERRAND / 2, 0.1, goal=False, heading=(math.pi / 2,) * 2, exact=True)
    fence = GROUND * np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
    world = World(name, (fence,), regions=(start, Region(0, ERRAND / 2, goal_radius, start=False)))
    return MapSet(name, (Layout(world, robot.girth),))


def errands(name: str, recording: Recording, robot: Robot, episodes: int, seed: int = 0, guard: bool = True) -> Trial:
    """Each is centred on a random recorded point, in a random direction, and begins when someone was there."""
    points = recording.trails[recording.count_at(recording.trails[:, 0]) >= LEAST_PEOPLE]
    if not len(points):
        raise UserError(f"{name}: there are never {LEAST_PEOPLE} people about at once.")
    takes, draws = np.zeros(episodes, TAKE), np.random.default_rng(seed % 2**63).random((episodes, 2))
    takes["seconds"], takes["x"], takes["y"] = points[(draws[:, 0] * len(points)).astype(int)].T
    takes["heading"], takes["left_out_within"] = math.tau * draws[:, 1], LEFT_OUT_WITHIN
    ground, played = open_ground(name, robot, GOAL_RADIUS), recording._replace(takes=takes)
    return Trial(ground, robot, episodes, seed, played, guard=guard, time_limit=TIME_LIMIT)


def load_scenes(data: Path) -> dict[str, Recording]:
    """One file, or each .txt in a folder."""
    if not (paths := sorted(data.glob("*.txt", case_sensitive=False)) if data.is_dir() else [data] * data.exists()):
        raise UserError(f"{data}: there is no recording here. Give --data an obsmat.txt of ETH or UCY, or a folder.")
    return {path.stem: load_recording(path) for path in paths}


def benchmark(
    drivers: Sequence[Driver], trials: Callable[[bool], list[Trial]], guard: bool = True,
    report: Callable[[float], None] = lambda share: None,
) -> list[dict[str, Any]]:  # fmt: skip
    """A row for each driver, and then for the blind robot, in each of the `trials` for a setting of the guard."""
    results = run_trials(drivers, trials(guard), report=report) + run_trials([Blind()], trials(False))
    return [row_of(result) for result in results]


def row_of(result: Result) -> dict[str, Any]:
    """`seconds` is the mean of the successes."""
    last, summary = result.episodes.last, result.summary()
    arrived = last["outcome"] == Outcome.GOAL
    row = {
        name: summary[name]
        for name in ("driver", "map", "robot", "guard", "episodes", "success", "collision", "timeout")
    }
    return row | {"seconds": float(last["seconds"][arrived].mean()) if arrived.any() else None} | result.manners


def table(rows: Sequence[dict[str, Any]]) -> list[list[str]]:
    columns = {
        "Success": ("success", ".1%"), "Ran into": ("ran_into", ".1%"), "Was hit": ("was_hit", ".1%"),
        "Time-outs": ("timeout", ".1%"), "Seconds": ("seconds", ".1f"), "Least gap, m": ("least_gap", ".2f"),
        "Close, s": ("close_seconds", ".1f"), "Jerk, m/s³": ("jerk", ".1f"),
    }  # fmt: skip
    return [["Driver", "Map", *columns]] + [
        [
            row["driver"],
            row["map"],
            *("" if row.get(key) is None else format(row[key], form) for key, form in columns.values()),
        ]
        for row in rows
    ]
