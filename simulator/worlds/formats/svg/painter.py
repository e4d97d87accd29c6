"""Has resvg draw a document, after rewriting the few things that it lacks or that a plan needs otherwise."""

import io
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import resvg_py
from PIL import Image

from core.errors import UserError
from simulator.worlds.formats.images import brightness_of
from simulator.worlds.formats.svg.document import SVG, Document, tag_of, target_of

HAIRLINE = 1.1  # pixels
FINEST_DASH = 2  # pixels; finer dashes look like a line, and are very slow to draw
MOST_PATTERNS = 500
_NUMBER = r"\d*\.?\d+(?:[eE][-+]?\d+)?"
# Shadows are no walls, and masks within masks would take time that grows exponentially.
_STYLE = "* {filter: none !important} mask *, clipPath * {mask: none !important; clip-path: none !important}"
_ARGUMENT = r"(?:[^()]|\([^()]*\))"
_SHAPES = ("path", "line", "rect", "circle", "ellipse", "polyline", "polygon")
Picture = tuple[np.ndarray, np.ndarray]  # (rows, columns) brightness and opacity, the bottom row first


class Painter:
    """Args:
    size: of the picture, in pixels.
    pixels: for each element, a pixel's side in that element's own units.
    """

    def __init__(self, document: Document, size: tuple[int, int], pixels: dict[Element, float]) -> None:
        self.root = root = document.root
        root.attrib |= {"width": str(size[0]), "height": str(size[1]), "preserveAspectRatio": "none"}
        _resolve_colours(root)
        _flatten_patterns(document)
        usual = float(np.median(list(pixels.values()) or 1))

        def dashed(value: str, element: Element) -> str:
            if not (lengths := [float(length) for length in re.findall(_NUMBER, value) if float(length)]):
                return ""
            is_fine = max(lengths) < FINEST_DASH * pixels.get(element, usual)
            return "stroke-dasharray:none" if is_fine else "stroke-opacity:@DASHES@ !important"

        # The placeholders are filled differently for each picture.
        _declare(root, "stroke-dasharray", dashed)
        _declare(root, "stroke-width", lambda value, _: "stroke-opacity:0" * bool(re.fullmatch(r"[0.]+[a-z]*", value)))
        _declare(root, "vector-effect", lambda value, _: "stroke-width:0 !important" * (value == "non-scaling-stroke"))
        for element, pixel in pixels.items():
            if tag_of(element) in _SHAPES:  # the first !important wins
                element.set("style", f"@PEN@:{HAIRLINE * pixel:.6g} !important;{element.get('style', '')}")
        self._text = tostring(root, "unicode")
        self.has_dashes, self.has_strokes = "@DASHES@" in self._text, "stroke" in self._text

    def paint(self, hairlines: bool = False, dashes: bool = False) -> Picture:
        """With `hairlines`, every stroke is about a pixel wide. Dashed strokes are left out unless asked for."""
        text = self._text.replace("@PEN@", "stroke-width" if hairlines else "unused")
        image = _render(text.replace("stroke-opacity:@DASHES@", "unused:0" if dashes else "stroke-opacity:0"))
        return brightness_of(image)[::-1], np.asarray(image.getchannel("A"))[::-1]


def _render(text: str) -> Image.Image:
    try:
        png = resvg_py.svg_to_bytes(svg_string=text, skip_system_fonts=True, dpi=96, style_sheet=_STYLE)
    except BaseException as error:  # a panic in Rust is not an Exception
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"it cannot be drawn ({str(error).splitlines()[0]}). Save it again as plain SVG.") from None
    return Image.open(io.BytesIO(png)).convert("RGBA")


def _declare(root: Element, name: str, addition: Callable[[str, Element], str]) -> None:
    """Wherever property `name` is set, add the declaration that `addition` gives for its value, if any."""
    for element in root.iter():

        def extend(match: re.Match[str], element: Element = element) -> str:
            return f"{match[0]};{addition(match[1].strip(), element)}".rstrip(";")

        declaration = rf"(?<![\w-]){name}\s*:([^;}}]*)"
        if tag_of(element) == "style":
            element.text = re.sub(declaration, extend, element.text or "")
        elif name in (style := element.get("style", "")):
            element.set("style", re.sub(declaration, extend, style))
        elif name in element.attrib and (added := addition(element.attrib[name].strip(), element)):
            element.set("style", f"{added};{style}")


def _resolve_colours(root: Element) -> None:
    """resvg lacks CSS's `var()` and `light-dark()`. A plan is read in its light scheme."""
    dark_scheme = r"@media[^{]*dark[^{]*\{(?:[^{}]|\{[^{}]*\})*\}"
    for sheet in root.iter(f"{SVG}style"):
        sheet.text = re.sub(dark_scheme, "", sheet.text or "")

    def variables(style: str) -> dict[str, str]:
        return dict(re.findall(r"(--[\w-]+)\s*:\s*([^;}]{0,200})", style))

    def resolved(text: str, known: dict[str, str]) -> str:
        for _ in range(4):  # one may refer to another
            text = re.sub(
                rf"var\(\s*(--[\w-]+)\s*(?:,({_ARGUMENT}*))?\)",
                lambda use: known.get(use[1], use[2] or "unset")[:200].strip(),
                text,
            )
            if len(text) > 2**26:
                raise UserError("its CSS variables expand without end. Save it as plain SVG.")
        return re.sub(rf"light-dark\(((?:[^(),]|\([^()]*\))*),{_ARGUMENT}*\)", r"\1", text)

    def visit(element: Element, known: dict[str, str]) -> None:
        known = known | own if (own := variables(element.get("style", ""))) else known
        for key, value in element.items():
            if "var(" in value or "light-dark(" in value:
                element.set(key, resolved(value, known))
        if tag_of(element) == "style":
            element.text = resolved(element.text or "", known)
        for child in element:
            visit(child, known)

    visit(root, variables(" ".join(sheet.text or "" for sheet in root.iter(f"{SVG}style"))))


def _flatten_patterns(document: Document) -> None:
    """Each pattern becomes its mean shade, so that hatching is a wall and a room's tiles are a tint."""
    patterns, sheets = list(document.root.iter(f"{SVG}pattern")), list(document.root.iter(f"{SVG}style"))
    shades: dict[Element, float] = {}
    originals = []
    for tile in patterns:
        while not len(tile) and (inherited := target_of(tile, document.by_id)) is not None:
            tile = inherited
        if tile not in shades:
            if len(shades) >= MOST_PATTERNS:
                raise UserError(f"the drawing has more than {MOST_PATTERNS} patterns. Simplify it.")
            shades[tile] = _mean_shade(tile, sheets)
        originals.append(tile)
    for pattern, tile in zip(patterns, originals, strict=True):
        name, grey = pattern.get("id", ""), round(shades[tile])
        pattern.clear()
        pattern.tag, pattern.attrib = f"{SVG}linearGradient", {"id": name}
        SubElement(pattern, f"{SVG}stop", {"stop-color": f"rgb({grey},{grey},{grey})"})


def _mean_shade(tile: Element, sheets: list[Element]) -> float:
    """From 0 to 255, on white. Sparse hatching is darkened, so that it still counts as a band of tint."""
    sides = [re.match(r"[\d.]*", tile.get(name, ""))[0] or "1" for name in ("width", "height")]  # type: ignore[index]
    box = tile.get("viewBox") or f"0 0 {sides[0]} {sides[1]}"
    swatch = Element(f"{SVG}svg", {"width": "128", "height": "128", "viewBox": box, "preserveAspectRatio": "none"})
    swatch.extend([*sheets, *(child for child in tile if not list(child.iter(f"{SVG}pattern")))])
    image = _render(tostring(swatch, "unicode"))
    shade = np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("L"))
    return float(min(shade.mean(), 205) if shade.min() < 200 else shade.mean())
