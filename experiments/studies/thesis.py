"""Orellana (2021): three agents, and three ensembles of them, on three maps that they never saw."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.agent import AgentDriver, load_agent
from agents.training import storage
from agents.training.plan import Plan, make_plan
from agents.training.run import Run
from core.errors import UserError
from core.names import BUNDLED
from ensemble.ensemble import Ensemble
from experiments import statistics
from experiments.evaluation import Result, evaluate
from experiments.reports.pages import Section, embedded, new_figure, write_report
from experiments.workers import Workers

STEPS = {"ppo": 10_000_000, "a2c": 10_000_000, "acktr": 7_000_000}  # the slowest first, so that workers finish together
QUICK_STEPS = 72_000
MEMBERS, RULES = ("a2c", "ppo", "acktr"), ("random", "vote", "probability")
DRIVERS = MEMBERS + RULES
EPISODES = 100


class TestMap(NamedTuple):
    stand_in: str  # the bundled map that plays its part
    rules: dict[str, Any]
    published: tuple[float, ...]  # Table 1, in the order of DRIVERS


TRAINING_MAPS = ("room", "roblab", "four_rooms")
TEST_MAPS = {
    "diff_forms": TestMap("warehouse", {"routes": "pairs_in_order"}, (404.13, 241.68, 309.45, 363.57, 376.15, 359.25)),
    "test": TestMap("slalom", {"routes": "pairs_in_order"}, (607.82, 239.47, 334.83, 436.13, 493.81, 324.05)),
    "square": TestMap(
        "open_room", {"routes": "all_random", "new_goal": True}, (628.91, 77.73, 588.35, 533.30, 600.58, 635.26)
    ),
}


def _train(plan: Plan, folder: Path) -> None:
    run = Run.reopen(folder) if (folder / storage.PLAN).exists() else Run(plan, folder)
    if run.snapshot.state != "finished":
        run.train()


def reproduce(
    out: Path,
    workers: Workers,
    maps: Path | None = None,
    seeds: int = 1,
    quick: bool = False,
    report: Callable[[float], None] = lambda share: None,
) -> list[Section]:
    """Train, or carry on training, in `out`; then evaluate and write the report. `maps` is RobLearn's folder."""

    def source(name: str) -> str:
        if maps and not (maps / f"{name}.world").exists():
            raise UserError(f"{maps}: there is no {name}.world here. Give the folder of RobLearn's six maps.")
        return str(maps / f"{name}.world") if maps else BUNDLED + TEST_MAPS[name].stand_in

    sources = {name: source(name) for name in TEST_MAPS}
    changes: dict[str, Any] = {
        "maps": [source(name) for name in TRAINING_MAPS] if maps else None,
        "validations": 4 if quick else None,
    }
    jobs = [
        (
            make_plan(algorithm, "thesis", seed=seed, steps=QUICK_STEPS if quick else steps, **changes),
            (out / f"seed-{seed}" / algorithm).resolve(),
        )
        for algorithm, steps in STEPS.items()
        for seed in range(seeds)
    ]
    for plan, folder in jobs:
        if (
            (folder / storage.PLAN).exists()
            and (stored := storage.load_plan(folder))
            and (stored.steps, stored.maps) != (plan.steps, plan.maps)
        ):
            raise UserError(
                f"{folder}: this run has another length or other maps. Repeat its options, or choose another --out."
            )
    workers.map(_train, jobs, report)

    results: dict[str, list[list[Result]]] = {name: [] for name in TEST_MAPS}  # by map, then seed, then driver
    for seed in range(seeds):
        agents = [AgentDriver(load_agent(out / f"seed-{seed}" / name), name) for name in MEMBERS]
        drivers = [*agents, *(Ensemble(rule, agents, rule) for rule in RULES)]
        for name, test in TEST_MAPS.items():
            results[name].append(evaluate(drivers, [sources[name]], EPISODES, guard=False, **test.rules))
    sections = [_training(out, seeds, quick), *_tables(results), _claims(results)]
    rows = [
        {"seed": seed} | result.summary()
        for by_seed in results.values()
        for seed, row in enumerate(by_seed)
        for result in row
    ]
    write_report(out, "An ensemble for robot navigation: a reproduction", sections, rows)
    return sections


def _values(results: dict[str, list[list[Result]]], metric: str) -> np.ndarray:
    """(drivers, maps, seeds, episodes). As in the thesis, reaching one goal is a success, whatever follows."""

    def values(result: Result) -> np.ndarray:
        return (result.episodes.last["goals"] > 0).astype(float) if metric == "success" else result.metrics[metric]

    table = [[[values(result) for result in row] for row in by_seed] for by_seed in results.values()]
    return np.array(table).transpose(2, 0, 1, 3)


def _training(out: Path, seeds: int, quick: bool) -> Section:
    curves = (
        ("reward", "Score of an episode"),
        ("success", "Success in training"),
        ("validation_success", "Success in validation"),
    )
    figure, axes = new_figure(1, len(curves), 4, 3.2)
    table = [["Agent", "Seed", "Steps", "Minutes", "Best checkpoint's step"]]
    for colour, name in enumerate(MEMBERS):
        for seed in range(seeds):
            now = Run.reopen(out / f"seed-{seed}" / name).snapshot
            best = now.agent.record["steps"] if now.agent else 0
            table.append([name, str(seed), f"{now.steps:,}", f"{now.seconds / 60:.1f}", f"{best:,}"])
            for axis, (metric, title) in zip(axes, curves, strict=True):
                points = np.array([(point["steps"], point[metric]) for point in now.curves if metric in point]).reshape(
                    -1, 2
                )
                axis.plot(*points.T, color=f"C{colour}", linewidth=1, label=None if seed else name)
                axis.set(title=title, xlabel="steps")
    axes[0].legend()
    text = "This is the quick form: it checks the machinery, and its agents are barely trained." if quick else ""
    return Section("Training", text, table, pictures=[embedded(figure)])


def _tables(results: dict[str, list[list[Result]]]) -> list[Section]:
    scores, successes = _values(results, "score").mean(axis=(2, 3)).T, _values(results, "success").transpose(1, 0, 2, 3)
    published = np.array([test.published for test in TEST_MAPS.values()])
    names = [name if (own := by_seed[0][0].map) == name else f"{own} (for {name})" for name, by_seed in results.items()]
    first = [
        [name, *(f"{a:.0f} ({b:.0f})" for a, b in zip(ours, theirs, strict=True))]
        for name, ours, theirs in zip(names, scores, published, strict=True)
    ]
    second = [
        [label, *(f"{mean:.0f}" for mean in table.mean(axis=0))]
        for label, table in (("here", scores), ("published", published))
    ]

    def rate(episodes: np.ndarray) -> str:
        low, high = statistics.wilson_interval(episodes.sum(), episodes.size)
        return f"{episodes.mean():.0%} ({100 * low:.0f} to {100 * high:.0f})"

    third = [[name, *map(rate, row)] for name, row in zip(names, successes, strict=True)]
    method = f"The mean of {EPISODES} episodes a seed, guard off. The published score is in brackets."
    means = "The thesis does not give its reward's constants, so only the order can be compared."
    shares = "With 95% intervals over all episodes. With new goals, success is reaching the first."
    return [
        Section("Table 1: score", method, [["Map", *DRIVERS], *first]),
        Section("Table 2: mean score", means, [["", *DRIVERS], *second]),
        Section("Success", shares, [["Map", *DRIVERS], *third]),
    ]


def _claims(results: dict[str, list[list[Result]]]) -> Section:
    """Each claim is a set of "A beats B", judged by paired tests over every episode."""
    points = []
    for metric in ("score", "success"):
        values = dict(zip(DRIVERS, _values(results, metric).reshape(len(DRIVERS), -1), strict=True))
        worst, middle, best = sorted(MEMBERS, key=lambda name: values[name].mean())
        claims = {
            "Every ensemble beats two of its three members": [
                (rule, member) for rule in RULES for member in (worst, middle)
            ],
            "Vote is the best ensemble": [("vote", rule) for rule in RULES if rule != "vote"],
            "A weak member does not sink the ensemble (each beats the weakest)": [(rule, worst) for rule in RULES],
            "No ensemble beats the best member": [(best, rule) for rule in RULES],
        }
        for claim, pairs in claims.items():
            leads = [values[a] - values[b] for a, b in pairs]
            real = np.array(statistics.holm([statistics.sign_flip(lead) for lead in leads])) < statistics.LEVEL
            ahead = np.array([lead.mean() > 0 for lead in leads])
            against = ", ".join(
                f"{b} beats {a}" for (a, b), contrary in zip(pairs, real & ~ahead, strict=True) if contrary
            )
            verdict = f"contradicted ({against})" if against else "supported" if real.all() else "undecided"
            points.append(f"{claim}, by {metric}: {verdict}.")
    return Section(
        "Verdicts",
        "Paired sign-flip tests, Holm-corrected within each claim. They hold for these agents only.",
        points=points,
    )
