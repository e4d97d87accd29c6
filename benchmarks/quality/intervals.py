"""How often the 95% interval of a method covers a known truth, at 10 seeds."""

from collections.abc import Callable

import numpy as np

from benchmarks.common import show
from experiments.statistics import bootstrap_interval, interquartile_mean

SEEDS, TRIALS = 10, 1000
# Each draws (seeds, maps) scores.
CASES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal, one map": lambda rng, seeds: rng.normal(size=(seeds, 1)),
    "skewed, one map": lambda rng, seeds: rng.lognormal(size=(seeds, 1)),
    "a fifth of seeds fail": lambda rng, seeds: rng.beta(18, 2, (seeds, 1)) * (rng.random((seeds, 1)) > 0.2),
    "success rates, three maps": lambda rng, seeds: rng.binomial(100, rng.beta((4, 8, 20), 2, (seeds, 3))) / 100,
    "good seeds good everywhere": lambda rng, seeds: (
        rng.normal(size=(seeds, 1)) + rng.normal(range(5), 0.3, (seeds, 5))
    ),
}


def coverage(case: str, trials: int = TRIALS, resamples: int = 10_000) -> float:
    rng = np.random.default_rng(0)
    truth = interquartile_mean(CASES[case](rng, 200_000))
    intervals = (bootstrap_interval(CASES[case](rng, SEEDS), resamples) for _ in range(trials))
    return sum(low <= truth <= high for low, high in filter(None, intervals)) / trials


def run() -> None:
    show(("Scores", "Covered, %"), [(case, 100 * coverage(case)) for case in CASES])
