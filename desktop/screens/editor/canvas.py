"""The editor's drawing area: each tool turns a drag into a change to the world."""

import math

import numpy as np
import pygame

from assets import COLOURS
from desktop.theme import px
from desktop.widgets.box import Box
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from simulator import drawing
from simulator.worlds import editing
from simulator.worlds.editing import History, Shape
from simulator.worlds.world import Region, World, corners, solid

# Each tool's key and tip.
TOOLS = {
    "Select": ("V", "Click a shape to select it, and drag to move it."),
    "Wall": ("W", "Drag to draw a thin wall."),
    "Box": ("B", "Drag to draw a solid box."),
    "Circle": ("C", "Click for a post, or drag outwards for a pillar."),
    "Low box": ("L", "Drag to draw a table top or a step, which only the depth camera sees."),
    "Start": ("S", "Click, or drag outwards, to mark where episodes start."),
    "Goal": ("G", "Click, or drag outwards, to mark where episodes end."),
    "Both": ("R", "Click, or drag outwards, to mark a region that is both a start and a goal."),
    "Person": ("P", "Drag to draw where a person walks, there and back. Drag on from the end to add a turn."),
}
SNAP = 0.25  # m
Point = tuple[float, float]


class Canvas:
    def __init__(self, history: History) -> None:
        self.history, self.stage = history, Stage()
        self.tool, self.snapping = "Wall", True
        self.selected: Shape | None = None
        self._press: Point | None = None

    def draw(self, ui: Ui, box: Box, faults: dict[Region, str]) -> None:
        stage, world = self.stage, self.history.world
        surface = stage.show(ui, box, world)
        if self.snapping:
            self._draw_grid(surface)
        for region in world.regions[:2000]:
            self._draw_region(ui, surface, region, faults.get(region))
        for points in world.walks:
            drawing.draw_line(surface, stage.camera, points, COLOURS.walker, stage.camera.pen)
            for i, point in enumerate(points):
                drawing.draw_disc(surface, stage.camera, point, 0.06 if i else 0.22, COLOURS.walker)
        stage.navigate(ui)
        here = self._snapped(stage.pointer(ui))
        if ui.clicked(stage.box):
            self._press = here
            self.selected = (
                editing.shape_at(world, *stage.pointer(ui), px(6) / stage.camera.zoom)
                if self.tool == "Select"
                else None
            )
        if self.selected:
            shift = np.subtract(here, self._press or here)
            drawing.draw_line(
                surface, stage.camera, editing.outline_of(world, self.selected) + shift, COLOURS.accent, 2
            )
        elif self._press:
            self._draw_preview(surface, self._press, here)
        if ui.hovering(stage.box):
            ui.text(stage.box.inset(6).cut_top(16), f"{here[0]:.2f}, {here[1]:.2f} m", COLOURS.muted, 12, align="right")
        if self._press and 1 not in ui.inputs.buttons:
            start, self._press = self._press, None
            if edited := self._finish(world, start, here):
                self.history.apply(edited)

    def _snapped(self, point: Point) -> Point:
        step = SNAP if self.snapping else 0.001
        return round(point[0] / step) * step, round(point[1] / step) * step

    def _finish(self, world: World, start: Point, end: Point) -> World | None:
        length = math.dist(start, end)
        if self.tool == "Select":
            return (
                editing.moved(world, self.selected, end[0] - start[0], end[1] - start[1])
                if self.selected and length
                else None
            )
        if self.tool == "Wall":
            return editing.added(world, "walls", (*start, *end)) if length else None
        if self.tool == "Person":
            return editing.with_stretch(world, start, end) if length else None
        if self.tool in ("Box", "Low box"):
            has_area = start[0] != end[0] and start[1] != end[1]
            return (
                editing.added(world, "rings" if self.tool == "Box" else "low", solid(corners(*start, *end)))
                if has_area
                else None
            )
        if self.tool == "Circle":
            return editing.added(world, "circles", (*start, length or 0.1))
        return editing.added(world, "regions", Region(*start, length or 0.5, self.tool != "Goal", self.tool != "Start"))

    def _draw_preview(self, surface: pygame.Surface, start: Point, end: Point) -> None:
        camera = self.stage.camera
        if self.tool in ("Wall", "Person", "Box", "Low box"):
            outline = [start, end] if self.tool in ("Wall", "Person") else [*corners(*start, *end), start]
            drawing.draw_line(surface, camera, outline, COLOURS.accent, 2)
        elif self.tool != "Select":
            drawing.draw_disc(surface, camera, start, math.dist(start, end), COLOURS.accent, 2)

    def _draw_grid(self, surface: pygame.Surface) -> None:
        camera = self.stage.camera
        if camera.zoom > px(12):
            left, top = camera.to_pixels(np.floor(camera.to_metres((0, 0))))
            for x in np.arange(left, camera.size[0], camera.zoom).clip(0):
                surface.fill(COLOURS.grid, (x, 0, 1, camera.size[1]), drawing.shading())
            for y in np.arange(top, camera.size[1], camera.zoom).clip(0):
                surface.fill(COLOURS.grid, (0, y, camera.size[0], 1), drawing.shading())

    def _draw_region(self, ui: Ui, surface: pygame.Surface, region: Region, fault: str | None) -> None:
        camera = self.stage.camera
        colour = COLOURS.bad if fault else COLOURS.good if region.goal else COLOURS.accent
        drawing.draw_disc(surface, camera, region[:2], region.radius, colour, camera.pen, least=px(5))
        label = Box(0, 0, px(44), px(18))
        label.center = (camera.to_pixels(region[:2]).clip(-1e5, 1e5) + self.stage.box.topleft).tolist()
        if self.stage.box.contains(label):
            ui.text(label, "S" * region.start + "G" * region.goal + " ✗" * bool(fault), colour, 12, True, "centre")
            ui.tip(label, fault or "")
