"""Searches a learner's or a classical driver's settings with Optuna, on validation maps."""

import sqlite3
import tempfile
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from agents.algorithms.settings import NESSettings
from agents.classical import CLASSICAL
from agents.training.plan import Plan, make_plan
from agents.training.provenance import fingerprint
from agents.training.run import Run, Snapshot
from agents.training.storage import plan_table
from core.errors import UserError, import_extra
from core.files import claim, holds_anything, write_atomically
from core.plugins import LOADED, run_file
from core.settings import convert, merge, to_toml
from experiments.evaluation import Trial, evaluate
from experiments.workers import Workers
from robot.model import load_robot
from robot.random_robots import random_robot
from simulator.worlds.generators.courses import course
from simulator.worlds.generators.suites import suite_layouts
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import MapSet, load_map_sets

BEST, STUDY = "best.toml", "study.db"
OTHER_ROBOTS = 8
CLASSICAL_EPISODES = 300
# A pair of floats is a range, searched on a log scale unless it ends in "linear". A list is a choice.
_ACTOR_CRITIC: dict[str, Any] = {
    "entropy_weight": (3e-4, 3e-2),
    "discount": (0.9, 0.995, "linear"),
    "gae_lambda": (0.7, 1.0, "linear"),
}
_SEARCH: dict[str, Any] = {"noise": (0.01, 0.3), "directions": [16, 32, 64, 128], "episodes": [2, 4, 8]}
SPACES: dict[str, dict[str, Any]] = {
    "a2c": _ACTOR_CRITIC | {"learning_rate": (2e-4, 1e-2), "rollout": [4, 8, 16, 32]},
    "ppo": _ACTOR_CRITIC
    | {"learning_rate": (2e-4, 1e-2), "rollout": [8, 16, 32, 64], "epochs": [1, 2, 4], "clip_range": (0.1, 0.4)},
    "acktr": _ACTOR_CRITIC | {"kl_limit": (2e-4, 2e-2), "damping": (1e-3, 1e-1), "rollout": [4, 8, 16, 32]},
    "dqn": {
        "learning_rate": (2e-4, 1e-2),
        "discount": (0.9, 0.995, "linear"),
        "lookahead": [1, 3, 5],
        "target_every": [20, 50, 200],
    },
    "nes": _SEARCH | {"learning_rate": (3e-3, 0.1), "weight_decay": (1e-3, 0.1)},
    "brs": _SEARCH | {"learning_rate": (0.01, 1.0)},
}
TrialResult = tuple[float, dict[int, float], bool]  # the best merit, each validation's merit, and whether it was pruned


def _optuna() -> Any:
    optuna = import_extra("optuna", "research")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


def _space(name: str) -> dict[str, Any]:
    distributions = _optuna().distributions
    ranges = (
        {key: (*ends, "linear") for key, ends in CLASSICAL[name].SEARCH.items()} if name in CLASSICAL else SPACES[name]
    )
    return {
        key: distributions.CategoricalDistribution(ends)
        if isinstance(ends, list)
        else distributions.FloatDistribution(*ends[:2], log=len(ends) == 2)
        for key, ends in ranges.items()
    }


def _try_learner(plan: Plan, values: dict[str, Any], finished: list[Any], plugins: list[Path]) -> TrialResult:
    """Train, and give up if Optuna's median rule says so. The worker needs no access to the study's storage."""
    optuna = _optuna()
    for path in set(plugins) - set(LOADED):
        run_file(path)
    study = optuna.create_study(
        direction="maximize", pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=1)
    )
    study.add_trials(finished)
    trial, merits = study.ask(), {}
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(convert(merge(msgspec.to_builtins(plan), {plan.algorithm: values}), Plan), Path(scratch))

        def watch(now: Snapshot) -> None:
            for step, merit in enumerate(
                point["validation_merit"] for point in now.curves if "validation_merit" in point
            ):
                if step not in merits:
                    merits[step] = merit
                    trial.report(merit, step)
                    if trial.should_prune():
                        run.stop()

        end = run.train(watch=watch)
    return max(merits.values(), default=0.0), merits, end.state != "finished"


def _try_classical(name: str, values: dict[str, Any], *_: Any) -> TrialResult:
    """Success counts most, then SPL and speed. The usual robot meets walkers too, and `jackal` tight courses."""
    driver = CLASSICAL[name](values)
    if driver.task == "explore":
        results = evaluate([driver], ["floors:validation"], CLASSICAL_EPISODES // 10, task="explore")
        return float((results[0].metrics["coverage"] * (1 - results[0].metrics["collision"])).mean()), {}, False
    merits = []
    for trial in _classical_trials(CLASSICAL_EPISODES):
        result = trial.run(driver)
        found, least = result.metrics, trial.shortest(result.episodes.first) / trial.robot.top_speed
        pace = found["success"] * np.minimum(least / found["seconds"], 1)
        merits += [*(0.7 * found["success"] + 0.15 * found["spl"] + 0.15 * pace - 0.7 * found["collision"])]
    return float(np.mean(merits)), {}, False


@cache
def _classical_trials(episodes: int) -> list[Trial]:
    cases = [(load_robot(), "crowds", episodes), (load_robot(), "mixed", episodes // 4)]
    cases += [(random_robot("validation", i, 10), "mixed", episodes // 16) for i in range(OTHER_ROBOTS)]
    trials = [
        Trial(MapSet(suite, suite_layouts(suite, "validation", robot.girth, count)), robot, count, time_limit=150)
        for robot, suite, count in cases
        if count
    ]
    jackal = load_robot("bundled:jackal")
    courses = tuple(Layout(course(seed), jackal.girth) for seed in range(max(episodes // 3, 1)))
    return [*trials, Trial(MapSet("courses", courses), jackal, len(courses), time_limit=30)]


def _as_begun(stored: Any, subject: Plan | str) -> Plan | str | None:
    """The subject with the defaults that its study began with, or None if the study is of something else."""
    if isinstance(stored, str) or isinstance(subject, str):
        return subject if stored == subject else None
    plan = convert(stored, Plan)
    if plan.version == 1 and plan.rules.max_steps == 1000:  # that version's default
        plan = replace(plan, rules=replace(plan.rules, max_steps=subject.rules.max_steps))
    if plan.nes == NESSettings() and subject.nes == make_plan("nes").nes:  # likewise
        subject = replace(subject, nes=plan.nes)
    return subject if plan_table(replace(plan, version=subject.version)) == plan_table(subject) else None


def tune(
    subject: Plan | str, folder: Path, trials: int, workers: Workers, report: Callable[..., None] = lambda *_: None
) -> tuple[float, Path]:
    """Bring the study in `folder` up to `trials` trials. Returns the best merit, and the file of its settings.

    Args:
        subject: the plan that each trial changes, or a classical driver's name.
    """
    optuna, name = _optuna(), subject if isinstance(subject, str) else subject.algorithm
    if holds_anything(folder) and not (folder / STUDY).exists():
        raise UserError(f"{folder}: the folder is not empty, and holds no study. Choose another.")
    with claim(folder):
        study, subject = _open_study(folder, subject)
        states, space = optuna.trial.TrialState, _space(name)
        pending: dict[Future[TrialResult], Any] = {}
        while (done := len(study.get_trials(False, (states.COMPLETE, states.PRUNED)))) < trials:
            while len(pending) < min(workers.cores, trials - done):
                trial, finished = study.ask(space), study.get_trials(states=(states.COMPLETE,))
                attempt = _try_classical if name in CLASSICAL else _try_learner
                pending[workers.submit(attempt, subject, trial.params, finished, list(LOADED))] = trial
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                trial, (merit, merits, pruned) = pending.pop(future), future.result()
                for step, value in merits.items():
                    trial.report(value, step)
                study.tell(trial, None if pruned else merit, states.PRUNED if pruned else states.COMPLETE)
            report((done + 1) / trials)
        if not study.get_trials(False, (states.COMPLETE,)):
            raise UserError("every trial diverged. Run more of them.")
        best = {
            key: float(f"{value:.3g}") if isinstance(value, float) else value
            for key, value in study.best_params.items()
        }
        base = {} if isinstance(subject, str) else plan_table(subject)
        table = merge({key: value for key, value in base.items() if key not in ("seconds", "steps")}, {name: best})
        write_atomically(folder / BEST, to_toml(table, dict))
        return float(study.best_value), folder / BEST


def _open_study(folder: Path, subject: Plan | str) -> tuple[Any, Plan | str]:
    """Trials that an interruption left unfinished are marked as failed, and replaced."""
    optuna = _optuna()
    # The path stays out of the URL, since SQLAlchemy's versions disagree on how to escape one.
    connect = {"creator": lambda: sqlite3.connect(folder / STUDY, check_same_thread=False)}
    storage = optuna.storages.RDBStorage("sqlite:///study", connect)
    seed = None if optuna.get_all_study_names(storage) else 0  # a resumed search must not repeat its first draws
    sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
    study = optuna.create_study(
        storage=storage, sampler=sampler, study_name="quorumnav", direction="maximize", load_if_exists=True
    )
    about = {"version": 1, "subject": msgspec.json.decode(msgspec.json.encode(subject))}
    earlier = study.user_attrs.get("about", about)["subject"]
    if not (begun := _as_begun(earlier, subject)):
        raise UserError(
            f"{folder}: the study there tunes something else, or with other settings. Choose another folder."
        )
    if isinstance(subject, Plan):
        maps = fingerprint(load_map_sets(subject.sources, load_robot(subject.robot).girth, subject.scale or None))
        if study.user_attrs.get("maps", maps) != maps:
            raise UserError(f"{folder}: the study's maps have changed since its earlier trials. Choose another folder.")
        study.set_user_attr("maps", maps)
    study.set_user_attr("about", about | {"subject": msgspec.json.decode(msgspec.json.encode(begun))})
    for trial in study.get_trials(False, (optuna.trial.TrialState.RUNNING,)):
        study.tell(trial.number, state=optuna.trial.TrialState.FAIL)
    return study, begun
