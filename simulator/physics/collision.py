"""The first contact of a disc or a polygon that drives along an arc, solved exactly.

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

SKIN = 1e-5  # m round a polygon's edges, so that rounding lets no corner through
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


@helper
def _next_nearby(
    blocks: np.ndarray, root: int, stack: np.ndarray, top: int, x: float, y: float, reach: float
) -> tuple[int, int, int]:
    """Walk on through the index to a block with things within `reach`. Returns it, a bit for each, and the new top."""
    while top:
        top -= 1
        block = root + int(stack[top, 0])
        kind = blocks[block, spatial_index.KIND_ROW, 0]
        x1, y1, x2, y2 = spatial_index.relative(blocks, block, x, y)
        if kind == spatial_index.SEGMENTS:
            return block, spatial_index.segment_distance_squared(x1, y1, x2, y2) <= reach * reach, top
        if kind == spatial_index.CIRCLES:
            grown = spatial_index.row(blocks, block, 2) + reach
            return block, x1 * x1 + y1 * y1 <= grown * grown, top
        near = spatial_index.box_distance_squared(x1, y1, x2, y2) <= reach * reach
        while near:
            stack[top, 0] = blocks[block, 4, lowest_bit(near)]
            near, top = near & (near - 1), top + 1
    return root, 0, 0


@helper
def _capsule(
    blocks: np.ndarray, block: int, i: int, x: float, y: float, cos: float, sin: float
) -> tuple[float, float, float, float, float]:
    """A wall or a circle as two ends and a radius, in the frame of a pose."""
    dx, dy = blocks[block, 0, i] - x, blocks[block, 1, i] - y
    x1, y1 = dx * cos + dy * sin, dy * cos - dx * sin
    if blocks[block, spatial_index.KIND_ROW, 0] == spatial_index.CIRCLES:
        return x1, y1, x1, y1, np.float64(blocks[block, 2, i])
    dx, dy = blocks[block, 2, i] - x, blocks[block, 3, i] - y
    return x1, y1, dx * cos + dy * sin, dy * cos - dx * sin, 0.0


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
    first, top, stack[0, 0] = NEVER, integer(1), 0
    while top:
        block, near, top = _next_nearby(blocks, root, stack, top, middle_x, middle_y, reach)
        while near:
            x1, y1, x2, y2, size = _capsule(blocks, block, lowest_bit(near), x, y, cos, sin)
            first, near = min(first, _meet_segment(k, x1, y1, x2, y2, radius + size)), near & (near - 1)
    driven = distance_driven(first, k)
    return driven if driven <= length else NEVER


@helper
def _carried_into(
    x: float, y: float, length: float, turn: float, x1: float, y1: float, x2: float, y2: float, radius: float
) -> float:
    """The share of an arc after which a point that rides on the robot lies within `radius` of a segment."""
    vx, vy = length - turn * y, turn * x
    travel = math.sqrt(vx * vx + vy * vy)
    if travel < 1e-12:
        return NEVER
    cos, sin, k = vx / travel, vy / travel, turn / travel
    x1, y1, x2, y2 = x1 - x, y1 - y, x2 - x, y2 - y
    u = _meet_segment(k, x1 * cos + y1 * sin, y1 * cos - x1 * sin, x2 * cos + y2 * sin, y2 * cos - x2 * sin, radius)
    return distance_driven(u, k) / travel


@helper
def distance_to_polygon(corners: np.ndarray, x: float, y: float) -> float:
    """0 for a point inside."""
    least, inside = NEVER, False
    for i in range(len(corners)):
        ax, ay, bx, by = corners[i - 1, 0] - x, corners[i - 1, 1] - y, corners[i, 0] - x, corners[i, 1] - y
        ex, ey = bx - ax, by - ay
        along = min(max(-(ax * ex + ay * ey) / (ex * ex + ey * ey + 1e-30), 0), 1)
        least = min(least, (ax + along * ex) ** 2 + (ay + along * ey) ** 2)
        inside ^= (ay > 0) != (by > 0) and ax - ay * ex / ey > 0
    return 0.0 if inside else math.sqrt(least)


@helper
def _overlaps(corners: np.ndarray, x1: float, y1: float, x2: float, y2: float, size: float) -> bool:
    crosses = False
    for i in range(len(corners)):
        ax, ay, bx, by = corners[i - 1, 0], corners[i - 1, 1], corners[i, 0], corners[i, 1]
        ends = ((bx - ax) * (y1 - ay) - (by - ay) * (x1 - ax)) * ((bx - ax) * (y2 - ay) - (by - ay) * (x2 - ax))
        sides = ((x2 - x1) * (ay - y1) - (y2 - y1) * (ax - x1)) * ((x2 - x1) * (by - y1) - (y2 - y1) * (bx - x1))
        crosses |= ends < 0 and sides < 0
    return crosses or distance_to_polygon(corners, x1, y1) <= size


@kernel
def polygon_contact(
    blocks: np.ndarray, root: int, stack: np.ndarray, x: float, y: float, heading: float, length: float, turn: float,
    corners: np.ndarray, radius: float,
) -> float:  # fmt: skip
    """The share of an arc after which a polygon of (K, 2) `corners` within `radius` touches anything, or NEVER.

    Either a corner meets a wall, or a wall's end meets an edge. Seen from the robot, that end drives the arc backwards.
    The length may be negative or 0.
    """
    cos, sin = cos_sin(heading)
    first, top, stack[0, 0] = NEVER, integer(1), 0
    while top:
        block, near, top = _next_nearby(blocks, root, stack, top, x, y, radius + abs(length) + 1e-3)
        while near:
            x1, y1, x2, y2, size = _capsule(blocks, block, lowest_bit(near), x, y, cos, sin)
            near &= near - 1
            if _overlaps(corners, x1, y1, x2, y2, size):
                return 0.0
            for i in range(len(corners)):
                ax, ay, bx, by = corners[i - 1, 0], corners[i - 1, 1], corners[i, 0], corners[i, 1]
                first = min(first, _carried_into(x1, y1, -length, -turn, ax, ay, bx, by, size + SKIN))
                if not size:
                    first = min(first, _carried_into(x2, y2, -length, -turn, ax, ay, bx, by, SKIN))
                    first = min(first, _carried_into(ax, ay, length, turn, x1, y1, x2, y2, SKIN))
    return first if first <= 1 else NEVER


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
