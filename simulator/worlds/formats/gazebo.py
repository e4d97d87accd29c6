"""Gazebo worlds (SDF): the boxes, cylinders and spheres that a robot on the floor can run into."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from scipy.spatial.transform import RigidTransform, Rotation

from core.documents import read_xml
from core.errors import UserError
from simulator.worlds.formats.scale import own_scale
from simulator.worlds.formats.table import number
from simulator.worlds.tracing import outline
from simulator.worlds.world import World, corners

MAX_BYTES, MAX_NESTING = 64 * 2**20, 16
MARGIN = 5.0  # m of floor round the outermost things, since the ground has no edge
FLAT, LIDAR_HEIGHT, HEADROOM = 0.02, 0.2, 1.0  # m above the ground
_CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
_TURN = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DRUM = np.array([(np.cos(angle) / 2, np.sin(angle) / 2, z) for angle in _TURN for z in (-0.5, 0.5)])


def read(path: Path, scale: float | None) -> World:
    root = read_xml(path, MAX_BYTES)
    world = next(root.iter("world"), root)
    if root.tag not in ("sdf", "gazebo", "world"):
        raise UserError("this is not a Gazebo world: it does not begin with <sdf>.")
    circles, tall, low, left_out = [], [], [], Counter[str]()
    left_out["included models"] = sum(1 for _ in world.iter("include"))
    for shape, place, stretch in _shapes(world, world.find("state"), RigidTransform.identity(), np.ones(3), 0):
        if shape.tag not in ("box", "cylinder", "sphere"):
            left_out[f"{shape.tag} shapes"] += shape.tag not in ("plane", "empty")
            continue
        size = _size(shape) * stretch
        place = RigidTransform.from_translation(place.translation) if shape.tag == "sphere" else place
        points = place.apply((_CUBE if shape.tag == "box" else _DRUM) * size)
        bottom, top = points[:, 2].min(), points[:, 2].max()
        if top < FLAT or bottom > HEADROOM:
            continue
        is_round = shape.tag != "box" and size[0] == size[1] and abs(place.as_matrix()[2, 2]) > 0.9999
        if not bottom <= LIDAR_HEIGHT <= top:
            low.append(shapely.multipoints(points[:, :2]).convex_hull)
        elif is_round:
            circles.append((*place.translation[:2], size[0] / 2))
        else:
            tall.append(shapely.multipoints(points[:, :2]).convex_hull)
    missing = ", ".join(f"{kind} ({count})" for kind, count in left_out.items() if count)
    if not (circles or tall or low):
        cure = "Drive through it with a SLAM package, and open the saved map." if missing else "Add some."
        raise UserError(f"the world has no boxes or cylinders{', only ' + missing if missing else ''}. {cure}")
    boxes = [*shapely.bounds([*tall, *low]).reshape(-1, 4), *((x - r, y - r, x + r, y + r) for x, y, r in circles)]
    page = corners(*(np.min(boxes, axis=0)[:2] - MARGIN), *(np.max(boxes, axis=0)[2:] + MARGIN))
    return World(
        path.stem,
        outline(shapely.Polygon(page).difference(shapely.union_all(tall))),
        circles=np.array(circles),
        low=tuple(ring[::-1] for ring in outline(shapely.union_all(low))) if low else (),
        page=page,
        notes=(*own_scale(scale), *[f"Left out, so the robot drives through them: {missing}."] * bool(missing)),
    )


def _shapes(
    parent: Element, state: Element | None, place: RigidTransform, stretch: np.ndarray, depth: int
) -> Iterator[tuple[Element, RigidTransform, np.ndarray]]:
    """Each collision shape, with its pose and scale. A saved `state` overrides those, in the world's frame."""
    if depth > MAX_NESTING:
        raise UserError(f"models are nested more than {MAX_NESTING} deep.")
    saved = {(child.tag, child.get("name")): child for child in (() if state is None else state)}
    for child in parent:
        if child.tag not in ("model", "link", "collision"):
            continue
        moved = saved.get((child.tag, child.get("name")))
        is_moved = moved is not None and moved.find("pose") is not None
        pose = (
            _pose(moved, parent, np.ones(3))
            if moved is not None and is_moved
            else place * _pose(child, parent, stretch)
        )
        scaled = stretch if moved is None or moved.find("scale") is None else _numbers(moved, "scale", 3)
        yield from ((shape, pose, scaled) for shape in child.findall("geometry/*"))
        yield from _shapes(child, moved, pose, scaled, depth + 1)


def _numbers(element: Element, tag: str, count: int) -> np.ndarray:
    place = f"the <{tag}> of {element.get('name') or 'a ' + element.tag}"
    values = [number(word, place) for word in (element.findtext(tag) or "").split()]
    if len(values) != count:
        raise UserError(f"{place} needs {count} number{'s' * (count > 1)}, not {len(values)}.")
    return np.array(values)


def _pose(element: Element, parent: Element, stretch: np.ndarray) -> RigidTransform:
    pose = element.find("pose")
    if pose is None or not (pose.text or "").strip():
        return RigidTransform.identity()
    if (frame := pose.get("relative_to") or pose.get("frame")) not in (
        None,
        "",
        parent.get("name"),
        f"__{parent.tag}__",
        parent.tag,
    ):
        raise UserError(f"the pose of {element.get('name')} is relative to '{frame}'. Give it relative to its parent.")
    values = _numbers(element, "pose", 7 if pose.get("rotation_format") == "quat_xyzw" else 6)
    if len(values) == 7 and values[3:].any():
        turn = Rotation.from_quat(values[3:])
    else:
        turn = Rotation.from_euler("xyz", values[3:6], degrees=pose.get("degrees", "").lower() in ("true", "1"))
    return RigidTransform.from_components(values[:3] * stretch, turn)


def _size(shape: Element) -> np.ndarray:
    """(3,) metres along its own axes."""
    if shape.tag == "box":
        size = _numbers(shape, "size", 3)
    else:
        size = np.repeat(2 * _numbers(shape, "radius", 1), 3)
        size[2:] = _numbers(shape, "length", 1) if shape.tag == "cylinder" else size[2]
    if (size <= 0).any():
        raise UserError(f"a {shape.tag}'s size must be above 0.")
    return size
