"""The collision guard's tables. It judges actions by the scan alone."""

from functools import lru_cache

import numpy as np

from simulator.kernels.lanes import WIDTH, aligned_zeros, padded
from simulator.robot import Robot, arc_poses

NOISE_LIMIT = 3.0  # standard deviations; the lidar's stated precision


@lru_cache(maxsize=16)
def guard_tables(robot: Robot) -> tuple[np.ndarray, np.ndarray]:
    """How far each action's swept disc reaches along each beam, with a margin.

    The margin covers the noise and the gap between beams. It grows from nothing over the first
    part of the arc, so that a robot which is already close to a wall may still drive away.

    Returns:
        reach: (actions, padded beams) metres; 0 where the action sweeps nothing new.
        spans: (actions, 2) the beams, in whole lanes, outside which `reach` is 0.
    """
    lidar = robot.lidar
    reach = aligned_zeros(len(robot.actions), padded(lidar.beams))
    spans = np.zeros((len(robot.actions), 2), np.int64)
    for action, (speed, turn_rate) in enumerate(robot.actions):
        if not speed:
            continue
        length = speed * robot.period
        shares = np.linspace(0, 1, int(np.clip(20 * length / robot.radius, 32, 512)))[1:, None]
        x, y, _ = arc_poses(speed, turn_rate, shares * robot.period).transpose(2, 0, 1)
        margin = NOISE_LIMIT * lidar.noise + lidar.spacing * (robot.radius + length) + 0.002
        radius = robot.radius + margin * np.minimum(shares * max(length / (2 * margin), 1), 1)
        cos, sin = np.cos(lidar.angles), np.sin(lidar.angles)
        half_chord_squared = radius**2 - (x * sin - y * cos) ** 2
        exits = np.where(half_chord_squared > 0, x * cos + y * sin + np.sqrt(half_chord_squared.clip(0)), 0).max(axis=0)
        # Anything nearer than min_range reads as min_range, so that reading must count as a threat.
        needed = np.where(exits > robot.radius, np.maximum(exits, lidar.min_range + 1e-4), 0)
        reach[action, : lidar.beams] = np.minimum(needed, lidar.max_range)
        beams = np.flatnonzero(needed)
        spans[action] = beams[0] // WIDTH * WIDTH, beams[-1] + 1
    return reach, spans


def action_gaps(robot: Robot, speed: float, turn_rate: float) -> np.ndarray:
    """(actions,) how unlike the given command each action is."""
    scale = (robot.top_speed, robot.top_turn_rate or 1.0)
    return np.asarray(np.linalg.norm((np.array(robot.actions) - (speed, turn_rate)) / scale, axis=1))


def substitutes(robot: Robot) -> np.ndarray:
    """(actions, actions) for each action, all actions from the most alike to the least."""
    return np.array([action_gaps(robot, *action).argsort(kind="stable") for action in robot.actions], np.int64)
