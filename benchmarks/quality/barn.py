"""The BARN challenge's test worlds, in the simulator and on the stand-in. Nothing was trained or tuned on them."""

import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from agents.training.shortcut import train
from benchmarks import stand_in
from benchmarks.common import data, show
from core.task import Outcome
from deploy.navigator import Navigator
from ensemble.catalogue import load_driver
from experiments import barn
from experiments.workers import open_workers
from robot.model import load_robot

STAND_IN_RUNS = 5
STOOD_IN = ("quorum", "mppi", "ppo")


def simulated(name: str, courses: list[barn.Course], guard: bool) -> dict[str, Any]:
    return barn.benchmark([load_driver(name)], courses, load_robot("jackal"), guard=guard)[0]


def stood_in(name: str, courses: list[barn.Course]) -> dict[str, Any]:
    driver, attempts, start = load_driver(name), [], (*barn.START[:2], barn.START.heading[0])
    for seed, (world, optimal_time) in enumerate(courses * STAND_IN_RUNS):
        navigator, seconds = Navigator(driver, "jackal"), barn.TIME_LIMIT + barn.GRACE
        ending, stamps, places = stand_in.drive(navigator, np.array(world.circles), start, barn.GOAL[:3], seconds, seed)
        attempts.append(barn.judge(Outcome[ending.upper()], stamps, places, optimal_time))
    return {"driver": f"{name}, in MuJoCo"} | barn.pooled(attempts)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(data("barn_original.tar.xz")) as archive:
        archive.extractall(scratch, filter="data")
        courses, own = barn.load_courses(Path(scratch)), Path(scratch, "own")
        train("ppo", own, seconds=60, robot="jackal", threads=1)
        names = ["quorum", *dict.fromkeys(["mppi", *(member.name for member in load_driver("quorum").members)])]
        with open_workers() as workers:
            real = workers.map(stood_in, [(name, courses) for name in STOOD_IN])
            guarded = workers.map(simulated, [(name, courses, True) for name in (*names, str(own))])
            unguarded = workers.map(simulated, [(name, courses, False) for name in names])
    guarded[-1]["driver"] = "PPO, trained for 60 s"
    head, *rows = barn.table([*guarded, *real, *(row | {"driver": f"{row['driver']}, guard off"} for row in unguarded)])
    show(head, rows)
