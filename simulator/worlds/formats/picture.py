"""A plain picture of a floor plan, or the image of a ROS map."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.errors import NeedsScaleError, blame
from simulator.worlds.formats import ros
from simulator.worlds.formats.drawn import plan_world
from simulator.worlds.formats.drawn.ink import dark_on_light, erase_marks, find_ink
from simulator.worlds.formats.images import read_image
from simulator.worlds.world import World

SAVERS_FREE = 254


def read(path: Path, scale: float | None) -> World:
    brightness, opacity = read_image(path)
    for settings in (path.with_suffix(".yaml"), path.with_suffix(".yml")):
        named = ros.image_of(settings) if settings.is_file() else None
        if named and (named.samefile(path) or (scale is None and read_image(named)[0].shape == brightness.shape)):
            with blame(settings.name):
                world = ros.read(settings, scale, path)
            return replace(world, notes=(*world.notes, f"Its scale and origin are those of {settings.name}."))
    if scale is None:
        raise NeedsScaleError("pixel", brightness.shape[1])
    notes = []
    ink = find_ink(dark_on_light(brightness, opacity, scale), scale)
    if path.suffix.lower() == ".pgm" or (brightness.max() == SAVERS_FREE and len(np.unique(brightness[::3, ::3])) < 4):
        for grey in ros.UNKNOWN_GREYS:  # an occupancy map that has lost its YAML file
            ink |= brightness == grey
    elif marks := erase_marks(ink, scale):
        notes.append(f"Left out: {marks} small, thin mark{'s' * (marks > 1)}, such as dashes and letters.")
    return plan_world(path.stem, ~ink, (ink.shape[1] * scale, ink.shape[0] * scale), notes)
