"""Orellana (2021): three agents, and three ensembles of them, on three maps that they never saw."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.agent import AgentDriver, load_agent
from agents.training import storage
from agents.training.plan import make_plan
from agents.training.run import Run
from core.errors import UserError
from core.names import BUNDLED
from ensemble.ensemble import Ensemble
from ensemble.rules import THESIS_RULES
from experiments import statistics
from experiments.evaluation import evaluate
from experiments.reports.figures import new_figure
from experiments.reports.pages import Section, embedded, write_report
from experiments.seeds import train_run
from experiments.workers import Workers
from robot.driver import Driver
from robot.model import Robot
from robot.readings import Readings

STEPS = {"ppo": 10_000_000, "a2c": 10_000_000, "acktr": 7_000_000}  # the slowest first, so that workers finish together
QUICK_STEPS = 72_000
MEMBERS, RULES = ("a2c", "ppo", "acktr"), THESIS_RULES
DRIVERS = MEMBERS + RULES
EPISODES, QUICK_EPISODES = 100, 10
READINGS = ("sampled", "greedy")  # the thesis does not say how an agent picks its action


class TestMap(NamedTuple):
    stand_in: str  # the bundled map that plays its part
    rules: dict[str, Any]
    published: tuple[float, ...]  # Table 1, in the order of DRIVERS


TRAINING_MAPS = ("room", "roblab", "four_rooms")
TEST_MAPS = {
    "diff_forms": TestMap("warehouse", {"routes": "pairs_in_order"}, (404.13, 241.68, 309.45, 363.57, 376.15, 359.25)),
    "test": TestMap("slalom", {"routes": "pairs_in_order"}, (607.82, 239.47, 334.83, 436.13, 493.81, 324.05)),
    "square": TestMap(
        "open_room", {"routes": "pairs_in_order", "new_goal": True}, (628.91, 77.73, 588.35, 533.30, 600.58, 635.26)
    ),
}


class Sampling(Driver):
    """Draws an agent's action from its probabilities, as stable-baselines' `predict` does unless told not to."""

    def __init__(self, agent: AgentDriver, stream: int) -> None:
        self.name, self.members, self._stream = agent.name, [agent], stream

    @property
    def robot(self) -> Robot | None:
        return self.members[0].robot

    def start(self, robot: Robot, count: int) -> None:
        self.members[0].start(robot, count)

    def decide(self, readings: Readings) -> np.ndarray:
        totals = self.members[0].decide(readings).cumsum(axis=1)
        drawn = (totals > readings.random(self._stream)[:, None] * totals[:, -1:]).argmax(axis=1)
        return np.eye(totals.shape[1], dtype=np.float32)[drawn]


def _evaluate(folder: Path, source: str, name: str, sampled: bool, episodes: int) -> list[dict[str, Any]]:
    """For each of DRIVERS its summary, scores and successes. Reaching one goal is a success, whatever follows."""
    agents = [AgentDriver(load_agent(folder / member), member) for member in MEMBERS]
    voters = [Sampling(agent, 100 + i) if sampled else agent for i, agent in enumerate(agents)]
    drivers = [*voters, *(Ensemble(rule, agents if rule == "probability" else voters, rule) for rule in RULES)]
    return [
        {"summary": result.summary(), "score": result.metrics["score"], "success": result.episodes.last["goals"] > 0}
        for result in evaluate(drivers, [source], episodes, guard=False, **TEST_MAPS[name].rules)
    ]


def reproduce(
    out: Path,
    workers: Workers,
    maps: Path | None = None,
    seeds: int = 1,
    quick: bool = False,
    report: Callable[[float], None] = lambda share: None,
    length: int | None = None,
    device: str = "cpu",
    command: str = "quorumnav reproduce thesis",
) -> list[Section]:
    """Train, or carry on training, in `out`; then evaluate and write the report.

    Args:
        maps: RobLearn's folder.
        length: each agent's steps, in place of the thesis's.
    """

    def source(name: str) -> str:
        if maps and not (maps / f"{name}.world").exists():
            raise UserError(f"{maps}: there is no {name}.world here. Give the folder of RobLearn's six maps.")
        return str(maps / f"{name}.world") if maps else BUNDLED + TEST_MAPS[name].stand_in

    sources = {name: source(name) for name in TEST_MAPS}
    changes: dict[str, Any] = {
        "maps": [source(name) for name in TRAINING_MAPS] if maps else None,
        "validations": 4 if quick else length and max(length // 150_000, 4),
    }
    jobs = [
        (
            make_plan(algorithm, "thesis", seed=seed, steps=length or (QUICK_STEPS if quick else steps), **changes),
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
    workers.map(train_run, [(*job, (), 1, device) for job in jobs], report)

    cases = list(product(READINGS, TEST_MAPS, range(seeds)))
    episodes = QUICK_EPISODES if quick else EPISODES
    found = workers.map(
        _evaluate,
        [
            ((out / f"seed-{seed}").resolve(), sources[name], name, how == "sampled", episodes)
            for how, name, seed in cases
        ],
    )
    shape = (len(READINGS), len(TEST_MAPS), seeds, len(DRIVERS), episodes)
    scores, successes = (
        np.reshape([[one[metric] for one in case] for case in found], shape).transpose(0, 3, 1, 2, 4).astype(float)
        for metric in ("score", "success")
    )
    names = [name if maps else f"{test.stand_in} (for {name})" for name, test in TEST_MAPS.items()]
    sections = [_training(out, seeds, quick)]
    for how, score, success in zip(READINGS, scores, successes, strict=True):
        sections += [*_tables(how, names, score, success), _claims(how, score, success)]
    rows = [
        {"seed": seed, "actions": how} | one["summary"]
        for (how, _, seed), case in zip(cases, found, strict=True)
        for one in case
    ]
    recipe = [command, f"{rows[0]['robot']}, training seeds 0 to {seeds - 1}, episodes of seed 0."]
    write_report(out, "An ensemble for robot navigation: a reproduction", sections, rows, recipe)
    return sections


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


def _tables(how: str, names: list[str], scores: np.ndarray, successes: np.ndarray) -> list[Section]:
    """Both arrays are (drivers, maps, seeds, episodes)."""
    published = np.array([test.published for test in TEST_MAPS.values()])

    def cell(by_seed: np.ndarray, form: str) -> str:
        spread = f" ({by_seed.min():{form}} to {by_seed.max():{form}})" * (len(by_seed) > 1)
        return f"{by_seed.mean():{form}}{spread}"

    def table(values: np.ndarray, form: str) -> list[list[str]]:
        means = values.mean(axis=3).transpose(1, 0, 2)
        rows = zip([*names, "mean"], [*means, means.mean(axis=0)], strict=True)
        return [["Map", *DRIVERS], *([name, *(cell(by_seed, form) for by_seed in row)] for name, row in rows)]

    theirs = zip([*TEST_MAPS, "mean"], [*published, published.mean(axis=0)], strict=True)
    beside = [[f"{name}, published", *(f"{score:.0f}" for score in row)] for name, row in theirs]
    method = f"The mean of {scores.shape[3]} episodes a seed, guard off. Brackets hold the worst seed and the best."
    constants = "The thesis does not give its reward's constants, so only the order can be compared."
    return [
        Section(f"Tables 1 and 2: score, with {how} actions", f"{method} {constants}", table(scores, ".0f") + beside),
        Section(
            f"Success, with {how} actions", "With new goals, success is reaching the first.", table(successes, ".0%")
        ),
    ]


def _claims(how: str, scores: np.ndarray, successes: np.ndarray) -> Section:
    """Each claim is a set of "A beats B", judged by paired tests over every episode."""
    points = []
    for metric, table in (("score", scores), ("success", successes)):
        values = dict(zip(DRIVERS, table.reshape(len(DRIVERS), -1), strict=True))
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
        f"Verdicts, with {how} actions",
        "Paired sign-flip tests, Holm-corrected within each claim. They hold for these agents only.",
        points=points,
    )
