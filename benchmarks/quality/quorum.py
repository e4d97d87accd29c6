"""The quorum against its members, and each rule under sabotage, on the hard suite's test part.

QUORUMNAV_LONG_AGENT names one agent that was trained for the members' combined time, to include it.
"""

import os
from collections.abc import Sequence

import numpy as np

from benchmarks.common import show
from core.task import Outcome
from ensemble.catalogue import load_driver
from ensemble.ensemble import Sabotage
from ensemble.rules import RULES
from experiments.evaluation import Trial
from experiments.statistics import mcnemar
from experiments.workers import open_workers
from robot.model import load_robot
from simulator.worlds.map_sets import load_map_sets

EPISODES, SABOTAGED_EPISODES = 4000, 1000


def outcomes(
    name: str,
    episodes: int,
    rule: str | None = None,
    sabotage: str | None = None,
    saboteurs: Sequence[int] = (0,),
) -> np.ndarray:
    """Under sabotage, each of `saboteurs` takes an equal share of the episodes."""
    driver, robot = load_driver(name), load_robot()
    (map_set,), found = load_map_sets(["hard:test"], robot.radius), []
    for member, numbers in zip(saboteurs, np.array_split(np.arange(episodes), len(saboteurs)), strict=True):
        if driver.members:
            driver.rule, driver.sabotage = rule or driver.rule, Sabotage(member, sabotage) if sabotage else None
        found.append(Trial(map_set, robot, numbers).run(driver).episodes.last["outcome"])
    return np.concatenate(found)


def run() -> None:
    members = [member.name for member in load_driver("quorum").members]
    singles = {name: (name, EPISODES) for name in ("quorum", *members)}
    singles["quorum without its critic (gate)"] = ("quorum", EPISODES, "gate")
    singles["the critic with a2c alone"] = ("arbiter:a2c", EPISODES)
    if long := os.environ.get("QUORUMNAV_LONG_AGENT"):
        singles["one PPO, trained for the members' combined time"] = (long, EPISODES)
    with open_workers() as workers:
        found = dict(zip(singles, workers.map(outcomes, list(singles.values())), strict=True))
        rows = [
            (
                name,
                *(
                    f"{100 * share.mean():.2f}"
                    for share in (ends != Outcome.GOAL, ends == Outcome.COLLISION, ends == Outcome.TIMEOUT)
                ),
                f"{mcnemar(ends == Outcome.GOAL, found['quorum'] == Outcome.GOAL):.2g}",
            )
            for name, ends in found.items()
        ]
        show(("Driver", "Failures, %", "Collisions, %", "Time-outs, %", "p against quorum"), rows)
        kinds, everyone = (None, "random", "adversarial"), range(len(members))
        cases = {f"quorum, with {name} as the saboteur": (None, [i]) for i, name in enumerate(members)}
        cases |= {f"{rule}, with each in turn": (rule, everyone) for rule in RULES}
        jobs = {
            (title, kind): ("quorum", SABOTAGED_EPISODES, rule, kind, tuple(saboteurs) if kind else (0,))
            for title, (rule, saboteurs) in cases.items()
            for kind in kinds
        }
        distinct = list(dict.fromkeys(jobs.values()))
        ends = dict(zip(distinct, workers.map(outcomes, distinct), strict=True))
        rows = [
            (title, *(f"{100 * (ends[jobs[title, kind]] == Outcome.GOAL).mean():.1f}" for kind in kinds))
            for title in cases
        ]
        show(("Success, %", "No sabotage", "Random", "Adversarial"), rows)
