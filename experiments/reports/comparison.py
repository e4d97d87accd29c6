"""The report of a comparison: its table, its verdicts, and where each driver went and crashed."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from core.task import Outcome
from experiments.comparison import Comparison, interval
from experiments.evaluation import Result, Trial
from experiments.reports.pages import Section, embedded, new_figure, write_report
from experiments.reports.tables import comparison_table
from simulator.worlds.roadmap import paint

MOST_MAPS, MOST_PATHS = 12, 200


def write_comparison(folder: Path, comparison: Comparison) -> Path:
    """The results must have been run with `keep_paths`."""
    trials = list(dict.fromkeys(result.trial for result in comparison.results))
    method = f"{comparison.conditions} Each cell is a mean, with its 95% interval."
    tests = (
        "Paired tests over all shared episodes: McNemar's exact test for success, and a sign-flip test for SPL and "
        "coverage. P-values are Holm-corrected for the number of tests. They compare these drivers, not the "
        "algorithms that trained them."
    )
    sections = [
        Section("Results", method, comparison_table(comparison)),
        Section("Verdicts", tests, points=comparison.sentences()),
    ]
    by_failures = sorted(
        trials, key=lambda trial: -sum(len(r.failures) for r in comparison.results if r.trial is trial)
    )
    for trial in by_failures[:MOST_MAPS]:
        key = "Blue paths reached the goal and orange ones did not. Crosses mark collisions."
        sections.append(Section(f"Paths on {trial.map_set.name}", key, pictures=[_plot_paths(trial, comparison)]))
    return write_report(folder, "QuorumNav comparison", sections, [_row(result) for result in comparison.results])


def _row(result: Result) -> dict[str, Any]:
    ends = {
        f"{metric}_{end}": value
        for metric in result.metrics
        for end, value in zip(("low", "high"), interval(result, metric) or (), strict=False)
    }
    return result.summary() | ends


def _plot_paths(trial: Trial, comparison: Comparison) -> str:
    """A panel for each driver. For a suite it shows the world with the most failures."""
    results = [
        result for result in comparison.results if result.trial is trial and (not result.scope or result.is_person)
    ]
    failed_in = np.concatenate([result.episodes.last["world"][result.failures] for result in results])
    number = int(np.bincount(failed_in, minlength=1).argmax())
    world = trial.map_set.layouts[number].world
    left, bottom, right, top = world.bounds
    cell = max(right - left, top - bottom) / 700
    shape = (int((top - bottom) / cell) + 8, int((right - left) / cell) + 8)
    image = paint(world, left - 4 * cell, bottom - 4 * cell, cell, shape, 1.5)
    columns = min(len(results), 3)
    figure, axes = new_figure(
        -(-len(results) // columns), columns, 4.4, 0.5 + 4 * min(max(shape[0] / shape[1], 0.3), 1.3)
    )
    for axis in axes:
        axis.set_axis_off()
    for axis, result in zip(axes, results, strict=False):
        extent = (left - 4 * cell, left + (shape[1] - 4) * cell, bottom - 4 * cell, bottom + (shape[0] - 4) * cell)
        axis.imshow(
            np.interp(image, (0, 128, 255), (0.8, 0.1, 1)), "gray", vmin=0, vmax=1, origin="lower", extent=extent
        )
        last = result.episodes.last
        here = np.flatnonzero(last["world"] == number)
        shown = here[np.argsort(last["outcome"][here] != Outcome.GOAL, kind="stable")][-MOST_PATHS:]
        colours = ["#0072b255" if outcome == Outcome.GOAL else "#d55e00aa" for outcome in last["outcome"][shown]]
        axis.add_collection(
            LineCollection([result.episodes.paths[i][:, :2] for i in shown], colors=colours, linewidths=0.8)
        )
        crashes = last[here][last["outcome"][here] == Outcome.COLLISION]
        axis.plot(crashes["x"], crashes["y"], "x", color="black", markeredgewidth=1.5)
        axis.set_title(result.label[-50:], parse_math=False, fontsize=11)
    return embedded(figure)
