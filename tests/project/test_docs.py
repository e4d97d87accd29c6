import re
import shlex
from pathlib import Path

import pytest

from agents.training.plan import make_plan
from examples import own_driver, train_with_sb3
from robot.model import load_robot
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if blocks(page, "python") or blocks(page, "console")])
def test_the_examples_run(page, cli, tmp_path, monkeypatch, no_processes, small_suites):
    monkeypatch.chdir(tmp_path)
    for code in blocks(page, "python"):
        exec(code, {})
    for line in "".join(blocks(page, "console")).splitlines():
        status, _, error = cli(*shlex.split(line.removeprefix("$ quorumnav ")))
        assert status == 0, error


def test_the_example_files_load(write):
    (lab,), (cart,) = blocks("maps.md", "toml"), blocks("robots.md", "toml")
    assert len(Layout(load_map(write("lab.toml", lab)), load_robot(write("cart.toml", cart)).girth).routes(True)) == 1
    assert make_plan("ppo", config=write("c.toml", *blocks("training.md", "toml"))).ppo.hidden == (128, 128)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        linked = PAGES[page].parent / target if target else PAGES[page]
        assert linked.exists(), target
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-")
                for title in re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            ]


def test_stable_baselines_learns_the_environment():
    assert train_with_sb3.main() >= 0.8


def test_a_driver_of_ones_own_joins_an_ensemble():
    alone, alone_in_trap, _, team_in_trap = (result.summary()["success"] for result in own_driver.main())
    assert alone > 0.5 and team_in_trap > alone_in_trap
