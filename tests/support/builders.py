"""Small worlds and simulations for tests."""

from pathlib import Path

import msgspec
import numpy as np

from robot.driver import Driver
from robot.model import load_robot
from simulator.packing import PackedWorlds
from simulator.physics.scanner import ideal_scans
from simulator.physics.spatial_index import FAR
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.recordings import recording_of
from simulator.worlds.world import Region, World, corners, solid

ROBOT = load_robot()
QUIET = msgspec.structs.replace(ROBOT, lidar=msgspec.structs.replace(ROBOT.lidar, noise=0.0))
STORED_AGENT = Path(__file__).parents[1] / "stored/v1/runs/small"  # it has the pooled observation, and one robot
SPIN_LEFT, AHEAD, SPIN_RIGHT = 0, 4, 8


class Fixed(Driver):
    def __init__(self, name, *favourites):
        self.name, self.favourites = name, favourites

    def decide(self, readings):
        probabilities = np.zeros(readings.allowed.shape, np.float32)
        probabilities[:, self.favourites] = np.array([0.7, 0.3])[: len(self.favourites)]
        return probabilities


def room(width=10, height=10, boxes=(), walls=(), circles=(), regions=(), low=()):
    rings = (corners(0, 0, width, height), *(solid(corners(*box)) for box in boxes))
    return World(
        "room", rings, np.array(walls), np.array(circles), tuple(regions), tuple(solid(corners(*box)) for box in low)
    )


def ahead(world, x, y, heading=0.0):
    """The range straight ahead of a pose."""
    return float(ideal_scans(Layout(world, ROBOT.radius), ROBOT, np.array([[x, y, heading]]))[0, 540])


def task(x, y, heading, goal_x, goal_y, radius=0.3):
    return Region(x, y, 0, True, False, heading=(heading, heading), exact=True), Region(
        goal_x, goal_y, radius, False, True
    )


def simulate(world, count=1, robot=QUIET, seed=0, restarts=False, **rules):
    simulation = Simulation(PackedWorlds([Layout(world, robot.girth)], Rules(**rules)), robot, count, restarts)
    simulation.reset(seed)
    return simulation


def played(*trails, **looks):
    """A recording of lists of (seconds, x, y), in which every episode begins at 0 s."""
    recording = recording_of([np.array(trail, float) for trail in trails], **looks)
    recording.takes["seconds"] = 0
    return recording


def crossing(people=6, rate=25):
    """A recording's file: people 1 m apart, who walk east at 1.25 m/s for 10 s."""
    return "".join(
        f"{100 + round(0.4 * rate) * i} {person} {0.5 * i} 0 {person} 1.25 0 0\n"
        for i in range(26)
        for person in range(people)
    )


def step(simulation, action, times=1):
    for _ in range(times):
        simulation.step(np.full(simulation.count, action))


def walker_positions(simulation, robot=0):
    """(K, 2) of those who are about."""
    places = simulation.walker_circles(robot)[:, 0, :2]
    return places[places[:, 0] != FAR]


def stage_walker(simulation, x, y, vx, vy, decisions, each):
    """Walk one walker straight past a standing robot, to end at (x, y)."""
    for left in range(decisions, 0, -1):
        simulation.walkers[["x", "y", "vx", "vy"]][0, 0] = (x - vx * left / 2, y - vy * left / 2, vx, vy)
        simulation.state["walkers_planned_until"] = np.inf
        simulation.drive(simulation.robot.period)
        result = each(simulation.readings)
    return result
