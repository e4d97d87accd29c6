"""Compiles the kernels that the first screen needs, on every core."""

import contextlib
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any

import numpy as np

from agents.classical.mppi import MPPI
from core.kernel_cache import CACHE
from ensemble.catalogue import load_driver
from experiments.workers import open_workers
from robot.guard.braking import BrakingGuard
from robot.model import load_robot
from robot.perception.binning import BinnedScan
from robot.perception.mapping.guidance import GridPlanner
from robot.perception.people.tracks import People
from robot.perception.prospects import GoalProspects
from robot.perception.surroundings import Surroundings
from robot.readings import Percept, Readings
from simulator.episodes import board
from simulator.packing import PackedWorlds
from simulator.physics.scanner import ideal_scans
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.world import World, corners

_ROBOT = load_robot("bundled:kobuki")
_ROOM = Layout(World("room", (corners(0, 0, 3, 3),)), _ROBOT.radius)
_COMPILED = CACHE / "first-screen"


class _Idle(Readings):
    """Its percepts are made but never updated, so that a job compiles only its own kernels."""

    def __init__(self) -> None:
        super().__init__(_ROBOT, 1)

    def perceive[P: Percept](self, kind: type[P]) -> P:
        return kind(self)


def _simulate() -> None:
    """This robot's guard needs no perception."""
    Simulation(PackedWorlds([_ROOM], Rules()), load_robot("bundled:turtlebot2"), 1).reset(0)


def _scan() -> None:
    ideal_scans(_ROOM, _ROBOT, np.ones((1, 3)))


def _perceive(*kinds: type[Percept]) -> None:
    for kind in kinds:
        kind(readings := _Idle()).update(readings)


def _brake() -> None:
    _perceive(Surroundings)
    BrakingGuard(readings := _Idle()).judge(readings, np.ones(1, bool))


def _foresee() -> None:
    _perceive(GoalProspects)
    (driver := load_driver(f"bundled:{MPPI.name}")).start(_ROBOT, 1)
    driver.decide(_Idle())


def _call(function: Callable[..., None], *arguments: Any) -> None:
    function(*arguments)


# The longest come first, so that the cores finish together.
JOBS = [(_simulate,), (_foresee,), (_brake,), (_perceive, GridPlanner), (_perceive, BinnedScan, People), (_scan,)]


def warm_up(report: Callable[[float], None]) -> None:
    """Fill the cache from other processes if it is empty, and then load it. `report` gets the share compiled."""
    if not _COMPILED.exists():
        with contextlib.suppress(OSError, BrokenExecutor):  # with no cache or no workers, it compiles for itself below
            CACHE.mkdir(parents=True, exist_ok=True)
            _COMPILED.touch()
            with open_workers() as workers:
                workers.map(_call, JOBS, report)
    # Between them the quorum's members and rule use every kind of perception.
    quorum, simulation = load_driver("bundled:quorum"), Simulation(PackedWorlds([_ROOM], Rules()), _ROBOT, 1)
    board(quorum, simulation)
    quorum.decide(simulation.reset(0))
