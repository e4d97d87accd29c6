"""Layout: rectangles from which others are cut."""

import pygame

from desktop.theme import px


class Box(pygame.Rect):
    """A rectangle in pixels. Its methods take points, and each `cut` shrinks it by the piece and a gap."""

    def cut_top(self, height: float, gap: float = 6) -> Box:
        piece = Box(self.x, self.y, self.w, px(height))
        self.update(self.x, self.y + px(height + gap), self.w, max(self.h - px(height + gap), 0))
        return piece

    def cut_bottom(self, height: float, gap: float = 6) -> Box:
        piece = Box(self.x, self.bottom - px(height), self.w, px(height))
        self.h = max(self.h - px(height + gap), 0)
        return piece

    def cut_left(self, width: float, gap: float = 6) -> Box:
        piece = Box(self.x, self.y, px(width), self.h)
        self.update(self.x + px(width + gap), self.y, max(self.w - px(width + gap), 0), self.h)
        return piece

    def cut_right(self, width: float, gap: float = 6) -> Box:
        piece = Box(self.right - px(width), self.y, px(width), self.h)
        self.w = max(self.w - px(width + gap), 0)
        return piece

    def inset(self, across: float, down: float | None = None) -> Box:
        dx, dy = px(across), px(across if down is None else down)
        return Box(self.x + dx, self.y + dy, max(self.w - 2 * dx, 0), max(self.h - 2 * dy, 0))

    def grid(self, columns: int, rows: int = 1, gap: float = 6) -> list[Box]:
        """Equal cells, row by row."""
        across, down = (self.w + px(gap)) / columns, (self.h + px(gap)) / rows
        size = (max(across - px(gap), 1), max(down - px(gap), 1))
        return [Box((self.x + j * across, self.y + i * down), size) for i in range(rows) for j in range(columns)]

    def middle(self, width: float, height: float) -> Box:
        piece = Box(0, 0, min(px(width), self.w), min(px(height), self.h))
        piece.center = self.center
        return piece
