"""Files as each released format wrote them. They are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from agents.agent import load_agent
from agents.run import Run
from desktop.preferences import load_preferences
from ensemble.catalogue import load_driver
from experiments.evaluation import Trial, evaluate
from experiments.leaderboard import load_entries
from simulator.formats import load_map
from simulator.venues import load_venues
from tests.builders import ROBOT


@pytest.fixture(autouse=True)
def version_1(home):
    shutil.copytree(Path(__file__).parent / "stored" / "v1", home)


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
    assert load_agent(home / "runs/small").parameters.sum() == pytest.approx(5.51336, abs=1e-4)
    run = Run.reopen(home / "runs/small", steps=5000)
    assert run.snapshot.steps >= 2000 and run.train().state == "finished"


def test_an_ensemble():
    pair = load_driver("pair")
    assert pair.weights[:, 0] == pytest.approx([0.269, 0.731], abs=1e-3)
    assert evaluate([pair], ["open_room"], 2)[0].metrics["success"].all()


def test_a_race_result(home):
    (venue,) = load_venues([home / "maps/cafe.toml"], ROBOT.radius)
    (entry,), complaints = load_entries(Trial(venue, ROBOT, np.array([2])))
    assert (entry.player, entry.seconds, complaints) == ("Stored", pytest.approx(5.85623), [])


def test_settings():
    preferences, complaint = load_preferences()
    assert (preferences.player, preferences.scales, complaint) == ("Stored", {"/Plans/A.png": 0.02}, "")
