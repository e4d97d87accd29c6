"""A result belongs to the driver, the map and the settings that it names."""

import errno
import json
import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agents.agent import AgentDriver, load_agent
from agents.training.run import Run
from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble
from experiments.comparison import compare
from experiments.evaluation import Trial, evaluate
from experiments.interactive.leaderboard import load_entries, other_entries, save_race
from experiments.interactive.race import Race
from simulator.worlds.map_sets import load_map_sets
from tests.learning.test_runs import MAIN, plan
from tests.support.builders import ROBOT, room, task

SMALL = "generated_maps = 7\nvalidation_episodes = 16\nvalidations = 2\n"
OPEN = "size = [8, 6]\n"
RELEASED = (
    "quorum explorers a2c ppo acktr dqn nes brs crowd-ppo explorer-acktr explorer-ppo thesis-a2c thesis-acktr "
    "thesis-ppo dwa mapper planner frontier bug"
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.toml").write_text(SMALL)


def train(cli, *more):
    return cli("train", "a2c", "--out", "run", "--config", "small.toml", *more)


def test_the_best_weights_are_judged_again_on_a_changed_map(cli, write):
    write("lab.toml", OPEN)
    assert cli("train", "ppo", "--out", "run", "--map", "lab.toml", "--config", "small.toml", "--steps", 60_000)[0] == 0
    before = load_agent("run").record["validation_success"]
    comb = [[[x, 0], [x, 29]] if x % 2 else [[x, 1], [x, 30]] for x in range(1, 30)]
    write("lab.toml", f"size = [30, 30]\nwalls = {comb}")
    status, _, said = cli("train", "ppo", "--out", "run", "--resume")
    assert status == 0 and "has changed" in said
    assert load_agent("run").record["validation_success"] < before - 0.2


def test_a_moved_map_can_be_named_again_but_another_cannot(cli, write):
    write("lab.toml", OPEN)
    train(cli, "--map", "lab.toml", "--steps", 500)
    Path("lab.toml").rename("moved.toml")
    write("other.toml", "size = [9, 6]")
    assert "is gone" in train(cli, "--resume", "--steps", 5000)[2]
    assert "'maps'" in train(cli, "--resume", "--steps", 5000, "--map", "other.toml")[2]
    assert train(cli, "--resume", "--steps", 5000, "--map", "moved.toml")[0] == 0


@pytest.mark.parametrize(
    ("more", "named"),
    [
        (["--preset", "hard", "--walkers", 2], None),
        (["--walkers", 2], None),
        (["--walkers", 0], "rules.walkers"),
        (["--from", "a2c"], "start_from"),
        (["--config", "other.toml"], "unguarded_share"),
        (["--seed", 4], "seed"),
        (["--preset", "default"], "other settings"),
    ],
)
def test_resuming_accepts_the_same_settings_and_names_any_other(cli, write, more, named):
    write("other.toml", SMALL + "unguarded_share = 0.77")
    assert train(cli, "--preset", "hard", "--walkers", 2, "--map", "open_room", "--steps", 300)[0] == 0
    status, _, said = train(cli, "--resume", *more)
    assert (status == 2 and named in said) if named else status == 0


def test_a_name_that_could_be_two_things_is_refused(cli, write):
    Run(plan(steps=300), Path("dqn")).train()
    Path("warehouse").mkdir()
    write("warehouse/a.toml", OPEN)
    for arguments, ways in (
        (["evaluate", "dqn", "--map", "office"], ("bundled:dqn", "./dqn")),
        (["evaluate", "vote:dqn,ppo", "--map", "office"], ("bundled:dqn", "./dqn")),
        (["train", "dqn", "--out", "x", "--from", "dqn"], ("bundled:dqn", "./dqn")),
        (["evaluate", "ppo", "--map", "warehouse"], ("bundled:warehouse", "./warehouse")),
        (["train", "ppo", "--out", "x", "--map", "warehouse"], ("bundled:warehouse", "./warehouse")),
    ):
        status, _, said = cli(*arguments)
        assert status == 2 and all(way in said for way in ways)
    maps = ["--map", "./warehouse", "--map", "bundled:warehouse"]
    rows = json.loads(cli("evaluate", "./dqn", "bundled:dqn", "quorum", *maps, "--episodes", 2, "--json")[1])
    assert [(row["driver"], row["map"]) for row in rows[:3]] == [("./dqn", "a"), ("./dqn", "warehouse"), ("dqn", "a")]


@pytest.mark.parametrize("name", RELEASED.split())
def test_released_names_keep_resolving(name):
    assert load_driver(name).name == name


def test_maps_and_drivers_of_one_name_are_told_apart(write):
    for folder in "ab":
        Path(folder).mkdir()
        write(f"{folder}/lab.toml", OPEN)
    map_sets = load_map_sets(["a/lab.toml", "b/lab.toml", "./a/lab.toml"], ROBOT.radius)
    assert [map_set.name for map_set in map_sets] == ["a/lab.toml", "b/lab.toml"]
    untrained = AgentDriver(Run(plan(steps=300), Path("run")).train().agent, "ppo")
    team = Ensemble("vote", [load_driver("ppo")], "team")
    found = compare([untrained, team], [Trial(map_sets[0], ROBOT, 10, max_steps=100)])
    assert found.summaries()[1]["best_member"] == "ppo (2)" and found.summaries()[1]["margin"] == 0


def test_walkers_that_do_not_fit_are_not_claimed(cli, write):
    arguments = ["evaluate", "dwa", "--map", write("cell.toml", "size = [1.6, 1.6]"), "--walkers", 6, "--episodes", 3]
    status, table, said = cli(*arguments)
    assert status == 0 and "room for only" in table and ", 6 walkers" not in table, said
    assert json.loads(cli(*arguments, "--json")[1])[0]["walkers"] < 2


def test_shares_add_up_with_new_goals():
    (result,) = evaluate([load_driver("ppo")], ["open_room"], 10, new_goal=True, routes="all_random", max_steps=200)
    row = result.summary()
    assert row["success"] + row["collision"] + row["timeout"] == 1 and row["goals"] > 2 and not len(result.failures)


def test_a_maps_own_walkers_make_a_new_leaderboard():
    def trial(walkers):
        world = replace(room(regions=task(1, 5, 0, 1.6, 5)), walkers=walkers)
        return Trial(load_map_sets([world], ROBOT.radius)[0], ROBOT, np.array([0]))

    race = Race(trial(0))
    race.pilot.throttle = 1
    race.advance(5)
    entry = save_race(race, False)
    assert (load_entries(trial(0))[0], load_entries(trial(3))[0]) == ([entry], [])
    assert other_entries(trial(3), []) == [entry]


def test_the_planner_needs_no_field_for_each_goal_of_a_vast_map():
    def peak(episodes):
        tracemalloc.start()
        evaluate([load_driver("planner")], [room(200, 200, walls=[(100, 5, 100, 195)])], episodes, max_steps=2)
        return (tracemalloc.get_traced_memory()[1], tracemalloc.stop())[0]

    peak(1)
    assert peak(60) < peak(2) + 2**27 + 2**24 + 60 * 2**19  # the fields' cache, and each robot's memory


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names and devices")
def test_odd_names_and_a_full_disk_give_no_traceback(cli, write):
    Path(latin := os.fsdecode(b"k\xfcche.toml")).write_text(OPEN)
    assert cli("evaluate", "dwa", "--map", latin, "--episodes", 1, "--report", "report")[0] == 0
    assert cli("map", "convert", latin, "out.toml")[0] == 0
    command = [sys.executable, MAIN, "map", "info", write("厨房.toml", OPEN)]
    assert subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True).returncode == 0
    with open("/dev/full", "w") as full:
        end = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (end.returncode, end.stderr) == (2, f"error: cannot write the output: {os.strerror(errno.ENOSPC)}.\n")


def test_a_study_lives_in_any_folder_and_knows_its_maps(cli, write, no_processes):
    write("lab.toml", OPEN)
    write("tune.toml", SMALL + 'maps = ["lab.toml"]')
    arguments = ["tune", "brs", "--out", "my study 100%?", "--config", "tune.toml", "--steps", 300, "--trials", 1]
    assert cli(*arguments)[0] == 0 and Path("my study 100%?/study.db").stat().st_size
    write("lab.toml", "size = [9, 9]")
    assert "maps have changed" in cli(*arguments)[2]


@pytest.mark.parametrize(("address", "variable"), [("local", ""), ("auto", "local"), ("local://", "")])
def test_ray_never_starts_a_cluster(cli, monkeypatch, address, variable):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, said = cli("tune", "a2c", "--out", "study", "--ray", address)
    assert status == 2 and "ray start --head --disable-usage-stats" in said
