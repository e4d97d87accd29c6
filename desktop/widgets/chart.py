"""Line charts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from assets import COLOURS
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui


class Series(NamedTuple):
    points: np.ndarray  # (K, 2), with x from 0 to 1
    colour: str
    dots: bool = False


def chart(ui: Ui, box: Box, title: str, meaning: str, series: Sequence[Series], percent: bool = False) -> None:
    """A titled panel, with the first series' last value in its corner."""
    inside = ui.panel(box, 10)
    top = inside.cut_top(18, 0)
    ui.text(top, title, bold=True)
    ui.text(inside.cut_top(18, 6), meaning, COLOURS.muted, 11)
    series = [line for line in series if len(line.points)]
    values = np.concatenate([line.points[:, 1] for line in series]) if series else np.array([0.0, 1.0])
    low, high = (0.0, 1.0) if percent else (float(values.min()), max(float(values.max()), float(values.min()) + 1e-6))

    def written(value: float) -> str:
        if percent or abs(value) >= 100:
            return format(value, ".0%" if percent else ",.0f")
        return format(value, ".3f" if abs(value) < 0.1 else ".2f")

    axis, plot = inside.cut_left(38, 5), inside.inset(2, 5)
    for share in (0, 0.5, 1):
        y = plot.bottom - share * plot.h
        pygame.draw.line(ui.surface, COLOURS.line, (plot.x, y), (plot.right, y))
        if series or percent:
            label = written(low + share * (high - low))
            ui.text(Box(axis.x, y - px(8), axis.w, px(16)), label, COLOURS.muted, 10, align="right")
    for line in series:
        pixels = ((line.points - (0, low)) * (plot.w, -plot.h / (high - low)) + plot.bottomleft).tolist()
        if line.dots:
            for point in pixels:
                pygame.draw.aacircle(ui.surface, line.colour, point, px(2.5))
        elif len(pixels) > 1:
            for shift in range(max(px(1.6), 1)):
                pygame.draw.aalines(ui.surface, line.colour, False, [(x, y + shift * 0.7) for x, y in pixels])
    if series:
        ui.text(top, written(series[0].points[-1, 1]), series[0].colour, SMALL + 1, True, "right")
