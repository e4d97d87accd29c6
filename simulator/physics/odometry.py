"""What a robot believes about its own motion, and about its place on the map."""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import along_arc, wrap
from core.randomness import mix, uniform
from core.trigonometry import direction
from simulator.records import Stream

CORRECTION_EVERY = 1.0  # s; in between, localisation's error stays as it is
LEVER = 6.0  # m; its heading is out by its error in position over this


@helper
def _error(key: int, counter: int, most: float) -> float:
    return most * (2 * uniform(key, counter) - 1)


@helper
def count_wheel_turns(
    status: np.void, state: np.void, rules: np.void, length: float, turn: float, drift: float
) -> None:
    """Add an arc that the wheels turned through, with the episode's errors, and `drift` radians a metre more."""
    if rules["misjudges"]:
        key = mix(state["key"], integer(Stream.ODOMETRY))
        length *= 1 + _error(key, integer(0), rules["distance_error"])
        turn *= 1 + _error(key, integer(1), rules["turn_error"])
        drift += _error(key, integer(2), rules["drift"])
    x, y, heading = along_arc(status["x"], status["y"], status["heading"], length, turn + abs(length) * drift)
    status["x"], status["y"], status["heading"] = x, y, wrap(heading)


@helper
def localise(status: np.void, state: np.void, rules: np.void) -> None:
    """Give the robot its pose on the map, and the goal as it lies from that pose."""
    status["map_x"], status["map_y"], status["map_heading"] = state["x"], state["y"], state["heading"]
    status["goal_bearing"], status["goal_distance"] = state["goal_bearing"], state["goal_distance"]
    most = rules["localisation_error"]
    if most:
        key = mix(mix(state["key"], integer(Stream.LOCALISATION)), int(state["seconds"] / CORRECTION_EVERY + 1e-6))
        status["map_x"] += _error(key, integer(0), most)
        status["map_y"] += _error(key, integer(1), most)
        status["map_heading"] += _error(key, integer(2), most / LEVER)
        if not rules["explores"]:
            dx, dy = state["goal_x"] - status["map_x"], state["goal_y"] - status["map_y"]
            status["goal_bearing"] = wrap(direction(dx, dy) - status["map_heading"])
            status["goal_distance"] = math.sqrt(dx * dx + dy * dy)
