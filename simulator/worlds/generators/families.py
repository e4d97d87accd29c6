"""Seeded random worlds. Their variety is what lets an agent drive in maps that it never saw."""

from collections.abc import Callable

import numpy as np
import shapely

from core.errors import UserError, suggest
from simulator.worlds.generators.buildings import building, scanned
from simulator.worlds.generators.sketch import Sketch
from simulator.worlds.tracing import outline, trace
from simulator.worlds.world import World


def _clutter(sketch: Sketch) -> None:
    sketch.enclose()
    if sketch.rng.random() < 0.6:
        sketch.furnish(sketch.between(0.03, 0.22))
        return
    radius = sketch.between(0.03, 0.1)  # thickets of posts
    thickets = round(sketch.between(0.25, 0.9) * min(sketch.width * sketch.height, 180))
    posts = sketch.rng.random((thickets, 1, 2)) * (sketch.width, sketch.height) + sketch.rng.normal(
        0, 0.13, (thickets, 8, 2)
    ).cumsum(axis=1)
    sketch.circles += [
        (x, y, radius) for x, y in posts[np.arange(8) < sketch.rng.integers(1, 9, (thickets, 1))].tolist()
    ]


def _rooms(sketch: Sketch) -> None:
    sketch.enclose()
    thickness, smallest = float(sketch.rng.choice([0, 0.1, 0.2])), sketch.between(2.0, 4.0)
    rooms = [(0.0, 0.0, sketch.width, sketch.height)]
    while rooms:
        room = rooms.pop()
        upright = room[2] - room[0] > room[3] - room[1]
        low, start, high, end = room if upright else (room[1], room[0], room[3], room[2])
        if high - low < 2 * smallest:
            continue
        cut = sketch.between(low + smallest, high - smallest)
        doors = 2 if end - start > 6 and sketch.rng.random() < 0.6 else 1
        stops, stretch = [start], (end - start) / doors
        for door in range(doors):
            gap = sketch.between(0.7, 1.4) + thickness
            at = start + door * stretch + sketch.between(0.1, stretch - gap - 0.1)
            stops += [at, at + gap]
        for a, b in zip(stops[::2], [*stops[1::2], end], strict=True):
            sketch.wall(*((cut, a, cut, b) if upright else (a, cut, b, cut)), thickness)
        for a, b in ((low, cut), (cut, high)):
            rooms.append((a, start, b, end) if upright else (start, a, end, b))
    sketch.furnish(sketch.between(0, 0.08))


def _maze(sketch: Sketch) -> None:
    sketch.enclose()
    pitch, thickness, loops = (
        sketch.between(1.3, 3.0),
        float(sketch.rng.choice([0, 0.1, 0.3])),
        sketch.between(0.05, 0.4),
    )
    columns, rows = max(round(sketch.width / pitch), 2), max(round(sketch.height / pitch), 2)
    dx, dy = sketch.width / columns, sketch.height / rows
    sides = [(i, j, 1, 0) for i in range(columns - 1) for j in range(rows)]
    sides += [(i, j, 0, 1) for i in range(columns) for j in range(rows - 1)]
    groups = np.arange(columns * rows).reshape(columns, rows)
    for side in sketch.rng.permutation(len(sides)):  # Kruskal's spanning tree, plus some loops
        i, j, di, dj = sides[side]
        if groups[i, j] != groups[i + di, j + dj]:
            groups[groups == groups[i, j]] = groups[i + di, j + dj]
        elif sketch.rng.random() > loops:
            sketch.wall((i + di) * dx, (j + dj) * dy, (i + 1) * dx, (j + 1) * dy, thickness)


def _cave(sketch: Sketch) -> None:
    cell, grain = 0.2, sketch.between(0.45, 1.0)
    shape = (round(sketch.height / cell), round(sketch.width / cell))
    blur_y, blur_x = (np.exp(-0.5 * ((np.arange(n) - np.arange(n)[:, None]) * cell / grain) ** 2) for n in shape)
    relief = blur_y @ sketch.rng.standard_normal(shape) @ blur_x
    sketch.rings += trace(relief > np.quantile(relief, sketch.between(0.22, 0.38)), cell)


def _corridors(sketch: Sketch) -> None:
    stops, spaces = [sketch.point()], []
    for _ in range(round((sketch.width + sketch.height) / 3.5)):
        origin, target, half = stops[sketch.rng.integers(len(stops))], sketch.point(), sketch.between(0.45, 1.0)
        bend = [] if sketch.rng.random() < 0.25 else [np.array([target[0], origin[1]])]
        spaces.append(shapely.LineString([origin, *bend, target]).buffer(half, cap_style="square", join_style="mitre"))
        if sketch.rng.random() < 0.4:
            extent = sketch.rng.uniform(1, 2.2, 2)
            spaces.append(shapely.box(*(target - extent), *(target + extent)))
        stops += [*bend, target]
    sketch.rings += outline(shapely.union_all(spaces).simplify(0.01))
    sketch.circles += [(*sketch.point(), sketch.between(0.03, 0.2)) for _ in range(sketch.rng.integers(20))]


FAMILIES: dict[str, Callable[[Sketch], None]] = {
    "clutter": _clutter,
    "rooms": _rooms,
    "maze": _maze,
    "cave": _cave,
    "corridors": _corridors,
    "building": building,
    "scanned": scanned,
}


def generate(family: str, seed: int, scale: float = 1.0) -> World:
    """A world 8 to 20 m wide (a building is 35 to 70), times `scale`, without regions."""
    if family not in FAMILIES:
        raise UserError(f"no family of maps named '{family}'. {suggest(family, FAMILIES)}")
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    sketch = Sketch(rng, *rng.uniform(8, 20, 2).round(1).tolist())
    FAMILIES[family](sketch)
    rings = tuple(ring * scale for ring in sketch.rings)
    walls, circles = np.array(sketch.walls) * scale, np.array(sketch.circles) * scale
    return World(f"{family}:{seed}", rings, walls, circles, generated=True)
