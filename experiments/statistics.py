"""Intervals and paired tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

LEVEL = 0.05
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


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number (Holm, 1979), which SciPy lacks."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in corrected]
