"""Whether one driver or method really beats another."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from core.names import counted
from experiments import statistics
from experiments.evaluation import Result
from experiments.rows import METRICS


class Verdict(NamedTuple):
    better: str
    worse: str
    metric: str
    difference: float  # the better one's lead
    p: float  # corrected for every test of the comparison
    episodes: int
    seeds: tuple[int, int] = (1, 1)
    improvement: tuple[float, tuple[float, float]] | None = None  # between methods: the chance, and its interval

    @property
    def real(self) -> bool:
        return self.p < statistics.LEVEL

    def __str__(self) -> str:
        p = "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        metric, chance = "SPL" if self.metric == "spl" else self.metric, ""
        sample = f"in {counted(self.episodes, 'episode')}"
        if self.improvement:
            share, (low, high) = self.improvement
            sample = f"over {' and '.join(str(count) for count in self.seeds if count > 1)} seeds"
            chance = f" Probability of improvement in {metric}: {share:.2f} ({low:.2f} to {high:.2f})."
        if not self.real:
            return f"{self.better} and {self.worse}: no clear difference {sample} ({p}).{chance}"
        lead = f"{self.difference:.3f}" if self.metric == "spl" else f"{100 * self.difference:.1f} points"
        return f"{self.better} beats {self.worse} by {lead} of {metric}{f' {sample}' * bool(chance)} ({p}).{chance}"


def paired(results: Sequence[Result], first: str, second: str, metric: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each map, two drivers' (seeds, E) values in the episodes that both drove."""
    ours, theirs = (
        {result.trial: result for result in results if result.driver == name and (result.is_person or not result.scope)}
        for name in (first, second)
    )
    pairs = []
    for one, other in ((result, theirs[trial]) for trial, result in ours.items() if trial in theirs):
        shared, here, there = np.intersect1d(one.numbers, other.numbers, return_indices=True)
        pairs += [(one.by_seed(metric)[:, here], other.by_seed(metric)[:, there])] * bool(len(shared))
    return pairs


def _test(names: tuple[str, str], metric: str, pairs: list[tuple[np.ndarray, np.ndarray]]) -> Verdict:
    """A method's lead must be beyond the luck of the episodes, and also beyond that of the seeds."""
    a, b = (np.hstack(side) for side in zip(*pairs, strict=True))
    leads = a.mean(axis=0) - b.mean(axis=0)
    if leads.mean() < -1e-12:
        return _test((names[1], names[0]), metric, [(second, first) for first, second in pairs])
    lead = abs(float(leads.mean()))
    if len(a) == len(b) == 1:
        p = statistics.mcnemar(a[0], b[0]) if METRICS[metric].is_share else statistics.sign_flip(leads)
        return Verdict(*names, metric, lead, p, len(leads))
    p = max(statistics.sign_flip(leads), statistics.welch(a.mean(axis=1), b.mean(axis=1)))
    ours, theirs = (np.column_stack([values.mean(axis=1) for values in side]) for side in zip(*pairs, strict=True))
    return Verdict(*names, metric, lead, p, len(leads), (len(a), len(b)), statistics.improvement(ours, theirs))


def judge(results: Sequence[Result], metrics: Sequence[str]) -> list[Verdict]:
    """For each pair of drivers, over all the episodes that both drove. The first metric that can decide does."""
    tests = [
        _test(names, metric, pairs)
        for names in combinations(dict.fromkeys(result.driver for result in results), 2)
        for metric in metrics
        if (pairs := paired(results, *names, metric))
    ]
    tests = [test._replace(p=p) for test, p in zip(tests, statistics.holm([test.p for test in tests]), strict=True)]
    groups = [tests[i : i + len(metrics)] for i in range(0, len(tests), len(metrics))]
    return [next((test for test in group if test.real), min(group, key=lambda test: test.p)) for group in groups]
