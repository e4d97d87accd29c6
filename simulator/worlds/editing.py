"""Changes to a world, with undo. Worlds are immutable, so the history is a list of them."""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from core.errors import UserError
from simulator.worlds.world import Point, Region, World, corners, encloses_floor

HISTORY = 200
Kind = Literal["rings", "low", "walls", "circles", "regions", "walks"]


class Shape(NamedTuple):
    """One item of a world: the attribute that holds it, and its place there."""

    kind: Kind
    number: int


def blank_world(width: float = 12, height: float = 8) -> World:
    return World("untitled", (corners(0, 0, width, height),))


def resized(world: World, width: float, height: float) -> World:
    """The floor made so large, from its lower left corner. What stands on it stays where it is."""
    left, bottom, right, top = world.bounds
    floors = [i for i, ring in enumerate(world.rings) if encloses_floor(ring)]
    if len(floors) > 1 or not math.isclose(
        shapely.polygons(world.rings[floors[0]]).area, (right - left) * (top - bottom)
    ):
        raise UserError("only a floor that is one rectangle can be given another size. Begin with an empty room.")
    return changed(world, Shape("rings", floors[0]), corners(left, bottom, left + width, bottom + height))


def with_stretch(world: World, start: Point, end: Point) -> World:
    """A stretch of a person's walk. One that starts where a walk ends carries that walk on."""
    for i, points in enumerate(world.walks):
        if math.dist(points[-1], start) < 0.4:
            return changed(world, Shape("walks", i), np.vstack([points, end]))
    return added(world, "walks", np.array([start, end]))


def _with_items(world: World, kind: Kind, items: list[Any]) -> World:
    changes: dict[str, Any] = {kind: np.array(items) if kind in ("walls", "circles") else tuple(items)}
    return replace(world, **changes)


def added(world: World, kind: Kind, item: Any) -> World:
    return _with_items(world, kind, [*getattr(world, kind), item])


def removed(world: World, shape: Shape) -> World:
    if shape.kind == "rings" and encloses_floor(world.rings[shape.number]):
        raise UserError("the floor's outline cannot be deleted. Change the room's size, or start a new map.")
    return _with_items(
        world, shape.kind, [item for i, item in enumerate(getattr(world, shape.kind)) if i != shape.number]
    )


def changed(world: World, shape: Shape, item: Any) -> World:
    items = list(getattr(world, shape.kind))
    items[shape.number] = item
    return _with_items(world, shape.kind, items)


def moved(world: World, shape: Shape, dx: float, dy: float) -> World:
    item = getattr(world, shape.kind)[shape.number]
    if isinstance(item, Region):
        return changed(world, shape, item._replace(x=item.x + dx, y=item.y + dy))
    return changed(world, shape, item + {"walls": (dx, dy, dx, dy), "circles": (dx, dy, 0)}.get(shape.kind, (dx, dy)))


def outline_of(world: World, shape: Shape) -> np.ndarray:
    """(K, 2) a line around the shape."""
    item = getattr(world, shape.kind)[shape.number]
    if shape.kind in ("circles", "regions"):
        angles = np.linspace(0, 2 * np.pi, 48)
        return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) * item[2] + item[:2])
    return np.asarray(item.reshape(-1, 2) if shape.kind in ("walls", "walks") else np.vstack([item, item[0]]))


def shape_at(world: World, x: float, y: float, reach: float) -> Shape | None:
    """The topmost shape under a point, or within `reach` metres of it. The floor's own outline is never picked."""
    discs: tuple[tuple[Kind, Any], ...] = (
        ("regions", [region[:3] for region in world.regions]),
        ("circles", world.circles),
    )
    for kind, items in discs:
        cx, cy, radius = np.array(items).reshape(-1, 3).T
        if (hit := np.hypot(cx - x, cy - y) < radius + reach).any():
            return Shape(kind, int(np.flatnonzero(hit)[-1]))
    for i, points in reversed(list(enumerate(world.walks))):
        if shapely.linestrings(points).distance(shapely.points(x, y)) < reach:
            return Shape("walks", i)
    start, along = world.segments[:, :2] - (x, y), world.segments[:, 2:] - world.segments[:, :2]
    share = (-(start * along).sum(axis=1) / ((along**2).sum(axis=1) + 1e-20)).clip(0, 1)
    near = np.hypot(*(start + share[:, None] * along).T) < reach
    if near[world.edge_count :].any():
        return Shape("walls", int(np.flatnonzero(near[world.edge_count :])[-1]))
    rings = world.rings + world.low
    firsts = np.cumsum([0, *map(len, rings[:-1])])
    touched = np.logical_or.reduceat(near[: world.edge_count], firsts) | (
        np.add.reduceat(world.crossings(x, y), firsts) != 0
    )
    for i in np.flatnonzero(touched)[::-1].tolist():
        if not encloses_floor(rings[i]):
            return Shape("rings", i) if i < len(world.rings) else Shape("low", i - len(world.rings))
    return None


class History:
    """A world being edited. `saved` is the last one that the user has a file of."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.saved: World | None = world
        self.past: list[World] = []
        self.future: list[World] = []

    @property
    def unsaved(self) -> bool:
        return self.world is not self.saved

    def apply(self, world: World) -> None:
        self.past, self.world, self.future = [*self.past[-HISTORY:], self.world], world, []

    def undo(self) -> None:
        self.future.append(self.world)
        self.world = self.past.pop()

    def redo(self) -> None:
        self.past.append(self.world)
        self.world = self.future.pop()
