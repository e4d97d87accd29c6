"""Seeds as one method: its statistics, its figures and its report."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from defusedxml import ElementTree
from scipy import stats

from benchmarks.quality.intervals import CASES, coverage
from experiments import statistics
from experiments.reports.curves import band, curves_figure
from experiments.reports.tables import latex_table, markdown_table
from experiments.verdicts import _test

ROOT = Path(__file__).parents[2]


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.interquartile_mean(np.array([[0, 1], [2, 3], [5, 6], [9, 100]])) == 4


def test_the_probability_of_improvement_is_mann_whitneys():
    first, second = np.random.default_rng(0).integers(5, size=(2, 6, 3))
    chance, (low, high) = statistics.improvement(first, second)
    assert low < chance == pytest.approx(stats.mannwhitneyu(first, second).statistic.mean() / 36) and chance < high


def test_welchs_test():
    first, second = np.array([1.0, 2, 4, 4]), np.array([3.0, 7, 9])
    assert statistics.welch(first, second) == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
    assert statistics.welch(first, second[:1]) == pytest.approx(stats.ttest_1samp(first, 3).pvalue)
    assert statistics.welch(np.ones(3), np.ones(3)) == 1


@pytest.mark.parametrize("case", CASES)
def test_intervals_cover_the_truth(case):
    assert coverage(case, trials=120, resamples=300) >= 0.89


def test_one_lucky_seed_does_not_make_a_method_better():
    rng = np.random.default_rng(0)

    def verdict(ours, theirs):
        pair = tuple((rng.random((5, 400)) < np.array(rates)[:, None]).astype(float) for rates in (ours, theirs))
        return _test(("a", "b"), "success", [pair])

    assert not verdict([0.5, 0.5, 0.5, 0.5, 1.0], [0.5] * 5).real
    assert re.fullmatch(
        r"b beats a by .* over 5 and 5 seeds .* 1\.00 \(1\.00 to 1\.00\)\.", str(verdict([0.5] * 5, [0.7] * 5))
    )


def test_a_band_covers_only_what_every_seed_measured():
    runs = [[{"steps": x, "success": slope * x} for x in xs] for slope, xs in ((1, (0, 2, 4)), (3, (1, 2, 9)))]
    line = band(runs, "success", "steps")
    assert line.x.tolist() == [1, 2.5, 4] and line.centre.tolist() == [2, 5, 8] and line.ends[:, 0].tolist() == [1, 3]
    legend = curves_figure({"_a$^$": runs}, ["success"], "steps").axes[0].get_legend()
    assert legend.get_texts()[0].get_text() == "_a$^$ (2 seeds)" and not legend.get_texts()[0].get_parse_math()


def test_names_stay_text_in_tables():
    table = [["A", "B"], ["[a]_b|\n<i>", r"\input{x}&5%"]]
    assert r"{[}a{]}\_b\textbar{} \textless{}i\textgreater{} & \textbackslash{}input\{x\}\&5\% \\" in latex_table(table)
    assert markdown_table(table).splitlines()[2] == r"| \[a\]\_b\| \<i\> | \\input{x}\&5% |"


def test_the_page_from_an_idea_to_a_figure(cli, tmp_path, monkeypatch, user):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/research.md").read_text("utf-8")
    Path("shy.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    commands = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("--seeds 5", "--seeds 2 --map pillars")
    small = re.sub(r"--episodes \d+", "--episodes 4", re.sub(r"--steps \d+", "--steps 30000", commands))
    train, plot, evaluate = (shlex.split(line)[1:] for line in small.splitlines())
    for command in (train, plot, evaluate):
        status, table, error = cli(*command)
        assert status == 0, error
    assert "all maps" in table and "2 × 8" in table and "Probability of improvement" in table
    assert all(Path(name).read_bytes().startswith(b"%PDF") for name in ("curves.pdf", "report/paths-1.pdf"))
    assert ElementTree.parse("report/paths-2.svg").getroot().tag.endswith("svg")
    assert "all maps" in Path("report/table.tex").read_text("utf-8")
    report = Path("report/report.html").read_text("utf-8")
    assert all(
        words in report for words in (shlex.join(evaluate), "QuorumNav 0.", "turtlebot 2".title(), "training seed 1")
    )

    method, alone = json.loads(cli("evaluate", "shy", "shy/seed-1", "--map", "office", "--episodes", 4, "--json")[1])
    assert (method["seeds"], method["episodes"], method["by_seed"]["spl"][1]) == (2, 4, alone["spl"])
    assert method["spl"] == pytest.approx(np.mean(method["by_seed"]["spl"])) and "shy/seed-1" in method["improvement"]
    for command, cause in (
        (train, "--resume"),
        (plot, "--force"),
        (["plot", "report", "--out", "a.svg"], "no run here"),
    ):
        status, _, error = cli(*command)
        assert status == 2 and cause in error

    user.drop(tmp_path / "shy")
    user.settle()
    user.press("3")
    user.app.compare.form.drivers, user.app.compare.form.episodes = [], "3"
    user.pick("Drivers", str(tmp_path / "shy"))
    user.click("Compare them")
    user.settle()
    assert [row.seeds for row in user.app.compare.answer.comparison.rows] == [2, 2, 2]
