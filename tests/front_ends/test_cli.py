import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from agents.agent import load_agent
from simulator import step
from tests.support.builders import crossing
from tests.worlds.test_formats import CSV, TOML

ROOT = Path(__file__).parents[2]


def test_map_info_scan_and_convert(cli, write, tmp_path):
    path = write("a.toml", TOML)
    info = json.loads(cli("map", "info", path, "--json")[1])
    assert (info["bounds"], info["segments"], info["circles"]) == ([0, 0, 8, 6], 14, 1)
    assert info["free_area_m2"] == pytest.approx(46 - math.pi / 4, abs=0.02)
    ranges = json.loads(cli("map", "scan", path, "--pose", 1, 1, -math.pi / 2, "--json")[1])
    assert (len(ranges), ranges[180], ranges[540]) == (1081, pytest.approx(1), pytest.approx(1))
    assert cli("map", "convert", "cave:2", tmp_path / "cave.toml")[0] == 0
    converted, original = (
        json.loads(cli("map", "info", name, "--json")[1]) for name in (tmp_path / "cave.toml", "cave:2")
    )
    assert converted.pop("cut_off_m2") == pytest.approx(original.pop("cut_off_m2"), rel=0.1)
    assert converted | {"notes": []} == original | {"notes": []}
    assert cli("map", "convert", "office", tmp_path / "cave.toml")[0] == 2


def test_a_recording_serves_evaluate_and_the_crowds_benchmark(cli, write, tmp_path):
    path = write("lane.txt", crossing())
    rows = json.loads(cli("benchmark", "crowds", "dwa", "--data", path, "--episodes", 3, "--json")[1])
    assert [(row["driver"], row["map"], row["guard"]) for row in rows] == [
        ("dwa", "lane", True),
        ("blind", "lane", False),
    ]
    assert all(row["ran_into"] + row["was_hit"] == pytest.approx(row["collision"]) for row in rows)
    status, printed, *_ = cli("evaluate", "dwa", "--map", write("a.toml", TOML), "--recording", path, "--episodes", 3)
    assert status == 0 and "Least gap" in printed and "the people of" in printed
    assert cli("benchmark", "crowds", "dwa", "--data", tmp_path / "absent")[0] == 2
    assert cli("evaluate", "dwa", "--map", "open_room", "--episodes", 1)[0] == 0
    assert [len(kernel.signatures) for kernel in (step.begin, step.advance, step.sense)] == [1, 1, 1]


def test_evaluate_with_tasks_a_trace_and_a_report(cli, write, tmp_path):
    trace = tmp_path / "trace.jsonl"
    arguments = (
        "evaluate",
        "ppo",
        "vote:ppo,dwa",
        "--map",
        write("a.toml", TOML),
        "--tasks",
        write("t.csv", CSV),
        "--json",
        "--trace",
        trace,
    )
    status, out, _ = cli(*arguments, "--report", tmp_path / "report")
    assert status == 0 and (tmp_path / "report/report.html").exists()
    assert [(row["driver"], row["map"], row["episodes"], row["success"]) for row in json.loads(out)] == [
        ("ppo", "a", 2, 1),
        ("vote:ppo,dwa", "a", 2, 1),
    ]
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    assert [(line["outcome"], line["goal"], line["path"][0]) for line in lines[:2]] == [
        ("goal", [7, 5, 0.5], [1, 1.5, 0.25]),
        ("goal", [7, 3, 0.4], [2, 4, -1]),
    ]
    assert all(math.dist(line["path"][-1][:2], line["goal"][:2]) <= line["goal"][2] for line in lines)
    assert "already exists" in cli(*arguments)[2] and len(trace.read_text().splitlines()) == 4


def test_evaluate_options_take_effect(cli):
    def row(*options, driver="random:ppo,dwa"):
        return json.loads(cli("evaluate", driver, "--map", "cafe", "--episodes", 10, "--json", *options)[1])[0]

    options = [
        (),
        ("--seed", 1),
        ("--walkers", 5),
        ("--fault", "slip"),
        ("--sabotage", "dwa:random"),
        ("--new-goal",),
        ("--no-camera",),
    ]
    assert len({row(*option)["score"] for option in options}) == len(options)
    assert row("--no-guard", "--sabotage", "dwa:adversarial")["collision"] > 0
    assert row("--task", "explore", driver="frontier")["coverage"] > 0.2
    assert "95% interval" in cli("evaluate", "dwa", "--map", "hard:test", "--episodes", 2)[1]


def test_train_resume_and_tensorboard(cli, write, tmp_path):
    out, config = (
        tmp_path / "run",
        write("c.toml", "generated_maps = 7\nvalidation_episodes = 8\n[a2c]\nhidden = [8]\n"),
    )
    assert cli("train", "a2c", "--out", out, "--config", config, "--steps", 3000, "--tensorboard")[0] == 0
    assert load_agent(out).card.network.hidden == (8,)
    assert b"entropy" in next((out / "tensorboard").iterdir()).read_bytes()
    assert "--resume" in cli("train", "a2c", "--out", out)[2]
    assert "already trained" in cli("train", "a2c", "--out", out, "--resume")[1]
    assert "other settings for 'algorithm'" in cli("train", "ppo", "--out", out, "--resume")[2]
    assert "Finished after 9," in cli("train", "a2c", "--out", out, "--resume", "--config", config, "--steps", 9000)[1]
    assert cli("evaluate", out, "--map", "open_room", "--episodes", 1)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train pop --out {}", "Did you mean 'ppo'"),
        ("train ppo --out {} --preset theses", "Did you mean 'thesis'"),
        ("train ppo --out {} --seconds nan", "--seconds"),
        ("train ppo --out {} --resume", "no run here"),
        ("train ppo --out {} --map ofice", "Did you mean 'office'"),
        ("train ppo --out {} --config gone.toml", "gone.toml: No such file"),
        ("train ppo", "--out"),
        ("evaluate quorom --map office", "Did you mean 'quorum'"),
        ("evaluate ppo --map office --episodes 0", "from 1 to"),
        ("evaluate ppo --map office --walkers -1", "walkers"),
        ("evaluate ppo --map office --fault blnd", "Did you mean 'blind'"),
        ("evaluate ppo --map office --task explor", "Did you mean 'explore'"),
        ("evaluate ppo --map office --task explore", "needs a goal"),
        ("evaluate thesis-ppo --map office --robot burger", "actions differ"),
        ("evaluate ppo --map hard:tset", "Did you mean 'test'"),
        ("map scan office --pose 1 nan 0", "finite"),
        ("map scan office --pose -5 1 0", "outside the map"),
        ("reproduce thesys --out {}", "Did you mean 'thesis'"),
        ("--screenshot {}.png --map nowhere", "no map"),
        ("evalute", "evaluate"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(cli, tmp_path, arguments, words):
    status, out, error = cli(*arguments.format(tmp_path / "out").split())
    assert (status, out, error.count("\n")) == (2, "", 1) and words in error


def test_the_screenshot(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "main.py", "--screenshot", tmp_path / "a.png", "--map", "maze:2", "--driver", "dwa"],
        check=True,
    )
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.width >= 1024 and len(picture.getcolors(2**20)) > 200


def test_a_screenshot_replaces_only_a_screenshot(cli, write, tmp_path):
    plan = write("plan.png", "a floor plan")
    assert [
        cli("--screenshot", path, "--driver", "dwa")[0] for path in (tmp_path / "a.png", tmp_path / "a.png", plan)
    ] == [0, 0, 2]
    assert plan.read_text() == "a floor plan"


def test_help_and_driving_load_nothing_heavy():
    for code, heavy in (
        ("import cli.app", "numpy"),
        ("import desktop.app", "torch"),
        ("import simulator.gym.single", "pygame"),
    ):
        subprocess.run(
            [sys.executable, "-c", f"{code}, sys; assert '{heavy}' not in sys.modules"], check=True, cwd=ROOT
        )
