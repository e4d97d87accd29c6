"""Recorded pedestrians and CrowdNav's circle: the quorum, its members, their votes alone, and sabotage.

Settings were chosen on zara01 and among generated people. zara01 is left out here.
"""

from functools import cache
from typing import Any

import numpy as np

from benchmarks.common import data, show
from core.task import Outcome
from ensemble.catalogue import load_driver
from ensemble.ensemble import Sabotage
from experiments import crowdnav, crowds
from experiments.evaluation import Trial
from experiments.statistics import mcnemar
from experiments.workers import open_workers
from robot.model import load_robot
from simulator.worlds.recordings import load_recording

EPISODES, SABOTAGED = 500, 100  # of each scene
SCENES = (("eth", "kobuki"), ("students03", "kobuki"), ("eth", "jackal"), ("students03", "jackal"), ("circle", ""))
VOTES = "votes alone"
RULE = "product"  # it did better on zara01 than `gate`


@cache
def trial(scene: str, robot: str, episodes: int, guard: bool) -> Trial:
    if scene == "circle":
        return crowdnav.circle(list(crowdnav.cases(episodes)), crowdnav.ROBOT, guard=guard)
    recording = load_recording(data(f"people/{scene}.txt"))
    return crowds.errands(f"{scene}, {robot}", recording, load_robot(robot), episodes, guard=guard)


def measure(name: str, scene: str, robot: str, saboteur: int | None = None) -> tuple[dict[str, Any], np.ndarray]:
    """A row, and which episodes succeeded."""
    driver = crowds.Blind() if name == "blind" else load_driver("quorum" if name == VOTES else name)
    if name == VOTES:
        driver.rule, driver.name = RULE, VOTES
    if saboteur is not None:
        driver.sabotage = Sabotage(saboteur, "adversarial")
    result = trial(scene, robot, EPISODES if saboteur is None else SABOTAGED, name != "blind").run(driver)
    return crowds.row_of(result), result.episodes.last["outcome"] == Outcome.GOAL


def run() -> None:
    members = [member.name for member in load_driver("quorum").members]
    names = list(dict.fromkeys(["quorum", VOTES, *members, "mppi", "dwa", "blind"]))
    jobs = [(name, *scene) for scene in SCENES for name in names]
    with open_workers() as workers:
        found = dict(zip(jobs, workers.map(measure, jobs), strict=True))
        rows = [row for row, _ in found.values()]
        head, *lines = crowds.table([*rows, crowdnav.orca_row(list(crowdnav.cases(EPISODES)))])
        show(head, lines)

        arrived = {name: np.array([found[name, *scene][1] for scene in SCENES]) for name in names}
        best = max(members, key=lambda name: arrived[name].mean())
        rows = [
            (name, f"{100 * (~own).mean():.2f}", f"{mcnemar(own.ravel(), arrived[best].ravel()):.2g}")
            for name, own in arrived.items()
        ]
        show(("Pooled", "Failures, %", f"p against {best}"), rows)

        rows = [("nobody", f"{100 * arrived['quorum'][:, :SABOTAGED].mean():.1f}")]
        for i, name in enumerate(members):
            ends = workers.map(measure, [("quorum", *scene, i) for scene in SCENES])
            rows.append((name, f"{100 * np.mean([own for _, own in ends]):.1f}"))
        show(("Saboteur", "quorum's success, %"), rows)
