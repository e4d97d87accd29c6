"""A lidar's tables for the scan kernel, and the ideal scan."""

import math
from functools import lru_cache

import numpy as np

from core.geometry import rotation
from core.simd import aligned_zeros, padded
from robot.guard.by_scan import NOISE_LIMIT, guard_tables
from robot.model import Lidar, Robot
from robot.motion import stopping_distance
from simulator.physics.faults import NOISE_OFFSETS
from simulator.physics.lidar import COSINES, SINES, scan
from simulator.physics.spatial_index import new_stack
from simulator.records import LIDAR
from simulator.worlds.layout import Layout


def describe(robot: Robot, camera_on: bool, ideal: bool = False) -> np.void:
    """The kernel's record of a robot's sensors. Ideal ones have no noise, and beams of no width."""
    lidar, camera = robot.lidar, robot.camera
    in_cone = np.flatnonzero(robot.in_camera(lidar.angles) & camera_on)
    reach = guard_tables(robot).reach.max() if robot.is_ideal else 2 * robot.radius + stopping_distance(robot)
    values = (
        *(lidar.beams, lidar.angles[0], 2 * math.pi / lidar.spacing, lidar.min_range, lidar.max_range),
        *((0.0, 0.0) if ideal else (lidar.noise, reach)),
        *(in_cone[[0, -1]] if len(in_cone) else (0, -1)),
        *(camera.min_range, camera.max_range),
    )
    record: np.void = np.array([values], LIDAR)[0]
    return record


def beam_table(lidar: Lidar) -> np.ndarray:
    """Each beam's direction from the first beam, and one thread's depth buffer."""
    table = aligned_zeros(3, padded(lidar.beams))
    angles = np.arange(table.shape[1]) * lidar.spacing
    table[COSINES], table[SINES] = np.cos(angles), np.sin(angles)
    return table


@lru_cache(maxsize=16)
def normal_table(beams: int) -> np.ndarray:
    """Unit Gaussians, cut off at the lidar's precision. Each scan reads them from a random offset."""
    normal = np.random.default_rng(0).standard_normal(NOISE_OFFSETS + padded(beams))
    return normal.clip(-NOISE_LIMIT, NOISE_LIMIT).astype(np.float32)


def ideal_scans(layout: Layout, robot: Robot, poses: np.ndarray, camera_on: bool = True) -> np.ndarray:
    """(N, beams) noise-free ranges from (N, 3) poses, rightmost first."""
    (left, bottom, _, _), index = layout.world.bounds, layout.index
    ideal = describe(robot, camera_on, ideal=True)
    tables = (ideal, beam_table(robot.lidar), new_stack(), normal_table(robot.lidar.beams))
    ranges = aligned_zeros(len(poses), padded(robot.lidar.beams))
    for i, (x, y, heading) in enumerate(np.asarray(poses, float)):
        x, y = (x - left, y - bottom) + np.array(robot.lidar.pose[:2]) @ rotation(heading)
        scan(index, 0, index, 0, x, y, heading + robot.lidar.pose[2], *tables, 0, ranges, i)
    return ranges[:, : robot.lidar.beams]
