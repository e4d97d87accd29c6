"""What is close round a robot, in view or not: the obstacles, and the floor that it has seen free.

The memory is a grid in the odometry's frame that wraps round. Each strip of sixteen cells in a row has one integer,
with three bits for each cell. A cell that holds an obstacle also has an integer of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, integer, kernel, record
from core.simd import WIDTH, absolute, aligned_zeros, count_from, lane, lowest_bit, maximum, minimum, repeat, sqrt
from core.trigonometry import cos_sin
from robot.clearance import FAR, HARD, Body, body_of, gaps, margin_of, sway_of
from robot.model import Robot
from robot.motion import stopping_distance
from robot.perception.binning import BinnedScan, bin_at, places_of, range_at
from robot.perception.people.tracks import People, is_within
from robot.readings import Readings

SIDE = 256
# Where each field of a strip begins. The camera has seen FILMED cells free, and LAP counts laps round the grid.
FREE, FILMED, OBSTACLE, LAP = range(0, 4 * WIDTH, WIDTH)
WHOLE_STRIP = (1 << WIDTH) - 1
PLACE = 0xFFFF  # where in its cell an obstacle lies, in 256ths: x, then y
LOW = 1 << 16  # the camera saw the obstacle, so the lidar's plane may miss it
END = 1 << 17  # the obstacle is at the edge of a silhouette
ALWAYS_MARKED = 22.0  # cells from the lidar
CAPACITY = 1024
NEAR, ALL = 0, 1  # the lists of points: those that braking can reach, and those that a driver should heed
LOOK_AHEAD = 1.6  # s at top speed, for the latter
BLUR = 0.01  # m by which a remembered obstacle is taken to be nearer, where odometry errs
BERTH = 0.06  # m from floor that the camera has not seen
WARY_FOR = 4.0  # s
SAME_THING, ASIDE = 0.04, 0.015  # m along a beam and across it, between a remembered obstacle and a return
UNANSWERED = 0.5  # radians from the lidar's axis, beyond which no return may mean a blind sector
# `reach` and `sight` are the radii of NEAR and ALL, `axis` is the lidar's yaw and `cone` half the camera's view, or -1.
VIEW = record("x y axis min_range max_range cone camera_near radius reach sight cell hard blur")
# Where the episode began, when something low last showed, for how many scans the camera's edge has cut a return, and
# how many scans there have been.
START = record("x y low_at", "serial straddles scans")


class Memory(NamedTuple):
    """The arrays of N robots' `Surroundings`."""

    views: np.ndarray  # (1,) VIEW
    body: Body
    angles: np.ndarray  # (bins,)
    directions: np.ndarray  # (bins, 2)
    ranges: np.ndarray  # (N, bins) from the lidar
    shortest: np.ndarray  # (N, bins) each bin's shortest beam
    vouched: np.ndarray  # (N, bins) the farthest that a bin without a return shows free floor
    starts: np.ndarray  # (N,) START
    strips: np.ndarray  # (N, SIDE × SIDE / WIDTH)
    cells: np.ndarray  # (N, SIDE × SIDE)
    shown: np.ndarray  # (bins,) scratch space for `_mark_free`
    points: np.ndarray  # (N, 2 lists, 2, CAPACITY) in the robot's frame, as `clearance` takes them
    counts: np.ndarray  # (N, 2 lists)
    wary: np.ndarray  # (N,) whether something low is near, so that only the camera's word counts, and with a BERTH
    walking: np.ndarray  # (N, K, 3) discs round people who walk, who are obstacles only where they are now
    walkers: np.ndarray  # (N,) how many of those there are


@helper
def _locate(memory: Memory, robot: int, column: int, row: int) -> tuple[int, int]:
    """A cell's place in the grid, and its strip. One that is left from another lap comes back blank."""
    at, lap = (row & SIDE - 1) * SIDE + (column & SIDE - 1), (column >> 8 & 15) << 4 | (row >> 8 & 15)
    strip = memory.strips[robot, np.uint64(at // WIDTH)]
    return at, strip if strip >> LAP == lap else lap << LAP


@helper
def _in_view(memory: Memory, robot: int, x: float, y: float, width: float) -> tuple[float, float, float]:
    """For a point in the robot's frame: how far past it the scan sees, its range, and its angle off the lidar's axis.

    The first is the least for `width` metres on either side, and -inf if any of that is out of view.
    """
    view, bins, spacing = memory.views[0], len(memory.angles), memory.angles[1] - memory.angles[0]
    dx, dy = x - view["x"], y - view["y"]
    middle, distance = bin_at(memory.angles, dx, dy), math.sqrt(dx * dx + dy * dy)
    spread, seen = int(min(width / (distance * spacing + 1e-9) + (width > 0), 12)), math.inf
    if not (spread <= middle < bins - spread or bins * spacing > 6.27):
        return -math.inf, distance, math.pi
    for i in range(max(middle - spread, 0), min(middle + spread + 1, bins)):
        seen = min(seen, memory.ranges[robot, i], memory.vouched[robot, i])
    return seen - distance, distance, abs(memory.angles[0] + middle * spacing - view["axis"])


@helper
def berth(memory: Memory, robot: int) -> float:
    """Metres to keep from floor that has not been seen."""
    is_narrow = memory.angles[-1] - memory.angles[0] < 3
    return BERTH if memory.wary[robot] else float(memory.views[0]["hard"] * (1 + is_narrow))


@helper
def seen_free(memory: Memory, robot: int, reading: np.void, cos: float, sin: float, x: float, y: float) -> bool:
    """Whether a point in the robot's frame has been seen, or lies in the turning circle where the robot began."""
    view, start = memory.views[0], memory.starts[robot]
    wary = memory.wary[robot]
    world_x, world_y = reading["x"] + x * cos - y * sin, reading["y"] + x * sin + y * cos
    at, strip = _locate(memory, robot, int(np.floor(world_x / view["cell"])), int(np.floor(world_y / view["cell"])))
    if strip >> (FILMED if wary else FREE) + at % WIDTH & 1:
        return True
    if (world_x - start["x"]) ** 2 + (world_y - start["y"]) ** 2 < (view["radius"] + 0.002 + berth(memory, robot)) ** 2:
        return True
    beyond, _, off_axis = _in_view(memory, robot, x, y, 0.0)
    return beyond > 0 and (not wary or off_axis < view["cone"])


@helper
def _list_point(memory: Memory, robot: int, x: float, y: float) -> None:
    view = memory.views[0]
    for which in range(NEAR if x * x + y * y < view["reach"] ** 2 else ALL, 2):
        count = memory.counts[robot, which]
        if count < CAPACITY:
            memory.points[robot, which, 0, count], memory.points[robot, which, 1, count] = x, y
            memory.counts[robot, which] += 1


@helper
def _stays(memory: Memory, robot: int, value: int, x: float, y: float) -> bool:
    """Whether the scan says nothing of a remembered obstacle. It may show it, or see through it."""
    view = memory.views[0]
    beyond, distance, off_axis = _in_view(memory, robot, x, y, ASIDE)
    stays = beyond < -SAME_THING or distance < view["min_range"] + 0.01
    if beyond > SAME_THING:
        memory.wary[robot] |= value & LOW > 0 and off_axis > view["cone"] and beyond > 5 * SAME_THING
        stays |= value & LOW > 0 and (off_axis > view["cone"] - 0.03 or distance < view["camera_near"] + 0.02)
        stays |= beyond + distance >= view["max_range"] - 1e-3 and off_axis > UNANSWERED
    elif x * x + y * y < (view["radius"] + view["hard"]) ** 2:  # one lucky scan must not unblock a touch
        stays |= lane(gaps(memory.body, repeat(x), repeat(y)), 0) < view["hard"]
    return bool(stays and not is_within(memory.walking[robot, : memory.walkers[robot]], x, y))


@helper
def _recall(memory: Memory, robot: int, reading: np.void, cos: float, sin: float) -> None:
    """List the remembered obstacles that stay, and forget the others."""
    view = memory.views[0]
    cell, span = view["cell"], int(view["reach"] / view["cell"]) + 4
    middle_x, middle_y = int(np.floor(reading["x"] / cell)), int(np.floor(reading["y"] / cell))
    for row in range(middle_y - span, middle_y + span + 1):
        half = int(math.sqrt(span * span - (row - middle_y) ** 2))
        for first in range(middle_x - half & -WIDTH, middle_x + half + 1, WIDTH):
            at, strip = _locate(memory, robot, first, row)
            todo = strip >> OBSTACLE & (absolute(count_from(first - middle_x)) <= half)
            while todo:
                i, todo = lowest_bit(todo), todo & (todo - 1)
                value = integer(memory.cells[robot, np.uint64(at + i)])
                dx = (first + i + ((value >> 8 & 255) + 0.5) / 256) * cell - reading["x"]
                dy = (row + ((value & 255) + 0.5) / 256) * cell - reading["y"]
                x, y = dx * cos + dy * sin, dy * cos - dx * sin
                if _stays(memory, robot, value, x, y):
                    scale = 1 - view["blur"] / (math.sqrt(x * x + y * y) + view["blur"])
                    _list_point(memory, robot, x * scale, y * scale)
                else:
                    memory.strips[robot, at // WIDTH] &= ~(1 << OBSTACLE + i)


@helper
def _mark_free(memory: Memory, robot: int, reading: np.void, cos: float, sin: float) -> None:
    """Mark the cells that beams cross, but for those that straddle the edge of the view. Lengths are in cells.

    Far rows take turns, since later scans will cross them again before the robot comes near.
    """
    view, angles, bins = memory.views[0], memory.angles, len(memory.angles)
    scale, spacing, scans = 1 / view["cell"], angles[1] - angles[0], memory.starts[robot]["scans"]
    from_x = (reading["x"] + view["x"] * cos - view["y"] * sin) * scale
    from_y = (reading["y"] + view["x"] * sin + view["y"] * cos) * scale
    farthest, reach = view["reach"] + math.hypot(view["x"], view["y"]), 0.0
    for i in range(bins):
        memory.shown[i] = min(memory.ranges[robot, i], memory.vouched[robot, i], farthest) * scale + 0.5
        reach = max(reach, memory.shown[i])
    finished = WHOLE_STRIP << FREE | (WHOLE_STRIP << FILMED) * (view["cone"] > 0)
    for row in range(int(np.floor(from_y - reach)), int(np.floor(from_y + reach)) + 1):
        dy = row + 0.5 - from_y
        radius = min(reach, ALWAYS_MARKED) if scans and (row + scans) % 3 else reach
        half = math.sqrt(max(radius * radius - dy * dy, 0))
        if not half:
            continue
        for first in range(int(np.floor(from_x - half)) & -WIDTH, int(np.floor(from_x + half)) + 1, WIDTH):
            at, strip = _locate(memory, robot, first, row)
            if strip & finished == finished:
                continue
            dx = count_from(first + 0.5 - from_x)
            distance, places = sqrt(dx * dx + dy * dy), places_of(angles, dx * cos + dy * sin, dy * cos - dx * sin)
            flank = (0.4 / spacing) / (distance + 0.5)  # bins from a cell's middle to its sides
            shown = maximum(range_at(memory.shown, places - flank), range_at(memory.shown, places + flank))
            to_edge = (minimum(places, bins - places) - 0.5) * spacing + FAR * (bins * spacing > 6.27)
            to_cone = view["cone"] - absolute((places - 0.5) * spacing + (angles[0] - view["axis"]))
            free = (distance < shown) & (to_edge * distance > 0.5)
            memory.strips[robot, at // WIDTH] = strip | free << FREE | (free & (to_cone * distance > 0.5)) << FILMED


@helper
def _remember(
    memory: Memory, robot: int, reading: np.void, cos: float, sin: float, x: float, y: float, kind: int
) -> None:
    """`kind` holds LOW and END. Of the obstacles in one cell an END is kept, or else the nearest."""
    cell = memory.views[0]["cell"]
    from_x, from_y = reading["x"] / cell, reading["y"] / cell
    px, py = from_x + (x * cos - y * sin) / cell, from_y + (x * sin + y * cos) / cell
    column, row = int(np.floor(px)), int(np.floor(py))
    at, strip = _locate(memory, robot, column, row)
    bit = 1 << OBSTACLE + at % WIDTH
    value = integer(memory.cells[robot, at]) if strip & bit else 0
    dx, dy = column + (value >> 8 & 255) / 256 - from_x, row + (value & 255) / 256 - from_y
    is_nearer = (dx * dx + dy * dy) * cell * cell > x * x + y * y
    if not strip & bit or kind & END > value & END or (is_nearer and kind & END == value & END):
        place = int((px - column) * 255.99) << 8 | int((py - row) * 255.99)
        value = value & ~PLACE | place | kind & END
    memory.cells[robot, at], memory.strips[robot, at // WIDTH] = value & ~LOW | kind & LOW, strip | bit


@helper
def _add_returns(memory: Memory, robot: int, reading: np.void, cos: float, sin: float, noise: float) -> None:
    """Runs of returns become one point each, which averages out their noise. Farther off the runs are longer."""
    view, ranges, spacing = memory.views[0], memory.ranges[robot], memory.angles[1] - memory.angles[0]
    i, farthest, shortest = 0, min(view["max_range"], view["sight"]), memory.shortest[robot]
    while i < len(ranges):
        first = tip = i
        i += 1
        if ranges[first] >= farthest:
            continue
        length = 0.018 + 0.025 * max(ranges[first] - view["radius"], 0)
        length *= ranges[max(first - 1, 0)] < ranges[first] + 3 * SAME_THING  # a silhouette's edge stands alone
        x, y = ranges[first] * memory.directions[first, 0], ranges[first] * memory.directions[first, 1]
        stop = min(first + int(length / (ranges[first] * spacing + 1e-6)) + 1, len(ranges))
        while i < stop and abs(ranges[i] - ranges[first]) < length + 2 * noise and ranges[i] < farthest:
            if ranges[min(i + 1, len(ranges) - 1)] > ranges[i] + 3 * SAME_THING:
                break
            tip = i if shortest[i] < shortest[tip] else tip
            x, y, i = x + ranges[i] * memory.directions[i, 0], y + ranges[i] * memory.directions[i, 1], i + 1
        x, y = x / (i - first), y / (i - first)
        ends = max(ranges[max(first - 1, 0)], ranges[min(i, len(ranges) - 1)]) > ranges[first] + 3 * SAME_THING
        nearest = shortest[tip] + noise * (0.3 if ends else 1.7)
        if x * x + y * y > nearest * nearest:  # a corner or a wall's end, which averaging would blunt
            x, y = nearest * memory.directions[tip, 0], nearest * memory.directions[tip, 1]
        x, y = x + view["x"], y + view["y"]
        _list_point(memory, robot, x, y)
        near = x * x + y * y < (view["reach"] + 8 * view["cell"]) ** 2  # well past the floor that is marked free
        if near and not is_within(memory.walking[robot, : memory.walkers[robot]], x, y):
            kind = LOW * (abs(memory.angles[first] - view["axis"]) < view["cone"]) | END * ends
            _remember(memory, robot, reading, cos, sin, x, y, integer(kind))


@helper
def _watch_camera_edges(memory: Memory, robot: int, reading: np.void) -> None:
    """Something low ends abruptly where the camera's view does, scan after scan. The robot is then wary for a while."""
    view, start, ranges, straddles = memory.views[0], memory.starts[robot], memory.ranges[robot], False
    for side in (-1, 1):
        edge = bin_at(memory.angles, *cos_sin(view["axis"] + side * view["cone"]))
        if view["cone"] > 0 and 0 < edge < len(ranges) - 1:
            straddles |= ranges[edge - side] < min(ranges[edge + side] - 8 * SAME_THING, 2 * view["reach"])
    start["straddles"] = (start["straddles"] + 1) * straddles
    start["low_at"] = reading["stamp"] if start["straddles"] > 1 else start["low_at"]
    memory.wary[robot] = reading["stamp"] - start["low_at"] < WARY_FOR


@kernel
def _update(memory: Memory, status: np.ndarray, noise: np.ndarray) -> None:
    for robot in range(len(status)):
        reading, start = status[robot], memory.starts[robot]
        if not reading["active"]:
            continue
        if start["serial"] != reading["serial"]:
            start["serial"], start["x"], start["y"] = reading["serial"], reading["x"], reading["y"]
            start["low_at"], start["straddles"], start["scans"] = -math.inf, 0, 0
            for at in range(memory.strips.shape[1]):
                memory.strips[robot, np.uint64(at)] = 0
        cos, sin = cos_sin(reading["heading"])
        memory.counts[robot, NEAR] = memory.counts[robot, ALL] = 0
        _watch_camera_edges(memory, robot, reading)
        _recall(memory, robot, reading, cos, sin)
        _mark_free(memory, robot, reading, cos, sin)
        _add_returns(memory, robot, reading, cos, sin, noise[robot])
        start["scans"] += 1
        for which in range(2):
            for i in range(memory.counts[robot, which], -(-memory.counts[robot, which] // WIDTH) * WIDTH):
                memory.points[robot, which, 0, i] = memory.points[robot, which, 1, i] = FAR


def _view_of(robot: Robot) -> np.ndarray:
    lidar, camera = robot.lidar, robot.camera
    speed = max(abs(speed) for speed, _ in robot.actions)
    sliding = sway_of(robot) * speed * max(2 * speed, 1)  # the guard's margin, or a skid
    reach = robot.radius + stopping_distance(robot, speed) + 0.15 + sliding
    sight = max(reach, robot.radius + LOOK_AHEAD * robot.top_speed + 0.5) + math.hypot(*lidar.pose[:2])
    ranges = (lidar.min_range, float(np.float32(lidar.max_range)))
    finest = 0.028 if robot.footprint else 0.04  # a corner fits between sparse points
    cell = max(min(finest, robot.radius / 4), reach / 60)
    doubts = (HARD * margin_of(robot), BLUR * bool(robot.odometry))
    return np.array([(*lidar.pose, *ranges, -1, camera.min_range, robot.radius, reach, sight, cell, *doubts)], VIEW)


class Surroundings:
    """A percept, all of which is in `memory`."""

    def __init__(self, readings: Readings) -> None:
        count, bins = len(readings.status), readings.perceive(BinnedScan)
        starts = np.zeros(count, START)
        starts["serial"] = -1
        people = readings.perceive(People)
        self.memory = Memory(
            _view_of(readings.robot), body_of(readings.robot), bins.angles, bins.directions, bins.sensed, bins.shortest,
            np.full_like(bins.sensed, np.inf), starts, np.zeros((count, SIDE * SIDE // WIDTH), np.int64),
            np.zeros((count, SIDE * SIDE), np.uint32), np.zeros(len(bins.angles), np.float32),
            aligned_zeros(count, 2, 2, CAPACITY), np.zeros((count, 2), np.int64), np.zeros(count, bool),
            people.walking, people.counts,
        )  # fmt: skip

    def update(self, readings: Readings) -> None:
        bins = readings.perceive(BinnedScan)
        self.memory.views["cone"] = math.radians(readings.robot.camera.field_of_view / 2) if readings.camera_on else -1
        readings.perceive(People)
        if readings.vouched is not None:
            self.memory.vouched[:] = bins.least_of(readings.vouched)
        _update(self.memory, readings.status, bins.noise)
