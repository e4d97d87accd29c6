"""Opens an SVG file within the limits, and finds its page."""

import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from core.documents import read_xml
from core.errors import UserError

MAX_ELEMENTS = 200_000  # counting each clone
MAX_DEPTH = 100
MAX_BYTES = 32 * 2**20
SVG = "{http://www.w3.org/2000/svg}"
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048, "pt": 0.0254 / 72, "pc": 0.0254 / 6}
_COORDINATES = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "x1", "y1", "x2", "y2"}
_COORDINATES |= {"d", "points", "transform"}


class Document(NamedTuple):
    root: ElementTree.Element
    by_id: dict[str, ElementTree.Element]
    corner: tuple[float, float]  # the page's upper left, in user units, as are its width and height
    width: float
    height: float
    metres_per_unit: float | None  # if the page's size has a physical unit


def open_document(path: Path) -> Document:
    root = read_xml(path, MAX_BYTES)
    if tag_of(root) != "svg":
        raise UserError("this is not an SVG drawing.")
    by_id = {name: element for element in root.iter() if (name := element.get("id"))}
    _check_size(root, by_id)
    for element in root.iter():
        if not element.tag.startswith("{"):  # written by hand, without the namespace
            element.tag = SVG + element.tag
        for key in _COORDINATES.intersection(element.keys()):
            if re.search(r"nan|inf|\de\+?\d{3}", element.attrib[key], re.IGNORECASE):
                raise UserError(f"{tag_of(element)} '{element.get('id', '')}': {key} is not a finite number.")
    return Document(root, by_id, *_page(root))


def tag_of(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def target_of(element: ElementTree.Element, by_id: dict[str, ElementTree.Element]) -> ElementTree.Element | None:
    """What a clone or a pattern refers to, within the file."""
    link = next((link for key, link in element.items() if key.endswith("href")), "")
    return by_id.get(link[1:]) if link.startswith("#") and tag_of(element) in ("use", "pattern") else None


def _check_size(root: ElementTree.Element, by_id: dict[str, ElementTree.Element]) -> None:
    """Count the elements as clones would expand them, without expanding anything."""
    sizes: dict[ElementTree.Element, tuple[int, int]] = {}

    def measure(element: ElementTree.Element, depth: int) -> tuple[int, int]:
        if element not in sizes and depth <= MAX_DEPTH:
            cloned = [] if (target := target_of(element, by_id)) is None else [target]
            inner = [measure(child, depth + 1) for child in (*element, *cloned)]
            sizes[element] = 1 + sum(count for count, _ in inner), 1 + max((height for _, height in inner), default=0)
        if element not in sizes or sizes[element][1] > MAX_DEPTH:
            raise UserError(f"groups or clones are nested more than {MAX_DEPTH} deep.")
        if sizes[element][0] > MAX_ELEMENTS:
            raise UserError(f"the drawing has more than {MAX_ELEMENTS:,} elements. Simplify it.")
        return sizes[element]

    measure(root, 0)


def _page(root: ElementTree.Element) -> tuple[tuple[float, float], float, float, float | None]:
    """The last four fields of a Document. A page without a view box is given one."""
    sides = [
        re.fullmatch(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([a-z]*)\s*", root.get(key, "").lower())
        for key in ("width", "height")
    ]
    try:
        if view_box := root.get("viewBox"):
            left, top, width, height = map(float, view_box.replace(",", " ").split())
        else:
            left = top = 0.0
            width, height = (float(side[1]) * _METRES.get(side[2], 0.0254 / 96) * 96 / 0.0254 for side in sides if side)
    except ValueError:
        raise UserError(
            "the drawing has no page. Give it a viewBox of four numbers, or a width and a height."
        ) from None
    if not (0 < width < math.inf and 0 < height < math.inf and math.isfinite(left + top)):
        raise UserError("the page's width and height must be finite and above 0.")
    root.set("viewBox", f"{left} {top} {width} {height}")
    scales = [
        float(side[1]) * _METRES[side[2]] / units
        for side, units in zip(sides, (width, height), strict=True)
        if side and side[2] in _METRES
    ]
    return (left, top), width, height, min(scales, default=None)
