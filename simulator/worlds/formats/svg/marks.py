"""What a drawing means but does not show: RobLearn's nodes, doors, and the things that are no walls."""

import math
import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import svgelements

from core.errors import UserError
from simulator.worlds.formats.svg.document import Document, tag_of, target_of
from simulator.worlds.formats.table import number
from simulator.worlds.world import MAX_OBSTACLES, Region

_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_NODE = re.compile(r"\s*(?:(?:[se]|id:\S+|a:\S+)(?:\s+|$))+", re.IGNORECASE)
_DOORS = re.compile(r"door(?!.*(wall|window|partition|\band\b|[&+,])).*", re.IGNORECASE)
_AIDS = re.compile(r"(grid|dimension)s?[\W_]*(lines?|layer)?[\W_\d]*", re.IGNORECASE)
# Images go before anything is drawn: they are the only elements that make the renderer open another file.
_NEVER_WALLS = {
    "text": "text",
    "flowRoot": "text",
    "foreignObject": "text",
    "image": "pictures",
    "marker": "arrowheads",
}
_NEVER_WALLS |= dict.fromkeys(("filter", "feImage", "script", "metadata"), "")
_NOT_DRAWN = ("defs", "symbol", "clipPath", "mask", "pattern")
_FLAT_SHAPES = {"rect": svgelements.Rect, "polygon": svgelements.Polygon, "path": svgelements.Path}


@dataclass
class Marks:
    """In metres, with y up from the page's lower left corner.

    Attributes:
        unit_lengths: for each element that is drawn, the metres in one of its own units.
    """

    nodes: list[Region] = field(default_factory=list)
    doorways: list[shapely.Polygon] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    unit_lengths: dict[Element, float] = field(default_factory=dict)


def take_marks(document: Document, scale: float) -> Marks:
    """Read the marks, and take from the document all that must not be drawn."""
    marks, taken = Marks(), set()
    _drop_non_walls(document.root, marks)
    if (
        sum(len(re.findall(r"[\d.]+", shape.get("d", "") + shape.get("points", ""))) for shape in document.root.iter())
        > 2 * MAX_OBSTACLES
    ):
        raise UserError(f"the drawing has more than {MAX_OBSTACLES:,} walls. Simplify it.")

    def visit(element: Element, matrix: svgelements.Matrix, opacity: float) -> None:
        if _own(element, "display") == "none":
            return
        matrix = _own_transform(element, document) * matrix
        marks.unit_lengths[element] = max(math.sqrt(abs(matrix.determinant)), marks.unit_lengths.get(element, 1e-30))
        opacity *= _share(_own(element, "opacity"))
        title = next((child.text or "" for child in element if tag_of(child) == "title"), "")
        if tag_of(element) in ("circle", "ellipse") and _NODE.fullmatch(title):
            marks.nodes.append(_node(element, matrix, title))
            taken.add(element)
        elif doorway := _doorway(element, matrix, opacity):
            marks.doorways.append(doorway)
        if (clone := target_of(element, document.by_id)) is not None and tag_of(element) == "use":
            visit(clone, _fitted(clone, element, document) * matrix, opacity)
        for child in element:
            if tag_of(child) not in _NOT_DRAWN:
                visit(child, matrix, opacity)

    try:
        left, top = document.corner
        visit(document.root, svgelements.Matrix(scale, 0, 0, -scale, -left * scale, (top + document.height) * scale), 1)
    except UserError:
        raise
    except ValueError, TypeError, AttributeError, IndexError, ArithmeticError:
        raise UserError("a shape has malformed or infinite numbers. Save the drawing again.") from None
    for element in taken:
        element.set("style", "display:none")
    return marks


def _drop_non_walls(parent: Element, marks: Marks) -> None:
    kept = []
    for child in parent:
        label, reason = child.get(_LABEL, ""), _NEVER_WALLS.get(tag_of(child))
        # Inkscape gives an aria-label to text that it has turned into paths.
        if child.get("aria-label") and (child.get("id", "").startswith("text") or "font-" in child.get("style", "")):
            reason = "text"
        if _DOORS.fullmatch(label) or _AIDS.fullmatch(label):
            reason = f"'{label}'"
        if reason is None:
            kept.append(child)
            _drop_non_walls(child, marks)
        elif reason and reason not in marks.left_out[:9]:
            marks.left_out.append(reason)
    parent[:] = kept


def _own(element: Element, name: str) -> str:
    """A property that the element itself sets."""
    styled = re.search(rf"(?:^|;)\s*{name}\s*:([^;!]*)", element.get("style", ""))
    return (styled[1] if styled else element.get(name, "")).strip()


def _share(text: str) -> float:
    return float(text) if re.fullmatch(r"\d*\.?\d+", text) else 1.0


def _length(element: Element, name: str, whole: float) -> float:
    return float(svgelements.Length(element.get(name, "0")).value(ppi=96, relative_length=whole, font_size=16))


def _own_transform(element: Element, document: Document) -> svgelements.Matrix:
    matrix = svgelements.Matrix(_own(element, "transform").replace("none", ""), ppi=96)
    if tag_of(element) in ("use", "svg") and element is not document.root:
        matrix.pre_translate(_length(element, "x", document.width), _length(element, "y", document.height))
        return _fitted(element, element, document) * matrix
    return matrix


def _fitted(inner: Element, frame: Element, document: Document) -> svgelements.Matrix:
    """Fits the view box of a nested drawing or a symbol to the size that `frame` gives it."""
    if not inner.get("viewBox") or (tag_of(inner) == "svg" and inner is not frame):
        return svgelements.Matrix()
    box = svgelements.Viewbox(inner.get("viewBox"))
    width, height = (
        _length(frame, name, whole) or whole for name, whole in (("width", document.width), ("height", document.height))
    )
    aspect = inner.get("preserveAspectRatio")
    return svgelements.Matrix(box.viewbox_transform(0, 0, width, height, box.x, box.y, box.width, box.height, aspect))


def _node(circle: Element, matrix: svgelements.Matrix, title: str) -> Region:
    """RobLearn's titles: `s` start, `e` end, `id:2` the pair, `a:-90` or `a:from,to` the heading in degrees."""
    label = f"the circle '{circle.get('id', '')}'"
    words = dict(word.partition(":")[::2] for word in title.lower().split())
    angles = [math.radians(number(angle, label)) for angle in words.get("a", "0").split(",")]
    cx, cy, r, rx, ry = (_length(circle, name, 0) for name in ("cx", "cy", "r", "rx", "ry"))
    axes = np.array([[matrix.a, matrix.b], [matrix.c, matrix.d]]) * [[rx or r], [ry or r]]
    x, y = matrix.point_in_matrix_space((cx, cy))
    radius = float(np.linalg.svd(axes, compute_uv=False)[1])
    pair = int(number(words.get("id", "0"), label))
    return Region(x, y, radius, "s" in words, "e" in words, pair, (angles[0], angles[-1]), label=label)


def _doorway(element: Element, matrix: svgelements.Matrix, opacity: float) -> shapely.Polygon | None:
    """The outline of a light, see-through patch that has a doorway's shape."""
    fill, opacity = _own(element, "fill"), opacity * _share(_own(element, "fill-opacity"))
    is_plain = re.fullmatch(r"#\w+|rgb\(.*|[a-zA-Z]+", fill) and fill != "none" and len(element.get("d", "")) < 200
    if not (0 < opacity < 0.9 and is_plain and tag_of(element) in _FLAT_SHAPES):
        return None
    geometry = {key: value for key, value in element.items() if key in ("x", "y", "width", "height", "d", "points")}
    if (
        re.search(r"\d(%|[a-z]{2})", " ".join(geometry.values()))
        or (1 - svgelements.Color(fill).brightness / 255) * opacity > 0.5
    ):
        return None
    ends = [segment.end for segment in _FLAT_SHAPES[tag_of(element)](geometry).segments()]
    box = shapely.oriented_envelope(shapely.MultiPoint([tuple(matrix.point_in_matrix_space(end)) for end in ends]))
    if not box.area:
        return None
    depth, width = sorted(np.linalg.norm(np.diff(shapely.get_coordinates(box)[:3], axis=0), axis=1))
    return box if depth < 0.35 and 0.5 < width < 2.5 else None
