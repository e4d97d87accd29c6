"""A lidar's tables for the scan kernel, and the ideal scan."""

import math
from functools import lru_cache

import numpy as np

from simulator.guard import NOISE_LIMIT
from simulator.index import new_stack
from simulator.kernels import lidar as kernel
from simulator.kernels.lanes import aligned_zeros, padded
from simulator.kernels.step import NOISE_OFFSETS
from simulator.layout import Layout
from simulator.robot import Lidar


def describe(lidar: Lidar, echo_range: float) -> np.void:
    """The kernel's record of a lidar. Tips and posts within `echo_range` always return a beam."""
    values = (lidar.beams, lidar.angles[0], 2 * math.pi / lidar.spacing, lidar.min_range, lidar.max_range, echo_range)
    record: np.void = np.array([values], kernel.LIDAR)[0]
    return record


def beam_table(lidar: Lidar) -> np.ndarray:
    """Each beam's direction from the first beam, and one thread's depth buffer."""
    table = aligned_zeros(3, padded(lidar.beams))
    angles = np.arange(table.shape[1]) * lidar.spacing
    table[kernel.COSINES], table[kernel.SINES] = np.cos(angles), np.sin(angles)
    return table


@lru_cache(maxsize=16)
def noise_table(lidar: Lidar) -> np.ndarray:
    """Gaussian errors, cut off at the lidar's precision. Each scan reads it from a random offset."""
    normal = np.random.default_rng(0).standard_normal(NOISE_OFFSETS + padded(lidar.beams))
    return (normal.clip(-NOISE_LIMIT, NOISE_LIMIT) * lidar.noise).astype(np.float32)


def ideal_scans(layout: Layout, lidar: Lidar, poses: np.ndarray) -> np.ndarray:
    """(N, beams) noise-free ranges of infinitely thin beams from (N, 3) poses, rightmost first."""
    left, bottom, _, _ = layout.world.bounds
    record, table, stack = describe(lidar, 0.0), beam_table(lidar), new_stack()
    ranges, silence = aligned_zeros(len(poses), table.shape[1]), aligned_zeros(table.shape[1])
    for i, (x, y, heading) in enumerate(np.asarray(poses, float)):
        kernel.scan(layout.index, 0, x - left, y - bottom, heading, record, table, stack, silence, 0, ranges, i)
    return ranges[:, : lidar.beams]
