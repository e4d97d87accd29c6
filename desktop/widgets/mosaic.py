"""Twelve small views of a run's own training episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import pygame

from agents.training.monitor import SHOWN, ShownEpisode
from assets import COLOURS
from desktop.widgets.box import Box
from desktop.widgets.legend import ending
from desktop.widgets.ui import Ui
from simulator import drawing

PLAY, HOLD = 1.0, 0.4  # s; training drives an episode in a blink, so each is played back at this pace


@dataclass
class _Tile:
    episode: ShownEpisode
    camera: drawing.Camera
    backdrop: pygame.Surface
    age: float


class Mosaic:
    """Each tile plays its robot's latest episode, then takes the latest again."""

    def __init__(self) -> None:
        self._tiles: dict[int, _Tile] = {}
        self._theme = COLOURS.theme

    @property
    def playing(self) -> bool:
        return any(tile.age < PLAY + HOLD for tile in self._tiles.values())

    def draw(self, ui: Ui, box: Box, episodes: Sequence[ShownEpisode], seconds: float) -> ShownEpisode | None:
        """Returns the episode that was just clicked."""
        if self._theme != COLOURS.theme:
            self._tiles, self._theme = {}, COLOURS.theme
        clicked, painted = None, False  # one new backdrop a frame keeps frames short
        for i, cell in enumerate(box.grid(SHOWN // 2, 2)):
            ui.fill(cell, COLOURS.solid, 0)
            tile = self._tiles.get(i)
            stale = tile is None or tile.age > PLAY + HOLD or tile.camera.size != cell.size
            if (
                stale
                and not painted
                and i < len(episodes)
                and (not tile or tile.episode is not episodes[i] or tile.camera.size != cell.size)
            ):
                camera = drawing.Camera.fitting(episodes[i].world.bounds, cell.size)
                tile = self._tiles[i] = _Tile(
                    episodes[i], camera, drawing.render_world(episodes[i].world, camera), 0.0 if tile else -0.1 * i
                )
                painted = True
            if tile and tile.camera.size == cell.size and ui.surface.get_rect().contains(cell):
                tile.age += seconds
                self._draw_tile(ui, cell, tile)
                clicked = tile.episode if ui.activated(cell, f"Tile {i + 1}", tip="Click to replay it.") else clicked
        return clicked

    def _draw_tile(self, ui: Ui, cell: Box, tile: _Tile) -> None:
        surface, episode = ui.surface.subsurface(cell), tile.episode
        surface.blit(tile.backdrop)
        path = episode.path[: max(int(len(episode.path) * tile.age / PLAY), 1)]
        words, colour = ending(episode.outcome) if tile.age >= PLAY else ("", COLOURS.trail)
        drawing.draw_goal(surface, tile.camera, episode.goal)
        drawing.draw_line(surface, tile.camera, path, colour)
        drawing.draw_disc(surface, tile.camera, path[-1], 0, COLOURS.robot, least=2.5 * tile.camera.pen)
        if words:
            ui.fill(cell, colour, 0, 1)
            caption = cell.inset(1).cut_bottom(15)
            ui.fill(caption, COLOURS.background, 0)
            ui.text(caption, words, colour, 11, align="centre")
