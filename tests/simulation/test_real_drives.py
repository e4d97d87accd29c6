"""Footprints, inertia, latency, mounts and imperfect odometry, against hand-worked values and plain references."""

import math

import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from core.geometry import arc_poses, rotation
from core.task import Outcome
from robot.model import OdometryErrors, load_robot
from simulator.physics.collision import polygon_contact
from simulator.physics.spatial_index import new_stack
from simulator.worlds.layout import Layout
from tests.support.builders import room, simulate, task

EXACT = OdometryErrors(distance=0, turn=0, drift=0, localisation=0)
JACKAL = load_robot("jackal")
JACKAL = replace(JACKAL, odometry=EXACT, lidar=replace(JACKAL.lidar, noise=0.0))
ELL = np.array([(0.3, -0.2), (0.3, 0), (0.05, 0.05), (0, 0.25), (-0.2, 0.25), (-0.2, -0.2)])


def drive(simulation, speed, turn_rate, seconds):
    simulation.velocities[:] = speed, turn_rate
    simulation.drive(seconds)


def test_a_command_waits_out_the_latency_and_then_ramps():
    simulation = simulate(room(regions=task(1, 5, 0, 9, 9)), robot=JACKAL)
    drive(simulation, 2, 0, 0.06)
    assert simulation.pose()[0] == 1
    drive(simulation, 2, 0, 0.25)  # ½ × 4 × 0.25²
    assert (simulation.pose()[0], simulation.readings.velocities[0, 0]) == pytest.approx((1.125, 1))
    drive(simulation, 2, 0, 0.75)  # 0.5 m up to speed, and 0.5 s at it
    drive(simulation, 0, 0, 2)  # 0.12 m of latency, and 2² / (2 × 4) of braking
    assert simulation.pose()[0] == pytest.approx(1 + 1.5 + 0.12 + 0.5)


def test_reversing_ends_at_the_wall_behind():
    for robot, rear in ((JACKAL, 0.229), (load_robot("kobuki"), 0.175)):
        simulation = simulate(room(regions=task(1, 5, 0, 9, 9)), robot=robot)
        drive(simulation, -0.3, 0, 5)
        assert (simulation.outcomes[0], simulation.pose()[0]) == (Outcome.COLLISION, pytest.approx(rear, abs=1e-4))
        assert simulation.state["driven"][0] == pytest.approx(1 - rear, abs=1e-4)


def test_a_corner_hits_a_wall_while_turning_on_the_spot():
    simulation = simulate(room(regions=task(5, 0.26, 0, 9, 9)), robot=JACKAL)
    drive(simulation, 0, 1, 3)
    expected = math.asin(0.26 / math.hypot(0.229, 0.208)) - math.atan2(0.208, 0.229)
    assert (simulation.outcomes[0], simulation.pose()[2]) == (Outcome.COLLISION, pytest.approx(expected, abs=1e-3))


def test_polygon_contact_agrees_with_a_finely_sampled_sweep():
    rng, shares, contacts = np.random.default_rng(0), np.linspace(0, 1, 801), 0
    for _ in range(150):
        wall, post = rng.uniform(4.2, 5.8, 4), (*rng.uniform(4.2, 5.8, 2), rng.uniform(0.01, 0.1))
        length, turn, heading = rng.choice([0, 1, 1]) * rng.uniform(-0.8, 0.8), *rng.uniform(-1.5, 1.5, 2)
        index = Layout(room(walls=[wall], circles=[post]), 0.2).index
        share = polygon_contact(index, 0, new_stack(), 5.0, 5.0, heading, length, turn, ELL, 0.37)
        bodies = shapely.polygons(
            [(ELL @ rotation(h) + (x, y)) @ rotation(heading) + 5 for x, y, h in arc_poses(length, turn, shares)]
        )
        touching = shapely.intersects(bodies, shapely.LineString(wall.reshape(2, 2)))
        touching |= shapely.distance(bodies, shapely.Point(post[:2])) <= post[2]
        assert share == (pytest.approx(shares[touching.argmax()], abs=2e-3) if touching.any() else math.inf)
        contacts += 0 < share < 1
    assert contacts > 10


def test_a_walker_touches_the_footprint_and_not_its_turning_circle():
    simulation = simulate(room(regions=task(5, 5, 0, 9, 9)), robot=JACKAL, walkers=1, people="slow")
    simulation.walkers[["x", "y", "vx", "vy"]][0, 0] = (5, 6, 0, -1)
    simulation.state["walkers_planned_until"] = np.inf
    simulation.drive(1.0)
    assert simulation.state["seconds"][0] == pytest.approx(1 - 0.208 - 0.22, abs=1e-3)


def test_a_lidar_measures_from_its_mount():
    lidar = replace(JACKAL.lidar, beams=721, mount=(0.2, 0.1, 90))
    simulation = simulate(room(regions=task(2, 3, 0, 9, 9)), robot=replace(JACKAL, lidar=lidar))
    assert simulation.readings.scan[0, [120, 360, 600]] == pytest.approx([7.8, 6.9, 2.2], abs=1e-3)


def test_odometry_and_the_goal_are_out_by_no_more_than_the_file_says():
    simulation = simulate(room(30, 10, regions=task(1, 5, 0, 29, 5)), 200, load_robot("kobuki"))
    drive(simulation, 0.5, 0, 20)
    driven, readings = simulation.state["driven"][0], simulation.readings
    assert 0.008 < np.abs(np.hypot(*readings.odometry[:, :2].T) / driven - 1).max() < 0.0101
    assert 0.08 < np.degrees(np.abs(readings.odometry[:, 2]).max()) / driven < 0.102
    assert 0.02 < np.abs(readings.goal_distance - simulation.state["goal_distance"]).max() < 0.031


@pytest.mark.parametrize(
    ("rules", "seconds"),
    [({}, 300 / 0.26), ({"time_limit": 7.5}, 7.5), ({"max_steps": 30}, 3), ({"max_steps": 30, "time_limit": 2}, 2)],
)
def test_the_time_limit_is_in_seconds(rules, seconds):
    simulation = simulate(room(regions=task(1, 5, 0, 9, 5)), robot=load_robot("turtlebot4"), **rules)
    drive(simulation, 0, 0, seconds - 0.1)
    assert simulation.outcomes[0] == Outcome.RUNNING
    drive(simulation, 0, 0, 0.1)
    assert simulation.outcomes[0] == Outcome.TIMEOUT


def test_a_far_goal_gets_longer():
    simulation = simulate(room(202, 3, regions=task(1, 1, 0, 201, 1)), robot=load_robot("kobuki"))
    assert simulation.state["time_limit"][0] == pytest.approx(5 * 200 / 0.7)
