"""Turns a grid of free cells, or Shapely areas, into a world's rings."""

import contourpy
import numpy as np
import shapely

from simulator.errors import UserError
from simulator.world import MAX_OBSTACLES

TOLERANCE = 0.5  # cells that a simplified wall may stray
MAX_BOUNDARY_CELLS = 10 * MAX_OBSTACLES


def trace(free: np.ndarray, cell: float) -> tuple[np.ndarray, ...]:
    """Rings around the true cells of (rows, columns) `free`, whose cell [0, 0] has its lower left at the origin.

    Every ring stays closed, so simplifying cannot open a gap. Solid cells that touch only at a
    corner stay joined.
    """
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    if not len(rows):
        return ()
    grid = np.pad(free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    if np.count_nonzero(grid[1:] != grid[:-1]) + np.count_nonzero(grid[:, 1:] != grid[:, :-1]) > MAX_BOUNDARY_CELLS:
        raise UserError("the image is too speckled to be a floor plan. Clean it, or check its thresholds.")
    # Just above one half, so that a saddle counts as solid.
    (points,), (offsets,) = contourpy.contour_generator(z=grid, line_type="ChunkCombinedOffset").lines(0.501)
    rings = shapely.linearrings(points, indices=np.repeat(np.arange(len(offsets) - 1), np.diff(offsets)))
    rings = shapely.simplify(rings, TOLERANCE, preserve_topology=True)
    return _to_arrays(rings, (columns[0] - 0.5, rows[0] - 0.5), cell)


def outline(area: shapely.Geometry) -> tuple[np.ndarray, ...]:
    """The rings of a Shapely area of floor."""
    return _to_arrays(shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area))), (0.0, 0.0), 1.0)


def _to_arrays(rings: np.ndarray, offset: tuple[float, float], scale: float) -> tuple[np.ndarray, ...]:
    points = (shapely.get_coordinates(rings) + offset) * scale
    stops = shapely.get_num_coordinates(rings).cumsum().tolist()
    return tuple(points[start : stop - 1] for start, stop in zip([0, *stops], stops, strict=False))
