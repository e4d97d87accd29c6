"""Sizes, fonts and text. Sizes are given in points, which grow with the window."""

from functools import cache, lru_cache

import pygame

from assets import ASSETS

SMALLEST_WINDOW = (1024, 640)
SMALL, BODY, LARGE, HUGE = 12, 14, 18, 30
_DESIGN_SIZE = (1220, 760)  # every screen fits this many points
_pixels_per_point = 1.0


def fit_to(size: tuple[int, int]) -> None:
    """Scale everything for a window of this size. Large windows gain room as well as size."""
    global _pixels_per_point
    ratio = min(size[0] / _DESIGN_SIZE[0], size[1] / _DESIGN_SIZE[1])
    _pixels_per_point = ratio if ratio < 1 else 1 + (ratio - 1) * 0.7


def px(points: float) -> int:
    return round(points * _pixels_per_point)


@cache
def _font(pixels: int, bold: bool) -> pygame.font.Font:
    return pygame.font.Font(ASSETS / "fonts" / f"Inter-{'SemiBold' if bold else 'Regular'}.otf", max(pixels, 6))


def font(size: int = BODY, bold: bool = False) -> pygame.font.Font:
    return _font(px(size), bold)


@lru_cache(maxsize=2048)
def render(text: str, face: pygame.font.Font, colour: str, width: int, wrap: bool) -> pygame.Surface:
    """Plain text, wrapped to `width` pixels or else cut short with an ellipsis."""
    text = (
        "".join(letter if letter.isprintable() or (wrap and letter == "\n") else " " for letter in text[:2000]) or " "
    )
    if not wrap and (full := face.size(text)[0]) > width:
        text = text[: len(text) * max(width, 0) // full + 2]
        while text and face.size(text + "…")[0] > width:
            text = text[:-1]
        text += "…"
    return face.render(text + " " * (not face.size(text)[0]), True, colour, None, max(width, 30) if wrap else 0)


def forget_fonts() -> None:
    """Fonts do not outlive `pygame.quit`."""
    _font.cache_clear()
    render.cache_clear()
