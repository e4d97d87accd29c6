"""A plain picture of a floor plan: dark is wall, and light or transparent is floor."""

from pathlib import Path

import numpy as np

from simulator.errors import NeedsScaleError
from simulator.formats.images import SAVERS_UNKNOWN, read_image
from simulator.tracing import trace
from simulator.world import World

# Nearer white than black, so that a thin line which smoothing has spread over two pixels is still a wall.
DARKEST_FLOOR = 170


def read(path: Path, scale: float | None) -> World:
    brightness, opacity = read_image(path)
    if scale is None:
        raise NeedsScaleError("pixel", brightness.shape[1])
    if opacity is None:
        free = brightness >= DARKEST_FLOOR
        if path.suffix.lower() == ".pgm":  # an occupancy map that has lost its YAML file
            free &= brightness != SAVERS_UNKNOWN
    else:
        free = (255 - brightness).astype(np.uint16) * opacity <= (255 - DARKEST_FLOOR) * 255
        if free.all() and opacity.min() == 0:  # light lines on nothing
            free = opacity <= 255 - DARKEST_FLOOR
    return World(path.stem, trace(free, scale), on_page=bool(free[[0, -1]].any()))
