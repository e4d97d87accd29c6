"""The obvious fast lidar, as a peer: every beam against every obstacle, in vectorised float32."""

import math

import numba
import numpy as np


@numba.njit(fastmath=True, error_model="numpy", nogil=True)
def scan(
    segments: np.ndarray,
    circles: np.ndarray,
    poses: np.ndarray,
    cosines: np.ndarray,
    sines: np.ndarray,
    out: np.ndarray,
) -> None:
    """Scans only: no noise, motion, collisions, guard, rewards or observation."""
    zero, far = np.float32(0), np.float32(20)
    for robot in range(len(poses)):
        x, y, ranges = poses[robot, 0], poses[robot, 1], out[robot]
        cos, sin = np.float32(math.cos(poses[robot, 2])), np.float32(math.sin(poses[robot, 2]))
        ranges[:] = far
        for i in range(len(segments)):
            dx, dy, wx, wy = (
                segments[i, 0] - x,
                segments[i, 1] - y,
                segments[i, 2] - segments[i, 0],
                segments[i, 3] - segments[i, 1],
            )
            px, py, ex, ey = dx * cos + dy * sin, dy * cos - dx * sin, wx * cos + wy * sin, wy * cos - wx * sin
            for beam in range(np.uint64(len(ranges))):
                inverse = np.float32(1) / (cosines[beam] * ey - sines[beam] * ex)
                along, share = (px * ey - py * ex) * inverse, (px * sines[beam] - py * cosines[beam]) * inverse
                ranges[beam] = min(
                    ranges[beam], along if (along > zero) & (share >= zero) & (share <= np.float32(1)) else far
                )
        for i in range(len(circles)):
            dx, dy = circles[i, 0] - x, circles[i, 1] - y
            px, py, outside = (
                dx * cos + dy * sin,
                dy * cos - dx * sin,
                dx * dx + dy * dy - circles[i, 2] * circles[i, 2],
            )
            for beam in range(np.uint64(len(ranges))):
                ahead = px * cosines[beam] + py * sines[beam]
                square = ahead * ahead - outside
                ranges[beam] = min(
                    ranges[beam], ahead - math.sqrt(max(square, zero)) if (square >= zero) & (ahead > zero) else far
                )
