"""Prediction: where a tracked walker may go, as sixteen weighted futures in the robot's frame, one in each SIMD lane.

Each future sets off at its own angle to the walker's course, slides along walls, and veers a little from the robot,
as in Helbing and Molnár's social force model (1995). The constants were chosen on validation maps.
"""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import relative
from core.simd import WIDTH, Lanes, load, maximum, sqrt, store, total, where
from core.trigonometry import cos_sin, direction
from robot.perception.assumptions import FASTEST, PERSONAL_SPACE, SLOWEST, WALKER_RADIUS
from robot.perception.binning import depth_behind
from robot.perception.nearby_walls import CONCERN, from_nearest
from robot.perception.tracking import is_walker

STEPS = 8  # strides that it looks ahead
# The rows of a forecast. From STRIDES on come x and y of each period's stride at full pace.
X, Y, WEIGHT, STRIDES = range(4)
ROWS = STRIDES + 2 * STEPS
VEER = 0.4
_TURNS = np.array([0, *np.outer([0.18, 0.4, 0.65, 0.95, 1.35, 1.85, 2.45], [1, -1]).ravel(), math.pi])
_WIDTHS = np.gradient(np.sort(_TURNS))[_TURNS.argsort().argsort()]  # of the angles that each stands for


@helper
def pace_share(x: Lanes, y: Lanes, stride_x: Lanes, stride_y: Lanes) -> Lanes:
    """A walker at (x, y) from the robot slows to half if it is near, and heading for it."""
    return where((x * stride_x + y * stride_y < 0) & (x * x + y * y < PERSONAL_SPACE * PERSONAL_SPACE), 0.5, 1.0)


@helper
def _unit(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    scale = 1 / sqrt(x * x + y * y + 1e-9)
    return x * scale, y * scale


@helper
def _shortfall(x: Lanes, y: Lanes, length: float) -> Lanes:
    """The multiple of (x, y) to add to it, to make it at least `length` long."""
    return maximum(length / sqrt(x * x + y * y + 1e-6) - 1, 0)


@helper
def _spread(track: np.void, tracks: np.ndarray) -> float:
    """Radians by which a walker may turn: more if it is new, has been erratic, has company or is out of sight."""
    if math.hypot(track["vx"], track["vy"]) < 0.1:
        return 9.0
    if track["detections"] == 1:
        return 0.8
    company = False
    for other in tracks:
        gap = math.hypot(other["x"] - track["x"], other["y"] - track["y"])
        company |= is_walker(other) and 0 < gap < PERSONAL_SPACE + 0.3
    return float(0.15 + 0.4 * track["erratic"] + 0.3 * company + 0.05 * track["unseen_for"])


@helper
def _walk(walls: np.ndarray, stride: float, unseen: int, contact: float, out: np.ndarray) -> None:
    """Fill in the strides, from the first one's direction, and move the start on over the `unseen` periods."""
    x, y = load(out, X * WIDTH), load(out, Y * WIDTH)
    wish_x, wish_y = load(out, STRIDES * WIDTH), load(out, (STRIDES + 1) * WIDTH)
    for step in range(-unseen, STEPS):
        if step == 0:
            store(out, X * WIDTH, x)
            store(out, Y * WIDTH, y)
        push = _shortfall(x, y, PERSONAL_SPACE) * VEER
        way_x, way_y = _unit(wish_x + (x - y * 0.5) * push, wish_y + (y + x * 0.5) * push)
        length, to_x, to_y = pace_share(x, y, way_x, way_y) * stride, x, y
        for _ in range(2):  # a whole stride could jump a wall
            to_x, to_y = to_x + way_x * length * 0.5, to_y + way_y * length * 0.5
            away_x, away_y = from_nearest(walls, to_x, to_y)
            push = _shortfall(away_x, away_y, WALKER_RADIUS + 0.04)
            to_x, to_y = to_x + away_x * push, to_y + away_y * push
        went_x, went_y = (to_x - x) / length, (to_y - y) / length
        wish_x, wish_y = _unit(wish_x + went_x - way_x, wish_y + went_y - way_y)
        outside = 1 + _shortfall(to_x, to_y, contact + 0.055)  # it does not walk through the robot
        x, y = to_x * outside, to_y * outside
        if step >= 0:
            store(out, (STRIDES + 2 * step) * WIDTH, went_x * stride)
            store(out, (STRIDES + 2 * step + 1) * WIDTH, went_y * stride)


@helper
def predict(
    track: np.void, tracks: np.ndarray, reading: np.void, bins: np.ndarray, angles: np.ndarray, max_range: float,
    walls: np.ndarray, radius: float, period: float, out: np.ndarray,
) -> bool:  # fmt: skip
    """Fill (ROWS, WIDTH) `out` with the futures of one of `tracks`. Returns whether it is of any concern."""
    unseen, is_new = integer(track["unseen_for"]), track["detections"] == 1
    if not (is_walker(track) or (is_new and not unseen)):
        return False
    seconds = unseen * period
    x, y = relative(track["x"] - track["vx"] * seconds, track["y"] - track["vy"] * seconds, reading)
    if math.hypot(x, y) > CONCERN + seconds * FASTEST / 2:
        return False
    heading, speed = direction(track["vx"], track["vy"]) - reading["heading"], math.hypot(track["vx"], track["vy"])
    cos, sin = cos_sin(heading)
    slowed = x * cos + y * sin < 0 and math.hypot(x, y) + speed * period < PERSONAL_SPACE + 0.15
    pace = (SLOWEST + FASTEST) / 2 if is_new else min(max(track["pace"], speed * (1 + slowed), SLOWEST), FASTEST)
    spread = _spread(track, tracks)
    for i in range(WIDTH):
        out[STRIDES, i], out[STRIDES + 1, i] = cos_sin(heading + _TURNS[i])
        out[X, i], out[Y, i], out[WEIGHT, i] = x, y, _WIDTHS[i] / (1 + (_TURNS[i] / spread) ** 2)
    whole = total(load(out, WEIGHT * WIDTH))
    _walk(walls, pace * period, unseen, radius + WALKER_RADIUS, out)
    for i in range(WIDTH if unseen else 0):  # it is not where it would have been seen
        out[WEIGHT, i] *= depth_behind(bins, angles, max_range, out[X, i], out[Y, i]) < -WALKER_RADIUS - 0.08
    weights = load(out, WEIGHT * WIDTH)
    belief = (1.0 if is_walker(track) else 0.5) / (0.7 * total(weights) + 0.3 * whole)
    store(out, WEIGHT * WIDTH, weights * belief)
    return bool(total(weights) > 1e-3)
