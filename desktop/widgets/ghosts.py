"""Another drive of the same episode, and where one ended in a collision."""

import pygame

from assets import COLOURS, member_colour
from core.task import Outcome
from experiments.interactive.replay import Replay
from simulator import drawing


def draw_ghost(surface: pygame.Surface, camera: drawing.Camera, ghost: Replay, number: int, seconds: float) -> None:
    pose, colour = ghost.between(seconds)[0], member_colour(number)
    drawing.draw_line(surface, camera, [*ghost.poses[: ghost.moment(seconds) + 1], pose], colour, camera.pen)
    drawing.draw_robot(surface, camera, pose, ghost.robot, drawing.blend(colour, COLOURS.floor, 0.3))
    above = camera.to_pixels(pose) - (0, ghost.robot.radius * camera.zoom + 6 * camera.pen)
    drawing.draw_mark(surface, above, number, 1.5 + 1.5 * camera.pen)
    draw_impact(surface, camera, ghost, seconds)


def draw_impact(surface: pygame.Surface, camera: drawing.Camera, replay: Replay, seconds: float) -> None:
    if replay.outcome == Outcome.COLLISION and seconds >= replay.times[-1]:
        drawing.draw_cross(surface, camera.to_pixels(replay.poses[-1]), 6 * camera.pen, camera.pen + 1)
