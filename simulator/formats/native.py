"""QuorumNav's own TOML maps. docs/maps.md describes the format."""

import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import shapely
import tomli_w
from msgspec import Meta

from simulator.errors import UserError
from simulator.settings import Settings, read_settings
from simulator.world import ANY_HEADING, MAX_WALKERS, Fault, Region, World, chain, corners, encloses_floor, floor, solid

Positive = Annotated[float, Meta(gt=0)]
Point = tuple[float, float]
Box = tuple[float, float, float, float]
Outline = Annotated[list[Point], Meta(min_length=3)]


class _Region(Settings, frozen=True, kw_only=True):
    at: Point
    radius: Positive = 0.5
    start: bool = True
    goal: bool = True
    pair: int = 0
    heading: float | tuple[float, float] | None = None  # degrees


class _MapFile(Settings, frozen=True, kw_only=True):
    version: Literal[1] = 1
    name: str = ""
    size: tuple[Positive, Positive] | None = None
    floors: tuple[Outline, ...] = ()
    walls: tuple[Annotated[list[Point], Meta(min_length=2)], ...] = ()
    boxes: tuple[Box, ...] = ()
    polygons: tuple[Outline, ...] = ()
    low_boxes: tuple[Box, ...] = ()
    low_polygons: tuple[Outline, ...] = ()
    circles: tuple[tuple[float, float, Positive], ...] = ()
    regions: tuple[_Region, ...] = ()
    walkers: Annotated[int, Meta(ge=0, le=MAX_WALKERS)] = 0
    faults: tuple[Fault, ...] = ()


def read(path: Path, scale: float | None) -> World:
    file = read_settings(path, _MapFile)
    if (file.size is None) == (not file.floors):
        raise UserError("give either size = [width, height] or floors = [...], and not both.")
    rings = (*([corners(0, 0, *file.size)] if file.size else map(floor, _outlines(file, "floors"))), *_solids(file, ""))
    walls = np.concatenate([np.empty((0, 4)), *map(chain, file.walls)])
    regions = tuple(_region(region, i) for i, region in enumerate(file.regions))
    return World(
        file.name or path.stem,
        rings,
        walls,
        np.array(file.circles),
        regions,
        _solids(file, "low_"),
        file.walkers,
        file.faults,
    )


def _outlines(file: _MapFile, key: str) -> list[np.ndarray]:
    outlines = [np.array(points) for points in getattr(file, key)]
    for i, points in enumerate(outlines):
        if not shapely.polygons(points).is_valid:
            raise UserError(f"{key}[{i}] crosses itself or has no area. List its corners in order.")
    return outlines


def _solids(file: _MapFile, prefix: str) -> tuple[np.ndarray, ...]:
    boxes = getattr(file, f"{prefix}boxes")
    for i, (x1, y1, x2, y2) in enumerate(boxes):
        if x1 == x2 or y1 == y2:
            raise UserError(f"{prefix}boxes[{i}] has no area. A box is two opposite corners: [x1, y1, x2, y2].")
    return tuple(map(solid, [*(corners(*box) for box in boxes), *_outlines(file, f"{prefix}polygons")]))


def _region(region: _Region, number: int) -> Region:
    if not (region.start or region.goal):
        raise UserError(f"regions[{number}] is neither a start nor a goal.")
    heading = ANY_HEADING
    if region.heading is not None:
        low, high = region.heading if isinstance(region.heading, tuple) else (region.heading, region.heading)
        heading = (math.radians(low), math.radians(high))
    return Region(
        *region.at, region.radius, region.start, region.goal, region.pair, heading, label=f"regions[{number}]"
    )


def to_text(world: World) -> str:
    """The world as TOML, to the micrometre, one shape to a line."""
    shapes: dict[str, list[np.ndarray]] = {
        key: [] for key in ("floors", "boxes", "polygons", "low_boxes", "low_polygons")
    }
    for i, ring in enumerate(world.rings + world.low):
        box = np.concatenate([ring.min(axis=0), ring.max(axis=0)])
        upright = len(ring) == 4 and sorted(ring.tolist()) == sorted(corners(*box).tolist())
        if encloses_floor(ring):
            shapes["floors"].append(corners(*box) if upright else ring)
        else:
            shapes["low_" * (i >= len(world.rings)) + ("boxes" if upright else "polygons")].append(
                box if upright else ring
            )
    head = {"version": 1, "name": world.name, "walkers": world.walkers, "faults": world.faults}
    lines = [tomli_w.dumps({key: value for key, value in head.items() if value}).rstrip()]
    if len(shapes["floors"]) == 1 and np.array_equal(shapes["floors"][0], corners(0, 0, *shapes["floors"][0][2])):
        lines.append(f"size = {_numbers(shapes.pop('floors')[0][2])}")
    for key, items in {**shapes, "walls": list(world.walls.reshape(-1, 2, 2)), "circles": list(world.circles)}.items():
        if items:
            lines += ["", f"{key} = [", *(f"  {_numbers(item)}," for item in items), "]"]
    if world.regions:
        lines += ["", "regions = [", *(f"  {{ {_region_text(region)} }}," for region in world.regions), "]"]
    return "\n".join(lines) + "\n"


def _numbers(values: np.ndarray) -> str:
    return str(values.round(6).tolist())


def _region_text(region: Region) -> str:
    parts = [f"at = {_numbers(np.array(region[:2]))}", f"radius = {max(round(float(region.radius), 6), 1e-6)}"]
    parts += ["start = false"] * (not region.start) + ["goal = false"] * (not region.goal)
    parts += [f"pair = {region.pair}"] * bool(region.pair)
    parts += [f"heading = {_numbers(np.degrees(region.heading))}"] * (region.heading != ANY_HEADING)
    return ", ".join(parts)
