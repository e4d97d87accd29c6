"""The lidar: obstacles are drawn onto the beams, nearest first, as a depth buffer is.

The buffer holds inverse ranges, because along a wall the inverse range is linear in the beam's
direction. A branch of the index is skipped when every beam that it spans already ends before it.
Angles are measured in beams, anticlockwise from the first beam.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel, single
from core.simd import (
    WIDTH,
    Lanes,
    absolute,
    count_bits,
    count_from,
    lane,
    load,
    lowest_bit,
    maximum,
    minimum,
    repeat,
    round_down,
    round_up,
    sqrt,
    store,
    where,
)
from core.trigonometry import cos_sin, turns
from simulator.physics import spatial_index

# Rows of a lidar's beam table, which is (3, padded beams).
COSINES, SINES, INVERSE_RANGES = 0, 1, 2
SLACK = 1.5e-6  # radians added to each end of an obstacle, so that no beam slips through a corner


@helper
def _span(x1: Lanes, y1: Lanes, x2: Lanes, y2: Lanes, cos: float, sin: float, turn: float) -> tuple[Lanes, Lanes]:
    """The beams swept anticlockwise from point 1 to point 2. The end may pass a whole turn."""
    begin = turns(x1 * cos + y1 * sin, y1 * cos - x1 * sin)
    width = turns(x2 * cos + y2 * sin, y2 * cos - x2 * sin) - begin
    width = maximum(width - round_down(width + 0.25), 0)  # rounding can reverse an edge-on wall
    slack = SLACK / (2 * math.pi)
    return (begin - slack) * turn, (begin + width + slack) * turn


@helper
def _clip(begin: Lanes, end: Lanes, lidar: np.void, lap: int) -> tuple[Lanes, Lanes]:
    """The first and last real beam of a span, on its first or second lap of the circle."""
    shift = lap * lidar["beams_per_turn"]
    return maximum(round_up(begin - shift), 0), minimum(round_down(end - shift), lidar["beams"] - 1)


@helper
def _keep_nearer(table: np.ndarray, beam: int, offsets: Lanes, half: float, inverse: Lanes) -> Lanes:
    """Draw where the beams' `offsets` from a run's middle are within `half`. Returns the next block's offsets."""
    at = INVERSE_RANGES * table.shape[1] + beam
    known = load(table, at)
    store(table, at, where(absolute(offsets) <= half, maximum(inverse, known), known))
    return offsets + WIDTH


@helper
def _run(first: float, last: float) -> tuple[int, int, Lanes, float]:
    """A run's first block, its last beam, and the arguments of `_keep_nearer`."""
    beam, half = int(first) & -WIDTH, (last - first) * single(0.5)
    return beam, int(last), count_from(single(beam) - first - half), half


@helper
def _echo(table: np.ndarray, lidar: np.void, close: int, direction: Lanes, inverse: Lanes) -> None:
    """Return each close tip on its nearest beam: real beams have width, so none can hide."""
    turn = lidar["beams_per_turn"]
    while close:
        i = lowest_bit(close)
        close &= close - 1
        beam = lane(direction, i) + 0.5
        nearest = int(beam - turn if beam >= turn else beam)
        if nearest < lidar["beams"] and lane(inverse, i) > table[INVERSE_RANGES, nearest]:
            table[INVERSE_RANGES, nearest] = lane(inverse, i)


@helper
def _along_wall(table: np.ndarray, beam: int, a: float, b: float, cap: float) -> Lanes:
    return minimum(load(table, beam) * a + load(table, table.shape[1] + beam) * b, cap)


@helper
def _draw_low(table: np.ndarray, lidar: np.void, first: float, last: float, a: float, b: float, cap: float) -> None:
    begin, stop, offsets, half = _run(first, last)
    for beam in range(begin, stop + 1, WIDTH):
        inverse = _along_wall(table, beam, a, b, cap)
        in_range = (inverse * lidar["camera_far"] >= 1) & (inverse * lidar["camera_near"] <= 1)
        offsets = _keep_nearer(table, beam, offsets, half, where(in_range, inverse, 0))


@helper
def _draw_segments(
    blocks: np.ndarray, block: int, x: float, y: float, cos: float, sin: float, lidar: np.void, table: np.ndarray
) -> None:
    px, py, qx, qy = spatial_index.relative(blocks, block, x, y)
    cross = px * (qy - py) - py * (qx - px)
    behind = cross < 0
    x1, y1, x2, y2 = where(behind, qx, px), where(behind, qy, py), where(behind, px, qx), where(behind, py, qy)
    nearness = 1 / sqrt(spatial_index.segment_distance_squared(x1, y1, x2, y2) + 1e-12)
    ex, ey = x2 - x1, y2 - y1
    edge_on = cross * cross * nearness * nearness <= (ex * ex + ey * ey) * (SLACK * SLACK)
    sides = spatial_index.row(blocks, block, 4)
    seen = (~behind | edge_on | (sides > spatial_index.ONE_SIDED)) & (nearness * lidar["max_range"] > 1)
    low = sides < spatial_index.ONE_SIDED
    # A beam along a wall ends at the wall's near end, which is where `nearness` caps it.
    nx = where(edge_on, x1 * 1e12, ey / absolute(cross))
    ny = where(edge_on, y1 * 1e12, (0 - ex) / absolute(cross))
    forward, leftward = nx * cos + ny * sin, ny * cos - nx * sin
    begin, end = _span(x1, y1, x2, y2, cos, sin, lidar["beams_per_turn"])
    for lap in range(2):
        firsts, lasts = _clip(begin, end, lidar, lap)
        firsts = where(low, maximum(firsts, lidar["first_camera_beam"]), firsts)
        lasts = where(low, minimum(lasts, lidar["last_camera_beam"]), lasts)
        todo = seen & (firsts <= lasts)
        while todo:
            i = lowest_bit(todo)
            todo &= todo - 1
            first, last = lane(firsts, i), lane(lasts, i)
            a, b, cap = lane(forward, i), lane(leftward, i), lane(nearness, i)
            if low >> i & 1:
                _draw_low(table, lidar, first, last, a, b, cap)
                continue
            beam, stop, offsets, half = _run(first, last)
            while beam <= stop:  # two blocks at a time, so that most walls take one turn and the branch is predictable
                offsets = _keep_nearer(table, beam, offsets, half, _along_wall(table, beam, a, b, cap))
                offsets = _keep_nearer(table, beam + WIDTH, offsets, half, _along_wall(table, beam + WIDTH, a, b, cap))
                beam += 2 * WIDTH
    seen &= ~low
    if seen & (nearness * lidar["echo_range"] > 1):
        to_first, to_second = x1 * x1 + y1 * y1, x2 * x2 + y2 * y2
        tip = 1 / sqrt(minimum(to_first, to_second))
        _echo(table, lidar, seen & (tip * lidar["echo_range"] > 1), where(to_first < to_second, begin, end), tip)


@helper
def _draw_circles(
    blocks: np.ndarray, block: int, x: float, y: float, cos: float, sin: float, lidar: np.void, table: np.ndarray
) -> None:
    cx, cy, radius = (
        spatial_index.row(blocks, block, 0) - x,
        spatial_index.row(blocks, block, 1) - y,
        spatial_index.row(blocks, block, 2),
    )
    tangent_squared = maximum(cx * cx + cy * cy - radius * radius, 1e-12)
    tangent, scale = sqrt(tangent_squared), 1 / tangent_squared
    tx, ty, rx, ry = cx * tangent, cy * tangent, cx * radius, cy * radius
    begin, end = _span(tx + ry, ty - rx, tx - ry, ty + rx, cos, sin, lidar["beams_per_turn"])
    gap = sqrt(cx * cx + cy * cy) - radius
    forward, leftward = cx * cos + cy * sin, cy * cos - cx * sin
    for lap in range(2):
        firsts, lasts = _clip(begin, end, lidar, lap)
        todo = (gap < lidar["max_range"]) & (firsts <= lasts)
        while todo:
            i = lowest_bit(todo)
            todo &= todo - 1
            first, last = lane(firsts, i), lane(lasts, i)
            a, b, r, k = lane(forward, i), lane(leftward, i), lane(radius, i), lane(scale, i)
            beam, stop, offsets, half = _run(first, last)
            while beam <= stop:
                dx, dy = load(table, beam), load(table, table.shape[1] + beam)
                aside = dx * b - dy * a
                half_chord = sqrt(maximum(r * r - aside * aside, 0))
                offsets = _keep_nearer(table, beam, offsets, half, (dx * a + dy * b + half_chord) * k)
                beam += WIDTH
    _echo(table, lidar, gap < lidar["echo_range"], (begin + end) * 0.5, 1 / maximum(gap, 1e-6))


@helper
def _push_children(
    blocks: np.ndarray, block: int, x: float, y: float, cos: float, sin: float, lidar: np.void,
    stack: np.ndarray, top: int,
) -> int:  # fmt: skip
    """Push the boxes in range, the nearest on top, as (child, first beam, last beam, nearness)."""
    x1, y1, x2, y2 = spatial_index.relative(blocks, block, x, y)
    distance = sqrt(spatial_index.box_distance_squared(x1, y1, x2, y2))
    above, below, right, left = y1 > 0, y2 < 0, x1 > 0, x2 < 0
    near_x, near_y = where(right, x1, x2), where(above, y1, y2)
    begin, end = _span(
        where(above, x2, where(below, x1, near_x)),
        where(right, y1, where(left, y2, near_y)),
        where(above, x1, where(below, x2, near_x)),
        where(right, y2, where(left, y1, near_y)),
        cos,
        sin,
        lidar["beams_per_turn"],
    )
    inside = distance < 1e-3
    begin, end = where(inside, 0, maximum(begin - 1, 0)), where(inside, lidar["beams"], end + 1)
    nearness, children = 1 / (distance + 1e-9), spatial_index.row(blocks, block, 4)
    wanted = (distance < lidar["max_range"]) & ((begin < lidar["beams"]) | (end >= lidar["beams_per_turn"]))
    todo = wanted
    while todo:
        i = lowest_bit(todo)
        todo &= todo - 1
        own = lane(distance, i)
        slot = top + count_bits(wanted & ((distance > own) | ((distance >= own) & todo)))
        stack[slot, 0], stack[slot, 1] = lane(children, i), lane(begin, i)
        stack[slot, 2], stack[slot, 3] = lane(end, i), lane(nearness, i)
    return int(top + count_bits(wanted))


@helper
def _any_reaches(table: np.ndarray, first: int, last: int, nearness: float) -> bool:
    """Whether a beam from `first` to `last`, or one beside them, goes as far as 1 / nearness."""
    width = table.shape[1]
    beam = first & -WIDTH
    while beam <= last and beam < width:
        if load(table, INVERSE_RANGES * width + beam) < nearness:
            return True
        beam += WIDTH
    return False


@kernel
def scan(
    blocks: np.ndarray, root: int, moving: np.ndarray, moving_count: int, x: float, y: float, heading: float,
    lidar: np.void, table: np.ndarray, stack: np.ndarray, normal: np.ndarray, normal_at: int, ranges: np.ndarray,
    robot: int,
) -> None:  # fmt: skip
    """Write one scan of an index and some `moving` blocks of circles into `ranges[robot]`.

    Beams that hit get noise from `normal[normal_at:]`.
    """
    width = table.shape[1]
    nothing = np.float32(1) / lidar["max_range"]
    for beam in range(0, width - WIDTH, WIDTH):
        store(table, INVERSE_RANGES * width + beam, nothing)
    padding = count_from(width - WIDTH) >= lidar["beams"]  # these beams end at once, so that they see no box
    store(table, (INVERSE_RANGES + 1) * width - WIDTH, where(padding, spatial_index.FAR, nothing))
    facing = cos_sin(heading + lidar["first_angle"])
    cos, sin, eye_x, eye_y = single(facing[0]), single(facing[1]), single(x), single(y)
    for block in range(moving_count):
        _draw_circles(moving, block, eye_x, eye_y, cos, sin, lidar, table)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, 0, spatial_index.FAR
    top = 1
    while top:
        top -= 1
        end, nearness = stack[top, 2], stack[top, 3]
        if not (
            _any_reaches(table, int(stack[top, 1]), int(end), nearness)
            or _any_reaches(table, integer(0), int(end - lidar["beams_per_turn"]), nearness)
        ):
            continue
        block = root + int(stack[top, 0])
        kind = blocks[block, spatial_index.KIND_ROW, 0]
        if kind == spatial_index.SEGMENTS:
            _draw_segments(blocks, block, eye_x, eye_y, cos, sin, lidar, table)
        elif kind == spatial_index.CIRCLES:
            _draw_circles(blocks, block, eye_x, eye_y, cos, sin, lidar, table)
        else:
            top = _push_children(blocks, block, eye_x, eye_y, cos, sin, lidar, stack, top)
    noise, shortest, longest = repeat(lidar["noise"]), repeat(lidar["min_range"]), repeat(lidar["max_range"])
    for beam in range(0, width, WIDTH):
        inverse = load(table, INVERSE_RANGES * width + beam)
        measured = minimum(maximum(1 / inverse + load(normal, normal_at + beam) * noise, shortest), longest)
        store(ranges, robot * width + beam, where(inverse > nothing, measured, longest))
