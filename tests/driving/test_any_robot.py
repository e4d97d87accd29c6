"""The braking guard, and the drivers on robots of any shape, speed and rate."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks import stand_in
from core.task import Outcome
from deploy.navigator import Navigator
from deploy.scan_matching import ScanMatcher
from deploy.smoother import Smoother
from ensemble.catalogue import load_driver
from experiments import barn
from experiments.evaluation import evaluate
from robot.facts import narrowest_door
from robot.model import load_robot
from robot.random_robots import random_robot
from simulator.packing import PackedWorlds
from simulator.physics.scanner import ideal_scans
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.generators.courses import course
from simulator.worlds.generators.suites import suite_layouts
from simulator.worlds.layout import Layout
from simulator.worlds.world import Region
from tests.support.builders import ROBOT, room, simulate, task

JACKAL, KOBUKI = load_robot("jackal"), load_robot("kobuki")
NARROW_VIEW = replace(ROBOT, lidar=replace(ROBOT.lidar, field_of_view=90, beams=541))
SHORT_SIGHTED = replace(
    ROBOT, actions=tuple((10 * v, w) for v, w in ROBOT.actions), lidar=replace(ROBOT.lidar, max_range=1.5)
)


def action(robot, speed, turn_rate=0.0):
    return int(np.abs(np.array(robot.actions) - (speed, turn_rate)).sum(axis=1).argmin())


def summary(driver, world, robot, episodes=10, **rules):
    return evaluate([load_driver(driver)], [world], episodes, robot=robot, **rules)[0].summary()


@pytest.mark.parametrize("robot", [JACKAL, KOBUKI, NARROW_VIEW, *(random_robot("validation", i) for i in range(6))])
def test_a_reckless_driver_cannot_crash_a_guarded_robot(robot):
    simulation = Simulation(PackedWorlds(suite_layouts("mixed", "validation", robot.girth, 4), Rules()), robot, 12)
    readings, rng = simulation.reset(0), np.random.default_rng(0)
    for step in range(300):
        if step % 15 == 0:
            liking = rng.random(readings.allowed.shape) + 0.5 * np.abs(np.array(robot.actions)[:, 0]) / robot.top_speed
        simulation.step(np.where(readings.allowed, liking, -1).argmax(axis=1))
    assert Outcome.COLLISION not in simulation.outcomes and simulation.state["driven"].mean() > 5 * robot.radius


def test_flat_out_at_a_wall_the_guard_brakes_in_time_and_not_far_short():
    for guard in (True, False):
        simulation = simulate(room(regions=task(1, 5, 0, 1, 9)), robot=JACKAL, guard=guard)
        for _ in range(48):
            simulation.step(np.array([action(JACKAL, 2)]))
        assert (simulation.outcomes[0] == Outcome.COLLISION) != guard and simulation.state["driven"][0] > 7.5


def test_it_reverses_only_over_floor_that_it_has_seen():
    simulation, back = simulate(room(regions=task(5, 5, 0, 9, 9)), robot=JACKAL), action(JACKAL, -0.3)
    assert simulation.readings.safe[0, action(JACKAL, 0, 3.2)]  # its own turning circle is free
    for wanted, steps in ((action(JACKAL, 0.6), 40), (back, 150)):
        for _ in range(steps):
            simulation.step(np.array([wanted if simulation.readings.safe[0, wanted] else -1]))
    assert 4.9 < simulation.pose()[0] < 5.1


def test_it_remembers_a_post_that_has_passed_out_of_view():
    simulation = simulate(room(circles=[(5.5, 5, 0.03)], regions=task(5, 5, 0, 9, 9)), robot=KOBUKI)
    while abs(simulation.pose()[2]) < 2.9:
        simulation.step(np.array([action(KOBUKI, 0, 0.6)]))
    for _ in range(60):
        simulation.step(np.array([action(KOBUKI, -0.12) if simulation.readings.safe[0, action(KOBUKI, -0.12)] else -1]))
    assert simulation.outcomes[0] == Outcome.RUNNING and 0.2 < math.dist(simulation.pose()[:2], (5.5, 5)) < 0.28


@pytest.mark.parametrize(("driver", "rate"), [("mapper", 5), ("dwa", 10), ("bug", 20), ("mppi", 50), ("ppo", 10)])
def test_drivers_work_at_any_rate(driver, rate):
    assert summary(driver, "open_room", replace(ROBOT, control_rate=rate))["success"] == 1


@pytest.mark.parametrize(
    ("driver", "world", "robot"),
    [
        ("dwa", "apartment", NARROW_VIEW),
        ("planner", "apartment", SHORT_SIGHTED),
        ("dwa", "cafe", ROBOT),
        ("dwa", "cafe", KOBUKI),
    ],
)
def test_no_collision_with_what_was_never_seen_or_has_left_the_view(driver, world, robot):
    assert summary(driver, world, robot, 60, time_limit=60)["collision"] == 0


def test_an_aisle_of_half_a_metre_is_driven():
    regions = (Region(1.5, 1, 0.5, goal=False), Region(8.5, 1, 0.5, start=False))
    aisle = room(10, 5, boxes=[(3, 0, 7, 2.25), (3, 2.75, 7, 5)], regions=regions)
    assert [summary(name, aisle, ROBOT, 4)["success"] for name in ("quorum", "planner")] == [1, 1]


@pytest.mark.parametrize("name", ["kobuki", "jackal", "turtlebot4", "burger"])
def test_the_quorum_passes_each_robots_narrowest_door(name):
    robot = load_robot(name)
    half = narrowest_door(robot) / 2
    world = room(6, 4, boxes=[(3, 0, 3.1, 2 - half), (3, 2 + half, 3.1, 4)], regions=task(1, 1.5, 0, 5, 1.5))
    assert summary("quorum", world, robot, 4)["success"] == 1


def test_a_given_map_spares_the_dead_end_and_a_wrong_one_does_no_harm(write):
    regions, pocket = task(2, 5, 0, 18, 5), [(4, 3, 15, 3.1), (4, 7, 15, 7.1), (15, 3, 15.1, 7.1)]
    world, robot = (
        room(20, 10, boxes=pocket, regions=regions),
        replace(KOBUKI, lidar=replace(KOBUKI.lidar, max_range=3)),
    )
    blind, given = (summary("mapper", world, robot, 2, prior_map=given) for given in (False, True))
    assert given["spl"] > 0.9 > 0.7 > blind["spl"] and (given["prior_map"], blind["prior_map"]) == (True, False)
    outdated = write("old.toml", "size = [20, 10]\nboxes = [[10, 0, 10.2, 4], [10, 6, 10.2, 10]]")
    assert summary("mapper", world, robot, 2, prior_map=str(outdated))["success"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_stand_in_crosses_a_field_of_posts(seed):
    world = course(seed)
    start, goal = world.regions
    drive = stand_in.drive(Navigator("quorum", "jackal"), world.circles, (*start[:2], 1.57), goal[:3], 30, seed)
    assert drive.ending == "goal"


def test_commands_ramp_and_a_sluggish_turn_is_made_up_for():
    smoother, sent = Smoother(JACKAL.drive), (0, 0)
    assert [smoother.shape(2, 0, 0, t, 0.05)[0] for t in (0, 0.05, 0.05, 0.1)] == pytest.approx([0.2, 0.4, 0.4, 0.6])
    for stamp in np.arange(0.15, 8, 0.05):
        sent = smoother.shape(0, 1, 0.8 * sent[1], stamp, 0.05)
    assert sent == pytest.approx((0, 1.25), abs=0.01)


def test_scan_matching_finds_slip_and_leaves_a_bare_corridor_to_odometry():
    for world, slip in ((room(8, 6, circles=[(5, 4, 0.3)]), 0.04 + 0.02j), (room(200, 6), 0.02j)):
        x = world.bounds[2] / 2 - 1
        scans = ideal_scans(Layout(world, 0.2), JACKAL, np.array([(x, 3, 0), (x + 0.09, 3.02, 0.05)]))
        matcher = ScanMatcher(JACKAL.lidar)
        matcher.update(scans[0], 0j, 0, 0)
        matcher.update(scans[1], 0.05 + 0j, 0.05, 0.05)
        assert matcher.offset == pytest.approx(slip, abs=0.004)


@pytest.mark.parametrize(
    ("outcome", "seconds", "score"),
    [
        (Outcome.GOAL, 8, 0.5),
        (Outcome.GOAL, 20, 0.25),
        (Outcome.GOAL, 90, 0.125),
        (Outcome.GOAL, 101, 0),
        (Outcome.COLLISION, 8, 0),
    ],
)
def test_barns_score_counts_from_the_first_decimetre(outcome, seconds, score):
    stamps, places = np.array([0, 2, 4, 3 + seconds]), np.array([(0, 0), (0, 0), (0, 0.2), (0, 9)])
    assert barn.judge(outcome, stamps, places, 5.0).score == pytest.approx(score)
