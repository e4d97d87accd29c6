"""Shopov and Markova: evolution strategies against basic random search, among traps."""

from collections.abc import Callable
from itertools import combinations, product
from pathlib import Path

import numpy as np
from scipy import stats

from experiments import statistics
from experiments.reports.figures import new_figure
from experiments.reports.pages import Section, embedded, write_report
from experiments.studies.ring import other_readings
from experiments.studies.trap_methods import BUDGET, CANDIDATES, FIRST_TUNING_SEED, REWARD_RANGE, final_returns
from experiments.workers import Workers
from simulator.traps.grid import MAPS, load_grid

SEEDS, TUNING_SEEDS = 30, 3
METHODS = list(CANDIDATES)
Cell = tuple[str, str]  # a map and a method
Returns = dict[Cell, np.ndarray]


def reproduce(
    out: Path,
    workers: Workers,
    seeds: int = SEEDS,
    quick: bool = False,
    report: Callable[[float], None] = lambda share: None,
    command: str = "quorumnav reproduce evolution",
) -> list[Section]:
    """Tune every method on every map, run it on fresh seeds, and write the report."""
    budget, cells = BUDGET // 10 if quick else BUDGET, list(product(MAPS, METHODS))
    tuning_seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + (1 if quick else TUNING_SEEDS))
    jobs = [
        (MAPS[name], method, candidate, tuning_seeds, budget)
        for name, method in cells
        for candidate in CANDIDATES[method]
    ]
    tried = (
        np.array(workers.map(final_returns, jobs, lambda share: report(share / 2))).mean(axis=1).reshape(len(cells), -1)
    )
    chosen = {cell: CANDIDATES[cell[1]][best] for cell, best in zip(cells, tried.argmax(axis=1), strict=True)}
    found = workers.map(
        final_returns,
        [(MAPS[cell[0]], cell[1], chosen[cell], range(seeds), budget) for cell in cells],
        lambda share: report(0.5 + share / 2),
    )
    returns = dict(zip(cells, found, strict=True))
    optima = {name: load_grid(name).solve()[0] for name in MAPS}
    tests = _tests(returns)
    method = (
        f"Each run has {budget:,} moves. Each method's settings are the best of {tried.shape[1]} candidates on "
        f"{len(tuning_seeds)} other seeds. A run's return is the exact expectation of its final greedy policy; there "
        f"are {seeds} runs in each cell."
    )
    table = [["Map", "Method", "Median", "Quartiles", "Mean regret", "Shapiro-Wilk W", "p", "Settings"]]
    for (name, how), values in returns.items():
        shapiro = [f"{number:.3f}" for number in stats.shapiro(values)] if np.ptp(values) > 1e-9 else ["constant", ""]
        low, middle, high = np.percentile(values, (25, 50, 75))
        settings = ", ".join(f"{key} {value:g}" for key, value in chosen[name, how].items())
        regret = f"{optima[name] - values.mean():.1f}"
        table.append([name, how, f"{middle:.1f}", f"{low:.1f} to {high:.1f}", regret, *shapiro, settings])
    differences = [
        [name, f"{a} - {b}", f"{np.median(returns[name, a]) - np.median(returns[name, b]):+.1f}", f"{p:.4f}"]
        for (name, a, b), p in tests.items()
    ]
    optimal = [f"The optimum on {name} is {best:.1f}." for name, best in optima.items()]
    testing = "Mann-Whitney tests, Holm-corrected within each map."
    sections = [
        Section("Returns", method, table, optimal, [_box_plots(returns, optima)]),
        Section("Differences", testing, [["Map", "Pair", "Medians", "p"], *differences]),
        Section("Verdicts", points=_claims(returns, tests)),
        other_readings(workers, min(seeds, 10), budget, quick),
    ]
    rows = [
        {"map": name, "method": how, "seed": seed, "return": value, "regret": optima[name] - value}
        for (name, how), values in returns.items()
        for seed, value in enumerate(values.tolist())
    ]
    write_report(
        out, "Evolution strategies among traps: a reproduction", sections, rows, [command, f"Seeds 0 to {seeds - 1}."]
    )
    return sections


def _tests(returns: Returns) -> dict[tuple[str, str, str], float]:
    tests: dict[tuple[str, str, str], float] = {}
    for name in MAPS:
        pairs = list(combinations(METHODS, 2))
        p_values = [stats.mannwhitneyu(returns[name, a].round(6), returns[name, b].round(6)).pvalue for a, b in pairs]
        tests |= {
            (name, *pair): p
            for pair, p in zip(pairs, statistics.holm(np.nan_to_num(p_values, nan=1).tolist()), strict=True)
        }
    return tests


def _box_plots(returns: Returns, optima: dict[str, float]) -> str:
    figure, axes = new_figure(1, len(MAPS), 4.2, 4)
    for axis, name in zip(axes, MAPS, strict=True):
        axis.boxplot([returns[name, method] for method in METHODS], tick_labels=METHODS)
        axis.axhline(optima[name], linestyle=":", color="gray", label="optimum")
        axis.set(title=name, ylabel="expected return")
        axis.tick_params(axis="x", rotation=35)
    axes[0].legend()
    return embedded(figure)


def _claims(returns: Returns, tests: dict[tuple[str, str, str], float]) -> list[str]:
    pairs = (("BRS", "NES"), ("BRS-norm", "NES-norm"))

    def nes_ahead(name: str) -> str:
        leads = [
            np.sign(stats.mannwhitneyu(returns[name, b], returns[name, a]).statistic - len(returns[name, a]) ** 2 / 2)
            for a, b in pairs
        ]
        real = [lead for lead, pair in zip(leads, pairs, strict=True) if tests[name, *pair] < statistics.LEVEL]
        if -1 in real:
            return "contradicted"
        return "supported" if len(real) == len(pairs) else "supported for one form only" if real else "undecided"

    differing = [f"{a} and {b}" for a, b in combinations(METHODS[:4], 2) if tests["open", a, b] < statistics.LEVEL]
    spreads = [float(np.mean([stats.iqr(returns["scattered", pair[i]]) for pair in pairs])) for i in (0, 1)]
    stuck = [float(np.mean([returns["ringed", pair[i]] <= -100 for pair in pairs])) for i in (0, 1)]
    lead = max(float(np.median(returns["ringed", b]) - np.median(returns["ringed", a])) for a, b in pairs)
    normal = sum(
        np.ptp(values) > 1e-9 and stats.shapiro(values).pvalue >= statistics.LEVEL
        for (_, how), values in returns.items()
        if how in METHODS[:4]
    )
    return [
        "No difference on the easy map: "
        + (f"contradicted ({'; '.join(differing)} differ)." if differing else "none was found."),
        f"NES has the higher median on the second map: {nes_ahead('scattered')}.",
        f"NES has the wider spread there: {'as observed' if spreads[1] > spreads[0] else 'not observed'} "
        f"(interquartile range {spreads[1]:.1f}, against {spreads[0]:.1f} for BRS).",
        f"BRS stays in the local optimum on the third map: {'as observed' if stuck[0] > 0.5 else 'not observed'} "
        f"({stuck[0]:.0%} of its runs do no better than stepping into a trap, and {stuck[1]:.0%} of NES's).",
        f"NES does far better there: {nes_ahead('ringed') if lead > REWARD_RANGE / 10 else 'contradicted'} "
        f"(its median leads by {lead:.1f}; far is taken to be a tenth of the rewards' range).",
        f"Returns are normally distributed: Shapiro-Wilk allows it in {normal} of {4 * len(MAPS)} cells.",
    ]
