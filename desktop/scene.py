"""What the user has chosen to watch, and the live drive that it makes."""

from collections.abc import Mapping
from dataclasses import dataclass

from desktop.library import Library
from ensemble.ensemble import as_ensemble
from experiments.evaluation import robot_for
from experiments.live import LiveDrive
from simulator.course import Rules
from simulator.formats import load_map
from simulator.layout import Layout


@dataclass(frozen=True)
class Choices:
    map: str = "office"
    driver: str = "quorum"
    robot: str = ""  # empty: whichever the driver was made for
    guard: bool = True


def build_drive(choices: Choices, library: Library, scales: Mapping[str, float], layout: Layout | None = None) -> LiveDrive:
    """Slow on a large map, so not for the window's thread. `layout` spares loading the map again."""
    ensemble = as_ensemble(library.driver(choices.driver))
    robot = robot_for([ensemble], choices.robot)
    if layout is None or layout.radius != robot.radius:
        layout = Layout(layout.world if layout else load_map(choices.map), robot.radius)
    _ = layout.roadmap  # placing the goal needs it at once
    return LiveDrive(layout, robot, ensemble, Rules(reward="thesis", guard=choices.guard))
