"""Learning curves, with a confidence band over each method's seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from agents.method import seeds_in
from agents.training import storage
from core.errors import UserError, suggest
from experiments.reports.figures import COLOURS, DASHES, new_figure
from experiments.statistics import bootstrap_interval, interquartile_mean

POINTS = 80
CLOCKS = {"steps": "Environment steps", "seconds": "Training time (s)"}
TITLES = {
    "success": "Success in training",
    "collision": "Collisions in training",
    "reward": "Return of an episode",
    "loss": "Loss",
    "entropy": "Entropy (nats)",
    "validation_success": "Success in validation",
    "validation_collision": "Collisions in validation",
    "validation_merit": "Merit in validation",
}
Curves = Sequence[Mapping[str, float]]  # one run's points


class Band(NamedTuple):
    x: np.ndarray  # (K,)
    centre: np.ndarray  # (K,)
    ends: np.ndarray | None  # (2, K); None for a single run


def load_curves(folder: Path) -> list[Curves]:
    """Those of one run, or of each seed of a method."""
    runs = seeds_in(folder) or [folder]
    if not all((run / storage.PLAN).exists() for run in runs):
        raise UserError(f"{folder}: there is no run here. Name a folder that `train` wrote.")
    return [storage.load_checkpoint(run)[1].curves for run in runs]


def band(runs: Sequence[Curves], metric: str, clock: str) -> Band | None:
    """The interquartile mean and its 95% interval, over the stretch that every run has measured."""
    lines = [np.array([(point[clock], point[metric]) for point in run if metric in point]).T for run in runs]
    if not all(line.size for line in lines):
        return None
    if len(lines) == 1:
        return Band(lines[0][0], lines[0][1], None)
    first, last = max(line[0, 0] for line in lines), min(line[0, -1] for line in lines)
    x = np.linspace(min(first, last), last, min(POINTS, *(line.shape[1] for line in lines)))
    values = np.column_stack([np.interp(x, *line) for line in lines])
    ends = np.array([bootstrap_interval(row[:, None], 2000) for row in values]).T
    return Band(x, interquartile_mean(values, 1), ends)


def curves_figure(methods: Mapping[str, Sequence[Curves]], metrics: Sequence[str], clock: str) -> Figure:
    """A panel for each metric, and in it a line for each method."""
    for name, known in ((clock, CLOCKS), *((metric, TITLES) for metric in metrics)):
        if name not in known:
            raise UserError(f"there is no '{name}' to plot. {suggest(name, known)}")
    figure, axes = new_figure(1, len(metrics), 4.2, 3.1)
    for axis, metric in zip(axes, metrics, strict=True):
        for i, (name, runs) in enumerate(methods.items()):
            if (line := band(runs, metric, clock)) is None:
                raise UserError(f"{name}: it has no {metric} to plot. Train it longer, or choose another --metric.")
            colour, marker = COLOURS[i % len(COLOURS)], "." if len(line.x) < 12 else ""
            axis.plot(line.x, line.centre, DASHES[i % len(DASHES)], color=colour, marker=marker)
            if line.ends is not None:
                axis.fill_between(line.x, *line.ends, color=colour, alpha=0.2, linewidth=0)
        axis.set(xlabel=CLOCKS[clock], ylabel=TITLES[metric], xlim=(0, None))
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25)
        if clock == "steps":
            axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        if metric.endswith(("success", "collision")):
            axis.set_ylim(-0.02, 1.02)
            axis.yaxis.set_major_formatter(PercentFormatter(1))
    legend = axes[0].legend(axes[0].lines, ["-"] * len(methods), frameon=False, fontsize=9)
    for text, (name, runs) in zip(legend.get_texts(), methods.items(), strict=True):
        text.set(text=name[-40:] + f" ({len(runs)} seeds)" * (len(runs) > 1), parse_math=False)
    return figure
