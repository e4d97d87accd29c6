"""The curves of any runs, laid over each other."""

from collections.abc import Mapping

import numpy as np

from agents.algorithms.settings import GradientSettings
from agents.training.run import Run, Snapshot
from assets import COLOURS
from desktop.theme import SMALL
from desktop.widgets.box import Box
from desktop.widgets.chart import Series, chart
from desktop.widgets.controls import chips, slider
from desktop.widgets.ui import Ui

CURVES = {
    "validation_success": ("Success", "In tests, with no exploring."),
    "reward": ("Reward", "What a practice episode earns."),
    "collision": ("Collisions", "Practice episodes that crash."),
    "success": ("Quick arrivals", "Practice episodes that arrive in time."),
    "loss": ("Loss", "What updates lower. It need not fall."),
    "entropy": ("Entropy", "How varied the actions are."),
}
UNITS = {"steps": "steps", "seconds": "s"}
Runs = Mapping[str, tuple[int, Run]]  # by name, with the number of each one's colour


class Curves:
    def __init__(self) -> None:
        self.clock, self.smoothing, self.enlarged = "steps", 0.3, ""
        self._points: dict[tuple[str, str], tuple[object, np.ndarray]] = {}

    def draw_controls(self, ui: Ui, row: Box) -> None:
        self.smoothing = slider(ui, row.cut_right(90, 0), "Smoothing", self.smoothing)
        ui.text(row.cut_right(66, 10), "Smoothing", COLOURS.muted, SMALL)
        tips = {"steps": "Draw against experience.", "seconds": "Draw against training time."}
        self.clock = chips(ui, row.cut_right(130), list(UNITS), self.clock, tips) or self.clock

    def _series(self, name: str, now: Snapshot, metric: str) -> np.ndarray:
        key = (self.clock, len(now.curves), now.curves[-1:])
        if self._points.get((name, metric), (None,))[0] != key:
            self._points[name, metric] = (
                key,
                np.array([(at[self.clock], at[metric]) for at in now.curves if metric in at]),
            )
        return self._points[name, metric][1]

    def draw(self, ui: Ui, box: Box, runs: Runs) -> None:
        self._points = {key: kept for key, kept in self._points.items() if key[0] in runs}
        shown = [self.enlarged] if self.enlarged else list(CURVES)
        for cell, metric in zip(box.grid(*((1, 1) if self.enlarged else (3, 2))), shown, strict=True):
            title, meaning = CURVES[metric]
            lines = [
                Series(name, self._series(name, run.snapshot, metric), number)
                for name, (number, run) in runs.items()
                if metric != "loss" or isinstance(run.plan.learner, GradientSettings)
            ]
            empty = "Too little to measure yet." if lines else "Evolution has no loss."
            chart(
                ui,
                cell,
                title,
                meaning,
                lines,
                UNITS[self.clock],
                metric.endswith(("success", "collision")),
                self.smoothing,
                empty,
            )
            ui.text(cell.inset(8).cut_top(16), "Back" if self.enlarged else "Enlarge", COLOURS.faint, 11, align="right")
            if ui.activated(cell, f"Chart {title}", "Esc" * bool(self.enlarged)):
                self.enlarged = "" if self.enlarged else metric
