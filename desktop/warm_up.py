"""Compiles the kernels that the first screen needs, in stages that the splash can name."""

from collections.abc import Callable

import numpy as np

from ensemble.catalogue import load_driver
from robot.model import load_robot
from simulator.episodes import board
from simulator.packing import PackedWorlds
from simulator.physics.scanner import ideal_scans
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.world import World, corners

_ROBOT = load_robot("bundled:kobuki")
_ROOM = Layout(World("room", (corners(0, 0, 3, 3),)), _ROBOT.radius)


def _decide_once() -> None:
    """Between them the quorum's members and rule use every kind of perception."""
    quorum, simulation = load_driver("bundled:quorum"), Simulation(PackedWorlds([_ROOM], Rules()), _ROBOT, 1)
    board(quorum, simulation)
    quorum.decide(simulation.reset(0))


STAGES: list[tuple[str, Callable[[], object]]] = [
    ("Compiling the path planner", lambda: PackedWorlds([_ROOM], Rules())),
    ("Compiling the lidar", lambda: ideal_scans(_ROOM, _ROBOT, np.ones((1, 3)))),
    ("Compiling the robot", lambda: Simulation(PackedWorlds([_ROOM], Rules()), _ROBOT, 1).reset(0)),
    ("Compiling the drivers", _decide_once),
]
