"""What the robot knows, drawn over what is true."""

from collections.abc import Collection

import numpy as np
import pygame

from agents.agent import AgentDriver
from assets import COLOURS
from desktop.theme import SMALL
from desktop.widgets.box import Box
from desktop.widgets.legend import short
from desktop.widgets.sensed import draw_track, way_of
from desktop.widgets.ui import Ui
from experiments.interactive.live import LiveDrive
from experiments.interactive.replay import on_map
from robot.perception.mapping.guidance import FrontierPlanner, GridPlanner
from robot.perception.people.tracks import People
from robot.perception.prospects import Feature
from simulator import drawing

SCAN, VOTES, MAP, PLAN, PEOPLE, INPUT = LAYERS = (
    "its laser scan", "its members' choices", "its own map", "its plan", "people it tracks", "its network's input",
)  # fmt: skip


def draw_knowledge(surface: pygame.Surface, camera: drawing.Camera, drive: LiveDrive, layers: Collection[str]) -> None:
    simulation, percepts = drive.simulation, drive.simulation.readings.percepts
    planner = percepts.get(FrontierPlanner if simulation.explores else GridPlanner)
    if planner and planner.headers["serial"][0] == simulation.readings.status["serial"][0]:
        if MAP in layers:
            drawing.draw_dots(
                surface, camera.to_pixels(on_map(simulation, planner.returns(0))), COLOURS.robot, camera.pen + 2
            )
        if PLAN in layers or simulation.explores:
            drawing.draw_line(surface, camera, on_map(simulation, planner.plan(0)), COLOURS.robot)
    if PEOPLE in layers and (people := percepts.get(People)):
        for track in people.tracks[0, people.tracks["heeded"][0]]:
            draw_track(surface, camera, track, on_map(simulation, way_of(track)))


def draw_input(ui: Ui, box: Box, drive: LiveDrive) -> None:
    """The numbers that one member's network is given, as shades of grey."""
    members = drive.ensemble.members if drive.solo is None else [drive.ensemble.members[drive.solo]]
    inside, agent = ui.panel(box, 8), next((member for member in members if isinstance(member, AgentDriver)), None)
    ui.activated(box, "Network's input")
    if agent is None:
        ui.text(inside, "No network is driving.", COLOURS.muted, SMALL, align="centre")
        return
    card, seen = agent.agent.card, agent.encoder.observations[0]
    ui.text(
        inside.cut_top(16, 0), f"The {len(seen):,} numbers that {short(agent.name)} is given", size=SMALL, bold=True
    )
    if card.network.per_action:
        words = "A column for each action, and a row for each feature."
        parts = {feature.name.lower(): seen[feature.value :: len(Feature)] for feature in Feature}
    else:
        words, sizes = "A row for each part.", card.observation.layout(card.robot)
        sizes = {"your own observation": len(seen)} if agent.parts.observation else sizes
        parts = dict(zip(sizes, np.split(seen, np.cumsum([*sizes.values()])[:-1]), strict=True))
    ui.text(inside.cut_top(16, 4), f"{words} Point at one.", COLOURS.muted, 11)
    shades = np.array([part[np.arange(inside.w) * len(part) // inside.w] for part in parts.values()])
    image = pygame.image.frombytes(
        np.interp(shades, (-0.5, 1.5), (0, 255)).astype(np.uint8).tobytes(), shades.shape[::-1], "P"
    )
    image.set_palette([drawing.blend(COLOURS.background, COLOURS.text, level / 255) for level in range(256)])
    ui.surface.blit(pygame.transform.scale(image, inside.size), inside)
    if ui.hovering(inside):
        x, y = np.subtract(ui.inputs.pointer, inside.topleft)
        row = y * len(parts) // inside.h
        ui.readout = f"{[*parts][row].replace('_', ' ')}: {shades[row, x]:.2f}"
