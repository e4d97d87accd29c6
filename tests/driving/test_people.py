import math

import msgspec
import numpy as np
import pytest

from core.compiling import kernel
from core.simd import aligned_zeros, lane, repeat
from core.task import Outcome
from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble, disagreement
from experiments import crowdnav, crowds
from experiments.evaluation import Trial
from robot.driver import Driver
from robot.model import load_robot
from robot.motion import Motion, glide
from robot.perception.people.forecast import Doubt, chance_of_touching, least_square
from robot.perception.people.manoeuvres import STEPS, Course, drive_plans, vehicle_of
from robot.perception.people.tracks import People
from robot.perception.surroundings import ALL, Surroundings
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import MapSet
from tests.support.builders import played, room, task, walker_positions

KOBUKI = load_robot("kobuki")
DOUBT = Doubt()
POSTS = [(x + dx, 10 + y, 0.04) for x in (11.5, 13, 14.5) for dx in (0, 0.3) for y in (-1.2, 0.9)]


def watch(trail, seconds, robot=KOBUKI, speed=0.0, circles=(), size=20, **looks):
    """The simulation and the heeded tracks, after a robot that began at (10, 10) has faced east for a while."""
    layout = Layout(room(size, size, circles=circles, regions=task(10, 10, 0, 19, 10)), robot.girth)
    simulation = Simulation(PackedWorlds([layout], Rules(), played(trail, **looks)), robot, 1)
    simulation.reset(0)
    for _ in range(round(seconds / robot.period)):
        simulation.velocities[:] = speed, 0
        simulation.drive(robot.period)
    tracks = simulation.readings.perceive(People).tracks[0]
    return simulation, tracks[tracks["heeded"]]


@pytest.mark.parametrize("looks", [{}, {"radius": 0.35, "leg_radius": 0}])
@pytest.mark.parametrize(
    ("name", "rate"), [("kobuki", 10), ("kobuki", 3), ("jackal", 50), ("burger", 5), ("turtlebot4", 10)]
)
def test_legs_and_bodies_are_tracked_by_any_lidar_at_any_rate(name, rate, looks):
    robot = msgspec.structs.replace(load_robot(name), control_rate=rate)
    _, (track,) = watch([(0, 12.5, 7.5), (4, 12.5, 12.7)], 3, robot, **looks)
    assert (track["x"], track["y"]) == pytest.approx((2.5, 1.4), abs=0.15)
    assert (track["vx"], track["vy"]) == pytest.approx((0, 1.3), abs=0.25)


def test_posts_in_pairs_are_not_people_to_a_robot_that_drives_past():
    for seconds in (2, 4, 6):
        assert not len(watch([(50, 1, 1), (60, 1, 2)], seconds, speed=0.7, circles=POSTS)[1])


def test_someone_who_passes_out_of_view_is_still_expected():
    _, (track,) = watch([(0, 14, 10.6), (8, 6, 10.6)], 6)
    assert track["unseen"] > 1 and (track["x"], track["y"]) == pytest.approx((-2, 0.6), abs=0.35)


def test_a_passer_by_leaves_no_obstacles_behind_on_open_ground():
    simulation, _ = watch([(0, 7, 10.55), (12, 19, 10.55)], 8, size=60)
    assert simulation.readings.perceive(Surroundings).memory.counts[0, ALL] == 0


def test_the_chance_of_touching_against_hand_worked_values():
    @kernel
    def passing(x, y, doubt):
        square = least_square(repeat(x), repeat(y), repeat(-1), repeat(0))
        return lane(chance_of_touching(square, repeat(0.4), repeat(0.1), doubt), 0)

    doubt = Doubt(tail=0.2, depth=0.15)
    assert passing(1.55, 0.0, doubt) == pytest.approx(0.8 / 1.8**3, rel=1e-3)  # 1.5 deviations short of contact
    assert passing(0.5, 0.2, doubt) == pytest.approx(0.8 * (1 + 2 * 0.15), rel=1e-3)  # two inside it, half way


def test_the_plans_in_lanes_move_as_the_robot_does():
    @kernel
    def plans(vehicle, course, now, action, path):
        return lane(drive_plans(vehicle, course, now, action, path), 0), glide(now, 0.7, 1.0, 0.25, vehicle.dynamics)

    walls, path, now = aligned_zeros(2, 16), aligned_zeros(STEPS + 1, 5, 16), Motion(0.0, 0.0, 0.0, 0.4, -0.5)
    walls[0], walls[1] = 1.5, np.linspace(-0.8, 0.8, 16)
    delays = []
    for count in (0, 16):
        course = Course(5.0, 0.0, False, walls, count, 0.2)
        delay, exact = plans(vehicle_of(KOBUKI), course, now, np.array([0.7, 1.0]), path)
        assert path[1, :4, 0] == pytest.approx([*exact[:2], math.cos(exact.heading), math.sin(exact.heading)], abs=1e-3)
        delays.append(delay)
    assert delays[0] < 0.1 < delays[1] and 1.1 < path[-1, 0, 0] < 1.3  # the wall stops it


def test_disagreement_against_hand_worked_values():
    ballots, motions = np.array([[[1.0, 0], [1, 0]], [[1, 0], [0, 1]]]), np.array([(1.0, 0), (0.7, 0.4)])
    assert disagreement(ballots, np.full((2, 1), 0.5), motions) == pytest.approx([0, 0.5])


def test_members_who_disagree_slow_the_arbiter_only_near_people():
    class Wish(Driver):
        def __init__(self, turn):
            self.turn = turn

        def decide(self, readings):
            liking = np.exp(-np.abs(np.array(KOBUKI.actions) - (0.7, self.turn)).sum(axis=1) * 9)
            return liking[None] / liking.sum()

    def slowing(trail, turn):
        simulation, ensemble = watch(trail, 3)[0], Ensemble("arbiter", [Wish(turn), Wish(-turn)])
        ensemble.start(KOBUKI, 1)
        ensemble.decide(simulation.readings)
        return ensemble.slowing[0]

    near, far = [(0, 11.5, 7), (4, 11.5, 12)], [(0, 16, 7), (4, 16, 12)]
    assert slowing(near, 1.5) > 0.5 and slowing(near, 0) == slowing(far, 1.5) == 0


@pytest.mark.parametrize("name", ["quorum", "mppi"])
def test_a_driver_avoids_heedless_people_whom_a_blind_robot_hits(name):
    head_on, across = [(0, 19, 10), (12, 4, 10)], [(0, 13, 3.6), (10, 13, 16.6)]
    hall = MapSet("hall", (Layout(room(20, 20, regions=task(10, 10, 0, 17, 10)), KOBUKI.girth),))
    for trail in (head_on, across):
        blind = Trial(hall, KOBUKI, 1, played=played(trail), guard=False).run(crowds.Blind())
        result = Trial(hall, KOBUKI, 1, played=played(trail)).run(load_driver(name))
        assert blind.summary()["collision"] == 1
        assert result.summary()["success"] == 1 and result.manners["least_gap"] > 0.1


def test_an_errand_is_centred_on_a_recorded_person():
    recording = played(*([(0, 30 + 5 * i, 70), (9, 30 + 5 * i, 79)] for i in range(4)))
    simulation = Simulation(crowds.errands("four", recording, KOBUKI, 6).packed, KOBUKI, 6)
    simulation.reset(0)
    for robot in range(6):
        assert np.hypot(*walker_positions(simulation, robot).T).min() < 1e-9
        assert simulation.pose(robot) == pytest.approx((0, -4, math.pi / 2)) and simulation.goal(robot)[:3] == (
            0,
            4,
            0.4,
        )


def test_the_orca_robot_fares_as_in_the_crowdnav_paper():
    pytest.importorskip("pyrvo")
    cases = list(crowdnav.cases(150))
    row = crowdnav.orca_row(cases)
    assert row["success"] == pytest.approx(0.43, abs=0.1) and row["seconds"] == pytest.approx(10.86, abs=0.6)
    assert np.median(np.abs(np.array(cases)[:, 0] + np.array(cases)[:, -1])) < 0.01
    simulation = Simulation(crowdnav.circle(cases[:3], crowdnav.ROBOT).packed, crowdnav.ROBOT, 3)
    simulation.reset(0)
    simulation.drive(0.25)
    assert walker_positions(simulation, 2) == pytest.approx(cases[2][1]) and simulation.outcomes[2] == Outcome.RUNNING
