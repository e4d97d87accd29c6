"""From a scan to a command, for `quorum` on `jackal` among ten people, over an hour of simulated time."""

import resource
import time

import numpy as np

from benchmarks.common import show
from deploy.navigator import Navigator
from deploy.odometry import Odometry
from deploy.scans import Scan
from robot.model import load_robot
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout

QUARTERS, SECONDS = 4, 900


def run() -> None:
    robot, rows, stamp = load_robot("jackal"), [], 0.0
    lidar, navigator = robot.lidar, Navigator("quorum", robot, goal_radius=0.1)
    packed = PackedWorlds([Layout(load_map("warehouse"), robot.girth)], Rules(walkers=10, new_goal=True))
    simulation = Simulation(packed, robot, 1, restarts=True)
    simulation.guard = None  # the navigator has its own
    simulation.reset(0)
    for quarter in range(1, QUARTERS + 1):
        took = np.zeros(round(SECONDS / robot.period))
        for i in range(len(took)):
            ranges, stamp = simulation.readings.scan[0], stamp + robot.period
            scan = Scan(ranges, lidar.angles[0], lidar.spacing, lidar.min_range, lidar.max_range, stamp)
            odometry, goal = Odometry(*simulation.pose(), stamp), simulation.goal()[:2]
            began = time.perf_counter()
            simulation.velocities[0] = navigator.command(scan, odometry, goal, stamp)[:2]
            took[i] = 1000 * (time.perf_counter() - began)
            simulation.drive(robot.period)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append((quarter * SECONDS // 60, *(f"{ms:.2f}" for ms in np.percentile(took, (50, 99))), f"{peak:.0f}"))
    show(("Up to minute", "Median, ms", "99%, ms", "Peak MB"), rows)
