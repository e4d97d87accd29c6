"""The guard of an ideal robot, which judges each action by comparing the scan with a table."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import msgspec
import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import arc_poses
from core.simd import WIDTH, Lanes, absolute, aligned_zeros, count_bits, load, lowest_bit, padded, where
from robot.model import Robot
from robot.readings import Readings

SPEEDS, TURN_RATES = 9, 17  # the grid on which continuous velocities are judged
NOISE_LIMIT = 3.0  # standard deviations; the lidar's stated precision


def swept_reach(robot: Robot, with_margin: bool = True) -> np.ndarray:
    """(actions, beams) how far each action's swept disc reaches along each beam; 0 where it sweeps nothing new.

    The margin covers the noise and the gap between beams. It grows from nothing over the first
    part of the arc, so that a robot which is already close to a wall may still drive away.
    """
    lidar = robot.lidar
    reach = np.zeros((len(robot.actions), lidar.beams))
    cos, sin = np.cos(lidar.angles), np.sin(lidar.angles)
    for action, (speed, turn_rate) in enumerate(robot.actions):
        if not speed:
            continue
        length = speed * robot.period
        shares = np.linspace(0, 1, int(np.clip(20 * length / robot.radius, 32, 512)))[1:, None]
        x, y, _ = arc_poses(speed, turn_rate, shares * robot.period).transpose(2, 0, 1)
        margin = NOISE_LIMIT * lidar.noise + lidar.spacing * (robot.radius + length) + 0.002
        radius = robot.radius + with_margin * margin * np.minimum(shares * max(length / (2 * margin), 1), 1)
        half_chord_squared = radius**2 - (x * sin - y * cos) ** 2
        exits = np.where(half_chord_squared > 0, x * cos + y * sin + np.sqrt(half_chord_squared.clip(0)), 0).max(axis=0)
        reach[action] = np.where(exits > robot.radius, exits, 0)
    return reach


@lru_cache(maxsize=16)
def scan_suffices(robot: Robot) -> bool:
    """Whether the robot is ideal, and no action sweeps floor outside the lidar's view."""
    if not robot.is_ideal:
        return False
    all_round = msgspec.structs.replace(robot.lidar, field_of_view=360, beams=720)
    swept = swept_reach(msgspec.structs.replace(robot, lidar=all_round), with_margin=False) > robot.radius + 0.001
    return not swept[:, np.abs(np.degrees(all_round.angles)) > robot.lidar.field_of_view / 2].any()


class GuardTables(NamedTuple):
    reach: np.ndarray  # (actions + 1, padded beams) the least range that each beam must read; last, the most of those
    first_beam: int  # outside these, in whole lanes, `reach` is 0
    stop_beam: int
    noise: float


@lru_cache(maxsize=16)
def guard_tables(robot: Robot) -> GuardTables:
    lidar, swept = robot.lidar, swept_reach(robot)
    reach = aligned_zeros(len(robot.actions) + 1, padded(lidar.beams))
    # Anything nearer than min_range reads as min_range, so that reading must count as a threat.
    reach[:-1, : lidar.beams] = np.where(swept > 0, swept.clip(lidar.min_range + 1e-4), 0)
    reach[-1] = reach.max(axis=0)
    beams = np.flatnonzero(reach[-1]).tolist() or [0]
    return GuardTables(reach, beams[0] // WIDTH * WIDTH, padded(beams[-1] + 1), float(lidar.noise))


@helper
def _denoised(ranges: np.ndarray, at: int, noise: float) -> Lanes:
    """Where five beams agree, their mean is surer than one, so less of the margin is needed for noise."""
    measured = load(ranges, at)
    mean = (load(ranges, at - 2) + load(ranges, at - 1) + measured + load(ranges, at + 1) + load(ranges, at + 2)) * 0.2
    return where(absolute(mean - measured) < 3.5 * noise, mean + noise, measured)


@kernel
def mark_safe(ranges: np.ndarray, robot: int, tables: GuardTables, safe: np.ndarray) -> bool:
    """Mark the actions whose `reach` every beam exceeds. Returns whether any is.

    The last row of `reach` is the most of any action, so most of the scan needs one comparison.
    """
    reach = tables.reach
    width, actions, unsafe = ranges.shape[1], len(reach) - 1, 0
    for group in range(tables.first_beam, tables.stop_beam, 64 * WIDTH):
        close = 0
        for block in range(min(64, (tables.stop_beam - group) // WIDTH)):
            beam = group + block * WIDTH
            close |= integer((load(ranges, robot * width + beam) < load(reach, actions * width + beam)) != 0) << block
        while close:
            beam = group + lowest_bit(close) * WIDTH
            close &= close - 1
            at = robot * width + beam
            measured = _denoised(ranges, at, tables.noise) if 0 < beam < width - 2 * WIDTH else load(ranges, at)
            for action in range(actions):
                unsafe |= integer((measured < load(reach, action * width + beam)) != 0) << action
    for action in range(actions):
        safe[robot, action] = not unsafe >> action & 1
    return bool(count_bits(unsafe) < actions)


@kernel
def _mark_exact(
    ranges: np.ndarray, tables: GuardTables, speeds: np.ndarray, turn_rates: np.ndarray, safe: np.ndarray
) -> None:
    """Velocities, in steps of the grid, are safe if the four points of the grid round them are."""
    reach, width = tables.reach, ranges.shape[1]
    for robot in range(len(safe)):
        corner = min(int(speeds[robot]), SPEEDS - 2) * TURN_RATES + min(int(turn_rates[robot]), TURN_RATES - 2)
        safe[robot] = True
        for beam in range(tables.first_beam, tables.stop_beam, WIDTH):
            at, row = robot * width + beam, corner * width + beam
            if load(ranges, at) < load(reach, SPEEDS * TURN_RATES * width + beam):
                measured = _denoised(ranges, at, tables.noise) if 0 < beam < width - 2 * WIDTH else load(ranges, at)
                for other in (0, 1, TURN_RATES, TURN_RATES + 1):
                    safe[robot] &= not measured < load(reach, row + other * width)


@lru_cache(maxsize=16)
def on_grid(robot: Robot) -> Robot:
    """The robot with its limits divided finely into actions."""
    turn_rates = np.linspace(-robot.top_turn_rate, robot.top_turn_rate, TURN_RATES).tolist()
    speeds = np.linspace(0, robot.top_speed, SPEEDS).tolist()
    return msgspec.structs.replace(robot, actions=tuple(product(speeds, turn_rates)))


class GridGuard:
    """Judges any velocities within an ideal robot's limits, if the scan suffices for it `on_grid`."""

    def __init__(self, robot: Robot) -> None:
        self._tables, self._sharpest = guard_tables(on_grid(robot)), robot.top_turn_rate or 1.0
        self._top_speed = robot.top_speed

    def finds_room(self, readings: Readings, velocities: np.ndarray) -> np.ndarray:
        """(N,) whether each robot's own (N, 2) velocities are safe."""
        speeds = (velocities[:, 0] / self._top_speed).clip(0, 1) * (SPEEDS - 1)
        turn_rates = (velocities[:, 1] / self._sharpest / 2 + 0.5).clip(0, 1) * (TURN_RATES - 1)
        _mark_exact(readings.arrays.ranges, self._tables, speeds, turn_rates, safe := np.empty(len(speeds), bool))
        return safe
