import math

import msgspec
import numba
import numpy as np
import pytest

from core.task import Outcome
from core.trigonometry import cos_sin, direction
from robot.model import load_robot
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.world import Region
from tests.support import reference
from tests.support.builders import AHEAD, QUIET, ROBOT, SPIN_LEFT, room, simulate, step, task


def with_action(speed, turn_rate, rate=2.0):
    return msgspec.structs.replace(QUIET, actions=((speed, turn_rate), (0.0, 1.0)), control_rate=rate)


def test_an_arc_is_exact():
    simulation = simulate(room(regions=task(5, 5, 0, 1, 1)), robot=with_action(math.pi, math.pi))
    step(simulation, 0)  # a quarter of a circle of radius 1
    assert simulation.pose() == pytest.approx((6, 6, math.pi / 2))
    assert simulation.readings.status[["x", "y", "heading"]][0].tolist() == pytest.approx((1, 1, math.pi / 2))


def test_a_fast_robot_stops_at_a_thin_wall():
    simulation = simulate(
        room(walls=[(4, 3, 4, 7)], regions=task(1, 5, 0, 9, 5)), robot=with_action(100.0, 0.0), guard=False
    )
    step(simulation, 0)
    assert (simulation.outcomes[0], simulation.pose()[0]) == (Outcome.COLLISION, pytest.approx(3.825))


@pytest.mark.parametrize(("gap", "outcome"), [(0.174, Outcome.COLLISION), (0.176, Outcome.RUNNING)])
def test_a_walls_end_is_clipped_only_by_contact(gap, outcome):
    simulation = simulate(
        room(walls=[(3, 5 + gap, 3, 9)], regions=task(1, 5, 0, 9, 9)), robot=with_action(8.0, 0.0), guard=False
    )
    step(simulation, 0)
    assert simulation.outcomes[0] == outcome


@pytest.mark.parametrize("family", list(FAMILIES)[:5])
def test_sweeps_match_dense_sampling(family):
    rng, world, crashes = np.random.default_rng(2), generate(family, 5), 0
    for _ in range(12):
        speed, turn_rate, rate = rng.uniform(0.2, 8), rng.choice([0, rng.uniform(-12, 12)]), rng.uniform(0.7, 3)
        simulation = simulate(
            world, 8, with_action(speed, float(turn_rate), rate), int(rng.integers(99)), guard=False, task="explore"
        )
        starts = simulation.poses.copy()
        step(simulation, 0)
        for start, state in zip(starts, simulation.state, strict=True):
            points = reference.arc(start, speed, turn_rate, np.linspace(0, state["seconds"], 400))
            gaps = reference.clearance(world, points)
            assert points[-1] == pytest.approx((state["x"], state["y"]), abs=1e-6)
            assert gaps.min() > QUIET.radius - 1e-4
            assert (state["outcome"] == Outcome.COLLISION) == (gaps[-1] < QUIET.radius + 1e-4)
            crashes += state["outcome"] == Outcome.COLLISION
    assert 10 < crashes < 96


def test_a_small_goal_cannot_be_jumped_over():
    simulation = simulate(room(regions=task(5, 5, 0, 5.15, 5, 0.05)))
    step(simulation, AHEAD)
    assert (simulation.outcomes[0], simulation.pose()[0]) == (Outcome.GOAL, pytest.approx(5.1))


@pytest.mark.parametrize(("goal_x", "outcome"), [(5.4, Outcome.GOAL), (5.6, Outcome.COLLISION)])
def test_the_first_of_goal_and_wall_counts(goal_x, outcome):
    simulation = simulate(room(walls=[(5.4, 4, 5.4, 6)], regions=task(5, 5, 0, goal_x, 5, 0.3)), guard=False)
    step(simulation, AHEAD)
    assert simulation.outcomes[0] == outcome


def test_detours_and_crowding_cost_by_hand():
    world = room(regions=task(3, 5, math.pi, 9, 5))
    away, crowded = simulate(world, detour_cost=0.5), simulate(world, crowding_cost=2, walkers=1, people="slow")
    step(away, AHEAD)
    assert away.rewards[0] == pytest.approx(0.3 * -0.3 - 0.02 - 0.5 * (0.3 + 0.3), abs=0.02)
    crowded.walkers[["x", "y"]][0, 0], crowded.state["walkers_planned_until"] = (3, 5 + 0.175 + 0.22 + 0.3), np.inf
    step(crowded, SPIN_LEFT)
    assert crowded.rewards[0] == pytest.approx(-0.02 - 2 * 0.5**2, abs=1e-4)


def test_rewards_by_hand():
    world = room(regions=task(2, 5, 0, 8, 5))
    thesis, progress = simulate(world, reward="thesis"), simulate(world)
    step(thesis, AHEAD)
    assert thesis.rewards[0] == pytest.approx(6 + 3)
    step(thesis, SPIN_LEFT)
    assert thesis.rewards[0] == pytest.approx(3 * math.cos(0.625) - 3 * 0.625)
    step(progress, AHEAD)
    assert progress.rewards[0] == pytest.approx(0.3 * 0.3 - 0.02, abs=0.01)
    step(progress, AHEAD, 30)
    assert progress.state["total_reward"][0] == pytest.approx(
        0.3 * 5.7 - 0.02 * progress.state["steps"][0] + 3, abs=0.05
    )


def test_the_time_limit():
    simulation = simulate(room(regions=task(2, 5, 0, 8, 5)), reward="thesis", max_steps=7)
    step(simulation, SPIN_LEFT, 6)
    assert simulation.outcomes[0] == Outcome.RUNNING
    step(simulation, SPIN_LEFT)
    assert (simulation.outcomes[0], simulation.rewards[0]) == (Outcome.TIMEOUT, -20)


@pytest.mark.parametrize("name", ["turtlebot2", "burger"])
@pytest.mark.parametrize("family", list(FAMILIES)[:5])
def test_a_guarded_robot_never_hits_a_wall(family, name):
    rng, simulation = np.random.default_rng(3), simulate(generate(family, 8), 128, load_robot(name), restarts=True)
    refused = 0
    for _ in range(300):
        refused += (~simulation.readings.allowed).sum()
        simulation.step(rng.integers(1, 8, 128))
        assert not (simulation.outcomes == Outcome.COLLISION).any()
    assert refused > 1000


def test_the_guard_stops_a_robot_that_drives_at_a_walls_end():
    simulation = simulate(room(walls=[(5, 5.0003, 8, 5.0003)], regions=task(2, 5, 0, 9, 9)), robot=ROBOT)
    step(simulation, AHEAD, 40)
    assert simulation.outcomes[0] == Outcome.RUNNING


def test_a_robot_beside_a_wall_may_drive_away():
    safe = simulate(room(regions=task(0.19, 5, 0, 9, 9)), robot=ROBOT).readings.safe[0]
    assert safe.all()


def regions():
    return [Region(x, y, 0.6, pair=pair, heading=(1, 1)) for x, y, pair in ((1, 1, 0), (9, 1, 0), (1, 9, 1), (9, 9, 1))]


def routes_driven(mode, count):
    simulation = simulate(room(regions=regions()), count, routes=mode)
    starts = [int(x > 5) + 2 * int(y > 5) for x, y, _ in simulation.poses]
    return list(zip(starts, simulation.state["region"].tolist(), strict=True))


def test_route_modes():
    pairs, everything = [(0, 1), (1, 0), (2, 3), (3, 2)], [(a, b) for a in range(4) for b in range(4) if a != b]
    assert routes_driven("pairs_in_order", 8) == pairs * 2
    assert routes_driven("all_in_order", 12) == everything
    assert set(routes_driven("pairs_random", 200)) == set(pairs)
    assert set(routes_driven("all_random", 300)) == set(everything)
    assert routes_driven("pairs_random", 8) != pairs * 2


def test_starts_are_jittered_within_their_region():
    poses = simulate(room(regions=[regions()[0], Region(9, 9, 0.5, start=False)]), 500).poses
    assert 0.35 < np.hypot(poses[:, 0] - 1, poses[:, 1] - 1).max() <= 0.4
    assert 4.5 < np.degrees(np.abs(poses[:, 2] - 1).max()) <= 5


def test_a_new_goal_follows_on_arrival():
    world = room(regions=[Region(2, 5, 0.21, heading=(0, 0)), Region(3, 5, 0.3)])
    simulation = simulate(world, routes="pairs_in_order", new_goal=True)
    step(simulation, AHEAD, 3)
    assert (simulation.outcomes[0], simulation.state["goals"][0], simulation.goal()[:2]) == (Outcome.RUNNING, 1, (2, 5))


def test_an_episode_does_not_depend_on_the_batch_or_on_the_past():
    world, rules = generate("rooms", 1), {"walkers": 4, "faults": ("slip", "dropped")}
    many, one = simulate(world, 9, ROBOT, 5, **rules), simulate(world, 1, ROBOT, 77, **rules)
    step(one, 2, 5)
    one.reset(5, np.array([6]))
    for action in (4, 3, 0, 5):
        step(many, action)
        step(one, action)
    assert np.array_equal(many.readings.scan[6], one.readings.scan[0])
    assert many.pose(6) == one.pose()


def test_the_inlined_trigonometry_matches_libm():
    both = numba.njit(lambda angle, x, y: (*cos_sin(angle), direction(x, y)))
    rng = np.random.default_rng(0)
    for angle, x, y in [
        *rng.uniform(-20, 20, (2000, 3)),
        (0.0, 0.0, 0.0),
        (math.pi, -1.0, 0.0),
        (-math.pi / 4, 2.0, -2.0),
    ]:
        assert both(angle, x, y) == pytest.approx((math.cos(angle), math.sin(angle), math.atan2(y, x)), abs=1e-13)
