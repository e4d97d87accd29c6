"""Traps: watch a method learn the trap grid."""

import time

import numpy as np

from desktop.jobs import Job
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, points
from desktop.widgets.box import Box
from desktop.widgets.chart import Series, chart
from desktop.widgets.controls import ROW, button, chips, figure, following, text_field
from desktop.widgets.legend import badge
from desktop.widgets.menu import menu
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
from experiments.studies.trap_methods import BUDGET, CANDIDATES, SHOWN, learn
from simulator.traps.drawing import draw_grid
from simulator.traps.grid import MAPS, load_grid

MOMENTS, PAUSE = 80, 0.05  # learning takes a fraction of a second, so it is slowed to be seen
METHODS = list(CANDIDATES)
RULES = (
    "Reach the green goal for +100. A cross is a trap: −100. A step costs 5, and bumping into a grey block 10. One "
    "move in ten slips. Arrows show the policy; bold ones agree with the optimal policy."
)


class TrapsScreen(Screen):
    title = "Traps"
    purpose = (
        "See evolution strategies, random search and Q-learning learn a grid of traps. The arrows are the policy as "
        "it learns. The curves are its exact expected return, so the gap to the optimum is its true regret."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.method, self.seed = "NES", "0"
        self._job: Job | None = None
        self._choose("scattered")

    @property
    def moving(self) -> bool:
        return self._job in self.shell.jobs.running

    def _choose(self, name: str) -> None:
        if self._job:
            self._job.cancelled = True
        self.name, self.grid = name, load_grid(name)
        self.optimum, self.best_actions = self.grid.solve()
        self.curves: dict[str, list[tuple[float, float, np.ndarray]]] = {}  # the moves, the return, the policy

    def _learn(self) -> None:
        method, grid, seed = self.method, self.grid, int(typed_number("Seed", self.seed, whole=True))
        curve = self.curves[method] = []

        def work(job: Job) -> None:
            for moment in learn(method, grid, SHOWN[method], seed, MOMENTS):
                curve.append((moment.steps, grid.expected_return(moment.policy), moment.policy))
                job.report(min(moment.steps / BUDGET, 1))
                time.sleep(PAUSE)

        self._job = self.shell.jobs.start(f"{method} is learning", work, replaces=self._job)

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side = ui.panel(box.cut_left(SIDE, 8))
        if name := menu(
            ui, side.cut_top(ROW), "Grid", self.name, list(MAPS), "M", "From easy to one with a local optimum."
        ):
            self._choose(name)
        ui.key_cap(ui.heading(side, "Method"), "A")
        self.method = chips(ui, side.cut_top(60), METHODS, self.method, columns=3) or self.method
        if ui.key("A", "Next method"):
            self.method = following(METHODS, self.method)
        self.seed = text_field(
            ui, side.cut_top(ROW), "Seed", self.seed, "K", "Runs differ a great deal from seed to seed."
        )
        if button(ui, side.cut_top(36, 12), "Learn", "Enter", lit=True, size=BODY):
            with self.shell.surviving():
                self._learn()
        ui.paragraph(side, RULES, size=13)
        latest = self.curves.get(self.method)
        value, policy = latest[-1][1:] if latest else (None, None)
        figures = (
            (f"{self.optimum:.1f}", "optimum"),
            ("–" if value is None else f"{self.optimum - value:.1f}", "regret"),
        )
        for cell, (number, caption) in zip(side.cut_top(60).grid(2), figures, strict=True):
            figure(ui, cell, number, caption)
        for method, curve in self.curves.items():
            row = side.cut_top(20, 2)
            badge(ui, row, METHODS.index(method))
            ui.text(row, method, size=13)
            ui.text(row, f"{curve[-1][1]:.1f}" if curve else "", size=13, align="right")

        lines = [Series("optimum", np.array([(0, self.optimum), (BUDGET, self.optimum)]), None)]
        for method, curve in self.curves.items():
            lines.append(
                Series(method, np.array([(min(at, BUDGET), value) for at, value, _ in curve]), METHODS.index(method))
            )
        meaning = "The grey line is the optimum. At −100 or less, a policy is no better than stepping into a trap."
        chart(ui, box.cut_bottom(points(box.h) * 0.36), "Expected return", meaning, lines, "moves")
        optimal = None if policy is None else policy == self.best_actions
        draw_grid(ui.surface.subsurface(box.clip(ui.surface.get_rect())), self.grid, policy, optimal)
