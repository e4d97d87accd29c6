"""The report of a comparison: a page, its table in three forms, and a figure of the paths on each map."""

from pathlib import Path
from typing import Any

from core.files import write_atomically
from experiments.comparison import Comparison
from experiments.evaluation import Result, Trial
from experiments.reports.figures import rendered
from experiments.reports.pages import PAGE, TABLE, Section, embedded, write_report
from experiments.reports.tables import comparison_table, latex_table, markdown_table
from experiments.reports.trajectories import trajectory_figure
from experiments.rows import Row

MOST_MAPS = 12
TABLES, FIGURES = {"table.tex": latex_table, "table.md": markdown_table}, ("pdf", "svg")
FILES = [PAGE, TABLE, *TABLES, *(f"paths-{number}.{form}" for number in range(1, MOST_MAPS + 1) for form in FIGURES)]
TESTS = (
    "Paired tests over all shared episodes: McNemar's exact test for success, and a sign-flip test for SPL and "
    "coverage. A method must pass the sign-flip test, and Welch's test over its seeds. P-values are Holm-corrected for "
    "the number of tests. A verdict on a single agent says nothing about the algorithm that trained it."
)


def write_comparison(folder: Path, comparison: Comparison, command: str) -> Path:
    """The results must have been run with `keep_paths`. `command` repeats them."""
    table = comparison_table(comparison)
    by_trial: dict[Trial, list[Result]] = {}
    for result in comparison.results:
        if result.is_person or not result.scope:
            by_trial.setdefault(result.trial, []).append(result)
    sections = [
        Section("Results", f"{comparison.conditions} {comparison.method}", table),
        Section("Verdicts", TESTS, points=comparison.sentences()),
    ]
    worst = sorted(by_trial.values(), key=lambda results: -sum(len(result.failures) for result in results))
    for number, results in enumerate(worst[:MOST_MAPS], 1):
        figure, names = trajectory_figure(results), [f"paths-{number}.{form}" for form in FIGURES]
        for name, form in zip(names, FIGURES, strict=True):
            write_atomically(folder / name, rendered(figure, form))
        sections.append(
            Section(f"Paths on {results[0].map}", f"Also in {' and '.join(names)}.", pictures=[embedded(figure)])
        )
    for name, form_of in TABLES.items():
        write_atomically(folder / name, form_of(table).encode(errors="replace"))
    rows = [_cells(row) for row in comparison.rows]
    return write_report(
        folder, "QuorumNav comparison", sections, rows, [command, comparison.conditions, *comparison.agents]
    )


def _cells(row: Row) -> dict[str, Any]:
    first = row.results[0]
    cells = first.summary()
    if len(row.results) > 1:
        cells = {name: cells[name] for name in ("driver", "guard", "robot", "prior_map", "seeds") if name in cells}
        cells |= {"map": row.map, "episodes": row.episodes} | {metric: row.centre(metric) for metric in first.metrics}
    for metric in first.metrics:
        cells |= zip((f"{metric}_low", f"{metric}_high"), row.interval(metric) or (), strict=False)
    return cells
