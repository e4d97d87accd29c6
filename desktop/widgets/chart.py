"""Line charts, with round ticks and values under the pointer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.ticks import round_ticks
from desktop.theme import SMALL, points, px
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui
from simulator.drawing import blend, draw_mark

_ticks = lru_cache(maxsize=256)(round_ticks)


class Series(NamedTuple):
    name: str
    points: np.ndarray  # (K, 2), with x rising
    number: int | None  # that of its colour and badge; None for a line of reference


def smoothed(values: np.ndarray, amount: float) -> np.ndarray:
    """A centred mean, so that it does not lag. At an `amount` of 1 it spans a fifth of the curve."""
    window = np.hanning(2 * round(amount * len(values) / 10) + 3)[1:-1]
    return np.asarray(np.convolve(values, window, "same") / np.convolve(np.ones(len(values)), window, "same"))


def written(value: float, percent: bool) -> str:
    return format(value, ".0%" if percent else ",.0f" if abs(value) >= 1000 else ".3g")


def chart(
    ui: Ui, box: Box, title: str, meaning: str, series: Sequence[Series], unit: str, percent: bool = False,
    smoothing: float = 0.0, empty: str = "Nothing has been measured yet.",
) -> None:  # fmt: skip
    """A titled panel. `unit` is that of x."""
    inside = ui.panel(box, 8)
    ui.text(inside.cut_top(16, 0), title, size=13, bold=True)
    ui.text(inside.cut_top(16, 8), meaning, COLOURS.muted, 11)
    if not (series := [line for line in series if len(line.points)]):
        ui.text(inside, empty, COLOURS.faint, SMALL, align="centre")
        return
    everything = np.concatenate([line.points for line in series])
    foot, side = inside.cut_bottom(14, 3), inside.cut_left(36, 5)
    inside.cut_right(8, 0)
    across, down = max(int(points(inside.w) / 45), 2), max(int(points(inside.h) / 26), 2)
    xs, x_labels = _ticks(0, longest := float(everything[:, 0].max()) or 1, across)
    ys, y_labels = _ticks(
        *((0, 100) if percent else (float(everything[:, 1].min()), float(everything[:, 1].max()))), down
    )
    scale = np.array([inside.w / longest, -inside.h / (ys[-1] - ys[0]) * (100 if percent else 1)])
    origin = np.array([inside.x, inside.bottom - ys[0] * scale[1]])
    for y, label in zip(np.linspace(inside.bottom, inside.top, len(ys)).tolist(), y_labels, strict=True):
        ui.surface.fill(COLOURS.line, (inside.x, y, inside.w, 1))
        ui.text(Box(side.x, y - px(8), side.w, px(16)), label + "%" * percent, COLOURS.muted, 10, align="right")
    for x, label in zip([inside.x + x * scale[0] for x in xs if x <= longest * 1.001], x_labels, strict=False):
        ui.surface.fill(COLOURS.line, (x, inside.y, 1, inside.h))
        words = f"0 {unit}" if label == "0" else label
        ui.text(Box(x - px(30), foot.y, px(60), foot.h), words, COLOURS.muted, 10, align="centre")
    for line in series:
        _draw_series(ui, line, line.points * scale + origin, smoothing)
    if ui.hovering(inside):
        ui.surface.fill(COLOURS.muted, (ui.inputs.pointer[0], inside.y, 1, inside.h))
        x = (ui.inputs.pointer[0] - inside.x) / scale[0]
        nearest = {line.name: line.points[np.abs(line.points[:, 0] - x).argmin()] for line in series}
        ui.readout = "\n".join(
            f"{name}: {written(y, percent)} at {written(at, False)} {unit}" for name, (at, y) in nearest.items()
        )


def _draw_series(ui: Ui, line: Series, pixels: np.ndarray, smoothing: float) -> None:
    colour = COLOURS.muted if line.number is None else member_colour(line.number)
    if smoothing and len(pixels) > 12:  # what was measured stays in sight
        pygame.draw.lines(ui.surface, blend(colour, COLOURS.panel, 0.75), False, pixels.tolist())
        pixels = np.column_stack([pixels[:, 0], smoothed(pixels[:, 1], smoothing)])
    ui.curve(pixels, colour)
    if line.number is not None:
        for point in pixels if len(pixels) <= 12 else pixels[-1:]:
            draw_mark(ui.surface, point, line.number, px(3))
