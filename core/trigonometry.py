"""Trigonometry that the compiler can inline. The `trigonometry` benchmark shows what it saves."""

import math

import numpy as np

from core.compiling import helper
from core.simd import Lanes, absolute, maximum, minimum, where

# Taylor series, highest power first, good to 1e-14 over the reduced ranges.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(7, -1, -1))
_ARCTANGENT = tuple((-1) ** n / (2 * n + 1) for n in range(3, -1, -1))
_KNOTS = 32
_KNOT_ANGLES = np.arctan(np.arange(_KNOTS + 1) / _KNOTS)


@helper
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@helper
def cos_sin(angle: float) -> tuple[float, float]:
    quarters = np.rint(angle * (2 / math.pi))
    rest, quadrant = angle - quarters * (math.pi / 2), int(quarters)
    cos, sin = _polynomial(_COSINE, rest * rest), rest * _polynomial(_SINE, rest * rest)
    cos, sin = (sin if quadrant & 1 else cos), (cos if quadrant & 1 else sin)
    return cos * (1 - ((quadrant + 1) & 2)), sin * (1 - (quadrant & 2))


@helper
def direction(x: float, y: float) -> float:
    """atan2(y, x), for finite x and y."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-300)
    knot = int(ratio * _KNOTS + 0.5)
    rest = (ratio - knot / _KNOTS) / (1 + ratio * (knot / _KNOTS))
    angle = _KNOT_ANGLES[np.uint64(knot)] + rest * _polynomial(_ARCTANGENT, rest * rest)
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@helper
def turns(x: Lanes, y: Lanes) -> Lanes:
    """The direction of (x, y) in turns, from 0 to 1 (Abramowitz and Stegun, 4.4.49)."""
    ax, ay = absolute(x), absolute(y)
    t = minimum(ax, ay) / maximum(maximum(ax, ay), 1e-20)
    s = t * t
    high = ((0.0028662257 * s - 0.0161657367) * s + 0.0429096138) * s - 0.0752896400
    low = ((0.1065626393 * s - 0.1420889944) * s + 0.1999355085) * s - 0.3333314528
    angle = t * (1 + s * (low + high * (s * s) * (s * s))) * (0.5 / math.pi)
    angle = where(ay > ax, 0.25 - angle, angle)
    angle = where(x < 0, 0.5 - angle, angle)
    return where(y < 0, 1 - angle, angle)
