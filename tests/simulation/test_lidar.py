import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from robot.model import load_robot
from simulator.physics.scanner import ideal_scans
from simulator.worlds.formats import load_map
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.layout import Layout
from tests.support import reference
from tests.support.builders import QUIET, ROBOT, room, simulate, task

RIGHT, FORWARD, LEFT = 180, 540, 900


def scan(world, *pose, robot=ROBOT, camera_on=True):
    return ideal_scans(Layout(world, robot.radius), robot, np.array([pose]), camera_on)[0]


def test_hand_worked_ranges():
    ranges = scan(room(10, 6, circles=[(8, 2, 0.5)]), 3, 2, 0)
    assert ranges[[0, RIGHT, FORWARD, LEFT, 1080]] == pytest.approx(
        [2 * math.sqrt(2), 2, 4.5, 4, 3 * math.sqrt(2)], abs=1e-4
    )


def test_a_beam_that_hits_nothing_reads_the_maximum():
    assert scan(room(60, 60), 30, 30, 1).tolist() == [20] * 1081


@pytest.mark.parametrize("heading", [0, math.pi / 2, math.pi, -math.pi / 2])
def test_a_beam_along_a_wall_stops_at_its_near_end(heading):
    dx, dy = round(math.cos(heading)), round(math.sin(heading))
    for near, far in ((2, 4), (4, 2)):
        world = room(walls=[(5 + near * dx, 5 + near * dy, 5 + far * dx, 5 + far * dy)])
        assert scan(world, 5, 5, heading)[FORWARD] == pytest.approx(2, abs=1e-4)


def test_no_beam_slips_through_a_corner():
    rng = np.random.default_rng(0)
    world = room(boxes=[(6, 6, 7, 7)], walls=[(2, 8, 3, 7), (3, 7, 4, 8)])
    for x, y in rng.uniform(1, 5.5, (200, 2)):
        assert scan(world, x, y, math.atan2(6 - y, 6 - x))[FORWARD] == pytest.approx(math.hypot(6 - x, 6 - y), abs=1e-3)
        assert scan(world, x, y, math.atan2(-y, -x))[FORWARD] == pytest.approx(math.hypot(x, y), abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", ["turtlebot2", "burger"])
def test_scans_match_the_plain_reference(family, name):
    robot, rng = load_robot(name), np.random.default_rng(1)
    for seed in range(1 if family == "scanned" else 3):  # the reference is slow on so many walls
        world = generate(family, seed)
        poses = reference.free_poses(world, 4, rng)
        errors = np.abs(
            ideal_scans(Layout(world, robot.radius), robot, poses)
            - [reference.scan(world, pose, robot.lidar) for pose in poses]
        )
        assert (errors > 0.002).sum() <= 2


def test_a_frame_far_from_the_origin_loses_nothing():
    near, shift = generate("rooms", 0), np.array([500_000.0, 4_000_000.0])
    far = replace(
        near,
        rings=tuple(ring + shift for ring in near.rings),
        walls=near.walls + np.tile(shift, 2),
        circles=near.circles + np.append(shift, 0),
    )
    x, y, heading = reference.free_poses(near, 1, np.random.default_rng(0))[0]
    assert scan(far, x + shift[0], y + shift[1], heading) == pytest.approx(scan(near, x, y, heading), abs=1e-3)


@pytest.mark.parametrize("name", ["square", "room", "test", "four_rooms", "diff_forms", "roblab"])
def test_scans_match_roblearn(data, name):
    recorded = np.load(data / "roblearn/scans.npz")
    ours = ideal_scans(
        Layout(load_map(data / f"roblearn/{name}.world"), ROBOT.radius), ROBOT, recorded[f"{name}_poses"]
    )
    assert (np.abs(ours - recorded[f"{name}_ranges"]) < 0.01).mean() >= 0.999


def test_noise_has_the_stated_spread_and_limit():
    world = room(regions=task(5, 5, 0, 1, 1))
    errors = simulate(world, 50, ROBOT).readings.scan - scan(world, 5, 5, 0)
    assert errors.std() == pytest.approx(0.0133, rel=0.05)
    assert abs(errors.mean()) < 0.001
    assert np.abs(errors).max() <= 0.0401


def test_the_tip_of_an_edge_on_wall_returns_a_beam():
    world = room(walls=[(5.4, 5.0004, 8, 5.0004)], regions=task(5, 5, 0, 1, 1))
    assert scan(world, 5, 5, 0).min() > 4
    assert simulate(world).readings.scan[0].min() == pytest.approx(0.4, abs=1e-3)


def test_only_the_camera_sees_low_obstacles():
    world = room(30, 10, low=[(7, 4, 8, 6), (4, 7, 6, 8)], regions=task(5, 5, 0, 1, 1))
    assert scan(world, 5, 5, 0)[[FORWARD, LEFT]] == pytest.approx([2, 5], abs=1e-4)
    assert scan(world, 5, 5, 0, camera_on=False)[FORWARD] == 20
    assert scan(world, 19, 5, math.pi)[FORWARD] == pytest.approx(19, abs=1e-3)  # beyond the camera's 10 m
    simulation = simulate(world)
    assert simulation.set_camera(False).scan[0, FORWARD] == 20
    assert simulation.set_camera(True).scan[0, FORWARD] == pytest.approx(2, abs=1e-4)


def test_the_lidars_settings_take_effect():
    lidar = msgspec.structs.replace(QUIET.lidar, beams=19, field_of_view=180, max_range=3, min_range=1.5)
    ranges = scan(room(), 1, 2, math.pi / 2, robot=msgspec.structs.replace(QUIET, lidar=lidar))
    assert (len(ranges), ranges[0], ranges[-1]) == (19, 3, 1.5)
