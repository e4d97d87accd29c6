"""Where the tracked people will be, and the chance of touching them.

People are expected to keep their velocities, ever less surely, and not to give way.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper
from core.geometry import relative
from core.simd import WIDTH, Lanes, aligned_zeros, maximum, minimum, sqrt
from core.trigonometry import cos_sin
from robot.clearance import FAR
from robot.perception.people.tracks import TRACKS, is_within
from robot.perception.surroundings import CAPACITY

# The rows of a forecast, in the robot's frame. BLUR is the standard deviation of a place now, and SPREAD the m/s by
# which it grows. STRAY is the more that comes of having been out of sight, and BELIEF how surely this is a person.
X, Y, VX, VY, RADIUS, BLUR, SPREAD, STRAY, BELIEF = range(9)


class Doubt(NamedTuple):
    """Chosen on zara01, alone and laid over itself, and among generated people."""

    blur: float = 0.08  # m
    spread: float = 0.03  # m/s
    spread_by_speed: float = 0.08  # more for each m/s of theirs
    spread_by_filter: float = 0.1  # and for each m/s of the filter's own standard deviation
    straying: float = 0.08  # m/s more while out of sight, for each m/s of theirs
    suspicion: float = 0.15  # the belief in something of a leg's size that has not been seen to move
    tail: float = 0.35  # how fast the chance of a touch falls off with the gap
    depth: float = 0.15  # how much worse a touch is for each deviation deeper, so that the robot seeks the least


@helper
def forecast_people(
    tracks: np.ndarray, reading: np.void, seconds: float, reach: float, doubt: Doubt, forecast: np.ndarray
) -> int:
    """Fill `forecast` with those who may come within `reach` metres in so many seconds. Returns how many."""
    count, (cos, sin) = 0, cos_sin(reading["heading"])
    for track in tracks:
        if not (track["heeded"] or (track["sightings"] > 2 and not track["unseen"])):
            continue
        x, y = relative(track["x"], track["y"], reading)
        vx, vy = track["vx"] * cos + track["vy"] * sin, track["vy"] * cos - track["vx"] * sin
        vx, vy = vx * track["heeded"], vy * track["heeded"]
        speed = math.sqrt(vx * vx + vy * vy)
        soonest = min(max(-(x * vx + y * vy) / (speed * speed + 1e-9), 0), seconds)
        if math.hypot(x + vx * soonest, y + vy * soonest) < reach + 1:
            spread = doubt.spread + doubt.spread_by_speed * speed + doubt.spread_by_filter * math.sqrt(track["vv"])
            spread *= track["heeded"]
            forecast[X, count], forecast[Y, count], forecast[VX, count], forecast[VY, count] = x, y, vx, vy
            forecast[RADIUS, count], forecast[SPREAD, count] = track["radius"], spread
            forecast[BLUR, count] = doubt.blur * (1 if track["heeded"] else 0.5)
            forecast[STRAY, count] = (spread + doubt.straying * speed) * track["unseen"]
            forecast[BELIEF, count], count = 1 if track["heeded"] else doubt.suspicion, count + 1
    for i in range(count, -(-count // WIDTH) * WIDTH):
        forecast[X, i], forecast[BLUR, i], forecast[BELIEF, i] = FAR, doubt.blur, 0
    return count


@helper
def least_square(x: Lanes, y: Lanes, by_x: Lanes, by_y: Lanes) -> Lanes:
    """The least squared length of an offset (x, y) that changes by (by_x, by_y), once it has begun to."""
    share = minimum(maximum((0 - x * by_x - y * by_y) / (by_x * by_x + by_y * by_y + 1e-9), 0.3), 1)
    x, y = x + by_x * share, y + by_y * share
    return x * x + y * y


@helper
def chance_of_touching(square: Lanes, contact: Lanes, sigma: Lanes, doubt: Doubt) -> Lanes:
    """Roughly, for a pass at a squared distance that is in doubt by `sigma`, if `contact` metres is a touch."""
    gap = (sqrt(square) - contact) / sigma
    outside = maximum(gap + 0.5, 0)
    bell = 1 / (1 + outside * outside * doubt.tail)  # its cube is a bell with long tails
    return (bell * bell * bell + maximum(0 - gap, 0) * doubt.depth) * (contact / (contact + sigma))


@helper
def walls_without(
    forecast: np.ndarray, people: int, points: np.ndarray, count: int, apart: float, discs: np.ndarray,
    walls: np.ndarray,
) -> int:  # fmt: skip
    """Copy the points that are on nobody into `walls`, each `apart` from the one before. Returns how many."""
    for i in range(people):
        discs[i, 0], discs[i, 1] = forecast[X, i], forecast[Y, i]
        discs[i, 2] = (forecast[RADIUS, i] + 0.1) * (forecast[BELIEF, i] == 1)
    kept, last_x, last_y = 0, FAR, FAR
    for i in range(count):
        x, y = points[0, i], points[1, i]
        if (x - last_x) ** 2 + (y - last_y) ** 2 >= apart * apart and not is_within(discs[:people], x, y):
            walls[0, kept], walls[1, kept], last_x, last_y, kept = x, y, x, y, kept + 1
    for i in range(kept, -(-kept // WIDTH) * WIDTH):
        walls[0, i] = walls[1, i] = FAR
    return kept


def new_scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `forecast`, `discs` and `walls` that the helpers fill."""
    return aligned_zeros(BELIEF + 1, TRACKS), np.zeros((TRACKS, 3)), aligned_zeros(2, CAPACITY)
