"""Draws a moment of a replay, and saves replays as GIFs and pictures."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pygame
from PIL import Image, ImageDraw, ImageFont

from assets import ASSETS, COLOURS, member_colour
from core.files import write_atomically
from desktop.widgets.votes import draw_arcs
from experiments.interactive.replay import Replay
from robot.driver import choose
from simulator import drawing

SIZE = (801, 500)  # no window's stage has a reason to be this size, so the two never share scratch surfaces
FRAME, MOST_FRAMES, LEAST_SPEED = 0.06, 300, 4
_LEGEND = 170  # pixels


def draw_moment(surface: pygame.Surface, camera: drawing.Camera, replay: Replay, seconds: float) -> None:
    """Everything but the world."""
    i, (pose, walkers) = replay.moment(seconds), replay.between(seconds)
    if replay.scans:
        drawing.draw_fan(surface, camera, replay.poses[i], replay.scans[i].astype(float), replay.robot.lidar)
    drawing.draw_line(surface, camera, [*replay.poses[: i + 1], pose], COLOURS.trail, camera.pen)
    if i < len(replay.ballots):
        choices = choose(replay.ballots[i], replay.allowed[i]).tolist()
        draw_arcs(surface, camera, replay.robot, replay.poses[i], choices, replay.actions[i])
    drawing.draw_walkers(surface, camera, walkers)
    drawing.draw_goal(surface, camera, replay.goals[i])
    drawing.draw_robot(surface, camera, pose, replay.robot)


def _frames(replay: Replay, times: np.ndarray, report: Callable[[float], None]) -> list[Image.Image]:
    size = (SIZE[0] - _LEGEND * bool(replay.ballots), SIZE[1])
    camera = drawing.Camera.fitting(replay.world.bounds, size)
    backdrop, font = (
        drawing.render_world(replay.world, camera),
        ImageFont.truetype(ASSETS / "fonts" / "Inter-SemiBold.otf", 13),
    )
    frames = []
    for number, seconds in enumerate(times):
        report(number / len(times))
        surface = backdrop.copy()
        draw_moment(surface, camera, replay, seconds)
        frames.append(Image.new("RGB", SIZE, COLOURS.background))
        frames[-1].paste(Image.frombytes("RGB", size, pygame.image.tobytes(surface, "RGB")))
        pen, i = ImageDraw.Draw(frames[-1]), min(replay.moment(seconds), len(replay.ballots) - 1)
        for member, ballot in enumerate(replay.ballots[i] if replay.ballots else ()):
            top, width = 250 + 64 * (member - len(replay.members) / 2), (_LEGEND - 20) / len(ballot)
            pen.text((size[0], top), Path(replay.members[member]).name[:20], member_colour(member), font)
            for action, probability in enumerate(ballot):
                left = size[0] + action * width
                pen.rectangle(
                    (left, top + 20, left + max(width - 3, 0), top + 52),
                    COLOURS.hover if action == replay.actions[i] else COLOURS.panel,
                )
                pen.rectangle(
                    (left, top + 52 - 32 * probability, left + max(width - 3, 0), top + 52), member_colour(member)
                )
    return frames


def save_picture(replay: Replay, seconds: float, path: Path) -> None:
    content = io.BytesIO()
    _frames(replay, np.array([seconds]), lambda share: None)[0].save(content, "PNG")
    write_atomically(path, content.getvalue())


def save_gif(replay: Replay, path: Path, report: Callable[[float], None] = lambda share: None) -> None:
    """At four times real speed, or faster if that would be too long."""
    count = int(np.clip(replay.times[-1] / LEAST_SPEED / FRAME, 2, MOST_FRAMES))
    frames = _frames(replay, np.linspace(0, replay.times[-1], count), report)
    palette = frames[count // 2].quantize(96, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    content = io.BytesIO()
    first.save(
        content, "GIF", save_all=True, append_images=rest, duration=[int(FRAME * 1000)] * len(rest) + [1000], loop=0
    )
    write_atomically(path, content.getvalue())
