"""A world, or a user's files, as the map that a robot is given beforehand."""

from pathlib import Path

import numpy as np
import shapely

from core.errors import blame
from robot.prior_map import PriorMap
from simulator.worlds.formats import load_map
from simulator.worlds.formats.ros import read_mask
from simulator.worlds.world import World


def prior_map_of(world: World, spacing: float) -> PriorMap:
    """The world's outlines, in points at most `spacing` metres apart."""
    discs = shapely.buffer(shapely.points(world.circles[:, :2]), world.circles[:, 2], quad_segs=3)
    lines = [*shapely.linestrings(world.segments.reshape(-1, 2, 2)), *discs]
    return PriorMap(shapely.get_coordinates(shapely.segmentize(lines, spacing)))


def load_prior_map(source: str | Path | None, keep_out: str | Path | None = None) -> PriorMap:
    """From any map, and the YAML file of a Nav2 keep-out mask. Either may be None."""
    prior = prior_map_of(load_map(source), 0.05) if source else PriorMap(np.zeros((0, 2)))
    if keep_out:
        with blame(keep_out):
            cells, resolution = read_mask(Path(keep_out))
        return prior._replace(keep_out=cells, resolution=resolution)
    return prior
