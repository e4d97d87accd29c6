import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pytest

from agents.training.plan import make_plan
from agents.training.storage import load_checkpoint
from experiments import tuning
from experiments.studies import evolution, thesis
from experiments.workers import Workers, open_workers
from simulator.traps.grid import MAPS

ROOT = Path(__file__).parents[2]
SMALL = "generated_maps = 7\nvalidation_episodes = 16\nvalidations = 4\n"


@pytest.fixture
def inline():
    """Workers that do each job at once, in this process."""
    from concurrent.futures import Future

    def submit(function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future

    return Workers(submit, 1)


def states(folder):
    return [
        trial.state.name
        for trial in optuna.load_study(study_name="quorumnav", storage=f"sqlite:///{folder}/study.db").trials
    ]


def test_tuning_resumes_and_its_result_trains(cli, write, tmp_path, no_processes):
    arguments = ("tune", "a2c", "--out", tmp_path / "study", "--config", write("c.toml", SMALL), "--steps", 8000)
    assert cli(*arguments, "--trials", 2)[0] == cli(*arguments, "--trials", 3)[0] == 0
    assert len(states(tmp_path / "study")) == 3
    assert make_plan("a2c", config=tmp_path / "study/best.toml").a2c.learning_rate != make_plan("a2c").a2c.learning_rate
    assert (
        cli("train", "a2c", "--out", tmp_path / "run", "--config", tmp_path / "study/best.toml", "--steps", 1000)[0]
        == 0
    )
    assert "tunes something else" in cli("tune", "ppo", "--out", tmp_path / "study")[2]


def test_a_hopeless_trial_is_pruned(write):
    leaders = [optuna.trial.create_trial(value=1.0, intermediate_values=dict.fromkeys(range(4), 1.0)) for _ in range(3)]
    plan = make_plan("a2c", config=write("c.toml", SMALL), steps=400_000)
    _, merits, pruned = tuning._try_learner(plan, {"learning_rate": 1e-9}, leaders, [])
    assert pruned and len(merits) < 4


def test_classical_drivers_are_tuned_the_same_way(tmp_path, inline, monkeypatch):
    monkeypatch.setattr(tuning, "CLASSICAL_EPISODES", 10)
    merit, path = tuning.tune("dwa", tmp_path, 2, inline)
    assert 0 < merit < 1 and "horizon" in path.read_text()


def test_the_thesis_study_reports_and_resumes(tmp_path, inline, monkeypatch):
    monkeypatch.setattr(thesis, "QUICK_STEPS", 3000)
    monkeypatch.setattr(thesis, "QUICK_EPISODES", 4)
    sections = thesis.reproduce(tmp_path, inline, quick=True)
    assert [section.heading.partition(",")[0] for section in sections] == [
        "Training",
        *["Tables 1 and 2: score", "Success", "Verdicts"] * 2,
    ]
    assert sections[1].table[-1][1:] == ["547", "186", "411", "444", "490", "440"]
    assert thesis.reproduce(tmp_path, inline, quick=True)[1:] == sections[1:]
    assert load_checkpoint(tmp_path / "seed-0/a2c")[1].sittings == 1


def test_the_evolution_study_reports(tmp_path, inline, monkeypatch):
    monkeypatch.setattr(evolution, "BUDGET", 50_000)
    returns, differences, verdicts, readings = evolution.reproduce(tmp_path, inline, 3, quick=True)
    assert [row[:2] for row in readings.table[1:3]] == [["7 × 7, greedy, a table", "3"], ["a hidden layer of 16", "3"]]
    assert (len(returns.table), len(differences.table), len(verdicts.points)) == (19, 46, 6)
    assert all(float(row[4]) >= 0 for row in returns.table[1:])
    assert len((tmp_path / "results.csv").read_text().splitlines()) == 1 + 18 * 3


def test_a_tiny_but_real_lead_is_not_called_far_better():
    returns = {
        (name, how): np.linspace(-118, -117.9, 30) + ("NES" in how) for name in MAPS for how in evolution.METHODS
    }
    claims = evolution._claims(returns, evolution._tests(returns))
    assert "second map: supported" in claims[1] and "far better there: contradicted" in claims[4]


def test_local_workers_are_other_processes():
    with open_workers() as workers:
        assert workers.map(pow, [(2, 3), (3, 2)]) == [8, 9]
        assert workers.submit(os.getpid).result() != os.getpid()


# Ray's dashboard process asks cloud metadata servers where it is, even with usage reporting off, so it is not started.
RAY_HEAD = """
import sys, ray, ray._private.node
ray._private.node.Node.start_api_server = lambda *args, **kwargs: None
head = ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=10**8)
print(head.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


def test_tuning_on_a_ray_cluster(write, tmp_path):
    pytest.importorskip("ray")
    loopback_only = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "http_proxy": "http://127.0.0.1:9",
        "no_proxy": "127.0.0.1,localhost",
    }
    environment = os.environ | loopback_only | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(
        [sys.executable, "-c", RAY_HEAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        arguments = [
            "tune",
            "a2c",
            "--out",
            tmp_path / "study",
            "--config",
            write("c.toml", SMALL),
            "--steps",
            "4000",
            "--trials",
            "2",
            "--ray",
            address,
        ]
        subprocess.run([sys.executable, ROOT / "main.py", *arguments], check=True, env=environment, timeout=240)
    assert states(tmp_path / "study") == ["COMPLETE"] * 2
