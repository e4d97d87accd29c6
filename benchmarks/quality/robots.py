"""Real and randomly drawn robots in real buildings. Nothing was trained or tuned on these robots or buildings."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from agents.training.shortcut import train
from benchmarks.common import WILLOW, data, roblearn, show
from benchmarks.quality.drivers import cell
from ensemble.catalogue import load_driver
from experiments.evaluation import evaluate
from experiments.workers import open_workers
from robot.model import Robot
from robot.random_robots import random_robot
from simulator.worlds.formats import load_map

ROBOTS, EPISODES = 20, 10  # for each robot and map
NAMES = ("quorum", "ppo", "mapper", "mppi")


def drive(
    names: list[str], source: str, robot: Robot | str, episodes: int, prior_map: bool
) -> list[dict[str, np.ndarray]]:
    """Starts and goals are drawn, so that the robot can reach them."""
    world = replace(load_map(source), regions=())
    results = evaluate([load_driver(name) for name in names], [world], episodes, robot=robot, prior_map=prior_map)
    return [result.metrics for result in results]


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        driver = train("ppo", Path(scratch, "own"), seconds=15, robot="kobuki", threads=1)
    results = evaluate([driver], [roblearn(name) for name in ("test", "diff_forms", "square")], 200)
    show(("PPO, 15 s on kobuki", "Success % / collisions % / SPL"), [(row.map, cell(row.metrics)) for row in results])

    with open_workers() as workers:
        robots, columns = [random_robot("test", number) for number in range(ROBOTS)], []
        for source in ("office", data("ros/nav2/warehouse.yaml")):
            found = workers.map(drive, [(NAMES, source, robot, EPISODES, False) for robot in robots])
            pooled = [
                {key: np.concatenate([one[i][key] for one in found]) for key in found[0][i]} for i in range(len(NAMES))
            ]
            columns.append([*map(cell, pooled)])
        show(
            (f"{ROBOTS} robots: success % / collisions % / SPL", "office", "warehouse"),
            [*zip(NAMES, *columns, strict=True)],
        )

        jobs = [
            (["quorum"], data(WILLOW), name, 200, given) for name in ("kobuki", "jackal") for given in (False, True)
        ]
        cells = [cell(metrics) for (metrics,) in workers.map(drive, jobs)]
        show(("quorum, Willow Garage", "No map", "Given the map"), [("kobuki", *cells[:2]), ("jackal", *cells[2:])])
