"""The kernels that take sixteen bins or cells at a time, against plain NumPy."""

import msgspec
import numpy as np
import pytest

from robot.model import load_robot
from robot.perception import surroundings
from robot.perception.binning import EDGE, BinnedScan
from robot.perception.people.tracks import People
from robot.readings import Readings
from tests.support.builders import room, simulate, task


@pytest.mark.parametrize("beams", [5, 361, 720, 1081, 2000])
def test_bins_hold_their_beams_and_leave_a_finished_robot_alone(beams):
    robot = load_robot("kobuki")
    readings = Readings(msgspec.structs.replace(robot, lidar=msgspec.structs.replace(robot.lidar, beams=beams)), 2)
    readings.scan[:], readings.active[0] = np.random.default_rng(beams).uniform(1, 1.5, beams), True
    bins = readings.perceive(BinnedScan)
    groups = np.split(readings.scan[0], range(bins._width, beams, bins._width))
    assert bins.ranges[0].tolist() == [group.min() for group in groups]
    assert bins.surface[0] == pytest.approx([group[group < group.min() + EDGE].mean() for group in groups], abs=1e-5)
    assert not bins.ranges[1].any() and not bins.surface[1].any()


@pytest.mark.parametrize("name", ["jackal", "turtlebot4"])
def test_a_mounted_lidars_scan_is_recentred(name):
    simulation = simulate(room(4, 4, regions=task(2, 2, 0, 3, 3)), robot=load_robot(name))
    bins = simulation.readings.perceive(BinnedScan)
    to_wall, hit = 2 / np.abs(bins.directions).max(axis=1), bins.surface[0] < bins.max_range
    assert hit.mean() > 0.93 and bins.surface[0, hit] == pytest.approx(to_wall[hit], abs=0.07)


def test_the_returns_on_walkers_are_not_still():
    simulation = simulate(room(8, 8), count=4, robot=load_robot("kobuki"), walkers=8)
    for _ in range(20):
        simulation.drive(0.1)
    people, bins = simulation.readings.perceive(People), simulation.readings.perceive(BinnedScan)
    assert people.counts.any()
    for still, discs, count, ranges in zip(people.still, people.walking, people.counts, bins.surface, strict=True):
        apart = np.linalg.norm(ranges[:, None, None] * bins.directions[:, None] - discs[:count, :2], axis=2)
        assert not still[(apart < discs[:count, 2] - 1e-4).any(axis=1)].any() and still.mean() > 0.5


@pytest.mark.parametrize("heading", [0, 1, 2.5, -2])
def test_free_floor_is_what_the_lidar_sees_to_within_a_cell(heading):
    robot = load_robot("jackal")
    simulation = simulate(room(10, 10, walls=[(6, 0, 6, 10)], regions=task(5, 5, heading, 2, 2)), robot=robot)
    memory, side = simulation.readings.perceive(surroundings.Surroundings).memory, surroundings.SIDE
    free = (memory.strips[0, :, None] >> np.arange(16) & 1).reshape(side, side).astype(bool)
    cell, reach = memory.views[0]["cell"], memory.views[0]["reach"]
    x, y = np.meshgrid(*[(np.fft.fftfreq(side, 1 / side) + 0.5) * cell] * 2)  # in the odometry's frame
    past_wall, ahead = x * np.cos(heading) - y * np.sin(heading) - 1, x - robot.lidar.pose[0]
    distance, to_edge = np.hypot(ahead, y), np.radians(135) - np.abs(np.arctan2(y, ahead))
    assert free[(past_wall < -cell) & (distance < reach) & (to_edge * distance > 1.5 * cell)].all()
    assert not free[(past_wall > 2 * cell) | (to_edge < 0)].any()
