"""The scan as a few points around the robot."""

import math

import numpy as np

from core.compiling import helper


@helper
def nearby_points(bins: np.ndarray, directions: np.ndarray, within: float, points: np.ndarray) -> int:
    """Write the nearest return of every three bins, if it is `within` so many metres. Returns how many."""
    count = 0
    for first in range(0, len(bins), 3):
        nearest = first
        for i in range(first + 1, min(first + 3, len(bins))):
            nearest = i if bins[i] < bins[nearest] else nearest
        if bins[nearest] < within:
            points[count, 0], points[count, 1] = (
                bins[nearest] * directions[nearest, 0],
                bins[nearest] * directions[nearest, 1],
            )
            count += 1
    return count


@helper
def free_run(points: np.ndarray, count: int, dx: float, dy: float, radius: float, most: float) -> float:
    """How far, up to `most`, a disc can go straight along the unit vector (dx, dy)."""
    for i in range(count):
        ahead, aside = points[i, 0] * dx + points[i, 1] * dy, points[i, 0] * dy - points[i, 1] * dx
        if ahead > 0 and abs(aside) < radius:
            most = min(most, ahead - math.sqrt(radius * radius - aside * aside))
    return max(most, 0.0)
