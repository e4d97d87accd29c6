"""What follows from a robot's file."""

from typing import Any

from robot.clearance import margin_of
from robot.guard.by_scan import NOISE_LIMIT, scan_suffices
from robot.model import Robot
from robot.motion import stopping_distance

PLAY = 0.02  # m on either side, for a driver to steer in


def narrowest_door(robot: Robot) -> float:
    """Metres: the robot's width, the guard's margins, and some play."""
    margin = NOISE_LIMIT * robot.lidar.noise + 0.005 if scan_suffices(robot) else margin_of(robot)
    return 2 * (robot.girth.passing + margin + PLAY)


def facts_of(robot: Robot) -> dict[str, Any]:
    return {
        "name": robot.name,
        "shape": f"polygon of {len(robot.footprint)} corners" if robot.footprint else "disc",
        "turning_circle_m": round(2 * robot.radius, 3),
        "narrowest_door_m": round(narrowest_door(robot), 3),
        "top_speed_m_s": robot.top_speed,
        "stopping_distance_m": round(stopping_distance(robot), 3),
        "reverses": robot.reverses,
        "control_rate_hz": robot.control_rate,
        "actions": len(robot.actions),
    }
