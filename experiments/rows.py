"""A row of a table of results: one driver on one map, or on all of them, with an interval for each metric."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from experiments import statistics
from experiments.evaluation import Result

POOLED = "all maps"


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


class Row:
    """Some results of one driver. A method's intervals are over its seeds, and any other's over its episodes."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results, self.label, self.seeds = results, results[0].label, results[0].seeds
        self.map = results[0].map if len(results) == 1 else POOLED
        self.episodes = sum(len(result.numbers) for result in results)
        self._intervals: dict[str, tuple[float, float] | None] = {}

    def scores(self, metric: str) -> np.ndarray:
        """(seeds, maps) means."""
        return np.column_stack([result.by_seed(metric).mean(axis=1) for result in self.results])

    def _values(self, metric: str) -> np.ndarray:
        return np.concatenate([result.metrics[metric] for result in self.results])

    def centre(self, metric: str) -> float:
        return float(
            statistics.interquartile_mean(self.scores(metric)) if self.seeds > 1 else self._values(metric).mean()
        )

    def interval(self, metric: str) -> tuple[float, float] | None:
        if metric not in self._intervals:
            self._intervals[metric] = self._interval(metric)
        return self._intervals[metric]

    def _interval(self, metric: str) -> tuple[float, float] | None:
        if self.seeds > 1:
            return statistics.bootstrap_interval(self.scores(metric))
        values = self._values(metric)
        if METRICS[metric].is_share:
            return statistics.wilson_interval(float(values.sum()), len(values))
        found = statistics.mean_interval(values)
        most = 1.0 if metric in ("spl", "coverage") else np.inf
        return found if found is None or metric == "score" else (max(found[0], 0.0), min(found[1], most))

    def written(self, metric: str) -> tuple[str, str]:
        """A metric's centre and its 95% interval, as text."""
        form = METRICS[metric].form
        ends = (format(end, form).rstrip("%") for end in self.interval(metric) or ())
        return format(self.centre(metric), form), " to ".join(ends)


def pooled_rows(results: Sequence[Result]) -> list[Row]:
    """One for each driver that drove all the episodes."""
    whole = [result for result in results if not result.scope]
    return [Row([one for one in whole if one.driver == name]) for name in dict.fromkeys(one.driver for one in whole)]
