"""What the user has chosen to watch, and the live drive that it makes."""

from dataclasses import dataclass
from typing import Literal

from desktop.library import Library
from ensemble.ensemble import as_ensemble
from experiments.evaluation import robot_for
from experiments.live import LiveDrive
from simulator.course import Rules
from simulator.layout import Layout
from simulator.world import Fault, World


@dataclass(frozen=True)
class Choices:
    map: str | World = "office"
    driver: str = "quorum"
    robot: str = ""  # empty: whichever the driver was made for
    guard: bool = True
    camera: bool = True
    walkers: int = 0
    faults: tuple[Fault, ...] = ()


def build_drive(choices: Choices, library: Library, layout: Layout | None = None) -> LiveDrive:
    """Slow on a large map, so not for the window's thread. `layout` spares loading the map again."""
    ensemble = as_ensemble(library.driver(choices.driver))
    task: Literal["goal", "explore"] = "explore" if ensemble.explores else "goal"
    robot = robot_for([ensemble], choices.robot, task)
    if layout is None or layout.radius != robot.radius:
        layout = Layout(layout.world if layout else library.world(choices.map), robot.radius)
    _ = layout.roadmap, layout.floor.has_unused and layout.floor.zones  # the first frame needs them
    rules = Rules(
        task=task,
        reward="thesis",
        guard=choices.guard,
        camera=choices.camera,
        walkers=choices.walkers,
        faults=choices.faults,
    )
    return LiveDrive(layout, robot, ensemble, rules)
