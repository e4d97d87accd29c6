"""Reads a floor plan as a person does, from what it looks like. Pictures and SVG drawings both end here."""

import numpy as np

from simulator.worlds.formats.drawn.doors import open_swings
from simulator.worlds.formats.images import border_share
from simulator.worlds.tracing import trace
from simulator.worlds.world import World, corners


def plan_world(name: str, free: np.ndarray, size: tuple[float, float], notes: list[str]) -> World:
    """The world of a (rows, columns) grid that is `size` metres wide and high, with its door swings opened."""
    stretch = np.divide(size, free.shape[::-1])
    cell = float(stretch.mean())

    def rings() -> tuple[np.ndarray, ...]:
        # Fine grids can spare a whole cell, which straightens their staircases.
        return trace(free, 1.0, turn=np.diag(stretch), tolerance=0.9 if cell < 0.012 else 0.5)

    outlines = rings()
    if doors := open_swings(free, cell, outlines):
        outlines, notes = rings(), [*notes, f"{doors} door swing{'s are' if doors > 1 else ' is'} opened."]
    return World(name, outlines, page=corners(0, 0, *size) if border_share(free) > 0.02 else None, notes=tuple(notes))
