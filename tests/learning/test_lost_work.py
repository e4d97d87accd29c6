"""Whatever is written can be read, and nothing that a user made is lost."""

import json
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from agents.agent import WEIGHTS, load_agent, runs_folder
from agents.training.run import Run
from agents.training.storage import CHECKPOINT, load_plan, plan_table
from core.errors import UserError
from core.files import write_atomically
from core.settings import to_toml
from desktop.screens.editor.drafts import Draft
from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble, Fit
from ensemble.gate import SITUATION, Trust
from ensemble.rules import RULES
from ensemble.saving import save_ensemble
from robot.model import load_robot
from simulator.worlds.formats import load_map, native
from simulator.worlds.tracing import trace
from simulator.worlds.world import FAULTS, Region, World, solid
from tests.learning.test_runs import plan
from tests.support.builders import ROBOT, room

NAMES = ["lab", 'a "b" \\ c', "厨房", "x\N{NO-BREAK SPACE}y", "tab\tand\nline", "=1+1 # no", "😀"]


def random_world(rng):
    """Traced noise has outlines that touch themselves, and a sliver is thinner than what is written."""
    rings = trace(rng.random((14, 14)) > 0.3, rng.uniform(0.05, 1), tuple(rng.uniform(-1e4, 1e4, 2)))
    x, y = rings[0][0]
    sliver = solid(np.array([(0, 0), (1, 0.3), (2, 0.6 + 10 ** rng.uniform(-9, -5)), (1, 0.3 + 1e-7)]) + rings[0][0])
    regions = [Region(x + i, y, 10 ** rng.uniform(-8, 0), heading=(-i, i), exact=bool(i % 2), pair=i) for i in range(3)]
    return World(
        str(rng.choice(NAMES)),
        (*rings, sliver),
        rng.uniform(0, 3, (2, 4)) + np.array([x, y, x, y]),
        np.array([[x, y, 10 ** rng.uniform(-8, 0)]]),
        tuple(regions),
        (sliver,),
        int(rng.integers(3)),
        FAULTS[: rng.integers(3)],
        floor_at=(x, y),
    )


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_written_can_be_read(seed, write, tmp_path):
    rng = np.random.default_rng(seed)
    world, draft = random_world(rng), Draft()
    draft.wanted = world
    draft.close()
    for again in (load_map(write("map.toml", native.to_text(world))), Draft().recover()):
        assert (again.name, again.walkers, again.faults) == (world.name, world.walkers, world.faults)
        assert [region[3:6] + region[7:8] for region in again.regions] == [r[3:6] + r[7:8] for r in world.regions]
        points = rng.uniform(world.bounds[:2], world.bounds[2:], (60, 2))
        assert [again.is_solid(*point) for point in points] == [world.is_solid(*point) for point in points]

    robot = msgspec.structs.replace(ROBOT, name=world.name, radius=rng.uniform(0.1, 0.2))
    assert load_robot(write("robot.toml", to_toml(robot))) == robot

    folder = tmp_path / str(rng.choice(NAMES[2:4] + NAMES[5:]))
    asked = plan(str(rng.choice(["a2c", "dqn", "brs"])), 300, robot=str(tmp_path / "robot.toml"), generated_maps=2)
    end = Run(asked, folder).train()
    assert plan_table(load_plan(folder)) == plan_table(asked) and load_agent(folder).digest == end.agent.digest

    members = [load_driver(folder), load_driver("dwa"), load_driver("vote:ppo,dqn")]
    trust = {m.name: Trust(merit=rng.random(), situation=tuple(rng.normal(size=SITUATION))) for m in members}
    ensemble = Ensemble(str(rng.choice(list(RULES))), members, fit=Fit(trust))
    save_ensemble(ensemble, tmp_path / "team.toml")
    again = load_driver(tmp_path / "team.toml")
    assert (again.rule, [(t.merit, t.situation) for t in again.trust]) == (
        ensemble.rule,
        [(t.merit, t.situation) for t in ensemble.trust],
    )
    assert again.members[0].signature == members[0].signature and len(again.members[2].members) == 2


def test_an_outline_that_rounding_crossed_still_opens(write):
    text = "size = [6, 4]\npolygons = [[[1, 1], [3, 1], [3, 2], [2.000001, 0.999999], [1, 2]]]"
    assert load_map(write("a.toml", text)).is_solid(1.2, 1.4)


def test_a_draft_that_was_set_aside_comes_back_once_it_can_be_read(home):
    write_atomically(home / "drafts/old.unreadable", native.to_text(replace(room(), name="mine")))
    assert Draft().recover().name == "mine"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_run_without_its_checkpoint_carries_on_from_its_best_weights(tmp_path, damage):
    first = Run(plan("ppo", 150_000), tmp_path).train()
    damage(tmp_path / CHECKPOINT)
    end = Run.reopen(tmp_path, steps=first.steps + 1000).train()
    assert "best weights" in end.notices[0]
    assert end.agent.record["validation_success"] >= first.agent.record["validation_success"] > 0.5


@pytest.mark.parametrize("name", ["curves.csv", CHECKPOINT, WEIGHTS])
def test_a_file_that_is_held_open_does_not_end_a_run(tmp_path, monkeypatch, name):
    real, refusals = os.replace, []

    def held(source, target):
        if Path(target).name == name and Path(target).exists() and not refusals:
            refusals.append(target)
            raise PermissionError(13, "Access is denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", held)
    end = Run(plan(), tmp_path / "run").train()
    assert (end.state, len(refusals)) == ("finished", 1) and "denied" not in end.warning
    assert Run.reopen(tmp_path / "run").snapshot.steps == end.steps


def test_an_ensemble_follows_a_renamed_member_and_never_takes_a_stranger(home):
    mine = Run(plan(steps=500), runs_folder() / "mine").train().agent
    save_ensemble(load_driver("vote:mine,dwa"), home / "ensembles/team.toml")
    (runs_folder() / "mine").rename(runs_folder() / "older")
    Run(plan(steps=500, seed=1), runs_folder() / "mine").train()
    assert load_driver("team").members[0].agent.digest == mine.digest
    shutil.rmtree(runs_folder() / "older")
    with pytest.raises(UserError, match="is gone: another agent has its name"):
        load_driver("team")


def test_a_selected_ensemble_moves_with_its_folder(cli, tmp_path, monkeypatch):
    Run(plan(steps=500), tmp_path / "a/mine").train()
    monkeypatch.chdir(tmp_path / "a")
    assert (
        cli("select", "mine", "ppo", "--out", "best.toml", "--map", "open_room", "--episodes", 2, "--generations", 0)[0]
        == 0
    )
    assert str(tmp_path) not in Path("best.toml").read_text()
    monkeypatch.chdir(tmp_path)
    Path("a").rename("b")
    assert tmp_path / "b/mine" in [member.agent.folder for member in load_driver("b/best.toml").members]


def test_a_run_whose_folder_was_renamed_says_so(tmp_path):
    Run(plan(steps=500), tmp_path / "run").train()
    run = Run.reopen(tmp_path / "run", steps=5000)
    (tmp_path / "run").rename(tmp_path / "other")
    with pytest.raises(UserError, match="moved, renamed or deleted"):
        run.train()
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_trace_is_written_into_a_pipe(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    lines = []
    reader = threading.Thread(target=lambda: lines.extend(pipe.read_text().splitlines()), daemon=True)
    reader.start()
    assert cli("evaluate", "dwa", "--map", "open_room", "--episodes", 2, "--trace", pipe)[0] == 0
    reader.join(10)
    assert pipe.is_fifo() and [json.loads(line)["episode"] for line in lines] == [0, 1]
