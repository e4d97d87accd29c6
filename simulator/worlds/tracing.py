"""Turns a grid of free cells, or Shapely areas, into a world's rings."""

import numpy as np
import shapely

from core.errors import UserError
from simulator.worlds.contours import follow_edges
from simulator.worlds.world import MAX_OBSTACLES

TOLERANCE = 0.5  # cells that a simplified wall may stray
MAX_BOUNDARY_CELLS = 4 * MAX_OBSTACLES
_SPECKLED = "the image is too speckled to be a floor plan. Clean it, or check its thresholds."


def trace(
    free: np.ndarray,
    cell: float,
    origin: tuple[float, float] = (0, 0),
    turn: np.ndarray | None = None,
    exact: bool = False,
    tolerance: float = TOLERANCE,
) -> tuple[np.ndarray, ...]:
    """Rings around the true cells of (rows, columns) `free`, whose cell [0, 0] has its lower left at `origin`.

    Every ring stays closed, so simplifying cannot open a gap. Solid cells that touch only at a
    corner stay joined. `exact` keeps every cell's corners; `turn` is a rotation about `origin`.
    """
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    if not len(rows):
        return ()
    grid = np.pad(free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    level, upright = np.count_nonzero(grid[1:] != grid[:-1]), np.count_nonzero(grid[:, 1:] != grid[:, :-1])
    if level + upright > MAX_BOUNDARY_CELLS:
        raise UserError(_SPECKLED)
    points, stops = np.empty((2 * (level + upright), 2)), np.empty(level, np.int64)
    stops = stops[: follow_edges(np.ascontiguousarray(grid).view(np.uint8), 0.01 if exact else 0.5, points, stops)]
    if 3 * len(stops) > MAX_OBSTACLES:
        raise UserError(_SPECKLED)
    rings = shapely.linearrings(
        points[: stops[-1]], indices=np.repeat(np.arange(len(stops)), np.diff(stops, prepend=0))
    )
    if not exact:
        rings = shapely.simplify(shapely.remove_repeated_points(rings), tolerance, preserve_topology=True)
    placed = (shapely.get_coordinates(rings) + np.array([columns[0], rows[0]]) - 1) * cell
    return _split(rings, (placed if turn is None else placed @ turn) + origin)


def outline(area: shapely.Geometry) -> tuple[np.ndarray, ...]:
    """The rings of a Shapely area of floor."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
    return _split(rings, shapely.get_coordinates(rings))


def area_of(ring: np.ndarray) -> shapely.Geometry:
    """What a ring encloses, as a valid Shapely area even if the ring touches itself."""
    return shapely.make_valid(shapely.polygons(ring), method="structure", keep_collapsed=False)


def _split(rings: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, ...]:
    stops = shapely.get_num_coordinates(rings).cumsum().tolist()
    return tuple(points[start : stop - 1] for start, stop in zip([0, *stops], stops, strict=False))
