"""Draws the places between which robots and walkers go."""

from collections.abc import Sequence

import numpy as np

from core.errors import UserError
from simulator.worlds.floor import Floor
from simulator.worlds.roadmap import Roadmap
from simulator.worlds.world import Region

LEAST_PLACES, MOST_PLACES = 24, 96
TILES_FOR_A_PLACE = 64  # about 6 m² for the usual robot
FIELD_TILES = 2**25  # training keeps a distance field for each place, so a vast map gets few
_CANDIDATES = 40_000
_ALL_NEIGHBOURS = 0xFF


def scatter(roadmap: Roadmap, near: Sequence[Region], count: int, who: str) -> np.ndarray:
    """(count, 2) random open places in the largest connected part, of those that hold any of `near` if some do."""
    parts = {roadmap.part_at(region.x, region.y) for region in near[:LEAST_PLACES]} - {0}
    sizes = roadmap.part_sizes
    tiles = np.flatnonzero(
        roadmap.parts == (max(parts, key=lambda part: sizes[part]) if parts else max(sizes.argmax(), 1))
    )
    _require_room(tiles, who)
    open_tiles = tiles[roadmap.links[tiles] & _ALL_NEIGHBOURS == _ALL_NEIGHBOURS]
    if len(open_tiles) >= len(tiles) / 4:
        tiles = open_tiles
    chosen = np.random.default_rng([len(tiles), count]).choice(tiles, min(count, len(tiles)), replace=False)
    return np.asarray(roadmap.spots[chosen] + roadmap.corner)


def spread(roadmap: Roadmap, floor: Floor, who: str) -> np.ndarray:
    """(K, 2) places that cover the floor, each room and aisle included.

    Each seed is the tile farthest by road from those before it (Gonzalez, 1985). Seeds gather in
    corners, so each place is the open tile nearest the middle of its seed's territory.
    """
    tiles = np.flatnonzero(roadmap.parts == max(floor.main_part, 1))
    count = int(
        np.clip(min(len(tiles) // TILES_FOR_A_PLACE, FIELD_TILES // len(roadmap.parts)), LEAST_PLACES, MOST_PLACES)
    )
    if len(tiles) > _CANDIDATES:
        tiles = np.random.default_rng(0).choice(tiles, _CANDIDATES, replace=False)
    points = roadmap.spots[tiles] + roadmap.corner
    inside = ~floor.is_margin(points)
    tiles, points = tiles[inside], points[inside]
    _require_room(tiles, who)

    field = np.full(len(roadmap.links), np.inf, np.float32)
    nearest, territory = field[tiles], np.zeros(len(tiles), int)
    for seed in range(min(count, len(tiles))):
        distances = roadmap.field(tiles[[nearest.argmax()]], np.zeros(1), field)[tiles]
        territory[distances < nearest], nearest = seed, distances
    hemmed_in = 8 - np.bitwise_count(roadmap.links[tiles] & _ALL_NEIGHBOURS)
    places = []
    for seed in np.unique(territory):
        own = territory == seed
        off_centre = np.hypot(*(points[own] - points[own].mean(axis=0)).T)
        places.append(points[own][(off_centre + roadmap.tile_size * hemmed_in[own]).argmin()])
    return np.array(places)


def _require_room(tiles: np.ndarray, who: str) -> None:
    if len(tiles) < 4:
        raise UserError(f"there is no room for {who} to move. Check the map's scale.")
