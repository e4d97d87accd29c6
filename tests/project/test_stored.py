"""Files as each released format wrote them. They are never regenerated."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from agents.agent import load_agent
from agents.training.plan import make_plan
from agents.training.run import Run
from agents.training.storage import load_plan
from desktop.preferences import load_preferences
from ensemble.catalogue import load_driver
from experiments.evaluation import Trial, evaluate
from experiments.interactive.leaderboard import load_entries, other_entries
from experiments.tuning import tune
from experiments.workers import Workers, open_workers
from simulator.worlds.formats import load_map
from simulator.worlds.map_sets import load_map_sets
from tests.support.builders import ROBOT


@pytest.fixture(autouse=True)
def version_1(home):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "v1", home)


def test_a_map(home):
    world = load_map(home / "maps/cafe.toml")
    assert (world.bounds, len(world.segments), len(world.circles), len(world.low), len(world.regions)) == (
        (0, 0, 14, 9),
        33,
        5,
        6,
        5,
    )


def test_an_agent_and_its_run(home):
    assert sum(map(np.sum, load_agent(home / "runs/small").weights.values())) == pytest.approx(5.51336, abs=1e-4)
    run = Run.reopen(home / "runs/small", steps=5000)
    assert run.snapshot.steps >= 2000 and run.train().state == "finished"


def test_an_ensemble():
    pair = load_driver("pair")
    assert pair.weights[:, 0] == pytest.approx([0.269, 0.731], abs=1e-3)
    assert evaluate([pair], ["open_room"], 2)[0].metrics["success"].all()


def test_a_race_result(home):
    (map_set,) = load_map_sets([home / "maps/cafe.toml"], ROBOT.radius)
    (entry,), complaints = load_entries(Trial(map_set, ROBOT, np.array([2])))
    assert (entry.player, entry.seconds, complaints) == ("Stored", pytest.approx(5.85623), [])


def test_settings():
    preferences, complaint = load_preferences()
    assert (preferences.player, preferences.scales, complaint) == ("Stored", {"/Plans/A.png": 0.02}, "")


@pytest.mark.parametrize(
    ("name", "walkers", "success", "spl"),
    [("hard", 0, 1, 0.851), ("hard", 5, 1, 0.828), ("burger", 0, 0.94, 0.709), ("judged", 5, 1, 0.810)],
)
def test_drivers_drive_as_well_as_when_they_were_stored(name, walkers, success, spl):
    """The figures are the first release's, in 100 episodes of seed 0 on `office`."""
    row = evaluate([load_driver(name)], ["office"], 100, walkers=walkers, people="slow")[0].summary()
    assert row["success"] >= success - 0.03 and row["spl"] >= spl - 0.04


@pytest.mark.parametrize("name", ["hard", "burger"])
def test_runs_resume_and_keep_their_identity(home, name, small_suites):
    before = load_agent(home / "runs" / name)
    steps = Run.reopen(home / "runs" / name).snapshot.steps
    end = Run.reopen(home / "runs" / name, steps=steps + 2000).train()
    assert load_plan(home / "runs" / name).rules.people == "slow"
    assert (end.state, end.agent.identity) == ("finished", before.identity) and end.agent.record["steps"] > 10_000


@pytest.mark.parametrize(
    ("name", "walkers", "seconds", "is_ranked"),
    [("open_room", 5, 26.39956, False), ("hall.toml", 0, 12.04167, False), ("yard.toml", 0, 8.58333, False)],
)
def test_races_among_walkers_and_between_places_that_are_no_longer_drawn(home, name, walkers, seconds, is_ranked):
    (map_set,) = load_map_sets([home / "maps" / name if "." in name else name], ROBOT.radius)
    trial = Trial(map_set, ROBOT, np.array([1]), walkers=walkers)
    ranked = load_entries(trial)[0]
    (entry,) = ranked + other_entries(trial, ranked)
    assert (entry.seconds, bool(ranked)) == (pytest.approx(seconds), is_ranked)


def test_a_tuning_study(home):
    plan = make_plan("a2c", steps=4000, generated_maps=7, validation_episodes=8, validations=2)
    with open_workers() as workers:
        assert tune(plan, home / "studies/a2c", 2, workers)[0] == pytest.approx(0.478958)
    assert make_plan("a2c", config=home / "studies/a2c/best.toml").generated_maps == 7


def test_a_study_of_nes_goes_on_with_the_network_that_it_began_with(home):
    small = {"steps": 500, "generated_maps": 2, "validation_episodes": 2, "validations": 1}
    begun = make_plan("nes", nes={"hidden": [16], "directions": 64, "episodes": 4}, **small)
    for trials, plan in enumerate((begun, make_plan("nes", **small), make_plan("nes", **small)), 1):
        _, best = tune(plan, home / "studies/nes", trials, Workers(ThreadPoolExecutor(1).submit, 1))
        assert make_plan("nes", config=best).nes.hidden == (16,)
