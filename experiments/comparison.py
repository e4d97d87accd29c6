"""Which driver is better, and whether the difference is real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from experiments import statistics
from experiments.evaluation import Result, Trial, run_trials
from robot.driver import Driver


class Metric(NamedTuple):
    title: str
    form: str  # a format specification
    is_share: bool = False  # each episode gives 0 or 1


METRICS = {
    "coverage": Metric("Coverage", ".1%"),
    "artifacts": Metric("Artifacts", ".2f"),
    "success": Metric("Success", ".1%", is_share=True),
    "collision": Metric("Collisions", ".1%", is_share=True),
    "timeout": Metric("Time-outs", ".1%", is_share=True),
    "goals": Metric("Goals", ".2f"),
    "spl": Metric("SPL", ".3f"),
    "seconds": Metric("Time (s)", ".1f"),
    "score": Metric("Score", ".0f"),
}


def interval(result: Result, metric: str) -> tuple[float, float] | None:
    values = result.metrics[metric]
    if METRICS[metric].is_share:
        return statistics.wilson_interval(float(values.sum()), len(values))
    found = statistics.mean_interval(values)
    most = 1.0 if metric in ("spl", "coverage") else np.inf
    return found if found is None or metric == "score" else (max(found[0], 0.0), min(found[1], most))


def written(result: Result, metric: str) -> tuple[str, str]:
    """A metric's mean and its 95% interval, as text."""
    form, found = METRICS[metric].form, interval(result, metric)
    return format(result.metrics[metric].mean(), form), " to ".join(
        format(end, form).rstrip("%") for end in found or ()
    )


class Verdict(NamedTuple):
    better: str
    worse: str
    metric: str
    difference: float  # the better one's lead
    p: float  # corrected for every test of the comparison
    episodes: int

    @property
    def real(self) -> bool:
        return self.p < statistics.LEVEL

    def __str__(self) -> str:
        p = "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        if not self.real:
            episodes = f"{self.episodes} episode{'s' * (self.episodes > 1)}"
            return f"{self.better} and {self.worse}: no clear difference in {episodes} ({p})."
        lead = (
            f"{self.difference:.3f} of SPL"
            if self.metric == "spl"
            else f"{100 * self.difference:.1f} points of {self.metric}"
        )
        return f"{self.better} beats {self.worse} by {lead} ({p})."


@dataclass
class Comparison:
    """Results, with a verdict on each pair of drivers.

    Attributes:
        members: results of the ensembles' members that are not rows themselves.
    """

    results: list[Result]
    members: list[Result]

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
        return [*self._crowds_short(), *(remark for trial in trials for remark in trial.map_set.remarks())]

    @property
    def headline(self) -> str:
        return self.columns[0]

    def verdicts(self) -> list[Verdict]:
        """For each pair, over all the episodes that both drove: success decides if it can, and otherwise SPL."""
        metrics = ["coverage"] if self.explores else ["success", "spl"]
        tests = []
        for first, second in combinations(dict.fromkeys(result.driver for result in self.results), 2):
            for metric in metrics:
                a, b = _paired(self.results, first, second, metric)
                if len(a):
                    p = statistics.mcnemar(a, b) if METRICS[metric].is_share else statistics.sign_flip(a - b)
                    lead = float((a - b).mean())
                    tests.append(
                        Verdict(*((first, second) if lead >= 0 else (second, first)), metric, abs(lead), p, len(a))
                    )
        tests = [test._replace(p=p) for test, p in zip(tests, statistics.holm([test.p for test in tests]), strict=True)]
        pairs = [tests[i : i + len(metrics)] for i in range(0, len(tests), len(metrics))]
        return [next((test for test in pair if test.real), min(pair, key=lambda test: test.p)) for pair in pairs]

    def ensemble_facts(self, results: Sequence[Result]) -> dict[str, Any]:
        """For some results of one ensemble: its margin over its best member, and how its disputes went."""
        disagreements, name = [result.disagreements for result in results if result.disagreements], results[0].driver
        trials = {result.trial for result in results}
        known = [result for result in self.results + self.members if result.trial in trials]
        pairs = {member: _paired(known, name, member, self.headline) for member in disagreements[0].members}
        best = max(pairs, key=lambda member: float(pairs[member][1].mean()))
        disputed, prevailed = (
            sum(q.disputed for q in disagreements),
            np.sum([q.prevailed for q in disagreements], axis=0),
        )
        return {
            "best_member": best,
            "margin": float((pairs[best][0] - pairs[best][1]).mean()),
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
            | {"intervals": {metric: interval(result, metric) for metric in result.metrics}}
            | (self.ensemble_facts([result]) if result.disagreements else {})
            for result in self.results
        ]


def _paired(results: Sequence[Result], first: str, second: str, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Two drivers' values in the episodes that both drove."""
    results = [result for result in results if result.is_person or not result.scope]
    others = {result.trial: result for result in results if result.driver == second}
    values: list[list[np.ndarray]] = [[np.empty(0)], [np.empty(0)]]
    for trial, one in {
        result.trial: result for result in results if result.driver == first and result.trial in others
    }.items():
        _, *places = np.intersect1d(
            one.episodes.last["episode"], others[trial].episodes.last["episode"], return_indices=True
        )
        for side, result, place in zip(values, (one, others[trial]), places, strict=True):
            side.append(result.metrics[metric][place])
    return np.concatenate(values[0]), np.concatenate(values[1])


def compare(
    drivers: Sequence[Driver],
    trials: Sequence[Trial],
    keep_paths: bool = False,
    report: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """Run the drivers, and also each ensemble's members alone, to measure its margin."""
    listed = {driver.signature for driver in drivers}
    members = {member.signature: member for driver in drivers for member in driver.members}
    everyone = [*drivers, *(member for signature, member in members.items() if signature not in listed)]
    results = run_trials(everyone, trials, keep_paths, report)
    rows = [(everyone[i // len(trials)], result) for i, result in enumerate(results)]
    labels = {driver.signature: result.driver for driver, result in reversed(rows)}
    for driver, result in rows[: len(drivers) * len(trials)]:
        if driver.privileged:
            result.notes["ceiling"] = True
        if result.disagreements:  # a member is paired with the results of its own weights, whatever else has its name
            result.disagreements.members = [labels[member.signature] for member in driver.members]
    return Comparison(results[: len(drivers) * len(trials)], results[len(drivers) * len(trials) :])
