"""The collision guard's tables. It judges actions by the scan alone."""

from functools import lru_cache

import numpy as np

from simulator.kernels.lanes import WIDTH, aligned_zeros, padded
from simulator.robot import Robot, arc_poses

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
def guard_tables(robot: Robot) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's tables.

    Returns:
        reach: (actions + 1, padded beams) the least range that each beam must read, and last the most of those.
        spans: (2,) the beams, in whole lanes, outside which `reach` is 0.
    """
    lidar, swept = robot.lidar, swept_reach(robot)
    reach = aligned_zeros(len(robot.actions) + 1, padded(lidar.beams))
    # Anything nearer than min_range reads as min_range, so that reading must count as a threat.
    reach[:-1, : lidar.beams] = np.where(swept > 0, swept.clip(lidar.min_range + 1e-4, lidar.max_range), 0)
    reach[-1] = reach.max(axis=0)
    beams = np.flatnonzero(reach[-1]).tolist() or [0]
    return reach, np.array([beams[0] // WIDTH * WIDTH, padded(beams[-1] + 1)], np.int64)


def action_gaps(robot: Robot, speed: float, turn_rate: float) -> np.ndarray:
    """(actions,) how unlike the given command each action is."""
    scale = (robot.top_speed, robot.top_turn_rate or 1.0)
    return np.asarray(np.linalg.norm((np.array(robot.actions) - (speed, turn_rate)) / scale, axis=1))


def substitutes(robot: Robot) -> np.ndarray:
    """(actions, actions) for each action, all actions from the most alike to the least."""
    return np.array([action_gaps(robot, *action).argsort(kind="stable") for action in robot.actions], np.int64)
