"""The walls round a robot, also where it cannot see them now: behind it, behind a walker, or in a blind sector.

`walls` is (2, SECTORS): x and y, in the robot's frame, of the nearest wall in each sector.
"""

import math

import numpy as np

from core.compiling import helper
from core.geometry import relative
from core.simd import WIDTH, Lanes, load, minimum, repeat, smallest, store, where
from core.trigonometry import cos_sin, direction
from robot.perception.assumptions import WALKER_RADIUS
from robot.perception.binning import depth_behind
from robot.perception.tracking import is_walker

CONCERN = 3.5  # m; what is farther is ignored
SECTORS = 128
NOWHERE = 1e3


@helper
def _keep_nearest(walls: np.ndarray, x: float, y: float) -> None:
    sector = int((direction(x, y) / (2 * math.pi) + 1) * SECTORS) % SECTORS
    if x * x + y * y < min(walls[0, sector] ** 2 + walls[1, sector] ** 2, CONCERN * CONCERN):
        walls[0, sector], walls[1, sector] = x, y


@helper
def recall_walls(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, max_range: float, reading: np.void,
    tracks: np.ndarray,
    memory: np.ndarray, walls: np.ndarray,
) -> None:  # fmt: skip
    """Fill `walls` from the scan less its walkers, and from `memory` where the scan cannot see.

    `memory` gets the same points, in the frame of the pose.
    """
    for i in range(SECTORS):
        walls[0, i] = walls[1, i] = NOWHERE
    for i in range(len(bins)):
        if bins[i] < min(CONCERN, max_range):
            _keep_nearest(walls, bins[i] * directions[i, 0], bins[i] * directions[i, 1])
    for track in tracks:
        if is_walker(track) and not track["unseen_for"]:
            x, y = relative(track["x"], track["y"], reading)
            for i in range(0, SECTORS, WIDTH):
                dx, dy = load(walls, i) - x, load(walls, SECTORS + i) - y
                store(walls, i, where(dx * dx + dy * dy < (WALKER_RADIUS + 0.1) ** 2, NOWHERE, load(walls, i)))
    for i in range(SECTORS):
        x, y = relative(memory[0, i], memory[1, i], reading)
        if x * x + y * y < CONCERN * CONCERN and depth_behind(bins, angles, max_range, x, y) < -WALKER_RADIUS:
            _keep_nearest(walls, x, y)
    cos, sin = cos_sin(reading["heading"])
    for i in range(SECTORS):
        memory[0, i] = reading["x"] + walls[0, i] * cos - walls[1, i] * sin
        memory[1, i] = reading["y"] + walls[0, i] * sin + walls[1, i] * cos


@helper
def clearance_squared(walls: np.ndarray, x: float, y: float) -> float:
    least = repeat(NOWHERE)
    for i in range(0, SECTORS, WIDTH):
        dx, dy = load(walls, i) - x, load(walls, SECTORS + i) - y
        least = minimum(least, dx * dx + dy * dy)
    return float(smallest(least))


@helper
def from_nearest(walls: np.ndarray, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Each point's offset from the wall that is nearest to it."""
    least = away_x = away_y = repeat(NOWHERE)
    for i in range(SECTORS):
        if walls[0, i] != NOWHERE:
            dx, dy = x - walls[0, i], y - walls[1, i]
            square = dx * dx + dy * dy
            away_x, away_y = where(square < least, dx, away_x), where(square < least, dy, away_y)
            least = minimum(least, square)
    return away_x, away_y
