"""QuorumNav's own TOML maps. docs/maps.md describes the format."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from msgspec import Meta

from core.errors import UserError
from core.files import MAX_TEXT_BYTES
from core.settings import Settings, convert, read_settings, to_toml
from simulator.worlds.formats.scale import own_scale
from simulator.worlds.people import Crowd, crowd_of, spelt
from simulator.worlds.tracing import area_of, outline
from simulator.worlds.world import (
    ANY_HEADING,
    MAX_COORDINATE,
    MAX_WALKERS,
    Fault,
    Point,
    Region,
    World,
    chain,
    corners,
    encloses_floor,
    floor,
    solid,
)

VERSION = 2
ROUNDING = 1e-5  # m; ten times what writing can move a corner
Positive = Annotated[float, Meta(gt=0)]
Radius = Annotated[float, Meta(ge=0)]
Box = tuple[float, float, float, float]
Outline = Annotated[list[Point], Meta(min_length=3)]


class _Region(Settings, frozen=True, kw_only=True):
    at: Point
    radius: Radius = 0.5
    start: bool = True
    goal: bool = True
    pair: int = 0
    heading: float | tuple[float, float] | None = None  # degrees
    exact: bool = False


class _MapFile(Settings, frozen=True, kw_only=True):
    version: Literal[1, 2] = 2
    name: str = ""
    size: tuple[Positive, Positive] | None = None
    floors: tuple[Outline, ...] = ()
    walls: tuple[Annotated[list[Point], Meta(min_length=2)], ...] = ()
    boxes: tuple[Box, ...] = ()
    polygons: tuple[Outline, ...] = ()
    low_boxes: tuple[Box, ...] = ()
    low_polygons: tuple[Outline, ...] = ()
    circles: tuple[tuple[float, float, Radius], ...] = ()
    regions: tuple[_Region, ...] = ()
    walkers: Annotated[int, Meta(ge=0, le=MAX_WALKERS)] = 0
    people: str | Crowd = "realistic"
    walks: tuple[Annotated[list[Point], Meta(min_length=2)], ...] = ()
    faults: tuple[Fault, ...] = ()
    page: tuple[Point, Point, Point, Point] | None = None
    floor_at: Point | None = None
    mapped_from: Point | None = None


def read(path: Path, scale: float | None) -> World:
    return _world(read_settings(path, _MapFile, VERSION), path.stem, scale)


def from_table(table: dict[str, Any]) -> World:
    """A world that `to_text` wrote into another file."""
    return _world(convert(table, _MapFile), "map", None)


def _world(file: _MapFile, stem: str, scale: float | None) -> World:
    if (file.size is None) == (not file.floors):
        raise UserError("give either size = [width, height] or floors = [...], and not both.")
    solids = _solids(file, "")
    floors = [corners(0, 0, *file.size)] if file.size else _united([*map(floor, _outlines(file, "floors"))], solids)
    return World(
        file.name or stem,
        (*floors, *solids),
        np.concatenate([np.empty((0, 4)), *map(chain, file.walls)]),
        np.array(file.circles),
        tuple(_region(region, i) for i, region in enumerate(file.regions)),
        _solids(file, "low_"),
        file.walkers,
        file.faults,
        crowd_of(file.people),
        page=floor(file.page) if file.page else None,
        floor_at=file.floor_at,
        mapped_from=file.mapped_from,
        notes=own_scale(scale),
        walks=tuple(np.array(points, float) for points in file.walks),
    )


def _outlines(file: _MapFile, key: str) -> list[np.ndarray]:
    """An outline may touch itself, or cross itself by no more than rounding does."""
    outlines = [np.array(points) for points in getattr(file, key)]
    for i, points in enumerate(outlines):
        if np.abs(points).max() >= MAX_COORDINATE:
            raise UserError(f"{key}[{i}] has a coordinate beyond {MAX_COORDINATE:g} m.")
        shape = shapely.polygons(points - points[0])
        if not shape.is_valid and abs(shapely.make_valid(shape).area - shape.area) > ROUNDING * shape.length:
            raise UserError(f"{key}[{i}] crosses itself. List its corners in order.")
    return outlines


def _solids(file: _MapFile, prefix: str) -> tuple[np.ndarray, ...]:
    boxes = (corners(*box) for box in getattr(file, f"{prefix}boxes"))
    return tuple(map(solid, [*boxes, *_outlines(file, f"{prefix}polygons")]))


def _united(floors: list[np.ndarray], solids: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    """Floors that overlap or share a side become one. A floor inside a solid is an island, and stays apart."""
    if len(floors) == 1:
        return floors
    areas, blocks = (np.array([area_of(ring) for ring in rings], object) for rings in (floors, solids))
    inner, outer = shapely.STRtree(blocks).query(shapely.point_on_surface(areas), "within")
    covered = shapely.area(shapely.difference(areas[inner], blocks[outer])) < ROUNDING * shapely.length(areas[inner])
    mainland = np.setdiff1d(np.arange(len(areas)), inner[covered])
    first, second = mainland[shapely.STRtree(areas[mainland]).query(areas[mainland], "intersects")]
    first, second = first[first != second], second[first != second]
    joined = set(first[shapely.length(shapely.intersection(areas[first], areas[second])) > 0.01].tolist())
    union = outline(shapely.union_all(areas[sorted(joined)])) if joined else ()
    return [*union, *(ring for i, ring in enumerate(floors) if i not in joined)]


def _region(region: _Region, number: int) -> Region:
    if region.goal and not region.radius:
        raise UserError(f"regions[{number}]: a goal's radius must be above 0.")
    heading = ANY_HEADING
    if region.heading is not None:
        low, high = region.heading if isinstance(region.heading, tuple) else (region.heading, region.heading)
        heading = (math.radians(low), math.radians(high))
    label = f"regions[{number}]"
    return Region(*region.at, region.radius, region.start, region.goal, region.pair, heading, region.exact, label)


def to_text(world: World) -> str:
    """The world as TOML, to the micrometre, one shape to a line."""
    shapes: dict[str, list[np.ndarray]] = {
        key: [] for key in ("floors", "boxes", "polygons", "low_boxes", "low_polygons")
    }
    for i, ring in enumerate(world.rings + world.low):
        box = np.concatenate([ring.min(axis=0), ring.max(axis=0)])
        upright = len(ring) == 4 and sorted(ring.tolist()) == sorted(corners(*box).tolist())
        if encloses_floor(ring) and i < len(world.rings):
            shapes["floors"].append(corners(*box) if upright else ring)
        else:
            shapes["low_" * (i >= len(world.rings)) + ("boxes" if upright else "polygons")].append(
                box if upright else ring
            )
    head = {"version": VERSION, "name": world.name, "walkers": world.walkers, "faults": world.faults}
    head["people"] = spelt(world.people) if world.people != Crowd() else ""
    lines = [to_toml({key: value for key, value in head.items() if value}, _MapFile).rstrip()]
    hints = {"page": world.page, "floor_at": world.floor_at, "mapped_from": world.mapped_from}
    lines += [f"{key} = {_numbers(np.array(value, float))}" for key, value in hints.items() if value is not None]
    if len(shapes["floors"]) == 1 and np.array_equal(shapes["floors"][0], corners(0, 0, *shapes["floors"][0][2])):
        lines.append(f"size = {_numbers(shapes.pop('floors')[0][2])}")
    shapes |= {"walls": list(world.walls.reshape(-1, 2, 2)), "circles": list(world.circles), "walks": list(world.walks)}
    for key, items in shapes.items():
        if items:
            lines += ["", f"{key} = [", *(f"  {_numbers(item)}," for item in items), "]"]
    if world.regions:
        lines += ["", "regions = [", *(f"  {{ {_region_text(region)} }}," for region in world.regions), "]"]
    text = "\n".join(lines) + "\n"
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise UserError(f"the map would take more than {MAX_TEXT_BYTES >> 20} MB, and not open again. Crop it.")
    return text


def _numbers(values: np.ndarray) -> str:
    return str(values.round(6).tolist())


def _region_text(region: Region) -> str:
    parts = [f"at = {_numbers(np.array(region[:2]))}", f"radius = {max(round(float(region.radius), 6), 1e-6)}"]
    parts += ["start = false"] * (not region.start) + ["goal = false"] * (not region.goal)
    parts += [f"pair = {region.pair}"] * bool(region.pair)
    parts += [f"heading = {_numbers(np.degrees(region.heading))}"] * (region.heading != ANY_HEADING)
    parts += ["exact = true"] * bool(region.exact)
    return ", ".join(parts)
