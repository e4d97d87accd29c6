"""How long comparisons and single decisions take."""

import time

import numpy as np

from benchmarks.common import WILLOW, data, roblearn, show, timed
from ensemble.catalogue import load_driver
from ensemble.rules import RULES
from experiments.comparison import compare
from experiments.evaluation import Trial
from robot.driver import choose
from robot.model import load_robot
from simulator.episodes import board
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.map_sets import load_map_sets

ROBOT = load_robot()
SIX = ("a2c", "ppo", "acktr", "random:a2c,ppo,acktr", "vote:a2c,ppo,acktr", "probability:a2c,ppo,acktr")
MIXED = ("quorum", "ppo", "dqn", "dwa", "bug", "planner")


def comparing(names: tuple[str, ...], maps: list[str], episodes: int, threads: int = 1) -> float:
    drivers = [load_driver(name) for name in names]

    def work() -> list[str]:
        trials = [Trial(map_set, ROBOT, episodes) for map_set in load_map_sets(maps, ROBOT.radius)]
        return compare(drivers, trials, threads=threads).sentences()

    return timed(work)[0]


def decisions(name: str, packed: PackedWorlds) -> list[float]:
    """The mean and the 99th percentile, in ms, of 1,000 decisions for one robot."""
    driver, simulation, times = load_driver(name), Simulation(packed, ROBOT, 1, restarts=True), []
    board(driver, simulation)
    readings = simulation.reset(0)
    for _ in range(1001):
        began = time.perf_counter()
        actions = choose(driver.decide(readings), readings.allowed)
        times.append(1000 * (time.perf_counter() - began))
        simulation.step(actions)
    return [float(np.mean(times[1:])), float(np.percentile(times[1:], 99))]


def run() -> None:
    maps = [roblearn(name) for name in ("test", "diff_forms", "square")]
    comparing(MIXED, ["open_room"], 1)
    cases = (
        ("the thesis's six kinds", SIX, maps),
        (", ".join(MIXED), MIXED, maps),
        ("the same, on office, warehouse and labyrinth", MIXED, ["office", "warehouse", "labyrinth"]),
    )
    show(
        ("Six drivers × three maps × 100 episodes", "One core, s", "Two cores, s"),
        [(title, *(comparing(names, places, 100, threads) for threads in (1, 2))) for title, names, places in cases],
    )
    members = ",".join(member.name for member in load_driver("quorum").members)
    names = {name: name for name in ("quorum", "ppo", "dwa", "bug", "mapper", "planner")} | {
        f"quorum's members, by {rule}": f"{rule}:{members}" for rule in RULES
    }
    courses = [
        PackedWorlds(map_set.layouts, Rules(reward="thesis", walkers=5))
        for map_set in load_map_sets(["office", data(WILLOW)], ROBOT.radius)
    ]
    rows = [(title, *(ms for packed in courses for ms in decisions(name, packed))) for title, name in names.items()]
    show(("One decision with 5 walkers, ms", "office: mean", "99%", "Willow: mean", "99%"), rows)
