"""Whether NES escapes the ring of traps under other readings of what Shopov and Markova leave open."""

from itertools import product

import numpy as np

from experiments.reports.pages import Section
from experiments.studies.trap_methods import CANDIDATES, FIRST_TUNING_SEED, REWARD_RANGE, Candidate, final_returns
from experiments.workers import Workers
from simulator.traps.grid import MAPS, TRAP_REWARD, TrapGrid

SMALL = "S.... .#x#. .xG.. .#x#. x#.x."
LARGE = "S..#.x#.x ......... #.x..#.x. ..#xx#x.. x.x#..#.# .#x.G.... ..#xx#x.# x..#....x #.x..#x.#"
SAMPLED = {"sampled": True, "noise": 1.0}  # a softmax, unlike a greedy policy, hardly notices small noise
# A grid, and what changes in every candidate.
READINGS: dict[str, tuple[str, Candidate]] = {
    "7 × 7, greedy, a table": (MAPS["ringed"], {}),
    "5 × 5": (SMALL, {}),
    "9 × 9": (LARGE, {}),
    "a stochastic policy": (MAPS["ringed"], SAMPLED),
    "a hidden layer of 16": (MAPS["ringed"], {"hidden": (16,)}),
    "both of those": (MAPS["ringed"], SAMPLED | {"hidden": (16,)}),
    "5 × 5, stochastic": (SMALL, SAMPLED),
    "norm multiplies by 200": (MAPS["ringed"], {"initial_scale": REWARD_RANGE}),
    "norm divides by 200": (MAPS["ringed"], {"initial_scale": 1 / REWARD_RANGE}),
}
METHODS = ("BRS", "NES")


def other_readings(workers: Workers, seeds: int, budget: int, quick: bool) -> Section:
    """Each cell is tuned on one seed of its own, and then run on `seeds` others."""
    names = [*READINGS][:: 4 if quick else 1]
    cells, tuning = list(product(names, METHODS)), range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 1)
    options = [[(READINGS[name][0], how, one | READINGS[name][1]) for one in CANDIDATES[how]] for name, how in cells]
    tried = workers.map(final_returns, [(*job, tuning, budget) for jobs in options for job in jobs])
    best = np.reshape(tried, (len(cells), -1)).argmax(axis=1)
    found = workers.map(
        final_returns, [(*jobs[i], range(seeds), budget) for jobs, i in zip(options, best, strict=True)]
    )
    table = [["Reading", "Optimum", *(f"{how} {what}" for how in METHODS for what in ("median", "escapes"))]]
    for name, returns in zip(names, np.reshape(found, (len(names), len(METHODS), seeds)), strict=True):
        optimum = TrapGrid(READINGS[name][0]).solve()[0]
        escapes = (returns > (optimum + TRAP_REWARD) / 2).sum(axis=1)
        pairs = ((f"{np.median(row):.0f}", f"{count} of {seeds}") for row, count in zip(returns, escapes, strict=True))
        table.append([name, f"{optimum:.0f}", *(cell for pair in pairs for cell in pair)])
    words = (
        "A run escapes if its return is nearer to the optimum than to a trap's. Every reading that was tried is here."
    )
    return Section("The ring, under other readings", words, table)
