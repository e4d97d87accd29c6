"""The quorum against its members, and each rule under sabotage, on the hard suite's test part.

QUORUMNAV_LONG_AGENT names one agent that was trained for the members' combined time, to include it.
"""

import os

import numpy as np

from benchmarks.common import show
from ensemble.catalogue import load_driver
from ensemble.ensemble import Sabotage
from ensemble.rules import RULES
from experiments.evaluation import Trial
from experiments.statistics import mcnemar
from experiments.workers import open_workers
from simulator.kernels.rewards import COLLISION, GOAL, TIMEOUT
from simulator.robot import load_robot
from simulator.venues import load_venues

EPISODES = 1000


def outcomes(name: str, rule: str | None = None, sabotage: str | None = None, guard: bool = True) -> np.ndarray:
    """Under sabotage, each member is the saboteur in an equal share of the episodes."""
    driver, robot = load_driver(name), load_robot()
    (venue,), found = load_venues(["hard:test"], robot.radius), []
    for member, numbers in enumerate(np.array_split(np.arange(EPISODES), len(driver.members) if sabotage else 1)):
        if driver.members:
            driver.rule, driver.sabotage = rule or driver.rule, Sabotage(member, sabotage) if sabotage else None
        found.append(Trial(venue, robot, numbers, guard=guard).run(driver).episodes.last["outcome"])
    return np.concatenate(found)


def run() -> None:
    members = [member.name for member in load_driver("quorum").members]
    singles = {name: (name,) for name in ("quorum", *members)} | {"quorum, guard off": ("quorum", None, None, False)}
    if long := os.environ.get("QUORUMNAV_LONG_AGENT"):
        singles["one PPO, trained for the members' combined time"] = (long,)
    with open_workers() as workers:
        found = dict(zip(singles, workers.map(outcomes, list(singles.values())), strict=True))
        rows = [
            (
                name,
                *(f"{100 * share.mean():.1f}" for share in (ends != GOAL, ends == COLLISION, ends == TIMEOUT)),
                f"{mcnemar(ends == GOAL, found['quorum'] == GOAL):.2g}",
            )
            for name, ends in found.items()
        ]
        show(("Driver", "Failures, %", "Collisions, %", "Time-outs, %", "p against quorum"), rows)
        kinds = (None, "random", "adversarial")
        ends = iter(workers.map(outcomes, [("quorum", rule, kind) for rule in RULES for kind in kinds]))
        rows = [(rule, *(f"{100 * (next(ends) == GOAL).mean():.1f}" for _ in kinds)) for rule in RULES]
        show(("Success, %", "No sabotage", "One member random", "One member adversarial"), rows)
