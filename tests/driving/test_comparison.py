import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from ensemble.catalogue import load_driver
from experiments import statistics
from experiments.comparison import Comparison, compare
from experiments.evaluation import Trial, evaluate
from experiments.interactive.replay import record_episode
from experiments.reports.comparison import write_comparison
from robot.driver import Driver
from simulator.worlds.formats import load_map
from simulator.worlds.map_sets import load_map_sets
from tests.driving.test_ensembles import Fixed
from tests.support.builders import ROBOT, room, task

NASTY = "<b>=1+1"


def trial(source="office", episodes=12, **rules):
    return Trial(load_map_sets([source], ROBOT.radius)[0], ROBOT, episodes, **rules)


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (7, 20), (100, 100)])
def test_wilson_matches_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert statistics.wilson_interval(successes, trials) == pytest.approx(tuple(expected))


def test_the_mean_interval_matches_scipy():
    values = np.random.default_rng(0).normal(size=9)
    assert statistics.mean_interval(values) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (3, 3), (0, 6), (40, 65)])
def test_mcnemar_matches_scipy(wins, losses):
    first, second = np.array([(1, 0)] * wins + [(0, 1)] * losses + [(1, 1)] * 50).T
    assert statistics.mcnemar(first, second) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert statistics.mcnemar(first, first) == 1


@pytest.mark.parametrize(("count", "tolerance"), [(10, 1e-9), (60, 0.015), (500, 0.015)])
def test_the_sign_flip_matches_scipy(count, tolerance):
    differences = np.random.default_rng(count).normal(1 / np.sqrt(count), 1, count)
    expected = stats.permutation_test(
        (differences,), np.mean, permutation_type="samples", n_resamples=20_000, rng=0
    ).pvalue
    assert statistics.sign_flip(differences) == pytest.approx(expected, abs=tolerance)


def test_holm_by_hand():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


class Tipsy(Driver):
    """Heads for the goal, more or less."""

    def __init__(self, seed):
        self.name, self.seed = f"tipsy{seed}", seed

    def decide(self, readings):
        wanted = 4 - 3 * readings.status["goal_bearing"] + 9 * (readings.random(self.seed) - 0.5)
        return np.exp(-np.abs(np.arange(9) - wanted.clip(0, 8)[:, None]))


def test_two_seeds_of_one_driver_are_rarely_called_different():
    shared = trial("open_room", 30, max_steps=45)
    results = [shared.run(Tipsy(seed)) for seed in range(200)]
    assert 0.1 < results[0].metrics["success"].mean() < 0.9
    alarms = sum(Comparison(results[i : i + 2], []).verdicts()[0].real for i in range(0, 200, 2))
    assert stats.binomtest(alarms, 100, statistics.LEVEL, alternative="greater").pvalue > 0.05


def test_metrics_by_hand():
    straight, spinner = evaluate(
        [Fixed("straight", 4), Fixed("spinner", 0)], [room(regions=task(1, 5, 0, 5.1, 5, 0.5 - 0.05))], 1
    )
    assert straight.summary() == pytest.approx(
        {"driver": "straight", "map": "room", "episodes": 1, "guard": True, "success": 1, "collision": 0, "timeout": 0}
        | {"robot": "Turtlebot 2", "prior_map": False, "jerk": (1.2 + 1.2) / 6.5}
        | {"walkers": 0, "cut_off_m2": 0, "spl": 3.65 / 3.9, "seconds": 6.5, "score": 12 * 9 + 20}
    )
    assert (spinner.summary()["timeout"], spinner.summary()["spl"], spinner.summary()["seconds"]) == (1, 0, 500)


@pytest.mark.parametrize("name", ["quorum", "random:ppo,dqn,nes", "bug", "planner"])
def test_results_ignore_the_batch_size_and_what_ran_before(name):
    shared, driver = trial(walkers=3, max_steps=150), load_driver(name)
    ends = [
        shared.run(driver, batch=batch).episodes.last[["x", "y", "steps", "score"]].tolist() for batch in (128, 5, 1)
    ]
    assert ends[0] == ends[1] == ends[2]


def test_verdicts_and_an_ensembles_facts():
    comparison = compare(
        [load_driver(name) for name in ("dwa", "mapper", "vote:dwa,mapper,planner")], [trial("trap", 20, max_steps=200)]
    )
    first, _, last = comparison.verdicts()
    assert (first.better, first.worse, first.metric, first.real) == ("mapper", "dwa", "success", True)
    assert last.metric == "spl" or not last.real
    facts = comparison.summaries()[2]
    assert facts["best_member"] == "mapper" and facts["margin"] == facts["success"] - 1
    assert 0.1 < facts["disagreement"] < 1 and facts["prevailed"]["dwa"] < facts["prevailed"]["planner"]


def test_names_stay_text_in_the_report(tmp_path):
    drivers = [Fixed(NASTY, 4), Fixed("=cmd|$x^{$", 3)]
    page = write_comparison(
        tmp_path, compare(drivers, [trial(replace(load_map("open_room"), name=NASTY), 3, guard=False)], True), NASTY
    ).read_text()
    assert (
        "<b>" not in page
        and "&lt;b&gt;=1+1" in page
        and "data:image/png" in page
        and "http" not in page.split("base64")[0]
    )
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as table:
        assert [(row["driver"], row["map"]) for row in csv.DictReader(table)] == [
            (NASTY, NASTY),
            ("'=cmd|$x^{$", NASTY),
        ]


def test_a_replay_is_the_episode_that_was_measured_and_can_be_filmed(tmp_path):
    from desktop.screens.replay import film

    shared, driver = trial("open_room", walkers=2), load_driver("vote:ppo,dqn,dwa")
    replay = record_episode(shared, driver, 7)
    assert np.array_equal(replay.poses, shared.run(driver, keep_paths=True).episodes.paths[7])
    assert len(replay.counts) == len(replay.poses) - 1
    film.save_gif(replay, None, tmp_path / "a.gif", lambda share: None)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 10
