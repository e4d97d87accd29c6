"""Decides what a beam with no return means: open floor, or something black, glassy or too near.

It remembers where returns have been, and which floor their beams crossed. Where a return is missing that should be
there, the beam ends at the first floor that no such beam has crossed.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiling import helper, integer, kernel, record
from core.geometry import wrap
from core.trigonometry import cos_sin, direction
from deploy.odometry import Pose
from deploy.scans import FAR, OUT_OF_VIEW, RETURNED, SILENT
from robot.model import Robot
from robot.motion import stopping_distance

SIDE, CELL = 256, 0.08  # cells and m of a grid that wraps round
REMEMBERED_WITHIN, PROVED_WITHIN = 10.0, 5.0  # m, for returns and for the floor
# A return at (x, y) that has been there from `first` to `last`, and when a beam that returned last crossed the cell.
PLACE = record("x y first last crossed", "lap")
SETTLED, LONGEST = 0.25, 30.0  # s for which a return must have been there to be missed, and the most that it is
LOST_BEAMS, SAME_SURFACE = math.radians(4.5), 0.3  # the widest gap that is bridged, and the most m that it spans
ASIDE, SEEN_THROUGH = 0.2, 0.15  # m: no return may be so near one that is missed; a return so far behind it erases it
WIDE_GAP, DARK_SHARES = math.radians(60), (0.15, 0.5)  # of a narrow and of a wide gap that, missed, makes it all dark
PATCHY = 0.003  # the share of beams that, usually missed, makes a scanner patchy
DEAD = 0.02  # the share of beams that, missed while nothing returns, means that the scanner has failed


class Beams(NamedTuple):
    """One scan, from a lidar at (x, y) whose first beam points along `first`."""

    ranges: np.ndarray
    kinds: np.ndarray
    x: float
    y: float
    first: float
    spacing: float
    farthest: float  # m within which a surface is sure to return
    stamp: float


@helper
def _place(grid: np.ndarray, x: float, y: float) -> np.void:
    column, row = math.floor(x / CELL), math.floor(y / CELL)
    place, lap = grid[(row & SIDE - 1) * SIDE + (column & SIDE - 1)], (row >> 8) * 65536 + (column >> 8)
    if place["lap"] != lap:
        place["lap"], place["last"], place["crossed"] = lap, -math.inf, -math.inf
    return place


@helper
def _is_remembered(place: np.void, stamp: float) -> bool:
    return bool(place["last"] > stamp - LONGEST and stamp - place["last"] < 0.6 + 15 * (place["last"] - place["first"]))


@helper
def _gap_from(beams: Beams, first: int) -> tuple[int, float, float]:
    """Where the run of beams without a return ends that begins at `first`, and the ranges on either side of it."""
    stop, count = first, len(beams.ranges)
    while stop < count and SILENT <= beams.kinds[stop] <= FAR:
        stop += 1
    return stop, beams.ranges[first - 1] if first else math.inf, beams.ranges[stop] if stop < count else math.inf


@helper
def _miss(beams: Beams, grid: np.ndarray, people: np.ndarray, missed: np.ndarray) -> int:
    """Fill (beams,) `missed` with the range of each return that is. Returns how many beams lack one, however new."""
    count, lacking = len(beams.ranges), 0
    for beam in range(count):
        missed[beam] = math.inf
    for place in grid:
        if not _is_remembered(place, beams.stamp):
            continue
        dx, dy = place["x"] - beams.x, place["y"] - beams.y
        distance, middle = math.sqrt(dx * dx + dy * dy), (count - 1) / 2 * beams.spacing
        at = round((wrap(direction(dx, dy) - beams.first - middle) + middle) / beams.spacing)
        for person in people:
            if math.hypot(place["x"] - person[0], place["y"] - person[1]) < person[2]:
                place["last"] = -math.inf
        if not (0 <= at < count and distance < beams.farthest and place["last"] > -math.inf):
            continue
        per_metre, nearest = 1 / (max(distance, ASIDE) * beams.spacing), math.inf
        for beam in range(max(at - int(ASIDE * per_metre) - 1, 0), min(at + int(ASIDE * per_metre) + 2, count)):
            nearest = min(nearest, beams.ranges[beam])
        if beams.kinds[at] == RETURNED and nearest > distance + SEEN_THROUGH:
            place["last"] = -math.inf
        elif SILENT <= beams.kinds[at] <= FAR and nearest > distance + 2 * ASIDE:
            lacking += int(CELL * per_metre) + 1
            half = int(0.75 * CELL * per_metre) + 1 if place["last"] - place["first"] >= SETTLED else -1
            for beam in range(max(at - half, 0), min(at + half + 1, count)):
                missed[beam] = min(missed[beam], distance)
    return lacking


@helper
def _proved_to(beams: Beams, grid: np.ndarray, beam: int, begins: float) -> float:
    """How far a beam runs, from so many metres on, over floor that beams with a return have crossed."""
    distance, (cos, sin) = begins, cos_sin(beams.first + beam * beams.spacing)
    while _place(grid, beams.x + distance * cos, beams.y + distance * sin)["crossed"] > beams.stamp - LONGEST:
        distance += CELL
        if distance > PROVED_WITHIN - 0.5:
            return math.inf
    return distance


@helper
def _judge_gap(
    beams: Beams, grid: np.ndarray, first: int, missed: np.ndarray, near: float, wary: float, scan: np.ndarray,
    vouched: np.ndarray,
) -> int:  # fmt: skip
    """Fill in `scan` and `vouched` for the gap that begins at `first`. Returns where it ends."""
    stop, before, after = _gap_from(beams, first)
    width, lacking = (stop - first) * beams.spacing, 0
    for beam in range(first, stop):
        lacking += missed[beam] < math.inf
    is_dark = lacking > (stop - first) * DARK_SHARES[int(width > WIDE_GAP)]
    for beam in range(first, stop):
        if width <= LOST_BEAMS:
            is_surface = math.hypot(before - after, width * before) < SAME_SURFACE and beams.kinds[beam] == SILENT
            scan[beam] = before + (after - before) * (beam - first + 1) / (stop - first + 1) if is_surface else math.inf
            vouched[beam] = min(vouched[beam], before, after) if beams.kinds[beam] == SILENT else vouched[beam]
            scan[beam] = min(scan[beam], missed[beam])
        elif is_dark:
            scan[beam] = min(missed[beam], _proved_to(beams, grid, integer(beam), near))
        elif missed[beam] < math.inf:
            scan[beam] = missed[beam]
        elif beams.kinds[beam] == SILENT and max(before, after) < beams.farthest:
            vouched[beam] = min(vouched[beam], _proved_to(beams, grid, integer(beam), wary))
    return stop


@helper
def _remember(beams: Beams, grid: np.ndarray) -> None:
    stride = max(int(0.7 * CELL / PROVED_WITHIN / beams.spacing), 1)
    for beam in range(len(beams.ranges)):
        if beams.kinds[beam] != RETURNED:
            continue
        distance, (cos, sin) = beams.ranges[beam], cos_sin(beams.first + beam * beams.spacing)
        for step in range(int(min(distance, PROVED_WITHIN) / CELL) * (beam % stride == 0)):
            _place(grid, beams.x + step * CELL * cos, beams.y + step * CELL * sin)["crossed"] = beams.stamp
        if distance < beams.farthest:
            place = _place(grid, beams.x + distance * cos, beams.y + distance * sin)
            place["first"] = place["first"] if _is_remembered(place, beams.stamp) else beams.stamp
            place["x"], place["y"], place["last"] = beams.x + distance * cos, beams.y + distance * sin, beams.stamp


@kernel
def _interpret(
    beams: Beams, grid: np.ndarray, people: np.ndarray, near: float, wary: float, missed: np.ndarray, scan: np.ndarray,
    vouched: np.ndarray,
) -> int:  # fmt: skip
    lacking, beam = _miss(beams, grid, people, missed), 0
    while beam < len(scan):
        if SILENT <= beams.kinds[beam] <= FAR:
            beam = _judge_gap(beams, grid, integer(beam), missed, near, wary, scan, vouched)
        else:
            beam += 1
    _remember(beams, grid)
    return lacking


class Silence:
    """Attributes:
    is_dead: whether the scanner seems to have failed. It stays so until something returns.
    """

    def __init__(self, robot: Robot) -> None:
        self._lidar, self._grid = robot.lidar, np.zeros(SIDE * SIDE, PLACE)
        rim = robot.radius + math.hypot(*robot.lidar.pose[:2])
        self._distances = rim + 0.25, rim + 0.2 + stopping_distance(robot, 0.5 * robot.top_speed)
        self._missed, self._has_returned, self.is_dead = np.empty(robot.lidar.beams), False, False
        self._missing = 0.0  # the share of beams, lately
        self.forget()

    @property
    def loses_returns(self) -> bool:
        return self._missing > PATCHY

    def forget(self) -> None:
        self._grid["last"] = self._grid["crossed"] = -math.inf

    def interpret(
        self, ranges: np.ndarray, kinds: np.ndarray, reach: float, eye: Pose, stamp: float, people: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """(beams,) the ranges with what is missing filled in, and how far each beam shows free floor.

        The scanner has a `reach` in metres, and was at `eye`. Returns within (K, 3) discs round `people` may leave.
        """
        lidar, farthest = self._lidar, min(0.85 * reach, REMEMBERED_WITHIN)
        beams = Beams(ranges, kinds, eye.x, eye.y, eye.heading + lidar.angles[0], lidar.spacing, farthest, stamp)
        scan, vouched = ranges.copy(), np.where(kinds == OUT_OF_VIEW, 0.0, reach)
        lacking = _interpret(beams, self._grid, people, *self._distances, self._missed, scan, vouched)
        returns = bool((kinds == RETURNED).any())
        self._has_returned |= returns
        never_worked = not (self._has_returned or (kinds == FAR).any())
        self.is_dead = not returns and (self.is_dead or never_worked or lacking > DEAD * len(kinds))
        self._missing += 0.1 * (float(np.isfinite(self._missed).mean()) - self._missing)
        return scan, vouched
