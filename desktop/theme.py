"""Sizes, fonts and text. Sizes are given in points, which grow with the window."""

from functools import cache, lru_cache

import pygame

from assets import ASSETS

SMALLEST_WINDOW = (1024, 640)
SMALL, BODY, LARGE, HUGE = 12, 14, 18, 30
TEXT_SIZES = {"normal": 1.0, "large": 1.15, "largest": 1.3}
_DESIGN_SIZE, _LEAST_SIZE = (1220, 760), (1060, 660)  # the points that a screen likes, and those that it needs
_pixels_per_point = 1.0


def fit_to(size: tuple[int, int], text_size: str = "normal") -> None:
    """Scale everything for a window of this size. Large windows gain room as well as size."""
    global _pixels_per_point
    ratio = min(size[0] / _DESIGN_SIZE[0], size[1] / _DESIGN_SIZE[1])
    wanted = (ratio if ratio < 1 else 1 + (ratio - 1) * 0.7) * TEXT_SIZES[text_size]
    _pixels_per_point = min(wanted, size[0] / _LEAST_SIZE[0], size[1] / _LEAST_SIZE[1])


def points(pixels: float) -> float:
    return pixels / _pixels_per_point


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
