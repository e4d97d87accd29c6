"""The first contact of a disc that drives along an arc, solved exactly.

The arc starts at the origin, heading along +x, with curvature k. In terms of
u = (2 / k) tan(k s / 2), where s is the distance driven, its points are
(u, k u² / 2) / (1 + k² u² / 4). Meeting a circle or a line is then a quadratic in u,
which holds unchanged for a straight line, where u = s.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import NEVER, distance_driven, meet_circle
from core.simd import lowest_bit
from core.trigonometry import cos_sin
from simulator.physics import spatial_index

LONGEST_TURN = math.pi / 2  # radians in one piece; u is finite only below half a turn


@helper
def _meet_segment(k: float, x1: float, y1: float, x2: float, y2: float, radius: float) -> float:
    """The u at which the arc first lies within `radius` of a segment."""
    first = min(meet_circle(k, x1, y1, radius), meet_circle(k, x2, y2, radius))
    length = math.sqrt((x2 - x1) * (x2 - x1) + (y2 - y1) * (y2 - y1))
    if length == 0:
        return first
    ex, ey = (x2 - x1) / length, (y2 - y1) / length
    offset, start = ex * y1 - ey * x1, ex * x1 + ey * y1
    if abs(offset) <= radius and 0 <= -start <= length:
        return 0.0
    for side in (offset - radius, offset + radius):
        a = ex * k / 2 - side * k * k / 4
        discriminant = ey * ey + 4 * a * side
        if discriminant >= 0:
            q = (ey + math.copysign(math.sqrt(discriminant), ey)) / 2
            for u in (-side / q, q / a):
                if 0 <= u < first and 0 <= (ex * u + ey * k * u * u / 2) / (1 + k * k * u * u / 4) - start <= length:
                    first = u
    return first


@kernel
def first_contact(
    blocks: np.ndarray, root: int, stack: np.ndarray, x: float, y: float, heading: float, length: float,
    k: float, radius: float,
) -> float:  # fmt: skip
    """Metres driven before the disc touches anything, or NEVER if it stays clear for `length`.

    The arc must turn by no more than LONGEST_TURN.
    """
    cos, sin = cos_sin(heading)
    middle_x, middle_y = x + cos * length / 2, y + sin * length / 2
    reach = radius + length / 2 + abs(k) * length * length / 2 + 1e-3
    first = NEVER
    stack[0, 0] = 0
    top = 1
    while top:
        top -= 1
        block = root + int(stack[top, 0])
        kind = blocks[block, spatial_index.KIND_ROW, 0]
        x1, y1, x2, y2 = spatial_index.relative(blocks, block, middle_x, middle_y)
        if kind == spatial_index.BOXES:
            near = spatial_index.box_distance_squared(x1, y1, x2, y2) <= reach * reach
        elif kind == spatial_index.SEGMENTS:
            near = spatial_index.segment_distance_squared(x1, y1, x2, y2) <= reach * reach
        else:
            grown = spatial_index.row(blocks, block, 2) + reach
            near = x1 * x1 + y1 * y1 <= grown * grown
        while near:
            i = lowest_bit(near)
            near &= near - 1
            if kind == spatial_index.BOXES:
                stack[top, 0] = blocks[block, 4, i]
                top += 1
                continue
            dx, dy = blocks[block, 0, i] - x, blocks[block, 1, i] - y
            px, py = dx * cos + dy * sin, dy * cos - dx * sin
            if kind == spatial_index.CIRCLES:
                u = meet_circle(k, px, py, radius + blocks[block, 2, i])
            else:
                dx, dy = blocks[block, 2, i] - x, blocks[block, 3, i] - y
                u = _meet_segment(k, px, py, dx * cos + dy * sin, dy * cos - dx * sin, radius)
            first = min(first, u)
    driven = distance_driven(first, k)
    return driven if driven <= length else NEVER


@helper
def in_sight(blocks: np.ndarray, root: int, stack: np.ndarray, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether nothing stands between two points. The second may lie on a wall's very face."""
    dx, dy = to_x - x, to_y - y
    length = math.sqrt(dx * dx + dy * dy) - 0.01
    return length <= 0 or first_contact(blocks, root, stack, x, y, math.atan2(dy, dx), length, 0.0, 1e-4) == NEVER


@kernel
def mark_in_sight(
    blocks: np.ndarray, stack: np.ndarray, points: np.ndarray, x: float, y: float, seen: np.ndarray
) -> None:
    """Fill (K,) `seen` with whether (x, y) is in sight from each of (K, 2) points."""
    for i in range(len(points)):
        seen[i] = in_sight(blocks, integer(0), stack, points[i, 0], points[i, 1], x, y)


@kernel
def shortcut(blocks: np.ndarray, stack: np.ndarray, points: np.ndarray, radius: float) -> int:
    """Drop the points of a path that a disc can cut straight past. Returns how many stay, in front."""
    kept, at, last = 1, 0, len(points) - 1
    while at < last:
        clear, blocked, stride = at + 1, last + 1, 2
        while clear + 1 < blocked:
            probe = min(clear + stride, (clear + blocked) // 2 if blocked <= last else last)
            dx, dy = points[probe, 0] - points[at, 0], points[probe, 1] - points[at, 1]
            heading, length = math.atan2(dy, dx), math.sqrt(dx * dx + dy * dy)
            contact = first_contact(
                blocks, integer(0), stack, points[at, 0], points[at, 1], heading, length, 0.0, radius
            )
            if contact == NEVER:
                clear, stride = probe, 2 * stride
            else:
                blocked = probe
        points[kept, 0], points[kept, 1] = points[clear, 0], points[clear, 1]
        kept, at = kept + 1, clear
    return kept
