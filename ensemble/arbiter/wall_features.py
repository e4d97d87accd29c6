"""Walls and floor, measured in a ring of sixteen directions from a pose near the robot."""

import math

import numpy as np

from core.compiling import helper, integer
from core.simd import WIDTH, Lanes, lane, load, maximum, minimum, repeat, sqrt, store, where
from core.trigonometry import cos_sin
from ensemble.arbiter.floor_memory import AGES, SEEN, TRODDEN, cell_at
from robot.perception.nearby_walls import NOWHERE, SECTORS, from_nearest

RUNS, ROOM, UNSEEN, TRAFFIC, SURROUNDINGS = (WIDTH * i for i in (0, 2, 3, 6, 8))  # where each part begins; the end
SIGHT_RINGS, TRAFFIC_RINGS = (0.6, 1.1, 1.8), (0.8, 1.8)  # m
RING, BETWEEN, PROBES = range(3)
_TURN = np.arange(WIDTH) / WIDTH * 2 * math.pi
# The room is measured at the pose, about where each next arc would end, and at eight points farther off.
_PROBE_BEARINGS = np.array([0, *np.radians([-20, -14, -7, 0, 7, 14, 20]), *_TURN[::2]])
_PROBE_DISTANCES = np.array([0, 0.15, 0.2, 0.25, 0.3, 0.25, 0.2, 0.15, *[0.55] * 8])
# (3, 2, WIDTH) x and y of RING's directions, of those BETWEEN them, and of the PROBES.
_POLAR = ((_TURN, 1), (_TURN + math.pi / WIDTH, 1), (_PROBE_BEARINGS, _PROBE_DISTANCES))
PATTERNS = np.array([[size * np.cos(angles), size * np.sin(angles)] for angles, size in _POLAR])
_STALENESS = 1.5 * (1 - 0.7 ** np.arange(AGES))
_FRESHNESS = 1.5 * (0.93 ** np.arange(AGES) - 0.93 ** (AGES - 1))


@helper
def turned(patterns: np.ndarray, which: int, heading: float) -> tuple[Lanes, Lanes]:
    x, y, (cos, sin) = load(patterns, 2 * which * WIDTH), load(patterns, (2 * which + 1) * WIDTH), cos_sin(heading)
    return x * cos - y * sin, x * sin + y * cos


@helper
def _free_runs(walls: np.ndarray, pose: np.ndarray, along_x: Lanes, along_y: Lanes, radius: float) -> Lanes:
    """Metres that a disc can go in each direction. Its front is taken for a parabola, which spares a root."""
    run = repeat(NOWHERE)
    for i in range(SECTORS):
        if walls[0, i] != NOWHERE:
            dx, dy = walls[0, i] - pose[0], walls[1, i] - pose[1]
            ahead, aside = along_x * dx + along_y * dy, along_x * dy - along_y * dx
            overlap = radius * radius - aside * aside
            run = minimum(run, where((overlap > 0) & (ahead > 0), ahead - overlap * (1 / radius), NOWHERE))
    return maximum(run, 0)


@helper
def describe_walls(
    walls: np.ndarray, pose: np.ndarray, radius: float, noise: float, patterns: np.ndarray, out: np.ndarray
) -> None:
    """RUNS and ROOM. Both grow as walls come nearer. Noise makes the guard want more room."""
    for which in range(BETWEEN + 1):
        along_x, along_y = turned(patterns, which, pose[2])
        store(out, RUNS + which * WIDTH, 1 / (0.4 + _free_runs(walls, pose, along_x, along_y, radius)) - 0.5)
    x, y = turned(patterns, integer(PROBES), pose[2])
    away_x, away_y = from_nearest(walls, x + pose[0], y + pose[1])
    room = sqrt(away_x * away_x + away_y * away_y) - (radius + 2.5 * noise)
    store(out, ROOM, 0.3 / (maximum(room, -0.05) + 0.15) - 0.4)


@helper
def describe_floor(
    stamps: np.ndarray, clock: int, reading: np.void, pose: np.ndarray, patterns: np.ndarray, out: np.ndarray
) -> None:
    """UNSEEN, which grows while a place is out of sight, and TRAFFIC, which fades after a walker has been there."""
    (along_x, along_y), (cos, sin) = turned(patterns, integer(RING), pose[2]), cos_sin(reading["heading"])
    for ring, size in enumerate(SIGHT_RINGS + TRAFFIC_RINGS):
        ahead, aside = along_x * size + pose[0], along_y * size + pose[1]
        x, y = ahead * cos - aside * sin + reading["x"], ahead * sin + aside * cos + reading["y"]
        layer, values = (SEEN, _STALENESS) if ring < len(SIGHT_RINGS) else (TRODDEN, _FRESHNESS)
        for i in range(WIDTH):
            age = clock - stamps[layer, cell_at(lane(x, i), lane(y, i))]
            out[UNSEEN + ring * WIDTH + i] = values[min(age, AGES - 1)]
