"""Plane geometry: angles, frames, arcs and grid neighbours."""

import math

import numpy as np

from core.compiling import helper
from core.trigonometry import cos_sin

NEVER = math.inf


@helper
def along_arc(x: float, y: float, heading: float, length: float, turn: float) -> tuple[float, float, float]:
    """The pose after driving `length` metres while turning `turn` radians."""
    half = turn / 2
    chord = length * cos_sin(half)[1] / half if abs(half) > 1e-9 else length
    cos, sin = cos_sin(heading + half)
    return x + chord * cos, y + chord * sin, heading + turn


@helper
def distance_driven(u: float, k: float) -> float:
    """Metres along an arc of curvature k, from its parameter u = (2 / k) tan(k s / 2)."""
    return 2 * math.atan(k * u / 2) / k if abs(k) > 1e-9 and u < NEVER else u


@helper
def meet_circle(k: float, cx: float, cy: float, radius: float) -> float:
    """The u at which an arc from the origin, heading along +x, first lies within `radius` of (cx, cy)."""
    c = cx * cx + cy * cy - radius * radius
    if c <= 0:
        return 0.0
    discriminant = cx * cx - (1 - cy * k + c * k * k / 4) * c
    if discriminant < 0:
        return NEVER
    q = cx + math.sqrt(discriminant)
    return c / q if q > 0 else NEVER


@helper
def wrap(angle: float) -> float:
    """The same angle, from -π to π."""
    return float(angle - 2 * math.pi * np.floor(angle * (0.5 / math.pi) + 0.5))


@helper
def relative(x: float, y: float, pose: np.void) -> tuple[float, float]:
    """A point in the frame of `pose`."""
    cos, sin = cos_sin(pose["heading"])
    dx, dy = x - pose["x"], y - pose["y"]
    return dx * cos + dy * sin, dy * cos - dx * sin


def rotation(angle: float) -> np.ndarray:
    """(2, 2) such that `points @ rotation(angle)` turns points anticlockwise."""
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


# Eight neighbours anticlockwise, then the knight's move between each of them and the next.
STEP_X = np.array([1, 1, 0, -1, -1, -1, 0, 1, 2, 1, -1, -2, -2, -1, 1, 2])
STEP_Y = np.array([0, 1, 1, 1, 0, -1, -1, -1, 1, 2, 2, 1, -1, -2, -2, -1])


def arc_poses(speed: np.ndarray | float, turn_rate: np.ndarray | float, seconds: np.ndarray) -> np.ndarray:
    """(..., 3) x, y and heading after driving an exact arc from the origin, facing +x."""
    half_turn = turn_rate * seconds / 2
    chord = speed * seconds * np.sinc(half_turn / np.pi)
    return np.stack([chord * np.cos(half_turn), chord * np.sin(half_turn), 2 * half_turn], axis=-1)
