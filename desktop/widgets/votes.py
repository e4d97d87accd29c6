"""What the members of an ensemble want: as arcs on the map."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.geometry import arc_poses, rotation
from robot.model import Robot
from simulator.drawing import Camera, Pose, draw_line, draw_mark

_LOOK_AHEAD = 2.4  # half seconds that an arc shows, or control periods if those are longer


@lru_cache(maxsize=512)
def _action_path(robot: Robot, action: int, periods: float) -> np.ndarray:
    """(K, 2) an action's arc from the origin. A turn on the spot is a curl around the robot."""
    speed, turn_rate = robot.actions[action]
    seconds = np.linspace(0, periods * max(robot.period, min(0.5, 0.4 / robot.top_speed)), 10)
    if speed or not turn_rate:
        return arc_poses(speed, turn_rate, seconds)[:, :2]
    angles = np.sign(turn_rate) * np.linspace(0.3, 2.2, 10)
    return robot.radius * (0.3 + 0.6 * periods) * np.column_stack([np.cos(angles), np.sin(angles)])


def draw_arcs(
    surface: pygame.Surface, camera: Camera, robot: Robot, pose: Pose, choices: Sequence[int], winner: int
) -> None:
    """Each member's choice in its own colour. Members that agree nest; the winner lies on a band of the robot's own."""
    if winner >= 0 and robot.actions[winner][0]:
        path = _action_path(robot, winner, _LOOK_AHEAD) @ rotation(pose[2]) + pose[:2]
        draw_line(surface, camera, path, COLOURS.robot, 3 * camera.pen)
    rank = dict.fromkeys(choices, 0)
    for member, action in reversed(list(enumerate(choices))):
        periods = _LOOK_AHEAD + 0.7 * (list(choices).count(action) - 1 - rank[action])
        rank[action] += 1
        path = _action_path(robot, action, periods) @ rotation(pose[2]) + pose[:2]
        draw_line(surface, camera, path, member_colour(member), camera.pen + (action == winner))
        draw_mark(surface, camera.to_pixels(path[-1]), member, 1.5 + 1.5 * camera.pen)
