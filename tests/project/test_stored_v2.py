"""Files as version 2 of the formats wrote them, with those that began beside it. They are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from agents.agent import load_agent
from agents.training.history import load_history
from agents.training.run import Run
from desktop.preferences import load_preferences
from ensemble.catalogue import load_driver
from experiments.evaluation import Trial
from experiments.interactive.findings import load_findings
from experiments.interactive.leaderboard import load_entries
from experiments.interactive.replay_file import load_replay
from robot.model import load_robot
from simulator.worlds.formats import load_map
from simulator.worlds.map_sets import load_map_sets

IDENTITY = "c6a07a966431457b918a33ba79d61852"


@pytest.fixture(autouse=True)
def version_2(home):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "v2", home)


def test_a_map_with_people(home):
    world = load_map(home / "maps/lab.toml")
    assert (world.bounds, world.walkers, world.people.typical, world.people.trolleys) == ((0, 0, 8, 5), 1, 0.8, 0.5)
    assert np.array(world.walks).tolist() == [[[1, 4], [5, 4]]] and len(world.low) == 1


def test_a_robot_with_a_drive(home):
    robot = load_robot(home / "robots/cart.toml")
    assert (robot.name, len(robot.footprint), robot.drive.latency, robot.lidar.pose[0]) == ("Cart", 4, 0.06, 0.055)


def test_a_continuous_recurrent_run_and_its_history(home):
    agent = load_agent(folder := home / "runs/smooth")
    assert sum(map(np.sum, agent.weights.values())) == pytest.approx(-9.29413, abs=1e-4)
    assert (agent.card.network.continuous, agent.card.network.memory, len(load_history(folder, agent))) == (True, 4, 9)
    end = Run.reopen(folder, steps=4300).train()
    assert (end.state, end.notices, end.agent.identity) == ("finished", (), IDENTITY)


def test_an_ensemble_follows_its_renamed_member(home):
    (home / "runs/smooth").rename(home / "runs/other")
    assert load_driver("duo").members[0].agent.identity == IDENTITY


def test_a_race_result():
    robot = load_robot("kobuki")
    (entry,), complaints = load_entries(Trial(*load_map_sets(["open_room"], robot.girth), robot, 5, walkers=0))
    assert (entry.player, entry.seconds, complaints) == ("Stored", pytest.approx(11.66667), [])


def test_the_last_comparison(home):
    findings = load_findings(home / "last/comparison.json")
    assert [len(line.endings) for line in findings.lines] == [2] * 6 + [4] * 3
    assert findings.headline.startswith("quorum leads") and len(findings.question.trials()) == 2


def test_the_last_replay(home):
    replay = load_replay(home / "last/replay.safetensors")
    assert (len(replay.times), len(replay.members)) == (6, 5)
    assert replay.poses[-1] == pytest.approx((7.81428, 5.81095, -0.60243), abs=1e-5)


def test_settings():
    preferences, complaint = load_preferences()
    assert (preferences.theme, preferences.walkers, complaint) == ("light", 0, "")
