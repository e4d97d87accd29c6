"""Draws a moment of a replay, and saves replays as GIFs and pictures."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
from PIL import Image, ImageDraw, ImageFont

from assets import ASSETS, COLOURS
from core.files import write_atomically
from core.task import Outcome
from desktop.widgets.ghosts import draw_ghost, draw_impact
from desktop.widgets.legend import ending, short
from desktop.widgets.votes import draw_arcs
from experiments.interactive.replay import Replay
from simulator import drawing

SIZE = (801, 500)  # no window's stage has a reason to be this size, so the two never share scratch surfaces
FRAME, MOST_FRAMES, LEAST_SPEED = 0.06, 300, 4
_CAPTION = 30  # pixels


def draw_moment(surface: pygame.Surface, camera: drawing.Camera, replay: Replay, seconds: float) -> None:
    """Everything but the world."""
    i, (pose, walkers) = replay.moment(seconds), replay.between(seconds)
    if replay.scans and not replay.ghosts:
        drawing.draw_fan(surface, camera, replay.poses[i], replay.scans[i].astype(float), replay.robot.lidar)
        for place in replay.tracked[i]:
            drawing.draw_disc(surface, camera, place, 0.34, COLOURS.text, width=camera.hair)
    drawing.draw_walkers(surface, camera, walkers)
    drawing.draw_goal(surface, camera, replay.goals[i])
    for number, ghost in reversed(list(enumerate(replay.ghosts.values()))):
        draw_ghost(surface, camera, ghost, number, seconds)
    if replay.ghosts:
        return
    drawing.draw_line(surface, camera, [*replay.poses[: i + 1], pose], COLOURS.trail, camera.pen)
    if i < len(replay.counts) and (count := replay.counts[i]).winner >= 0:
        draw_arcs(surface, camera, replay.robot, replay.poses[i], count.choices, count.winner)
    drawing.draw_robot(surface, camera, pose, replay.robot)
    draw_impact(surface, camera, replay, seconds)


def _frames(
    replay: Replay, times: np.ndarray, view: drawing.Camera | None, report: Callable[[float], None]
) -> list[Image.Image]:
    """With a `view`, its zoom is kept, and it follows the robot if that would leave it."""
    size, frames = (SIZE[0], SIZE[1] - _CAPTION), []
    camera = drawing.Camera.fitting(replay.world.bounds, size)
    if view:
        camera = replace(view, zoom=view.zoom * min(np.divide(size, view.size)), size=size)
    font, painted = ImageFont.truetype(ASSETS / "fonts" / "Inter-SemiBold.otf", 14), None
    for number, seconds in enumerate(times):
        report(number / len(times))
        if view and len(times) > 1:
            camera = camera.following(*replay.between(seconds)[0][:2], 0.7)
        if painted != camera:
            painted, backdrop = camera, drawing.render_world(replay.world, camera)
        surface = pygame.Surface(SIZE, depth=32)
        surface.fill(COLOURS.panel)
        draw_moment(scene := backdrop.copy(), camera, replay, seconds)
        surface.blit(scene)
        names, middle = [short(name)[:14] for name in replay.ghosts or replay.members][:6], size[1] + _CAPTION / 2
        lefts = 96 + np.cumsum([0, *(font.getlength(name) + 26 for name in names)])
        for i, left in enumerate(lefts[:-1]):
            drawing.draw_mark(surface, (left - 10, middle), i, 4)
        frames.append(Image.frombytes("RGB", SIZE, pygame.image.tobytes(surface, "RGB")))
        pen = ImageDraw.Draw(frames[-1])
        for left, words in ((10, f"{seconds:.1f} s"), *zip(lefts, names, strict=False)):
            pen.text((left, middle), words, COLOURS.text, font, "lm")
        if seconds >= replay.times[-1] and replay.outcome != Outcome.RUNNING:
            pen.text((SIZE[0] - 10, middle), *ending(replay.outcome), font, "rm")
    return frames


def save_picture(replay: Replay, seconds: float, view: drawing.Camera | None, path: Path) -> None:
    content = io.BytesIO()
    _frames(replay, np.array([seconds]), view, lambda share: None)[0].save(content, "PNG")
    write_atomically(path, content.getvalue())


def save_gif(replay: Replay, view: drawing.Camera | None, path: Path, report: Callable[[float], None]) -> None:
    """At four times real speed, or faster if that would be too long."""
    count = int(np.clip((replay.end - replay.times[0]) / LEAST_SPEED / FRAME, 2, MOST_FRAMES))
    frames = _frames(replay, np.linspace(replay.times[0], replay.end, count), view, report)
    sample = Image.fromarray(np.vstack([np.asarray(frames[i]) for i in (0, count // 2, -1)]))
    palette = sample.quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    content, durations = io.BytesIO(), [int(FRAME * 1000)] * len(rest) + [1500]
    first.save(content, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    write_atomically(path, content.getvalue())
