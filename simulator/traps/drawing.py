"""Draws a trap grid, with a policy's arrows or the player."""

import numpy as np
import pygame

from assets import COLOURS
from simulator.traps.grid import MOVES, TrapGrid

_FILLS = {"#": "faint", "G": "good", "S": "hover"}


def draw_grid(
    surface: pygame.Surface,
    grid: TrapGrid,
    policy: np.ndarray | None = None,
    marked: np.ndarray | None = None,
    player: int | None = None,
) -> None:
    """Arrows in `marked` cells are lit."""
    side = min(surface.width // grid.marks.shape[1], surface.height // grid.marks.shape[0])
    corner = (np.array(surface.get_size()) - side * np.array(grid.marks.shape[::-1])) // 2
    for cell, ((row, column), mark) in enumerate(np.ndenumerate(grid.marks)):
        square = pygame.Rect((corner + side * np.array([column, row])).tolist(), (side, side)).inflate(-2, -2)
        pygame.draw.rect(surface, getattr(COLOURS, _FILLS.get(mark, "panel")), square, border_radius=side // 10)
        cross = square.inflate(-side // 2, -side // 2)
        if mark == "x":
            for ends in ((cross.topleft, cross.bottomright), (cross.topright, cross.bottomleft)):
                pygame.draw.aaline(surface, COLOURS.bad, *ends, max(side // 14, 1))
        elif cell == player:
            pygame.draw.aacircle(surface, COLOURS.robot, square.center, side / 3)
        elif policy is not None and mark in ".S":
            down, across = MOVES[policy[cell]]
            shape = np.array([(0.22, 0), (-0.16, 0.17), (-0.07, 0), (-0.16, -0.17)])
            arrow = shape @ [[across, down], [-down, across]] * side + square.center
            pygame.draw.polygon(
                surface, COLOURS.accent if marked is not None and marked[cell] else COLOURS.faint, arrow.tolist()
            )
