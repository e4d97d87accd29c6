"""Intervals and tests: over episodes, and over training seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

LEVEL = 0.05
RESAMPLES = 10_000
_NORMAL_FROM = 100  # non-zero differences


def _stats() -> Any:
    from scipy import stats  # slow to load, and the window needs it only to compare

    return stats


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share (Wilson, 1927). It stays sensible at 0% and 100%."""
    low, high = _stats().binomtest(round(successes), trials).proportion_ci(1 - LEVEL, "wilson")
    return float(low), float(high)


def mean_interval(values: np.ndarray) -> tuple[float, float] | None:
    """Student's 95% interval of a mean; None for a single value."""
    if len(values) < 2:
        return None
    half = _stats().t.isf(LEVEL / 2, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p-value that paired yes-or-no outcomes have the same rate."""
    wins, losses = int(np.count_nonzero(first > second)), int(np.count_nonzero(first < second))
    return float(_stats().binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def sign_flip(differences: np.ndarray) -> float:
    """The two-sided p-value that paired differences have mean 0, by flipping their signs.

    It is exact for a few, sampled for more, and by the flips' normal limit from a hundred.
    """
    differences = differences[differences != 0]
    if len(differences) >= _NORMAL_FROM:
        return 2 * float(_stats().norm.sf(abs(differences.sum()) / np.linalg.norm(differences)))
    if len(differences) < 2:
        return 1.0
    options = {"permutation_type": "samples", "n_resamples": 2**14, "rng": 0}
    return float(_stats().permutation_test((differences,), np.sum, **options).pvalue)


def interquartile_mean(scores: np.ndarray, axis: int | None = None) -> Any:
    """The mean of the middle half (Agarwal et al., 2021)."""
    return _stats().trim_mean(scores, 0.25, axis)


def _level_for(runs: int) -> float:
    """A percentile interval from a few runs is too narrow. This level widens it (Hesterberg, 2015)."""
    return float(2 * _stats().norm.cdf(np.sqrt(runs / (runs - 1)) * _stats().t.isf(LEVEL / 2, runs - 1)) - 1)


def _percentiles(replicates: np.ndarray, runs: int) -> tuple[float, float]:
    low, high = np.quantile(replicates, [(1 - _level_for(runs)) / 2, (1 + _level_for(runs)) / 2])
    return float(low), float(high)


def bootstrap_interval(scores: np.ndarray, resamples: int = RESAMPLES) -> tuple[float, float] | None:
    """The 95% interval of the interquartile mean of (runs, maps) scores; None for a single run.

    The stratified bootstrap draws runs afresh for each map, as if a run that is good on one were no likelier to be
    good on the next. It usually is, so whole runs are drawn too, and the interval spans both.
    """
    (runs, maps), rng = scores.shape, np.random.default_rng(0)
    ends: list[float] = []
    if runs < 2:
        return None
    batch = max(min(2_000_000 // scores.size, resamples), 1)
    for strata in {maps, 1}:
        draws = (rng.integers(runs, size=(batch, runs, strata)) for _ in range(resamples // batch))
        means = [interquartile_mean(scores[drawn, np.arange(maps)].reshape(batch, -1), 1) for drawn in draws]
        ends += _percentiles(np.concatenate(means), runs)
    return min(ends), max(ends)


def improvement(first: np.ndarray, second: np.ndarray) -> tuple[float, tuple[float, float]]:
    """The chance that a run of `first` outscores one of `second` on a map, with its 95% interval.

    Both are (runs, maps). It is the Mann-Whitney statistic, averaged over the maps; a tie counts as a half.
    """
    wins, rng = (np.sign(first[:, None] - second).mean(axis=2) + 1) / 2, np.random.default_rng(0)
    ours, theirs = (rng.multinomial(runs, np.full(runs, 1 / runs), RESAMPLES) / runs for runs in wins.shape)
    fewest = min((runs for runs in wins.shape if runs > 1), default=2)
    return float(wins.mean()), _percentiles((ours @ wins * theirs).sum(axis=1), fewest)


def welch(first: np.ndarray, second: np.ndarray) -> float:
    """The two-sided p-value that two sets of runs have the same mean. A single value is taken as exact."""
    errors = [(values.var(ddof=1) / len(values), len(values) - 1) for values in (first, second) if len(values) > 1]
    lead, variance = abs(first.mean() - second.mean()), sum(error for error, _ in errors)
    if variance < 1e-24:
        return float(lead < 1e-12)
    freedom = variance**2 / sum(error**2 / count for error, count in errors)
    return 2 * float(_stats().t.sf(lead / np.sqrt(variance), freedom))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number (Holm, 1979), which SciPy lacks."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in corrected]
