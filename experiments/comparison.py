"""Which driver is better, and whether the difference is real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.agent import AgentDriver
from agents.method import Method
from agents.training.storage import is_unfinished
from experiments import statistics
from experiments.evaluation import Result, Trial, run_trials
from experiments.rows import METRICS, Row, pooled_rows
from experiments.verdicts import Verdict, judge, paired
from robot.driver import Driver, everyone


@dataclass
class Comparison:
    """Results, with a verdict on each pair of drivers.

    Attributes:
        members: results of the ensembles' members that are not rows themselves.
        agents: a line on the training of each.
        unfinished: the methods' runs that stopped early.
    """

    results: list[Result]
    members: list[Result]
    agents: Sequence[str] = ()
    unfinished: Sequence[str] = ()

    @property
    def explores(self) -> bool:
        return self.results[0].trial.explores

    @property
    def columns(self) -> list[str]:
        if self.explores:
            return ["coverage", "artifacts", "collision", "seconds", "score"]
        return [metric for metric in METRICS if metric in self.results[0].metrics]

    @property
    def conditions(self) -> str:
        """How the episodes were run, in a sentence."""
        trial, rules = self.results[0].trial, self.results[0].trial.packed.rules
        parts = [trial.robot.name, f"seed {trial.seed}", f"guard {'on' if rules.guard else 'off'}"]
        parts += ["given the map"] * bool(rules.prior_map)
        parts += [f"{rules.time_limit:g} s for each episode"] if rules.time_limit else []
        if rules.recording:
            parts.append(f"the people of {rules.recording}")
        elif rules.walkers:
            parts.append("fewer walkers than were asked for" if self._crowds_short() else f"{rules.walkers} walkers")
        parts += [f"people: {rules.people}"] * bool(rules.people and not rules.recording)
        return ", ".join([*parts, *(f"the {fault} fault" for fault in rules.faults)]) + "."

    def _crowds_short(self) -> list[str]:
        whole = {result.trial: result.episodes.first for result in self.results if not result.scope}
        lines = {trial.map_set.name: trial.packed.walkers_missing(first) for trial, first in whole.items()}
        return [f"{name}: {line}" for name, line in lines.items() if line]

    def remarks(self) -> list[str]:
        """What is worth knowing about the maps, and about the crowds that did not fit in them."""
        trials = dict.fromkeys(result.trial for result in self.results)
        early = [f"{name} has not finished training. Resume it for a fair comparison." for name in self.unfinished]
        return [*early, *self._crowds_short(), *(remark for trial in trials for remark in trial.map_set.remarks())]

    @property
    def headline(self) -> str:
        return self.columns[0]

    def verdicts(self) -> list[Verdict]:
        """For each pair, over all the episodes that both drove: success decides if it can, and otherwise SPL."""
        return judge(self.results, ["coverage"] if self.explores else ["success", "spl"])

    @cached_property
    def rows(self) -> list[Row]:
        """One for each result and then, if there are several maps, one for each driver on them all."""
        pooled = [row for row in pooled_rows(self.results) if len(row.results) > 1]
        return [*(Row([result]) for result in self.results), *pooled]

    @property
    def method(self) -> str:
        """What the figures in a row are."""
        words = "Each figure is a mean over the episodes, with its 95% interval."
        seeds = " A method's is the interquartile mean over its seeds, with a bootstrap interval."
        return words + seeds * any(result.seeds > 1 for result in self.results)

    def ensemble_facts(self, results: Sequence[Result]) -> dict[str, Any]:
        """For some results of one ensemble: its margin over its best member, and how its disputes went."""
        disagreements, name = [result.disagreements for result in results if result.disagreements], results[0].driver
        trials = {result.trial for result in results}
        known = [result for result in self.results + self.members if result.trial in trials]
        margins = {
            member: float(
                np.hstack([a[0] - b.mean(axis=0) for a, b in paired(known, name, member, self.headline)]).mean()
            )
            for member in disagreements[0].members
        }
        best = min(margins, key=margins.__getitem__)
        disputed, prevailed = (
            sum(q.disputed for q in disagreements),
            np.sum([q.prevailed for q in disagreements], axis=0),
        )
        return {
            "best_member": best,
            "margin": margins[best],
            "disagreement": disputed / max(sum(q.decisions for q in disagreements), 1),
            "prevailed": {
                member: int(count) / max(disputed, 1)
                for member, count in zip(disagreements[0].members, prevailed, strict=True)
            },
        }

    def sentences(self) -> list[str]:
        """The verdicts, a line on each ensemble and on each driver that is given the map, and the remarks."""
        lines = [str(verdict) for verdict in sorted(self.verdicts(), key=lambda verdict: not verdict.real)]
        for name in dict.fromkeys(result.driver for result in self.results if result.disagreements):
            facts = self.ensemble_facts(
                [result for result in self.results if result.driver == name and not result.scope]
            )
            winners = ", ".join(f"{member} {share:.0%}" for member, share in facts["prevailed"].items())
            lines.append(
                f"{name}: {100 * facts['margin']:+.1f} points of {self.headline} on its best member, "
                f"{facts['best_member']}. Its members disagreed at {facts['disagreement']:.0%} of decisions, and then "
                f"had their way: {winners}."
            )
        ceilings = dict.fromkeys(result.driver for result in self.results if result.notes.get("ceiling"))
        lines += [f"{name} is the ceiling: it is given the map and its true pose." for name in ceilings]
        return lines + self.remarks()

    def summaries(self) -> list[dict[str, Any]]:
        """What `evaluate --json` prints."""
        return [
            result.summary()
            | {"intervals": {metric: row.interval(metric) for metric in result.metrics}}
            | (self.ensemble_facts([result]) if result.disagreements else {})
            | (self._method_facts(row) if result.seeds > 1 else {})
            for result, row in zip(self.results, self.rows, strict=False)
        ]

    def _method_facts(self, row: Row) -> dict[str, Any]:
        (result,), ours = row.results, row.scores(self.headline)
        rivals = [other for other in self.results if other.trial is result.trial and other is not result]
        return {
            "by_seed": {metric: row.scores(metric)[:, 0].tolist() for metric in result.metrics},
            "improvement": {
                other.driver: statistics.improvement(ours, Row([other]).scores(self.headline))[0] for other in rivals
            },
        }


def _training_of(driver: Driver) -> list[str]:
    """A line on each agent that a driver is made of."""
    parts = (run for one in everyone(driver) for run in (one.runs if isinstance(one, Method) else [one]))
    return [
        f"{part.name}: {part.agent.card.algorithm}, training seed {part.agent.record.get('seed', 'unknown')}, "
        f"weights {part.agent.digest[:12]} from step {part.agent.record.get('steps', 0):,}."
        for part in parts
        if isinstance(part, AgentDriver)
    ]


def compare(
    drivers: Sequence[Driver],
    trials: Sequence[Trial],
    keep_paths: bool = False,
    report: Callable[[float], None] = lambda share: None,
    threads: int = 1,
) -> Comparison:
    """Run the drivers, and also each ensemble's members alone, to measure its margin."""
    listed = {driver.signature for driver in drivers}
    members = {member.signature: member for driver in drivers for member in driver.members}
    entrants = [*drivers, *(member for signature, member in members.items() if signature not in listed)]
    results = run_trials(entrants, trials, keep_paths, report, threads)
    rows = [(entrants[i // len(trials)], result) for i, result in enumerate(results)]
    labels = {driver.signature: result.driver for driver, result in reversed(rows)}
    for driver, result in rows[: len(drivers) * len(trials)]:
        if driver.privileged:
            result.notes["ceiling"] = True
        if result.disagreements:  # a member is paired with the results of its own weights, whatever else has its name
            result.disagreements.members = [labels[member.signature] for member in driver.members]
    agents = list(dict.fromkeys(line for driver in drivers for line in _training_of(driver)))
    runs = [run for driver in drivers if isinstance(driver, Method) for run in driver.runs]
    unfinished = [run.name for run in runs if run.agent.folder and is_unfinished(run.agent.folder)]
    return Comparison(results[: len(drivers) * len(trials)], results[len(drivers) * len(trials) :], agents, unfinished)
