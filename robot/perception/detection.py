"""Detection: finds walker-sized discs in one scan, by fitting a circle of known radius at each jump in range."""

import math

import numpy as np

from core.compiling import helper, record
from core.geometry import relative
from core.trigonometry import cos_sin
from robot.perception.assumptions import WALKER_RADIUS
from robot.perception.binning import EDGE, bin_at, depth_behind

# A detection, in the odometry's frame:
#   showing  the share of the disc's width that the scan shows
#   side     which side of it shows, left being positive
#   arrived  the share of its returns that lie where the last scan saw open floor
#   stayed   the share that lie where it saw a surface
#   round    whether it clearly is a disc
DETECTION = record("x y showing side arrived stayed", "", "round")
FARTHEST = 5.0  # m
LEAST_SHOWING = 0.15
SAMPLES = 16  # of a near disc's returns, at least, are used


@helper
def span(angles: np.ndarray, x: float, y: float) -> tuple[int, int]:
    """The first and past-the-last bin of a disc at (x, y), which may lie outside the scan."""
    ratio = min(WALKER_RADIUS / math.sqrt(x * x + y * y), 0.7)
    middle, half = bin_at(angles, x, y), int(ratio * (1 + ratio * ratio / 6) / (angles[1] - angles[0]))
    return middle - half, middle + half + 1


@helper
def _fit(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, x: float, y: float, tolerance: float
) -> tuple[float, float]:
    """Move a centre by damped Gauss-Newton steps, heeding the returns ever nearer to the circle."""
    for slack in (0.08, 0.03, 0.0):
        first, stop = span(angles, x, y)
        xx = yy = 0.3
        xy = pull_x = pull_y = 0.0
        for i in range(max(first - 1, 0), min(stop + 1, len(bins)), 1 + (stop - first) // SAMPLES):
            dx, dy = bins[i] * directions[i, 0] - x, bins[i] * directions[i, 1] - y
            gap = math.sqrt(dx * dx + dy * dy) + 1e-9
            if abs(gap - WALKER_RADIUS) < tolerance + slack and dx * x + dy * y < 0:
                dx, dy = dx / gap, dy / gap
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                pull_x, pull_y = pull_x + dx * (gap - WALKER_RADIUS), pull_y + dy * (gap - WALKER_RADIUS)
        determinant = xx * yy - xy * xy
        x, y = x + (yy * pull_x - xy * pull_y) / determinant, y + (xx * pull_y - xy * pull_x) / determinant
    return x, y


@helper
def inspect(
    bins: np.ndarray, before: np.ndarray, angles: np.ndarray, directions: np.ndarray, max_range: float, noise: float,
    reading: np.void, last_reading: np.void, x: float, y: float, found: np.ndarray, count: int,
) -> int:  # fmt: skip
    """If a new disc fits near (x, y) in the robot's frame, add it to the `count` in `found`. Returns the count.

    `before` is the last scan, taken at the pose of `last_reading`.
    """
    tolerance, (cos, sin) = 0.015 + 1.5 * noise, cos_sin(reading["heading"])
    for known in found[:count]:
        dx, dy = reading["x"] + x * cos - y * sin - known["x"], reading["y"] + x * sin + y * cos - known["y"]
        if known["round"] and dx * dx + dy * dy < WALKER_RADIUS * WALKER_RADIUS:
            return count
    x, y = _fit(bins, angles, directions, x, y, tolerance)
    world_x, world_y = reading["x"] + x * cos - y * sin, reading["y"] + x * sin + y * cos
    first, stop = span(angles, x, y)
    on = through = total = 0
    error = side = arrived = stayed = 0.0
    for i in range(first, stop, 1 + (stop - first) // SAMPLES):
        total += 1
        if not (0 <= i < len(bins) and bins[i] < max_range):
            continue
        px, py = bins[i] * directions[i, 0], bins[i] * directions[i, 1]
        miss = math.sqrt((px - x) ** 2 + (py - y) ** 2) - WALKER_RADIUS
        behind = (px - x) * x + (py - y) * y > tolerance * bins[i]
        if abs(miss) < tolerance and not behind:
            on, error, side = on + 1, error + miss * miss, side + (2 * i - first - stop + 1) / (stop - first)
            px, py = relative(reading["x"] + px * cos - py * sin, reading["y"] + px * sin + py * cos, last_reading)
            depth = depth_behind(before, angles, max_range, px, py)
            arrived, stayed = arrived + (depth > tolerance + 0.04), stayed + (abs(depth) < tolerance + 0.04)
        elif behind or miss < 0:
            through += abs(directions[i, 0] * y - directions[i, 1] * x) < 0.8 * WALKER_RADIUS
    if on < max(LEAST_SHOWING * total, 3) or through > 0.1 * on:
        return count
    at = count
    for i in range(count):
        if (found[i]["x"] - world_x) ** 2 + (found[i]["y"] - world_y) ** 2 < 2 * WALKER_RADIUS * WALKER_RADIUS:
            at = i if found[i]["showing"] < on / total else len(found)
    if at == len(found):
        return count
    detection = found[at]
    detection["x"], detection["y"], detection["showing"], detection["side"] = world_x, world_y, on / total, side / on
    detection["arrived"], detection["stayed"] = arrived / on, stayed / on
    detection["round"] = on > 0.75 * total and error < on * (0.005 + 0.7 * noise) ** 2
    return max(count, at + 1)


@helper
def from_silhouette(bins: np.ndarray, angles: np.ndarray, i: int, inwards: int) -> tuple[float, float]:
    """The centre of a disc whose outline is at bin `i` and which extends `inwards` (±1). (0, 0) if none could."""
    spacing = angles[1] - angles[0]
    if not (0 <= i - inwards < len(bins) and bins[i] < FARTHEST and bins[i - inwards] > bins[i] + EDGE):
        return 0.0, 0.0
    inside = i + inwards * max(int(0.3 * WALKER_RADIUS / (bins[i] * spacing)), 2)
    if not (0 <= inside < len(bins) and -1.2 * WALKER_RADIUS < bins[inside] - bins[i] < 0.02):
        return 0.0, 0.0
    distance = bins[inside] + 0.8 * WALKER_RADIUS
    cos, sin = cos_sin(angles[i] + inwards * (math.asin(min(WALKER_RADIUS / distance, 1)) - spacing / 2))
    return distance * cos, distance * sin
