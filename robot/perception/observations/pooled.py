"""The default observation: the scan pooled into sectors, the goal, the guard's verdicts and a memory of visits."""

import math
from typing import Any

import numpy as np

from core.compiling import helper, kernel
from core.simd import (
    WIDTH,
    Lanes,
    aligned_copy,
    count_from,
    lane,
    load,
    maximum,
    minimum,
    repeat,
    round_down,
    smallest,
    sqrt,
    store,
    where,
)
from core.trigonometry import cos_sin, direction
from robot.model import Lidar, Robot
from robot.perception.mapping.guidance import AIM_X, NEAR_X, REMAINING, FrontierPlanner, GridPlanner
from robot.perception.observations.encoder import Encoder, Observation, forbid_dithering
from robot.perception.people.summary import WalkerSummary, describe_all_round
from robot.perception.people.tracks import People
from robot.readings import Readings

MEMORY_SIDE = 128  # cells; the visit memory wraps around, so its size does not depend on the map's


@helper
def pool(ranges: np.ndarray, robot: int, sectors: np.ndarray, out: np.ndarray) -> None:
    """Write the shortest range of each sector, given as (first beam, stop), into `out[robot]`."""
    start = robot * ranges.shape[1]
    for sector in range(len(sectors)):
        beam, stop = sectors[sector, 0], sectors[sector, 1]
        if WIDTH <= stop - beam <= 2 * WIDTH:
            nearest = minimum(load(ranges, start + beam), load(ranges, start + stop - WIDTH))
        else:
            nearest = repeat(math.inf)
            for first in range(beam, stop, WIDTH):
                nearest = minimum(nearest, where(count_from(first) < stop, load(ranges, start + first), math.inf))
        out[robot, np.uint64(sector)] = smallest(nearest)


@helper
def _wrapped(cells: Lanes) -> Lanes:
    whole = round_down(cells)
    return whole - round_down(whole * (1 / MEMORY_SIDE)) * MEMORY_SIDE


@kernel
def encode_pooled(
    first: int, stop: int, ranges: np.ndarray, status: np.ndarray, safe: np.ndarray, allowed: np.ndarray,
    undoing: np.ndarray, sensible: np.ndarray, sectors: np.ndarray, max_range: float, probes: np.ndarray, cell: float,
    familiarity: np.ndarray, visits: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """The pooled scan, the goal, the last action, the guard's verdicts and the visit memory of each active robot."""
    actions, wrap = safe.shape[1], MEMORY_SIDE - 1
    for robot in range(first, stop):
        reading = status[robot]
        if not reading["active"]:
            continue
        forbid_dithering(robot, reading["last_action"], allowed, undoing, sensible)
        pool(ranges, robot, sectors, out)
        for sector in range(0, len(sectors), WIDTH):
            at = robot * out.shape[1] + sector
            pooled = load(out, at)
            nearness = 1 / sqrt(minimum(maximum(pooled, 0.0625), max_range))
            store(out, at, where(count_from(sector) < len(sectors), nearness - 0.75, pooled))
        at = len(sectors)
        out[robot, at + 1], out[robot, at] = cos_sin(reading["goal_bearing"])
        out[robot, at + 2] = 2 / (2 + reading["goal_distance"])
        at += 3
        for action in range(actions):
            out[robot, at + action] = action == reading["last_action"]
            out[robot, at + actions + action] = not safe[robot, action]
        at += 2 * actions

        if reading["fresh"]:
            for i in range(visits.shape[1]):
                visits[robot, i] = 0
        x, y = np.float32(reading["x"] / cell), np.float32(reading["y"] / cell)
        cos, sin = cos_sin(reading["heading"])
        for i in range(0, probes.shape[1], WIDTH):
            ahead, aside = load(probes, i), load(probes, probes.shape[1] + i)
            cells = _wrapped(y + ahead * sin + aside * cos) * MEMORY_SIDE + _wrapped(x + ahead * cos - aside * sin)
            for j in range(min(WIDTH, probes.shape[1] - i)):
                out[robot, np.uint64(at + i + j)] = familiarity[visits[robot, np.uint32(lane(cells, j))]]
        for i in range(-1, 2):  # a visit also marks the cells around it, or the probes would miss thin trails
            for j in range(-1, 2):
                visited = ((int(np.floor(y)) + i) & wrap) * MEMORY_SIDE + ((int(np.floor(x)) + j) & wrap)
                visits[robot, visited] = min(visits[robot, visited] + (1 if i or j else 2), 255)


@kernel
def append(values: np.ndarray, out: np.ndarray, at: int) -> int:
    """Copy (N, K) values into `out[:, at:]`, within ±4. Returns the next free column."""
    for robot in range(len(out)):
        for i in range(values.shape[1]):
            out[robot, at + i] = min(max(values[robot, i], -4), 4)
    return int(at + values.shape[1])


@kernel
def append_guidance(guidance: np.ndarray, out: np.ndarray, at: int) -> int:
    """The direction of each of the plan's two points, the farther one's bearing and distance, and the plan's length."""
    for robot in range(len(out)):
        x = y = distance = 0.0
        for i, column in enumerate((NEAR_X, AIM_X)):
            x, y = guidance[robot, column], guidance[robot, column + 1]
            distance = math.sqrt(x * x + y * y) + 1e-6
            out[robot, at + 2 * i], out[robot, at + 2 * i + 1] = 2 * x / distance, 2 * y / distance
        out[robot, at + 4], out[robot, at + 5] = direction(x, y), min(distance / 3, 2)
        out[robot, at + 6] = 4 / (4 + guidance[robot, REMAINING])
    return at + 7


def sector_beams(lidar: Lidar, field_of_view: float, sectors: int) -> np.ndarray:
    """(sectors, 2) the first and past-the-last beam of equal sectors of `field_of_view` degrees."""
    edges = np.radians(np.linspace(-field_of_view / 2, field_of_view / 2, sectors + 1))
    beams = (edges - lidar.angles[0]) / lidar.spacing
    first = np.ceil(beams[:-1] - 1e-6).clip(0, lidar.beams - 1)
    stop = np.floor(beams[1:] + 1 + 1e-6).clip(first + 1, lidar.beams)
    return np.column_stack([first, stop]).astype(np.int64)


class PooledEncoder(Encoder):
    """The default observation; docs/agents.md gives its layout."""

    bounds = (-4.0, 4.0)

    def __init__(self, settings: Observation, robot: Robot, count: int, trained_on: Robot) -> None:
        super().__init__(settings, robot, count, settings.size(trained_on))
        self.perceives = settings.movers or settings.chart != "none"
        directions = np.linspace(0, 2 * math.pi, settings.memory_directions, endpoint=False)
        probes = [(0.0, 0.0)] + [
            (distance * math.cos(angle), distance * math.sin(angle))
            for distance in settings.memory_distances
            for angle in directions
        ]
        self._crowd = np.zeros((count, 3, settings.mover_directions), np.float32)
        self._extras_at = sum(list(settings.layout(robot).values())[:5])
        self._arguments: tuple[Any, ...] = (
            self._undoing,
            self.allowed,
            sector_beams(robot.lidar, trained_on.lidar.field_of_view, settings.sectors),
            float(trained_on.lidar.max_range),
            aligned_copy([np.array(probes).T / settings.memory_cell]).reshape(2, -1),
            float(settings.memory_cell),
            (np.log1p(np.arange(256)) / 4).astype(np.float32),
            # The odd length keeps the robots' memories from competing for the same cache sets.
            np.zeros((count, MEMORY_SIDE**2 + 64 * 3), np.uint8),
            self.observations,
        )

    def encode(self, readings: Readings, first: int = 0, stop: int | None = None) -> np.ndarray:
        out, at = self.observations, self._extras_at
        encode_pooled(first, stop or len(out), *readings.arrays, *self._arguments)
        if self.settings.movers:
            walkers = readings.perceive(WalkerSummary)
            np.copyto(self.allowed, readings.allowed, where=walkers.crowded[:, None])
            at = append(_rows(walkers.risks), out, at)
            at = append(_rows(walkers.nearest), out, at)
            if self.settings.mover_directions:
                describe_all_round(readings.status, readings.perceive(People).tracks, self._crowd)
                at = append(_rows(self._crowd), out, at)
        if self.settings.chart == "goal":
            append_guidance(readings.perceive(GridPlanner).guidance, out, at)
        elif self.settings.chart == "frontier":
            planner = readings.perceive(FrontierPlanner)
            append(_rows(planner.unswept), out, append_guidance(planner.guidance, out, at))
        return out


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)
