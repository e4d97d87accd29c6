"""What a real robot senses and chooses, drawn from its own point of view."""

import numpy as np
import pygame

from assets import COLOURS
from deploy.ros.moments import Moment
from desktop.theme import BODY
from desktop.widgets.ballot import ballot_panel
from desktop.widgets.box import Box
from desktop.widgets.controls import scrolling
from desktop.widgets.ui import Ui
from desktop.widgets.votes import draw_arcs
from ensemble.count import plain_count
from robot.driver import choose
from simulator import drawing
from simulator.worlds.world import Region, World, corners


def ground_round(points: np.ndarray, margin: float = 1.0) -> World:
    """A bare floor under (K, 2) points, for a stage that has no map."""
    middle = np.median(points, axis=0)
    low, high = (middle + (ends - middle).clip(-2000, 2000) for ends in (points.min(axis=0), points.max(axis=0)))
    return World("ground", (corners(*(low - margin), *(high + margin)),))


def draw_track(surface: pygame.Surface, camera: drawing.Camera, track: np.void, way: np.ndarray) -> None:
    """A ring round someone, and a line along (2, 2) `way` to where they are expected in a second."""
    colour = COLOURS.faint if track["unseen"] > 0.3 else COLOURS.text
    drawing.draw_disc(surface, camera, way[0], track["radius"] + 0.08, colour, width=camera.hair)
    drawing.draw_line(surface, camera, way, colour)
    drawing.draw_disc(surface, camera, way[1], 0, colour, least=1.5 * camera.pen)


def way_of(track: np.void) -> np.ndarray:
    return np.array([(track["x"], track["y"]), (track["x"] + track["vx"], track["y"] + track["vy"])])


def draw_sensed(surface: pygame.Surface, camera: drawing.Camera, moment: Moment) -> None:
    """Its scan, its map and plan, the people whom it tracks, the votes and the robot."""
    surface.fill(COLOURS.floor)  # the ground's edge is no wall
    drawing.draw_fan(surface, camera, moment.pose, moment.scan.astype(float), moment.robot.lidar)
    drawing.draw_dots(surface, camera.to_pixels(moment.returns), COLOURS.robot, camera.pen + 2)
    drawing.draw_line(surface, camera, moment.plan, COLOURS.robot)
    for track in moment.tracks:
        draw_track(surface, camera, track, way_of(track))
    if moment.goal:
        drawing.draw_goal(surface, camera, Region(*moment.goal, 0.3))
    if moment.action >= 0:
        choices = choose(moment.ballots, moment.allowed).tolist()
        draw_arcs(surface, camera, moment.robot, moment.pose, choices, moment.action)
    drawing.draw_robot(surface, camera, moment.pose, moment.robot)


def draw_choice(ui: Ui, side: Box, moment: Moment, members: list[str]) -> None:
    """The command, and the votes behind it."""
    linear, angular, _ = moment.command
    ui.paragraph(side, f"{linear:.2f} m/s, {angular:.2f} rad/s · {len(moment.tracks)} tracked", COLOURS.text, BODY)
    ui.heading(side, "Votes")
    with scrolling(ui, side, "votes") as column:
        ballot_panel(ui, column, moment.robot, members, plain_count(moment.ballots, moment.allowed, moment.action))
