"""Intervals and paired tests."""

from collections.abc import Sequence

import numpy as np
from scipy import special

LEVEL = 0.05
_EXACT_UP_TO = 14  # non-zero differences whose every sign pattern is tried
_FLIPS = 20_000
_NORMAL_FROM = 300  # non-zero differences


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a share (Wilson, 1927). It stays sensible at 0% and 100%."""
    z = float(special.ndtri(1 - LEVEL / 2))
    middle = (successes + z * z / 2) / (trials + z * z)
    half = z * np.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(float(middle - half), 0.0), min(float(middle + half), 1.0)


def mean_interval(values: np.ndarray) -> tuple[float, float] | None:
    """CriticLearner's 95% interval of a mean; None for a single value."""
    if len(values) < 2:
        return None
    half = special.stdtrit(len(values) - 1, 1 - LEVEL / 2) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The exact two-sided p-value that paired yes-or-no outcomes have the same rate."""
    wins, losses = np.count_nonzero(first > second), np.count_nonzero(first < second)
    return min(2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)


def sign_flip(differences: np.ndarray) -> float:
    """The two-sided p-value that paired differences have mean 0, by flipping their signs.

    It is exact for a few, sampled for more, and by the flips' normal limit for hundreds.
    """
    differences = differences[differences != 0]
    count, observed = len(differences), abs(differences.sum())
    if count >= _NORMAL_FROM:
        return 2 * float(special.ndtr(-observed / np.linalg.norm(differences)))
    if count <= _EXACT_UP_TO:
        flips = np.arange(2**count)[:, None] >> np.arange(count) & 1
        return float((np.abs(differences.sum() - 2 * flips @ differences) >= observed * (1 - 1e-9)).mean())
    # Each random byte picks one of the 256 sums of eight signed differences.
    groups = np.pad(differences, (0, -count % 8)).reshape(-1, 8) @ (
        1 - 2 * (np.arange(256) >> np.arange(8)[:, None] & 1)
    )
    picks = np.random.default_rng(0).integers(0, 256, (len(groups), _FLIPS), np.uint8)
    sums = np.take_along_axis(groups, picks, axis=1).sum(axis=0)
    return (1 + int(np.count_nonzero(np.abs(sums) >= observed * (1 - 1e-9)))) / (1 + _FLIPS)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number (Holm, 1979)."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in corrected]
