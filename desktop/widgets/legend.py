"""Names beside their marks."""

from collections.abc import Sequence
from pathlib import Path

import pygame

from assets import COLOURS
from core.task import Outcome
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui
from simulator.drawing import draw_mark


def ending(outcome: int) -> tuple[str, str]:
    """How an episode ended, in words, and their colour."""
    words = ("Still driving", "Goal", "Collision", "Out of time")[outcome]
    return words, {Outcome.RUNNING: COLOURS.muted, Outcome.GOAL: COLOURS.good}.get(Outcome(outcome), COLOURS.bad)


def short(name: str) -> str:
    """A driver's name without the folders that lead to it."""
    return Path(name).name if Path(name).is_absolute() else name


def badge(ui: Ui, row: Box, number: int) -> None:
    """A driver's mark, cut from the left of `row`."""
    draw_mark(ui.surface, row.cut_left(12, 4).center, number, px(4))


def _caption(ui: Ui, row: Box, words: str) -> None:
    used = ui.text(row, words, COLOURS.muted, SMALL).w + px(12)
    row.update(row.x + used, row.y, max(row.w - used, 0), row.h)


def drivers_legend(ui: Ui, row: Box, names: Sequence[str]) -> None:
    for number, name in enumerate(names):
        if row.w > px(50):
            badge(ui, row, number)
            _caption(ui, row, short(name))


def world_legend(ui: Ui, row: Box) -> None:
    """What is on the map. It is cut from the left of `row`."""
    marks = [
        ("robot", COLOURS.robot, 0),
        ("goal", COLOURS.good, px(1.5)),
        ("person", COLOURS.walker, px(1)),
    ]
    for words, colour, width in marks:
        x, y = row.cut_left(14, 4).center
        pygame.draw.aacircle(ui.surface, colour, (x, y), px(6), width)
        for shift in {"goal": (0,), "person": (-px(2), px(2))}.get(words, ()):
            pygame.draw.aacircle(ui.surface, colour, (x + shift, y), px(1.6))
        _caption(ui, row, words)
    x, y = row.cut_left(14, 4).center
    for shift in (-5, -1, 3):
        ui.surface.fill(COLOURS.muted, (x + px(shift), y, px(2), px(2)))
    _caption(ui, row, "laser")
