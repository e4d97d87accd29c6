"""SVG floor plans. resvg draws the file, and the picture is read as any plan is. The page is the outer wall."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from core.errors import NeedsScaleError, UserError
from simulator.worlds.formats.drawn import plan_world
from simulator.worlds.formats.drawn.ink import dark_on_light, find_ink, on_white, thicker_than
from simulator.worlds.formats.scale import own_scale
from simulator.worlds.formats.svg.document import open_document
from simulator.worlds.formats.svg.marks import take_marks
from simulator.worlds.formats.svg.painter import Painter
from simulator.worlds.world import MAX_SIDE, World

PAPER = 2.0  # m; a smaller page is a sheet of paper, not a building at true scale
FINEST, COARSEST = 0.004, 0.04  # m a pixel
USUAL_PIXELS, MOST_PIXELS, LONGEST_SIDE = 4e6, 64e6, 30_000
THINNEST_DASHED_WALL = 0.06  # m


def read(path: Path, scale: float | None) -> World:
    document = open_document(path)
    notes: list[str] = []
    if document.metres_per_unit and document.metres_per_unit * max(document.width, document.height) >= PAPER:
        notes, scale = [*own_scale(scale)], document.metres_per_unit
    if scale is None:
        raise NeedsScaleError("unit", document.width)
    width, height = document.width * scale, document.height * scale
    if (side := max(width, height)) > MAX_SIDE:
        raise UserError(f"the page is {side:,.0f} m across; the limit is {MAX_SIDE:,.0f} m. Check its scale.")
    area = width * height
    cell = max(
        min(math.sqrt(area / USUAL_PIXELS), COARSEST), FINEST, math.sqrt(area / MOST_PIXELS), side / LONGEST_SIDE
    )
    size = max(round(width / cell), 1), max(round(height / cell), 1)

    marks = take_marks(document, scale)
    painter = Painter(document, size, {element: cell / metres for element, metres in marks.unit_lengths.items()})
    ink, dashes_left_out = _ink(painter, cell)
    if marks.doorways:
        gaps = Image.new("1", size)
        for doorway in marks.doorways:
            ImageDraw.Draw(gaps).polygon(
                (doorway.buffer(0.02 + 2 * cell).exterior.coords * np.array(1 / cell)).ravel().tolist(), 1
            )
        ink &= ~np.asarray(gaps)
        notes.append(f"See-through patches in a doorway's shape are opened: {len(marks.doorways)}.")
    if left_out := marks.left_out + ["thin dashed lines"] * dashes_left_out:
        notes.append(f"Left out: {', '.join(left_out[:8])}{'…' if len(left_out) > 8 else '.'}")
    return replace(plan_world(path.stem, ~ink, (width, height), notes), regions=tuple(marks.nodes))


def _ink(painter: Painter, cell: float) -> tuple[np.ndarray, bool]:
    """(rows, columns) the walls, bottom row first, and whether any dashes were too thin to be one."""
    picture = painter.paint()
    shade = dark_on_light(*picture, cell)
    ink = find_ink(shade, cell)
    if painter.has_strokes:  # a stroke far thinner than a pixel leaves no trace, yet it closes a room
        lines = find_ink(dark_on_light(*painter.paint(hairlines=True), cell), cell)
        ink |= lines & ~thicker_than(lines, 4)
    if not painter.has_dashes:
        return ink, False
    dashed = painter.paint(dashes=True)
    dashes = np.abs(on_white(*dashed).astype(np.int16) - on_white(*picture)) > 8
    walls = thicker_than(find_ink(dark_on_light(*dashed, cell), cell) & dashes, max(THINNEST_DASHED_WALL / cell, 3))
    return ink | walls, bool(dashes.sum() > 1.5 * walls.sum())
