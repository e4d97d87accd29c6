"""A comparison's two pictures: the drivers' intervals, and failures on the map."""

from collections.abc import Sequence

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.task import Outcome
from core.ticks import round_ticks
from desktop.theme import SMALL, points, px
from desktop.widgets.box import Box
from desktop.widgets.legend import short
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from experiments.interactive.findings import Ending, Findings
from experiments.rows import METRICS
from simulator import drawing
from simulator.worlds.world import World

MOST_MARKS = 500


def draw_intervals(ui: Ui, box: Box, findings: Findings, metric: str) -> None:
    """A mark for each driver on all the maps, on a bar for its 95% interval."""
    ui.text(box.cut_top(18, 4), f"{METRICS[metric].title} on all the maps, with 95% intervals", size=13, bold=True)
    foot, lines = box.cut_bottom(14, 2), findings.overall[: max(int(points(box.h) / 16), 1)]
    names, values = box.cut_left(128, 10), box.cut_right(56, 12)
    figures, scale = [line.figures[metric] for line in lines], 100 if "%" in METRICS[metric].form else 1
    ends = scale * np.array([figure.ends or (figure.centre,) * 2 for figure in figures])
    ticks, labels = round_ticks(float(ends.min()), float(ends.max()), max(int(points(box.w) / 55), 2))

    def x_of(value: float) -> float:
        return box.x + (value - ticks[0]) / (ticks[-1] - ticks[0]) * box.w

    for tick, label in zip(ticks, labels, strict=True):
        ui.surface.fill(COLOURS.line, (x_of(tick), box.y, 1, box.h))
        ui.text(
            Box(x_of(tick) - px(25), foot.y, px(50), foot.h),
            label + "%" * (scale > 1),
            COLOURS.muted,
            10,
            align="centre",
        )
    rows = zip(lines, figures, ends, names.grid(1, len(lines), 0), values.grid(1, len(lines), 0), strict=True)
    for place, (line, figure, (low, high), name, value) in enumerate(rows):
        number, is_best = [*findings.question.drivers].index(line.driver), place == 0 and len(lines) > 1
        ui.text(name, "★ " * is_best + short(line.label), size=13, bold=is_best)
        ui.text(value, figure.text, size=13, bold=is_best, align="right")
        ui.fill(Box(x_of(low), name.centery - px(1.5), max(x_of(high) - x_of(low), 1), px(3)), member_colour(number), 1)
        drawing.draw_mark(ui.surface, (x_of(scale * figure.centre), name.centery), number, px(5))


def draw_failures(ui: Ui, box: Box, stage: Stage, world: World, endings: Sequence[Ending]) -> Ending | None:
    """Returns the one that was just clicked."""
    surface, camera = stage.show(ui, box, world), stage.camera
    pixels = camera.to_pixels(np.reshape([(ending.x, ending.y) for ending in endings[:MOST_MARKS]], (-1, 2)))
    for ending, point in zip(endings, pixels.tolist(), strict=False):
        if ending.outcome == Outcome.COLLISION:
            drawing.draw_cross(surface, point, px(4), px(2))
        else:
            pygame.draw.aacircle(surface, COLOURS.bad, point, px(4.5), px(1.5))
    ui.text(
        box.inset(6).cut_bottom(20),
        "× collision   ○ out of time   Click one to replay it.",
        COLOURS.muted,
        SMALL,
        align="centre",
    )
    gaps = np.linalg.norm(pixels + box.topleft - ui.inputs.pointer, axis=1)
    is_near = len(gaps) and gaps.min() < px(10)
    return endings[int(gaps.argmin())] if is_near and ui.clicked(box) else None
