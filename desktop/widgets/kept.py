"""Spares drawing a part of a panel again while nothing about it has changed."""

from collections.abc import Callable

import pygame

from assets import COLOURS
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui


class Kept:
    def __init__(self) -> None:
        self._subject: object = None
        self._look: object = None
        self._image, self._area, self._rest = pygame.Surface((0, 0)), Box(0, 0, 0, 0), Box(0, 0, 0, 0)
        self._controls: tuple[dict[str, Box], dict[str, Box]] = ({}, {})

    def draw[T](self, ui: Ui, column: Box, subject: object, paint: Callable[[], T]) -> T | None:
        """`paint` cuts from the top of `column`. It is called if `subject` is another object, or under the pointer."""
        clip = ui.surface.get_clip()
        look = (tuple(column), tuple(clip), COLOURS.theme, is_pointed_at := ui.hovering(column))
        if subject is self._subject and look == self._look and not is_pointed_at:
            ui.surface.blit(self._image, self._area)
            ui.controls |= self._controls[0]
            ui.hidden |= self._controls[1]
            column.update(self._rest)
            return None
        top, known = column.y, {*ui.controls, *ui.hidden}
        result = paint()
        self._subject, self._look, self._rest = subject, look, column.copy()
        self._area = Box(Box(column.x, top, column.w, column.y - top).clip(clip))
        self._image = ui.surface.subsurface(self._area).copy() if self._area else pygame.Surface((0, 0))
        shown, hidden = ({name: found[name] for name in found.keys() - known} for found in (ui.controls, ui.hidden))
        self._controls = (shown, hidden)
        return result
