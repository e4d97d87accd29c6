"""The loop that drives numbered episodes to their end. Validation, evaluation and races all use it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robot.driver import Driver, ask, choose, everyone
from robot.model import Robot
from simulator.packing import PackedWorlds
from simulator.simulation import Simulation

BATCH = 128  # each robot's chart takes 1.6 MB


@dataclass(frozen=True)
class Episodes:
    """E finished episodes.

    Attributes:
        first, last: (E,) the simulation's state at each start and end (`records.STATE`).
        paths: for each episode, (steps + 1, 3) x, y and heading. Empty unless asked for.
    """

    first: np.ndarray
    last: np.ndarray
    paths: list[np.ndarray]


def drive(
    driver: Driver,
    packed: PackedWorlds,
    robot: Robot,
    numbers: np.ndarray,
    seed: int,
    keep_paths: bool = False,
    batch: int = BATCH,
    watch: Callable[[Simulation, np.ndarray], None] | None = None,
) -> Episodes:
    """Drive the episodes with the given (E,) numbers. The result does not depend on `batch`.

    Args:
        watch: called with the simulation and the chosen actions, before each step.
    """
    firsts, lasts, paths = [], [], []
    for begin in range(0, len(numbers), batch):
        chunk = numbers[begin : begin + batch]
        simulation = Simulation(packed, robot, len(chunk))
        board(driver, simulation)
        readings = simulation.reset(seed, chunk)
        firsts.append(simulation.state.copy())
        poses = [simulation.poses.copy()]
        while not simulation.outcomes.all():
            actions = choose(ask(driver, readings), readings.allowed)
            if watch:
                watch(simulation, actions)
            simulation.step(actions, exact=driver.exact_velocities)
            if keep_paths:
                poses.append(simulation.poses.copy())
        lasts.append(simulation.state)
        if keep_paths:
            by_robot = np.stack(poses, axis=1)
            paths += [path[: steps + 1].copy() for path, steps in zip(by_robot, lasts[-1]["steps"], strict=True)]
    return Episodes(np.concatenate(firsts), np.concatenate(lasts), paths)


class MapHolder(Driver):
    """A driver that is given what no real robot has: the map and its true pose."""

    privileged = True
    simulation: Simulation


def board(driver: Driver, simulation: Simulation) -> None:
    """Start `driver` on a simulation's robots."""
    for holder in everyone(driver):
        if isinstance(holder, MapHolder):
            holder.simulation = simulation
    driver.start(simulation.robot, simulation.count)
