"""Opens an SVG file safely, and gives its visible shapes in the units of its view box."""

import io
import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import defusedxml
import defusedxml.ElementTree
import svgelements

from simulator.errors import UserError
from simulator.files import read_bytes

MAX_ELEMENTS = 200_000  # counting each clone
MAX_DEPTH = 100
MAX_BYTES = 32 * 2**20
TITLE = "data-title"
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "pt": 0.0254 / 72, "pc": 0.0254 / 6}
_NOT_GEOMETRY = {
    "text",
    "flowRoot",
    "image",
    "metadata",
    "marker",
    "mask",
    "pattern",
    "clipPath",
    "filter",
    "foreignObject",
    "script",
}
_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"


class Document(NamedTuple):
    shapes: list[svgelements.Shape]  # in painting order, with y down from the view box's corner
    width: float
    height: float
    metres_per_unit: float | None  # if the page's size has a physical unit


def open_document(path: Path) -> Document:
    try:
        root = defusedxml.ElementTree.fromstring(read_bytes(path, MAX_BYTES).lstrip(b" \t\r\n"))
    except defusedxml.DefusedXmlException:
        raise UserError("the file defines XML entities, which are unsafe. Save it as plain SVG.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"not valid XML: {error}.") from None
    if _tag(root) != "svg":
        raise UserError("this is not an SVG drawing.")
    _check_size(root)
    _tidy(root, 1.0)
    width, height, metres_per_unit = _page(root)
    try:
        drawing = svgelements.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise")
        shapes = [shape for shape in drawing.elements() if isinstance(shape, svgelements.Shape)]
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, ElementTree.ParseError) as error:
        raise UserError(
            f"a shape has malformed numbers or path data ({error or 'no detail'}). Save it again."
        ) from None
    visible = [shape for shape in shapes if shape.values.get("visibility") not in ("hidden", "collapse")]
    return Document(visible, width, height, metres_per_unit)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _check_size(root: ElementTree.Element) -> None:
    """Count the elements as clones would expand them, without expanding anything."""
    by_id = {f"#{element.get('id')}": element for element in root.iter()}
    sizes: dict[ElementTree.Element, tuple[int, int]] = {}

    def measure(element: ElementTree.Element, depth: int) -> tuple[int, int]:
        if element not in sizes and depth <= MAX_DEPTH:
            cloned = [
                by_id[link]
                for key, link in element.items()
                if key.endswith("href") and link in by_id and _tag(element) == "use"
            ]
            inner = [measure(child, depth + 1) for child in (*element, *cloned)]
            sizes[element] = 1 + sum(count for count, _ in inner), 1 + max((height for _, height in inner), default=0)
        if element not in sizes or sizes[element][1] > MAX_DEPTH:
            raise UserError(f"groups or clones are nested more than {MAX_DEPTH} deep.")
        if sizes[element][0] > MAX_ELEMENTS:
            raise UserError(f"the drawing has more than {MAX_ELEMENTS:,} elements. Simplify it.")
        return sizes[element]

    measure(root, 0)


def _tidy(parent: ElementTree.Element, opacity: float) -> None:
    """Drop what is not a wall, and move onto each shape its title and the opacity of its groups."""
    parent[:] = [
        child
        for child in parent  # Inkscape gives an aria-label to text that it has turned into paths
        if not (
            _tag(child) in _NOT_GEOMETRY or child.get("aria-label") or child.get(_LABEL, "").lower().startswith("door")
        )
    ]
    own = re.search(
        r"(?:^|;)\s*opacity\s*:\s*(\d*\.?\d+)", f"{parent.get('style', '')};opacity:{parent.get('opacity')}"
    )
    opacity *= float(own[1]) if own else 1
    parent.set("data-opacity", str(opacity))
    parent.set(TITLE, next((child.text or "" for child in parent if _tag(child) == "title"), ""))
    for key in (
        "x",
        "y",
        "width",
        "height",
        "cx",
        "cy",
        "r",
        "rx",
        "ry",
        "x1",
        "y1",
        "x2",
        "y2",
        "d",
        "points",
        "transform",
    ):
        if re.search(r"nan|inf", parent.get(key, ""), re.IGNORECASE):
            raise UserError(f"{_tag(parent)} '{parent.get('id', '')}': {key} is not a finite number.")
    for child in parent:
        _tidy(child, opacity)


def _page(root: ElementTree.Element) -> tuple[float, float, float | None]:
    """The page's size in user units, and their size in metres. Makes one user unit one pixel for the parser."""
    sides = [
        re.fullmatch(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([a-z]*)\s*", root.get(key, "").lower())
        for key in ("width", "height")
    ]
    metres = [float(side[1]) * _METRES[side[2]] for side in sides if side and side[2] in _METRES]
    try:
        if view_box := root.get("viewBox"):
            _, _, width, height = map(float, view_box.replace(",", " ").split())
        else:
            width, height = (float(side[1]) * _METRES.get(side[2], 0.0254 / 96) * 96 / 0.0254 for side in sides if side)
    except ValueError:
        raise UserError(
            "the drawing has no page. Give it a viewBox of four numbers, or a width and a height."
        ) from None
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise UserError("the page's width and height must be finite and above 0.")
    root.attrib |= {"width": repr(width), "height": repr(height)}
    return (
        width,
        height,
        min((size / side for size, side in zip(metres, (width, height), strict=True)), default=None)
        if len(metres) == 2
        else None,
    )
