import errno
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from agents.agent import WEIGHTS, AgentDriver, bundled_agents, load_agent
from agents.training.plan import ALGORITHMS, make_plan, plan_from
from agents.training.run import DIVERGED, SPINS, Run
from agents.training.storage import CHECKPOINT, load_checkpoint
from agents.training.trainer import Trainer
from agents.training.validation import Validator
from core.errors import UserError
from core.files import claim
from core.plugins import STOCK
from experiments.evaluation import evaluate
from robot.model import load_robot
from tests.support.builders import AHEAD, ROBOT, STORED_AGENT

MAIN = Path(__file__).parents[2] / "main.py"
SMALL = {"generated_maps": 14, "validation_episodes": 16, "validations": 2}


def plan(algorithm="a2c", steps=10_000, **changes):
    return make_plan(algorithm, steps=steps, **SMALL | changes)


def test_ppo_learns_to_navigate_maps_that_it_never_saw(tmp_path):
    end = Run(plan("ppo", 500_000, generated_maps=140), tmp_path).train()
    (result,) = evaluate([AgentDriver(load_agent(tmp_path), "new")], ["pillars"], 50)
    assert (end.state, end.warning) == ("finished", "")
    assert result.metrics["success"].mean() >= 0.95
    assert (tmp_path / "curves.csv").read_text().startswith("steps,seconds,success,collision,reward,loss,entropy")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_stopped_run_resumes_from_its_checkpoint(tmp_path, algorithm):
    run = Run(plan(algorithm, 150_000), tmp_path)
    stopped = run.train(watch=lambda now: run.stop())
    tensors, progress = load_checkpoint(tmp_path)
    assert stopped.state == "stopped" and 0 < stopped.steps == progress.steps < 150_000
    again, seen = Run.reopen(tmp_path), []
    again.pause()
    thread = threading.Thread(target=again.train, kwargs={"watch": lambda now: (seen.append(now), again.pause(False))})
    thread.start()
    thread.join()
    assert seen[0].state == "paused" and all(
        np.array_equal(values, tensors[f"policy/{name}"]) for name, values in seen[0].agent.weights.items()
    )
    assert seen[-1].state == "finished" and seen[-1].curves[: len(stopped.curves)] == stopped.curves


def test_a_budget_of_steps_is_reproducible(tmp_path):
    first, again, other = (
        Run(plan(seed=seed), tmp_path / name).train().agent.digest for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == again != other


@pytest.mark.parametrize("changes", [{}, {"continuous": True}, {"algorithm": "nes"}])
def test_a_run_on_two_threads_uses_every_robot_and_is_reproducible(tmp_path, changes):
    first, again = (Run(plan(**changes), tmp_path / name).train(threads=2) for name in "ab")
    assert first.agent.digest == again.agent.digest
    assert 10_000 <= first.steps == again.steps < 50_000


@pytest.mark.parametrize("changes", [{}, {"continuous": True}, {"a2c": {"memory": 8, "robots": 7}}])
def test_what_threads_collect_is_what_the_policy_would_have_said(tmp_path, changes):
    learner = Trainer(plan(**changes), tmp_path, 2, STOCK).learner
    assert len(learner.task.shares) == 2
    learner.update(0.0)
    learner.collect()
    batch = learner.rollout.whole(learner.device)
    distribution, values = learner.evaluate(batch)
    assert distribution.log_prob(batch.actions).tolist() == pytest.approx(batch.log_probs.tolist(), abs=1e-4)
    assert values.tolist() == pytest.approx((batch.returns - batch.advantages).tolist(), abs=1e-4)
    assert learner.rollout.rewards.any(axis=0).all()


def test_the_best_checkpoint_is_the_one_kept(tmp_path):
    end = Run(plan(steps=60_000, validations=6), tmp_path).train()
    best = max(
        reversed([point for point in end.curves if "validation_merit" in point]),
        key=lambda point: point["validation_merit"],
    )
    assert load_agent(tmp_path).record["steps"] == best["steps"]


def test_a_killed_run_loads_and_resumes(tmp_path):
    command = [sys.executable, MAIN, "train", "a2c", "--out", tmp_path, "--seconds", "600", "--map", "open_room"]
    with subprocess.Popen(command) as process:
        while not (tmp_path / CHECKPOINT).exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    steps = load_checkpoint(tmp_path)[1].steps
    assert steps > 0 and load_agent(tmp_path)
    assert Run.reopen(tmp_path, steps=steps + 5000).train().steps >= steps + 5000


def test_divergence_is_reported_and_the_last_good_weights_stay(tmp_path):
    end = Run(plan(a2c={"learning_rate": 1e6}), tmp_path).train()
    assert (end.state, end.warning) == ("diverged", DIVERGED)
    assert max(np.abs(values).max() for values in load_agent(tmp_path).weights.values()) < 10


@pytest.mark.parametrize(("action", "spins"), [(0, True), (1, True), (AHEAD, False)])
def test_a_robot_that_only_spins_is_noticed(tmp_path, action, spins):
    agent = Run(plan(steps=1), tmp_path).train().agent
    weights = {name: values * 0 for name, values in agent.weights.items()}
    weights["actor.4.bias"][action] = 1
    assert Validator(plan(), ()).judge(replace(agent, weights=weights))[1].spins == spins


def test_a_run_says_when_its_robot_spins(tmp_path):
    agent = Run(plan(steps=1), tmp_path / "a").train().agent
    agent.weights["actor.4.bias"][0] = 99
    agent.save(tmp_path / "a")
    assert Run(plan_from(str(tmp_path / "a"), steps=1, **SMALL), tmp_path / "b").train().warning == SPINS


def test_a_run_never_takes_a_used_or_busy_folder(tmp_path):
    Run(plan(), tmp_path).train()
    with pytest.raises(UserError, match="--resume"):
        Run(plan(), tmp_path)
    with claim(tmp_path), pytest.raises(UserError, match="another QuorumNav"):
        Run.reopen(tmp_path, steps=10**6).train()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_full_or_read_only_disk_loses_nothing(tmp_path, monkeypatch, code):
    Run(plan(), tmp_path).train()
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*") if path.name != ".lock"}

    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(UserError, match=f"cannot write.*{os.strerror(code)}"):
        Run.reopen(tmp_path, steps=50_000).train()
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*") if path.name != ".lock"} == before


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        (WEIGHTS, lambda content: content[:-9], "damaged"),
        (WEIGHTS, lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "damaged"),
        (WEIGHTS, lambda content: b"", "damaged"),
        ("agent.toml", lambda content: content.replace(b"sectors = 60", b"sectors = 50"), "does not fit"),
        ("agent.toml", lambda content: content.replace(b"version = 1", b"version = 7", 1), "newer"),
        ("agent.toml", lambda content: content[:200], "agent.toml"),
    ],
)
def test_a_damaged_agent_is_named(tmp_path, name, damage, words):
    load_agent(STORED_AGENT).save(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(UserError, match=words):
        load_agent(tmp_path)


def test_training_on_from_an_agent_starts_with_its_weights(tmp_path):
    run, seen = Run(plan_from("ppo", maps=["open_room"], steps=10**6, **SMALL), tmp_path), []
    run.pause()
    run.train(watch=lambda now: (seen.append(now), run.stop()))
    assert seen[0].agent.digest == load_agent("ppo").digest


def test_another_robot_is_adapted_to_or_refused():
    lidar = msgspec.structs.replace(ROBOT.lidar, beams=500, field_of_view=360, max_range=12)
    (result,) = evaluate(
        [AgentDriver(load_agent(STORED_AGENT.with_name("hard")), "old")],
        ["office"],
        20,
        robot=msgspec.structs.replace(ROBOT, lidar=lidar),
    )
    assert result.metrics["success"].mean() >= 0.9
    for robot, words in (
        (load_robot("burger"), "actions differ"),
        (msgspec.structs.replace(ROBOT, radius=0.4), "radius"),
    ):
        with pytest.raises(UserError, match=words):
            AgentDriver(load_agent(STORED_AGENT), "old").start(robot, 1)


def test_an_agent_records_the_robot_that_it_trained_on(tmp_path):
    assert Run(plan(robot="burger"), tmp_path).train().agent.card.robot == load_robot("burger")


def test_settings_are_checked_and_layered(write):
    config = write("c.toml", "Seed = 3\nsteps = 50\n[PPO]\nepochs = 7\n")
    made = make_plan("PPO", "thesis", config, seconds=2)
    assert (made.seed, made.steps, made.seconds, made.ppo.epochs, made.ppo.rollout) == (3, 0, 2, 7, 1000)
    for text, words in (
        ("[ppo]\nlearning_rat = 1", "c.toml: ppo: unknown setting 'learning_rat'. Did you mean 'learning_rate'"),
        ("[ppo]\ndiscount = 2", "ppo.discount"),
        ("[rules]\nroutes = 'pair_random'", "Did you mean 'pairs_random'"),
    ):
        with pytest.raises(UserError, match=words):
            make_plan("ppo", config=write("c.toml", text))


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_bundled_agents_drive(name):
    (result,) = evaluate([AgentDriver(load_agent(name), name)], ["office"], 30)
    assert result.metrics["success"].mean() >= 0.9 and not result.metrics["collision"].any()


def test_every_bundled_agent_has_a_recipe():
    from core.settings import read_toml
    from experiments.bundle import FOLDER

    recipes = read_toml(FOLDER / "recipes.toml")
    assert set(recipes) == set(bundled_agents())
    for name, recipe in recipes.items():
        assert make_plan(**recipe).observation == load_agent(name).card.observation
