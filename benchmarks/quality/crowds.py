"""Recorded pedestrians and CrowdNav's circle. Settings were chosen on zara01 alone, which is left out here."""

from typing import Any

from benchmarks.common import data, show
from ensemble.catalogue import load_driver
from experiments import crowdnav, crowds
from experiments.workers import open_workers
from robot.model import load_robot
from simulator.worlds.recordings import load_recording

EPISODES = 500
DRIVERS = ("quorum", "mppi", "blind")
SCENES = (("eth", "kobuki"), ("students03", "kobuki"), ("eth", "jackal"), ("students03", "jackal"), ("circle", ""))


def measure(name: str, scene: str, robot: str) -> dict[str, Any]:
    guard = name != "blind"
    if scene == "circle":
        trial = crowdnav.circle(list(crowdnav.cases(EPISODES)), crowdnav.ROBOT, guard=guard)
    else:
        recording = load_recording(data(f"people/{scene}.txt"))
        trial = crowds.errands(f"{scene}, {robot}", recording, load_robot(robot), EPISODES, guard=guard)
    return crowds.row_of(trial.run(load_driver(name) if guard else crowds.Blind()))


def run() -> None:
    with open_workers() as workers:
        rows = workers.map(measure, [(name, *scene) for scene in SCENES for name in DRIVERS])
    head, *lines = crowds.table([*rows, crowdnav.orca_row(list(crowdnav.cases(EPISODES)))])
    show(head, lines)
