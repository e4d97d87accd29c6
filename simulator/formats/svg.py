"""SVG floor plans. Dark fills are solid, outlines are walls, light fills are floor, and the page is the outer wall."""

import math
import re
from pathlib import Path

import numpy as np
import shapely
import svgelements

from simulator.errors import NeedsScaleError, UserError
from simulator.formats.svg_document import TITLE, open_document
from simulator.formats.table import number
from simulator.tracing import outline
from simulator.world import MAX_COORDINATE, MAX_OBSTACLES, MAX_SIDE, Region, World, chain

PAPER = 2.0  # m; a smaller page is a sheet of paper, not a building at true scale
THIN = 0.03  # m; a narrower stroke is a wall of no thickness
SAG = 0.003  # m that a chord may stray from its curve
_NODE = re.compile(r"\s*(?:(?:[se]|id:\S+|a:\S+)(?:\s+|$))+", re.IGNORECASE)


def read(path: Path, scale: float | None) -> World:
    document = open_document(path)
    if document.metres_per_unit and document.metres_per_unit * max(document.width, document.height) >= PAPER:
        scale = scale or document.metres_per_unit
    if scale is None:
        raise NeedsScaleError("unit", document.width)
    if (side := scale * max(document.width, document.height)) > MAX_SIDE:
        raise UserError(f"the page is {side:,.0f} m across; the limit is {MAX_SIDE:,.0f} m. Check its scale.")
    plan = _Plan(svgelements.Matrix(scale, 0, 0, -scale, 0, document.height * scale))
    for shape in document.shapes:
        try:
            plan.add(shape)
        except UserError:
            raise
        except (ValueError, TypeError, AttributeError, ArithmeticError, shapely.errors.ShapelyError):
            raise UserError(
                f"the shape '{shape.id}' has malformed or infinite numbers. Save the drawing again."
            ) from None
    return plan.world(path.stem, shapely.box(0, 0, document.width * scale, document.height * scale))


class _Plan:
    """Collects shapes in painting order, in metres."""

    def __init__(self, to_metres: svgelements.Matrix) -> None:
        self.to_metres = to_metres
        self.ink: list[shapely.Geometry] = []
        self.erasers: list[tuple[int, shapely.Geometry]] = []  # each hides that much of the ink before it
        self.circles: list[tuple[float, float, float]] = []
        self.regions: list[Region] = []
        self._points = 0

    def add(self, shape: svgelements.Shape) -> None:
        matrix = shape.transform * self.to_metres
        opacity = float(shape.values.get("data-opacity", 1))
        fill, stroke = (_darkness(shape, paint) * opacity for paint in ("fill", "stroke"))
        pen = float(shape.stroke_width or 0) * math.sqrt(abs(matrix.determinant)) * (stroke > 0.2)
        if circle := _as_circle(shape, matrix):
            if _NODE.fullmatch(title := shape.values.get(TITLE, "")):
                self.regions.append(_node(circle, title, f"the circle '{shape.id}'"))
                return
            if circle[2] < 0.001 or not (fill > 0.5 or pen):
                return
            if fill > 0.5 or (
                circle[2] < 1.5 and shape.values.get("fill") != "none"
            ):  # a larger outline is a round room
                self.circles.append((*circle[:2], circle[2] + pen / 2 * (pen > THIN)))
                return
        lines = self._flatten(shape, matrix)
        area = (
            _filled(lines, shape.values.get("fill-rule") == "evenodd")
            if shape.values.get("fill") != "none"
            else shapely.Polygon()
        )
        cover = opacity * (shape.fill.opacity or 0) if shape.fill and shape.fill.value is not None else 0
        if fill > 0.5:
            self.ink.append(area)
        elif 0 < cover < 0.9 and _is_door(area):
            self.erasers.append((len(self.ink), area.buffer(0.02, join_style="mitre")))
            return
        elif cover >= 0.9 and not circle and not str(shape.values.get("fill")).startswith("url"):
            self.erasers.append((len(self.ink), area.buffer(-1e-4, join_style="mitre")))
        if pen > THIN:
            cap = {"round": "round", "square": "square"}.get(shape.values.get("stroke-linecap"), "flat")
            self.ink.append(
                shapely.MultiLineString(lines).buffer(pen / 2, 4, cap_style=cap, join_style="mitre", mitre_limit=4)
            )
        elif pen and lines and (fill <= 0.5 or area.is_empty):
            self.ink.append(shapely.MultiLineString(lines))

    def _flatten(self, shape: svgelements.Shape, matrix: svgelements.Matrix) -> list[np.ndarray]:
        """Each subpath as (K, 2) points."""
        linear, offset = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]]), (matrix.e, matrix.f)
        runs: list[list[np.ndarray]] = []
        for segment in shape.segments(transformed=False):
            if isinstance(segment, svgelements.Move) or not runs:
                runs.append([])
            points = np.array([tuple(segment.end)], float)
            if isinstance(segment, svgelements.Curve):
                rough = np.asarray(segment.npoint(np.linspace(0, 1, 9))) @ linear
                bend = np.linalg.norm(np.diff(rough, 2, axis=0), axis=1).max()
                points = np.asarray(segment.npoint(np.linspace(0, 1, min(int(math.sqrt(8 * bend / SAG)) + 2, 200))[1:]))
            runs[-1].append(points)
            self._points += len(points)
        if self._points > MAX_OBSTACLES:
            raise UserError(f"the drawing has more than {MAX_OBSTACLES:,} walls. Simplify it.")
        lines = [line for run in runs if len(line := np.concatenate(run) @ linear + offset) > 1]
        if not all((np.abs(line) < MAX_COORDINATE).all() for line in lines):
            raise ValueError
        return lines

    def world(self, name: str, page: shapely.Geometry) -> World:
        ink = np.array(self.ink, object)
        index = shapely.STRtree(ink)
        for before, eraser in self.erasers:
            under = index.query(eraser, "intersects")
            ink[under[under < before]] = shapely.difference(ink[under[under < before]], eraser)
        parts = shapely.get_parts(shapely.get_parts(shapely.intersection(ink, page)))
        dimensions = shapely.get_dimensions(parts)
        lines = shapely.simplify(parts[dimensions == 1], 1e-4)
        walls = np.concatenate([np.empty((0, 4)), *(chain(shapely.get_coordinates(line)) for line in lines)])
        floor = page.difference(shapely.union_all(parts[dimensions == 2])).simplify(1e-4)
        circles = [circle for circle in self.circles if page.distance(shapely.Point(circle[:2])) < circle[2]]
        return World(name, outline(floor), walls, np.array(circles), tuple(self.regions), on_page=True)


def _darkness(shape: svgelements.Shape, paint: str) -> float:
    """How much a fill or stroke darkens white paper, from 0 to 1. Gradients count as light."""
    colour = getattr(shape, paint)
    if colour is None or colour.value is None or str(shape.values.get(paint)).startswith("url"):
        return 0.0
    return float((1 - (0.3 * colour.red + 0.59 * colour.green + 0.11 * colour.blue) / 255) * colour.opacity)


def _as_circle(shape: svgelements.Shape, matrix: svgelements.Matrix) -> tuple[float, float, float] | None:
    if not isinstance(shape, svgelements.Circle | svgelements.Ellipse):
        return None
    longer, shorter = np.linalg.svd(
        [[matrix.a * shape.rx, matrix.b * shape.rx], [matrix.c * shape.ry, matrix.d * shape.ry]], compute_uv=False
    )
    x, y = matrix.point_in_matrix_space((shape.cx, shape.cy))
    is_node = bool(_NODE.fullmatch(shape.values.get(TITLE, "")))
    return (x, y, float(shorter)) if is_node or longer - shorter < SAG else None


def _filled(lines: list[np.ndarray], even_odd: bool) -> shapely.Geometry:
    """The area that a fill covers. Under either rule, an outline drawn the other way round inside another is a hole."""
    rings = [shapely.linearrings(line) for line in lines if len(line) > 2]
    area = shapely.Polygon()
    for ring in sorted(rings, key=lambda ring: -shapely.Polygon(ring).area):
        piece = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
        if area.is_empty:
            area, outer_way = piece, ring.is_ccw
        else:
            area = area.symmetric_difference(piece) if even_odd or ring.is_ccw != outer_way else area.union(piece)
    return area


def _is_door(area: shapely.Geometry) -> bool:
    """Whether a see-through patch has a doorway's shape."""
    if area.is_empty:
        return False
    box = shapely.get_coordinates(shapely.oriented_envelope(area))
    depth, width = sorted(np.linalg.norm(np.diff(box[:3], axis=0), axis=1))
    return bool(depth < 0.35 and 0.5 < width < 2.5)


def _node(circle: tuple[float, float, float], title: str, label: str) -> Region:
    """RobLearn's titles: `s` start, `e` end, `id:2` the pair, `a:-90` or `a:from,to` the heading in degrees."""
    words = dict(word.partition(":")[::2] for word in title.lower().split())
    angles = [math.radians(number(angle, label)) for angle in words.get("a", "0").split(",")]
    return Region(
        *circle,
        "s" in words,
        "e" in words,
        int(number(words.get("id", "0"), label)),
        (angles[0], angles[-1]),
        label=label,
    )
