import numpy as np
import pytest

from core.task import Outcome
from simulator.worlds.generators.suites import PARTS, suite_world
from tests.support.builders import AHEAD, QUIET, SPIN_LEFT, room, simulate, step, task


def faulty(fault, count=20):
    return simulate(room(12, 12, regions=task(3, 6, 0, 1, 1)), count, faults=(fault,))


def test_scan_faults():
    clean = faulty("slip").readings.scan
    assert (faulty("dropped").readings.scan == 20).mean() == pytest.approx(0.2, abs=0.02)
    assert (faulty("noise").readings.scan - clean).std() == pytest.approx(0.04, rel=0.05)
    blind = faulty("blind").readings.scan == 20
    assert set(blind.sum(axis=1)) == {160}
    assert not blind[:, 420:661].any()


def test_wheel_faults():
    slipping, drifting = faulty("slip", 200), faulty("drift", 200)
    for simulation in (slipping, drifting):
        step(simulation, AHEAD, 20)
    assert slipping.readings.status["x"] == pytest.approx(6)
    assert slipping.state["driven"].mean() == pytest.approx(5.4, abs=0.03)
    assert drifting.poses[:, 2] == pytest.approx(0)
    assert 2.2 < np.degrees(np.abs(drifting.readings.status["heading"]).max()) <= 2.4


def test_coverage_counts_what_is_in_view_within_three_metres():
    simulation = simulate(room(20, 20, regions=task(10, 10, 0, 1, 1)), task="explore")
    floor = (20 - 2 * QUIET.radius) ** 2
    assert simulation.state["coverage"][0] == pytest.approx(0.75 * np.pi * 9 / floor, rel=0.05)
    step(simulation, SPIN_LEFT, 5)
    assert simulation.state["coverage"][0] == pytest.approx(np.pi * 9 / floor, rel=0.05)


def test_walls_hide_floor_and_covering_it_all_finds_every_artifact():
    halved = simulate(room(4, 4, walls=[(2.2, 0, 2.2, 3)], regions=task(1, 1, 0, 3, 1)), task="explore")
    whole = simulate(room(4, 4, regions=task(2, 2, 0, 3, 1)), task="explore")
    for simulation in (halved, whole):
        step(simulation, SPIN_LEFT, 10)
    assert 0.4 < halved.state["coverage"][0] < 0.65
    assert whole.state[["outcome", "coverage", "artifacts_found"]][0].tolist() == (Outcome.GOAL, 1, 5)


def test_the_hard_suites_parts_are_seeded_and_apart():
    shapes = {suite_world("hard", part, i).segments.tobytes() for part in PARTS for i in range(4)}
    assert len(shapes) == 12
    crowd, faults, building, both = (suite_world("hard", "test", i) for i in range(4))
    assert crowd.walkers >= 3 and len(faults.faults) >= 2 and building.bounds[2] >= 50 and both.walkers == 20
    assert np.array_equal(building.segments, suite_world("hard", "test", 2).segments)
