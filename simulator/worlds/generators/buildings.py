"""Whole floors of buildings: long corridors, rooms along them, and deep dead ends."""

from itertools import combinations, product

import numpy as np
from PIL import Image, ImageDraw

from core.geometry import rotation
from simulator.worlds.generators.sketch import Sketch
from simulator.worlds.tracing import trace
from simulator.worlds.world import corners

Space = tuple[float, float, float, float]  # min x, min y, max x, max y
Range = tuple[float, float]
PIXEL = 0.07  # m, in a scanned map
RAGGED = 0.06  # the share of the pixels beside its walls that are solid too


def building(sketch: Sketch) -> None:
    """An architect's plan, with a little furniture."""
    sketch.width, sketch.height = round(sketch.between(50, 70), 1), round(sketch.between(22, 40), 1)
    for left, bottom, right, top in _partition(sketch, (0.8, 1.3), (1.6, 2.6), (0.05, 0.3)):
        sketch.furnish(sketch.between(0, 0.08), (left + 1, bottom + 1, right - 1, top - 1), 0.7)


def scanned(sketch: Sketch) -> None:
    """An office floor as a mapping robot draws it: askew and ragged, with narrow doors and desks along the walls."""
    sketch.width, sketch.height = round(sketch.between(35, 55), 1), round(sketch.between(25, 45), 1)
    for left, bottom, right, top in _partition(sketch, (0.7, 1.15), (1.2, 2.6), (0.0, 0.2)):
        sketch.furnish(sketch.between(0, 0.15), (left + 1, bottom + 1, right - 1, top - 1), 0.6)
        sketch.rings += [_desk(sketch, left, bottom, right, top) for _ in range(sketch.rng.integers(4))]
    _redraw_as_scan(sketch)


def _desk(sketch: Sketch, left: float, bottom: float, right: float, top: float) -> np.ndarray:
    """A box against one of a room's walls."""
    x, y, (dx, dy) = sketch.between(left, right), sketch.between(bottom, top), sketch.rng.uniform(0.2, 0.7, 2)
    x, y = ((left + dx, y), (right - dx, y), (x, bottom + dy), (x, top - dy))[sketch.rng.integers(4)]
    return corners(max(x - dx, left), max(y - dy, bottom), min(x + dx, right), min(y + dy, top))


def _redraw_as_scan(sketch: Sketch) -> None:
    turn = rotation(sketch.between(-0.3, 0.3))
    outer, *solids = (ring @ turn / PIXEL for ring in sketch.rings)
    corner = outer.min(axis=0) - 2
    picture = Image.new("1", tuple((outer.max(axis=0) - corner + 2).astype(int).tolist()))
    pen = ImageDraw.Draw(picture)
    pen.polygon((outer - corner).ravel().tolist(), fill=1)
    for ring in solids:
        pen.polygon((ring - corner).ravel().tolist(), fill=0)
    for ends in np.reshape(sketch.walls, (-1, 2, 2)) @ turn / PIXEL - corner:
        pen.line(ends.ravel().tolist(), fill=0)
    for x, y, radius in sketch.circles:
        pen.circle(((x, y) @ turn / PIXEL - corner).tolist(), radius / PIXEL + 0.5, fill=0)
    drawn, free = np.array(picture), np.array(picture)
    for axis, shift in product((0, 1), (-1, 1)):
        free &= np.roll(drawn, shift, axis) | (sketch.rng.random(free.shape) > RAGGED)
    sketch.rings, sketch.walls, sketch.circles = list(trace(free, PIXEL)), [], []


def _partition(sketch: Sketch, doors: Range, halls: Range, spare: Range) -> list[Space]:
    """Draw the walls, and return the rooms.

    Doors follow a spanning tree that prefers corridors, so most rooms have one way in. `doors` and `halls` bound
    their widths, and `spare` the share of the other walls that get a door too.
    """
    sketch.enclose()
    corridors, rooms = _divide(sketch, halls)
    spaces, thickness, loops = corridors + rooms, float(sketch.rng.choice([0.1, 0.2])), sketch.between(*spare)
    borders = [
        (sketch.rng.random() * 1.3 + (i >= len(corridors)) + (j >= len(corridors)), i, j, border)
        for (i, a), (j, b) in combinations(enumerate(spaces), 2)
        if (border := _border(a, b))
    ]
    groups = np.arange(len(spaces))
    for _, i, j, (x1, y1, x2, y2) in sorted(borders):
        length, junction = x2 - x1 + y2 - y1, j < len(corridors)
        gap = sketch.between(*doors) + thickness
        if not (length > gap + 0.1 and (groups[i] != groups[j] or sketch.rng.random() < loops)):
            sketch.wall(x1, y1, x2, y2, thickness)
            continue
        if junction and sketch.rng.random() < 0.12 and length < 3:  # a corridor that ends at a wall
            sketch.wall(x1, y1, x2, y2, thickness)
            continue
        groups[groups == groups[i]] = groups[j]
        if not junction:
            at, dx, dy = sketch.between(0, length - gap), float(x2 > x1), float(y2 > y1)
            sketch.wall(x1, y1, x1 + at * dx, y1 + at * dy, thickness)
            sketch.wall(x1 + (at + gap) * dx, y1 + (at + gap) * dy, x2, y2, thickness)
    return rooms


def _divide(sketch: Sketch, halls: Range) -> tuple[list[Space], list[Space]]:
    """Split the floor again and again: large blocks by a corridor, small ones by a wall."""
    corridors: list[Space] = []
    rooms: list[Space] = []
    blocks, smallest = [(0.0, 0.0, sketch.width, sketch.height)], sketch.between(2.8, 4.2)
    while blocks:
        block = blocks.pop()
        width, height = block[2] - block[0], block[3] - block[1]
        hall = sketch.between(*halls) if min(width, height) > 11 else 0.0
        upright = (width > height) ^ bool(hall and sketch.rng.random() < 0.4)
        low, high = (block[0], block[2]) if upright else (block[1], block[3])
        if high - low < 2 * smallest + hall or (not hall and width * height < 120 and sketch.rng.random() < 0.12):
            rooms.append(block)
            continue
        inset = max(smallest, 0.3 * (high - low - hall))
        cut = sketch.between(low + inset, high - inset - hall)
        first, middle, last = (
            (a, block[1], b, block[3]) if upright else (block[0], a, block[2], b)
            for a, b in ((low, cut), (cut, cut + hall), (cut + hall, high))
        )
        blocks += [first, last]
        corridors += [middle] * bool(hall)
    return corridors, rooms


def _border(a: Space, b: Space) -> Space | None:
    """The wall that two spaces share, if any."""
    if a[0] > b[2] or b[0] > a[2] or a[1] > b[3] or b[1] > a[3]:
        return None
    x1, y1, x2, y2 = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (x1, y1, x2, y2) if x2 - x1 + y2 - y1 > 0 else None
