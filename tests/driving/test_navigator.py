"""The Navigator in closed loop. The `navigator` benchmark runs every situation with every convention and rate."""

import math

import numpy as np
import pytest
from PIL import Image

from core.errors import UserError
from deploy.navigator import Navigator
from deploy.odometry import Course, Odometry, Pose
from deploy.scans import OUT_OF_VIEW, Scan, resample_scan
from robot.model import load_robot
from simulator.prior_maps import load_prior_map
from tests.support.builders import room
from tests.support.real_robot import CONVENTIONS, OPEN, SITUATIONS, Trip, situation

SCAN, HERE = Scan([4.0] * 360, -math.pi, math.tau / 360, 0.1, 12, 0), Odometry(0, 0, 0, 0)


@pytest.mark.parametrize(("number", "name"), list(enumerate(SITUATIONS)))
def test_each_situation_ends_rightly(number, name):
    robot, trip, ending = situation(name, convention=list(CONVENTIONS)[number % 4], rate=(10, 5)[number % 3 == 0])
    assert trip.drive(Navigator("quorum", robot), 90).startswith(ending)


@pytest.mark.parametrize("robot", ["jackal", "turtlebot2"])
def test_it_passes_its_waypoints_under_the_cap_and_ends_facing_the_right_way(robot):
    trip = Trip(OPEN, (1, 1, 0), [(4, 1), (4, 4), (1.5, 4, -1.5)])
    assert trip.drive(Navigator("quorum", robot, max_speed=0.3)) == "arrived"
    path = np.array(trip.path)
    assert max(np.hypot(*(path[:, :2] - point).T).min() for point in trip.goal[:2]) < 0.55
    assert math.dist(trip.pose[:2], (1.5, 4)) < 0.3 and abs(math.remainder(trip.pose[2] + 1.5, math.tau)) < 0.2
    assert 0.25 < np.hypot(*np.diff(path[:, :2], axis=0).T).max() / 0.025 < 0.3 + 1e-6


def test_a_goal_that_is_changed_in_place_is_a_new_goal():
    trip, navigator = Trip(OPEN, (1, 1, 0), [3.0, 1.0]), Navigator("ppo", "kobuki")
    assert trip.drive(navigator) == "arrived"
    trip.goal[1] = 4.0
    assert trip.drive(navigator) == "arrived" and math.dist(trip.pose[:2], (3, 4)) < 0.3


def test_a_keep_out_zone_is_driven_round_though_nothing_is_there(tmp_path):
    mask = np.full((70, 80), 255, np.uint8)
    mask[20:, 35:45] = 0  # x from 3.5 to 4.5 m, and y up to 5 m
    Image.fromarray(mask).save(tmp_path / "mask.pgm")
    (tmp_path / "mask.yaml").write_text("image: mask.pgm\nresolution: 0.1\norigin: [0, 0, 0]\nmode: scale\n")
    prior = load_prior_map(None, tmp_path / "mask.yaml")
    trip = Trip(OPEN, (1, 1, 0), (7, 1))
    assert trip.drive(Navigator("ppo", "kobuki", prior_map=prior)) == "arrived"
    assert min(y for x, y, _ in trip.path if 3.5 < x < 4.5) > 5.17


def test_it_waits_for_someone_who_steps_into_the_only_door():
    def step_in(ranges, angles, trip):
        trip.world = room(9, 1.0, circles=[(max(6 - trip.seconds, 2.6), 0.5, 0.3)])
        return ranges

    trip = Trip(room(9, 1.0), (1, 0.5, 0), (8, 0.5), flaw=step_in)
    assert trip.drive(Navigator("quorum", "turtlebot4"), 17) == "timeout"
    assert "waiting for people" in {reason for _, reason in trip.reasons}


@pytest.mark.parametrize("goal", [(), (1,), (1, 2, 3, 4), "ab", [(1, 2), (3,)], 5])
def test_what_is_no_goal_is_refused(goal):
    with pytest.raises(UserError, match="a goal is"):
        Navigator("dwa").command(SCAN, HERE, goal, 0)


@pytest.mark.parametrize("name", ["max_age", "goal_radius", "max_speed"])
@pytest.mark.parametrize("value", [math.nan, -1, "1"])
def test_a_limit_that_is_no_limit_is_refused(name, value):
    with pytest.raises(UserError, match=name):
        Navigator("dwa", **{name: value})


def test_a_jump_in_odometry_is_no_motion_and_a_late_scan_has_its_own_pose():
    course = Course(load_robot("kobuki").drive)
    for tick in range(8):
        course.add(Odometry(0.05 * tick + 0.6 * (tick > 4), 0, 0, tick / 10, 0.5, 0))
    assert course.latest.pose == pytest.approx((0.35, 0, 0)) and course.frame == pytest.approx(Pose(-0.6, 0, 0))
    assert course.at(0.42).pose == pytest.approx((0.21, 0, 0))


def test_resampling_loses_no_return():
    rng = np.random.default_rng(0)
    for _ in range(200):
        count, angles = int(rng.integers(30, 2000)), np.linspace(-math.pi, math.pi, rng.integers(60, 999), False)
        step, first, beam = rng.choice([-1, 1]) * rng.uniform(1, math.tau) / count, rng.uniform(-7, 7), count // 2
        ranges, kinds = resample_scan(Scan(np.where(np.arange(count) == beam, 1, 5), first, step, 0, 9, 0), angles)
        off = np.abs(np.angle(np.exp(1j * (angles[ranges == 1] - first - beam * step))))
        assert len(off) and off.max() <= abs(step) + angles[1] - angles[0] + 1e-6
        assert (kinds != OUT_OF_VIEW).mean() == pytest.approx(abs(step) * count / math.tau, abs=0.06)
