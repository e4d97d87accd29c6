"""The protocol of the BARN challenge (Perille et al., 2020; Xiao et al., 2022), on the user's copy of its worlds."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.errors import UserError, blame
from core.files import read_bytes
from core.task import Outcome
from experiments.evaluation import Trial
from robot.driver import Driver
from robot.model import Robot
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import MapSet
from simulator.worlds.world import Region, World

TEST_WORLDS = range(0, 300, 6)
START = Region(-2.25, 3.0, 0.1, goal=False, heading=(1.57, 1.57), exact=True)
GOAL = Region(-2.25, 13.0, 1.0, start=False)
TIME_LIMIT, CLOCK_STARTS = 100.0, 0.1  # s, counted from when the robot has moved so many metres
GRACE = 20.0  # s for a robot to begin moving
REFERENCE_SPEED = 2.0  # m/s along the challenge's own path, which gives the optimal time
CELL, CORNER = 0.15, (-4.575, 5.075)  # of that path's grid, in metres


class Course(NamedTuple):
    world: World
    optimal_time: float


class Attempt(NamedTuple):
    outcome: int
    seconds: float
    score: float


def load_courses(folder: Path) -> list[Course]:
    """Those of the test worlds that the folder has, or that the challenge's checkout has within it."""
    places = (folder, folder / "BARN", folder / "jackal_helper/worlds/BARN")
    home = next((place for place in places if (place / "path_files").is_dir()), None)
    numbers = [number for number in TEST_WORLDS if home and (home / f"world_{number}.world").exists()]
    if not (home and numbers):
        raise UserError(
            f"{folder}: there is no world_0.world with a folder path_files here. Give --data the folder "
            "jackal_helper/worlds/BARN of github.com/Daffan/the-barn-challenge."
        )
    return [
        Course(
            replace(load_map(home / f"world_{n}.world"), regions=(START, GOAL)),
            _optimal_time(home / f"path_files/path_{n}.npy"),
        )
        for n in numbers
    ]


def _optimal_time(path: Path) -> float:
    with blame(path):
        content = io.BytesIO(read_bytes(path))
        try:
            points = np.vstack([START[:2], np.load(content, allow_pickle=False) * CELL + CORNER, GOAL[:2]])
        except ValueError, EOFError, TypeError:
            raise UserError("this is not an array of cells. Restore it from the challenge's repository.") from None
    return float(np.hypot(*np.diff(points, axis=0).T).sum() / REFERENCE_SPEED)


def judge(outcome: int, stamps: np.ndarray, places: np.ndarray, optimal_time: float) -> Attempt:
    """An attempt's score, from its (T,) stamps and (T, 2) places: success × OT ÷ clip(time, 2 OT, 8 OT)."""
    moved = np.maximum.accumulate(np.hypot(*(places - places[0]).T))
    seconds = float(stamps[-1] - np.interp(CLOCK_STARTS, moved, stamps))
    outcome = Outcome.TIMEOUT if seconds > TIME_LIMIT else outcome
    score = (outcome == Outcome.GOAL) * optimal_time / min(max(seconds, 2 * optimal_time), 8 * optimal_time)
    return Attempt(int(outcome), min(seconds, TIME_LIMIT), float(score))


def pooled(attempts: Sequence[Attempt]) -> dict[str, Any]:
    """`seconds` is the mean of the successes."""
    outcomes, seconds, scores = np.array(attempts).T
    arrived = outcomes == Outcome.GOAL
    return {
        "episodes": len(attempts),
        "score": float(scores.mean()),
        "success": float(arrived.mean()),
        "collision": float((outcomes == Outcome.COLLISION).mean()),
        "timeout": float((outcomes == Outcome.TIMEOUT).mean()),
        "seconds": float(seconds[arrived].mean()) if arrived.any() else None,
    }


def benchmark(
    drivers: Sequence[Driver], courses: Sequence[Course], robot: Robot, runs: int = 10, seed: int = 0,
    guard: bool = True, report: Callable[[float], None] = lambda share: None,
) -> list[dict[str, Any]]:  # fmt: skip
    """One row for each driver, pooled over `runs` attempts at each course."""
    layouts = tuple(Layout(course.world, robot.girth) for course in courses)
    trial = Trial(MapSet("BARN", layouts), robot, runs * len(courses), seed, guard=guard, time_limit=TIME_LIMIT + GRACE)
    rows: list[dict[str, Any]] = []
    for driver in drivers:
        episodes = trial.run(driver, True, tick=lambda share: report((len(rows) + share) / len(drivers))).episodes
        attempts = [
            judge(
                last["outcome"],
                np.minimum(np.arange(len(path)) * robot.period, last["seconds"]),
                path[:, :2],
                courses[last["world"]].optimal_time,
            )
            for last, path in zip(episodes.last, episodes.paths, strict=True)
        ]
        about = {"driver": driver.name, "robot": robot.name, "guard": guard, "worlds": len(courses)}
        rows.append(about | pooled(attempts))
    return rows


def table(rows: Sequence[dict[str, Any]]) -> list[list[str]]:
    lines = [["Driver", "Runs", "Score", "Success", "Collisions", "Time-outs", "Seconds"]]
    for row in rows:
        shares = (f"{row[name]:.1%}" for name in ("success", "collision", "timeout"))
        lines.append(
            [row["driver"], str(row["episodes"]), f"{row['score']:.4f}", *shares, f"{row['seconds'] or math.nan:.2f}"]
        )
    return lines
