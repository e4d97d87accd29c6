"""What a robot works out for itself, against the simulation's truth."""

import msgspec
import numpy as np
import pytest

from agents.classical import CLASSICAL
from robot.driver import choose
from robot.perception.binning import BinnedScan
from robot.perception.mapping import occupancy_grid
from robot.perception.mapping.guidance import GridPlanner
from robot.perception.observations import make_encoder
from robot.perception.observations.encoder import Observation
from robot.perception.people.tracks import People
from robot.perception.prospects import GoalProspects
from robot.readings import NO_ACTION, Readings
from simulator.episodes import board
from simulator.physics.walkers import RADIUS
from tests.support import reference
from tests.support.builders import AHEAD, QUIET, ROBOT, room, simulate, stage_walker, step, task


def cell_at(chart, x, y):
    sheet = chart.headers[0]
    return int(
        chart.cells[
            0, int((y - sheet["bottom"]) / chart.cell) * occupancy_grid.SIDE + int((x - sheet["left"]) / chart.cell)
        ]
    )


def dangers_of(readings):
    return GoalProspects.of(readings).dangers


@pytest.mark.parametrize(("faults", "noise"), [((), 0.0133), (("noise",), 0.042), (("noise", "dropped"), 0.042)])
def test_the_scan_shows_its_own_noise(faults, noise):
    simulation = simulate(room(regions=task(5, 5, 0, 1, 1)), 20, ROBOT, faults=faults)
    assert simulation.readings.perceive(BinnedScan).noise.mean() == pytest.approx(noise, rel=0.1)


@pytest.mark.parametrize("faults", [(), ("noise", "dropped")])
def test_the_tracker_finds_walkers_and_not_pillars(faults):
    world = room(circles=[(7, 5, RADIUS)], regions=task(5, 5, 0, 1, 1))
    simulation, errors = simulate(world, 30, ROBOT, walkers=2, faults=faults, people="slow"), []
    for _ in range(20):
        step(simulation, NO_ACTION)
        for robot in np.flatnonzero(simulation.running):
            tracks, crowd = simulation.readings.perceive(People).tracks[robot], simulation.walkers[robot]
            for track in tracks[tracks["heeded"] & (tracks["unseen"] == 0)]:
                errors.append(np.hypot(crowd["x"] - 5 - track["x"], crowd["y"] - 5 - track["y"]).min())
    assert len(errors) > 300 and np.percentile(errors, 85) < 0.12


def test_the_crowd_observation_by_hand():
    simulation = simulate(room(regions=task(5, 5, 0, 1, 1)), walkers=1, people="slow")
    encoder = make_encoder(Observation(movers=True, mover_directions=4), QUIET, 1)
    crowd = stage_walker(simulation, 5, 6.5, 0, -0.4, 4, encoder.encode)[0, -12:].reshape(3, 4)
    nearness = 1.5 / 1.5 - 0.375  # on the left, and coming straight on
    assert crowd == pytest.approx(np.outer([nearness, 0.8 * nearness, 0], [0, 1, 0, 0]), abs=0.04)


def test_the_critic_would_swerve_from_an_oncoming_walker_and_ignores_one_that_leaves():
    dangers = []
    for speed in (-0.8, 0.8):
        simulation = simulate(room(regions=task(2, 5, 0, 9, 5)), walkers=1, people="slow")
        dangers.append(stage_walker(simulation, 3.2 if speed < 0 else 5.4, 5, speed, 0, 5, dangers_of)[0].copy())
    coming, leaving = dangers
    assert coming.argmax() == AHEAD and coming[AHEAD] > 0.3 > 10 * leaving[AHEAD]


def test_the_chart_plans_round_a_wall_that_it_has_seen():
    simulation = simulate(room(walls=[(5, 0, 5, 7)], regions=task(3, 2, 0, 8, 2)))
    chart = simulation.readings.perceive(GridPlanner)
    returns, plan = chart.returns(0) + np.array([3, 2]), chart.plan(0) + np.array([3, 2])
    assert reference.clearance(simulation.layout().world, returns).max() < chart.cell
    assert plan[-1] == pytest.approx((8, 2), abs=2 * chart.cell)
    assert np.abs(plan[np.abs(plan[:, 0] - 5) < 0.1, 1] - 3.5).min() > 3.5
    assert np.abs(np.diff(plan, axis=0)).max() < 1.01 * chart.cell


def test_a_wall_is_presumed_to_go_on_behind_a_box():
    simulation = simulate(room(boxes=[(6, 4.5, 6.5, 5.5)], walls=[(8, 0, 8, 10)], regions=task(4, 5, 0, 1, 1)))
    chart = simulation.readings.perceive(GridPlanner)
    assert [cell_at(chart, x, 0) & (occupancy_grid.PRESUMED | occupancy_grid.SEEN) for x in (3.3, 4, 4.7)] == [
        0,
        occupancy_grid.PRESUMED,
        0,
    ]


def test_a_far_goal_is_sought_along_the_corridor_and_not_through_the_first_door():
    walls = [(0, 2, 4, 2), (4.9, 2, 40, 2), (2, 2, 2, 6), (7, 2, 7, 6), (2, 6, 7, 6)]
    simulation = simulate(room(42, 20, walls=walls, regions=task(1, 1, 0, 24, 12)))
    assert simulation.readings.perceive(GridPlanner).plan(0)[:50, 1].max() < 1


def test_the_chart_keeps_what_is_near_when_the_robot_outgrows_it():
    posts = [(x, 3.5, 0.5) for x in range(5, 200, 5)]
    simulation = simulate(room(200, 4, circles=posts, regions=task(2, 1, 0, 198, 1)))
    for _ in range(350):
        step(simulation, AHEAD)
        chart = simulation.readings.perceive(GridPlanner)
    returns = chart.returns(0) + np.array([2, 1])
    assert simulation.poses[0, 0] - returns[:, 0].min() > 60
    assert reference.clearance(simulation.layout().world, returns[::7]).max() < chart.cell


def test_the_mapper_crosses_a_crowd_in_which_dwa_is_hit():
    collisions = []
    for name in ("mapper", "dwa"):
        simulation, driver = (
            simulate(room(12, 8, regions=task(1, 4, 0, 11, 4)), 100, ROBOT, walkers=10, people="slow"),
            CLASSICAL[name](),
        )
        board(driver, simulation)
        while simulation.running.any():
            simulation.step(choose(driver.decide(simulation.readings), simulation.readings.allowed))
        collisions.append(100 - simulation.state["goals"].sum())
    assert collisions[0] <= 4 and collisions[1] >= 15


@pytest.mark.parametrize("radius", [0.03, 0.6])
def test_any_robot_can_perceive_any_scan(radius):
    robot, rng = msgspec.structs.replace(ROBOT, radius=radius), np.random.default_rng(0)
    readings = Readings(robot, 4)
    readings.status["active"] = True
    for i in range(60):
        outline = np.repeat(rng.uniform(0.1, rng.uniform(0.5, 25), (4, 47)), 23, axis=1)
        readings.scan[:] = (outline + rng.normal(0, 0.1, outline.shape)).clip(0.06, 20)
        for name in ("x", "y", "heading", "goal_bearing"):
            readings.status[name] += rng.normal(0, 300 if i % 20 == 19 else 0.3, 4)
        readings.status["goal_distance"] = rng.uniform(0, 300, 4)
        readings.stamp += 0.5
        assert np.isfinite(readings.perceive(GridPlanner).guidance).all() and (dangers_of(readings) >= 0).all()
