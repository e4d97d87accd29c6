"""A view of a world that can be zoomed and panned."""

from dataclasses import replace
from itertools import product

import numpy as np
import pygame

from assets import COLOURS
from core.ticks import round_length
from desktop.theme import px
from desktop.widgets.box import Box
from desktop.widgets.controls import button
from desktop.widgets.ui import Ui
from simulator.drawing import Camera, render_world, tint_unused
from simulator.worlds.floor import Floor
from simulator.worlds.world import Bounds, World

_TILE = 256  # pixels
_PAN_KEYS = {"Shift+←": (1, 0), "Shift+→": (-1, 0), "Shift+↑": (0, 1), "Shift+↓": (0, -1)}


class Stage:
    """Fits the whole world until the user moves the view. It is painted in tiles, so that sliding it is cheap."""

    def __init__(self) -> None:
        self.camera = Camera(0, 0, 1, (1, 1))
        self.box = Box(0, 0, 1, 1)
        self._moved = self._panning = False
        self._unit = px(1000)  # the zoom grows with the window
        self._painted: object = None
        self._tiles: dict[tuple[int, ...], pygame.Surface] = {}

    @property
    def _foot(self) -> int:
        return px(32)

    def fit(self) -> None:
        self._moved = False

    @property
    def fitted(self) -> bool:
        return not self._moved

    def look_at(self, x: float, y: float, zoom: float | None = None) -> None:
        self.camera, self._moved = replace(self.camera, x=x, y=y, zoom=zoom or self.camera.zoom), True
        self._unit = px(1000) if zoom else self._unit

    def keep_in_view(self, x: float, y: float, within: Bounds | None = None) -> None:
        """Slide the view just enough to keep a point in its middle part, and not far beyond the bounds `within`."""
        camera = self.camera.following(x, y, 0.4)
        centre = np.array([camera.x, camera.y])
        if within and camera.size != (1, 1):
            reach = 0.44 * np.array(camera.size) / camera.zoom
            low, high = within[:2] + reach, within[2:] - reach
            centre = np.where(low < high, centre.clip(low, high), (low + high) / 2)
        self.look_at(float(centre[0]), float(centre[1]))

    def show(self, ui: Ui, box: Box, world: World, floor: Floor | None = None) -> pygame.Surface:
        """Draw the world, with `floor` tinted. Returns the surface on which to draw the rest, through `camera`."""
        self.box = Box(box.clip(ui.surface.get_rect()))
        size = (max(self.box.w, 1), max(self.box.h, 1))
        if self._moved:
            camera = replace(self.camera, size=size, zoom=self.camera.zoom * px(1000) / self._unit)
        else:  # the map keeps clear of the scale and the buttons
            camera = Camera.fitting(world.bounds, (size[0], max(size[1] - self._foot, 1)))
            camera = replace(camera, y=camera.y - self._foot / 2 / camera.zoom, size=size)
        self._unit = px(1000)
        left, top = (
            round(value * camera.zoom - side / 2) for value, side in zip((camera.x, -camera.y), size, strict=True)
        )
        self.camera = replace(camera, x=(left + size[0] / 2) / camera.zoom, y=-(top + size[1] / 2) / camera.zoom)
        if self._painted != (painted := (world, floor, camera.zoom, camera.pen, COLOURS.theme)):
            self._painted, self._tiles = painted, {}
        surface, corners = ui.surface.subsurface(self.box), product(*(
            range(first - first % _TILE, first + side, _TILE) for first, side in zip((left, top), size, strict=True)
        ))  # fmt: skip
        self._tiles = {corner: self._tiles.get(corner) or self._paint(world, floor, *corner) for corner in corners}
        surface.fblits([(tile, (x - left, y - top)) for (x, y), tile in self._tiles.items()])
        return surface

    def _paint(self, world: World, floor: Floor | None, left: int, top: int) -> pygame.Surface:
        zoom = self.camera.zoom
        camera = Camera((left + _TILE / 2) / zoom, -(top + _TILE / 2) / zoom, zoom, (_TILE, _TILE))
        tile = render_world(world, camera, self.camera.pen)
        if floor and floor.has_unused:
            tint_unused(tile, camera, floor)
        return tile

    def pointer(self, ui: Ui) -> tuple[float, float]:
        """The place under the pointer, in metres; the middle of the view if the pointer is elsewhere."""
        x, y = (
            ui.inputs.pointer if ui.hovering(self.box) or ui.inputs.buttons or ui.inputs.released else self.box.center
        )
        return self.camera.to_metres((x - self.box.x, y - self.box.y))

    def navigate(self, ui: Ui) -> bool:
        """Draw the scale and the zoom buttons, and obey them and the mouse. Returns whether the user panned."""
        inputs, corner = ui.inputs, self.box.inset(6).cut_bottom(26)
        self._draw_scale(ui, corner)
        if button(ui, corner.cut_right(54, 4), "Fit", "0", "Show the whole map."):
            self.fit()
            return True
        clicks = button(ui, corner.cut_right(54, 4), "In", "+", "Zoom in. The wheel zooms too; a right-drag pans.")
        notches = 2 * (clicks - button(ui, corner.cut_right(60, 4), "Out", "-", "Zoom out."))
        about = self.box.center
        if inputs.wheel and ui.hovering(self.box):
            notches, about = max(min(inputs.wheel, 10), -10), inputs.pointer
        if notches:
            self.camera, self._moved = (
                self.camera.zoomed(1.2**notches, (about[0] - self.box.x, about[1] - self.box.y)),
                True,
            )
        self._panning = (
            ui.clicked(self.box, 3)
            or ui.clicked(self.box, 2)
            or (self._panning and bool(inputs.buttons or inputs.released))
        )
        dx, dy = inputs.motion if self._panning else (0, 0)
        ui.shortcuts["Shift+arrows"] = "Pan, as a right-drag does"
        for key, (across, down) in _PAN_KEYS.items():
            if ui.key(key):
                dx, dy = across * px(80), down * px(80)
        if dx or dy:
            self.look_at(self.camera.x - dx / self.camera.zoom, self.camera.y + dy / self.camera.zoom)
        return bool(dx or dy)

    def _draw_scale(self, ui: Ui, corner: Box) -> None:
        metres = round_length(px(90) / self.camera.zoom)
        length = int(metres * self.camera.zoom)
        ui.fill(Box(corner.x, corner.y + px(2), length + px(58), corner.h - px(4)), COLOURS.background)
        ui.surface.fill(COLOURS.muted, (corner.x + px(6), corner.centery, length, max(px(2), 1)))
        ui.text(Box(corner.x + length + px(12), corner.y, px(50), corner.h), f"{metres:g} m", COLOURS.muted, 11)
