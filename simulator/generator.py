"""Seeded random worlds. Their variety is what lets an agent drive in maps that it never saw."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import shapely

from simulator.errors import UserError, suggest
from simulator.layout import Layout
from simulator.tracing import outline, trace
from simulator.world import World, corners, rotation

# Pools draw from seeds that cannot meet each other, nor the small ones that users type.
POOL_SEEDS = {"training": 1 << 40, "validation": 2 << 40}
USUAL_RADIUS = 0.175  # m; the robot that the doors and gaps below are sized for


@dataclass
class _Sketch:
    rng: np.random.Generator
    width: float
    height: float
    rings: list[np.ndarray] = field(default_factory=list)
    walls: list[tuple[float, ...]] = field(default_factory=list)
    circles: list[tuple[float, ...]] = field(default_factory=list)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def point(self) -> np.ndarray:
        return self.rng.random(2) * (self.width, self.height)

    def enclose(self) -> None:
        self.rings.append(corners(0, 0, self.width, self.height))

    def wall(self, x1: float, y1: float, x2: float, y2: float, thickness: float) -> None:
        """An upright or level wall, from its lower left end."""
        half = thickness / 2
        if half:
            self.rings.append(corners(x1 - half, y1 - half, x2 + half, y2 + half)[::-1])
        else:
            self.walls.append((x1, y1, x2, y2))

    def furnish(self, per_square_metre: float) -> None:
        """Scatter boxes, pillars, tables' legs, loose walls and U-shaped traps."""
        for _ in range(round(per_square_metre * self.width * self.height)):
            kind, centre, turn = self.rng.random(), self.point(), rotation(self.between(0, 2 * math.pi))
            a, b = self.between(0.15, 1.0), self.between(0.15, 0.7)
            shape = corners(-a, -b, a, b) @ turn
            if kind < 0.3:
                self.rings.append((shape + centre)[::-1])
            elif kind < 0.5:
                self.circles.append((*centre, self.between(0.05, 0.7)))
            elif kind < 0.75:
                leg = self.between(0.015, 0.05)
                self.circles += [(*point, leg) for point in shape * 0.7 + centre]
            else:
                points = (shape * 2 + centre).tolist()
                self.walls += [(*points[i], *points[i + 1]) for i in range(self.rng.integers(1, 4))]


def _clutter(sketch: _Sketch) -> None:
    sketch.enclose()
    if sketch.rng.random() < 0.6:
        sketch.furnish(sketch.between(0.03, 0.22))
        return
    radius = sketch.between(0.03, 0.1)  # thickets of posts
    for _ in range(round(sketch.between(0.2, 0.6) * min(sketch.width * sketch.height, 180))):
        steps = sketch.rng.normal(0, 0.12, (sketch.rng.integers(1, 7), 2))
        sketch.circles += [(x, y, radius) for x, y in (sketch.point() + steps.cumsum(axis=0)).tolist()]


def _rooms(sketch: _Sketch) -> None:
    sketch.enclose()
    thickness, smallest = sketch.rng.choice([0, 0.1, 0.2]), sketch.between(2.0, 4.0)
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


def _maze(sketch: _Sketch) -> None:
    sketch.enclose()
    pitch, thickness, loops = sketch.between(1.3, 3.0), sketch.rng.choice([0, 0.1, 0.3]), sketch.between(0.05, 0.4)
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


def _cave(sketch: _Sketch) -> None:
    cell, grain = 0.2, sketch.between(0.45, 1.0)
    shape = (round(sketch.height / cell), round(sketch.width / cell))
    blur_y, blur_x = (np.exp(-0.5 * ((np.arange(n) - np.arange(n)[:, None]) * cell / grain) ** 2) for n in shape)
    relief = blur_y @ sketch.rng.standard_normal(shape) @ blur_x
    sketch.rings += trace(relief > np.quantile(relief, sketch.between(0.22, 0.38)), cell)


def _corridors(sketch: _Sketch) -> None:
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


FAMILIES: dict[str, Callable[[_Sketch], None]] = {
    "clutter": _clutter,
    "rooms": _rooms,
    "maze": _maze,
    "cave": _cave,
    "corridors": _corridors,
}
_POOL_MIX = ("clutter", "rooms", "maze", "cave", "clutter", "rooms", "corridors")


def generate(family: str, seed: int, scale: float = 1.0) -> World:
    """A world 8 to 20 m wide, times `scale`, without regions."""
    if family not in FAMILIES:
        raise UserError(f"no family of maps named '{family}'. {suggest(family, FAMILIES)}")
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    sketch = _Sketch(rng, *rng.uniform(8, 20, 2).round(1).tolist())
    FAMILIES[family](sketch)
    rings = tuple(ring * scale for ring in sketch.rings)
    return World(f"{family}:{seed}", rings, np.array(sketch.walls) * scale, np.array(sketch.circles) * scale)


@lru_cache(maxsize=4)
def generated_pool(purpose: str, count: int, radius: float) -> tuple[Layout, ...]:
    """The "training" or "validation" worlds, scaled so that a robot of `radius` finds their doors as tight."""
    seeds, scale = POOL_SEEDS[purpose], radius / USUAL_RADIUS
    return tuple(
        Layout(generate(_POOL_MIX[i % len(_POOL_MIX)], seeds + i, scale), radius, drawn_goals=4) for i in range(count)
    )
