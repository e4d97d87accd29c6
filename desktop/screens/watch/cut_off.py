"""What a click on tinted floor would do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pygame

from assets import COLOURS
from desktop.theme import SMALL, px
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from experiments.interactive.live import LiveDrive
from simulator import drawing
from simulator.worlds.floor import Zone
from simulator.worlds.mending import door_near, with_floor_at, with_gap
from simulator.worlds.world import World


class Cure(NamedTuple):
    offer: str
    done: str
    apply: Callable[[World], World]
    gap: np.ndarray | None = None


def cure_at(drive: LiveDrive, x: float, y: float) -> Cure | None:
    """None where a click means a goal: on the floor in use, or anywhere once the robot has been carried off it."""
    floor, (robot_x, robot_y, _) = drive.layout.floor, drive.simulation.pose()
    if not floor.has_unused or (zone := floor.zone_at(x, y)) == Zone.USED:
        return None
    if floor.zone_at(robot_x, robot_y) >= Zone.CUT_OFF and floor.roadmap.part_at(robot_x, robot_y) not in floor.parts:
        return None
    if (gap := door_near(floor, x, y)) is not None:
        return Cure("Click to open a door here.", "The door is open.", lambda world: with_gap(world, gap), gap)
    if zone == Zone.NONE:
        return None
    offer = "Click to make this the floor, or by its wall to open a door."
    return Cure(offer, "Starts and goals are now drawn there.", lambda world: with_floor_at(world, x, y))


def draw_cure(ui: Ui, surface: pygame.Surface, stage: Stage, cure: Cure) -> None:
    if cure.gap is not None:
        drawing.draw_line(surface, stage.camera, [*cure.gap, cure.gap[0]], COLOURS.good, stage.camera.pen)
    x, y = ui.inputs.pointer
    ui.bubble(cure.offer, size=SMALL, midtop=(x, y + px(28)))
