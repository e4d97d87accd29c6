"""Compare: drivers on the same episodes, with intervals, verdicts and their failures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.method import Method
from assets import COLOURS
from core.files import unused_path, user_folder
from core.task import Outcome
from desktop.jobs import Job
from desktop.scene import Scene
from desktop.screens.compare.form import CompareForm, Findings
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, LARGE, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, progress_bar, scroll, toggle
from desktop.widgets.mosaic import ENDINGS
from desktop.widgets.table import Cell, Table
from desktop.widgets.ui import Ui
from experiments.evaluation import Result
from experiments.interactive.replay import Replay, record_episode
from experiments.rows import METRICS


class CompareScreen(Screen):
    title = "Compare"
    purpose = (
        "Find out which driver is better, and whether the difference is real. All drive the same episodes. Under "
        "each mean is its 95% interval. Click a cell to list its failures, and a failure to replay it. People who "
        "raced these episodes get rows too."
    )

    def __init__(self, shell: Shell, scene: Scene, show_replay: Callable[[Replay], None]) -> None:
        super().__init__(shell)
        self._show_replay = show_replay
        self.form = CompareForm(shell, scene)
        self.findings: Findings | None = None
        self.table = Table((), (), ())
        self.all_episodes, self._listed = False, 0
        self._job: Job | None = None

    def _start(self, label: str, work: Callable[[Job], Any], done: Callable[[Any], None]) -> None:
        self._job = self.shell.jobs.start(label, work, done, replaces=self._job)

    def _show(self, findings: Findings) -> None:
        columns = findings.comparison.columns
        rows = [
            [
                Cell(row.label),
                Cell(row.map),
                *(Cell(*row.written(metric), row.centre(metric)) for metric in columns),
            ]
            for row in findings.comparison.rows
        ]
        self.findings = findings
        self.table = Table(
            ["Driver", "Map", *(METRICS[metric].title for metric in columns)], [1.6, 1.7, *[1] * len(columns)], rows
        )
        self.table.cursor = (0, 2)

    def _adopt(self, name: str) -> None:
        self.form.drivers = [name, *self.form.drivers]
        self.shell.tell(f"The best ensemble is saved as '{name}'. It is now in every list of drivers.")

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side = ui.panel(box.cut_left(SIDE, 8))
        self.form.draw(ui, side)
        with self.shell.surviving():
            self._draw_actions(ui, side.cut_top(36 + 6 + ROW, 12))
        if self.findings is None:
            middle = ui.panel(box).middle(600, 70)
            busy = self._job in self.shell.jobs.running
            words = "Driving the episodes…" if busy else "Press Compare them"
            ui.text(middle.cut_top(30), words, size=LARGE, bold=True, align="centre")
            ui.text(middle, "Every driver gets the same starts, goals and noise.", COLOURS.muted, align="centre")
            return
        table = box.cut_top(min(52 + 38 * len(self.table.rows), box.h / px(1000) * 660), 8)
        self.table.draw(ui, ui.panel(table, 10))
        self._draw_verdicts(ui, ui.panel(box), self.findings)
        self._draw_failures(ui, side, self.findings)

    def _draw_actions(self, ui: Ui, box: Box) -> None:
        job, main = self._job, box.cut_top(36)
        if job and job in self.shell.jobs.running and not job.cancelled:
            job.cancelled = button(ui, main.cut_right(90), "Cancel", "Esc")
            progress_bar(ui, main.inset(0, 15), job.share or 0)
        elif button(ui, main, "Compare them", "Enter", lit=True, size=BODY):
            self._start("Comparing", self.form.comparing(), self._show)
        left, right = box.grid(2)
        if button(
            ui,
            left,
            "Pick best",
            "Q",
            "Choose the best ensemble of the ticked drivers, on validation maps. It takes a minute or two.",
        ):
            self._start("Choosing an ensemble", self.form.selecting(), self._adopt)
        if (
            button(
                ui,
                right,
                "Report",
                "Ctrl+S",
                "Save a page, tables in CSV, LaTeX and Markdown, and figures of the paths.",
                enabled=bool(self.findings),
            )
            and self.findings
        ):
            comparison, folder = self.findings.comparison, unused_path(user_folder() / "reports", "comparison")

            command = self.findings.command

            def write(_: Job) -> str:
                from experiments.reports.comparison import write_comparison

                return f"Saved {write_comparison(folder, comparison, command)}"

            self.shell.jobs.start("Writing the report", write, self.shell.tell)

    def _draw_verdicts(self, ui: Ui, box: Box, findings: Findings) -> None:
        ui.heading(box, f"Verdicts · {findings.comparison.conditions}")
        lines = [
            line
            for sentence in findings.sentences
            for line in sentence.replace(". Its members", ".\n    Its members").split("\n")
        ]
        for i, row in scroll(ui, box, "verdicts", len(lines), 22):
            ui.text(row, lines[i], COLOURS.muted if "no clear difference" in lines[i] else COLOURS.text, 13)
            ui.tip(row, lines[i] * (len(lines[i]) > 120))

    def _draw_failures(self, ui: Ui, side: Box, findings: Findings) -> None:
        number, column = self.table.cursor
        row, metric = findings.comparison.rows[number], ["", "", *findings.comparison.columns][column]
        only = {"collision": Outcome.COLLISION, "timeout": Outcome.TIMEOUT}.get(metric)
        self.all_episodes = toggle(
            ui, side.cut_bottom(ROW), "List every episode", self.all_episodes, "A", "Not only the failures."
        )
        wanted = [*Outcome] if self.all_episodes else [only] if only else [Outcome.COLLISION, Outcome.TIMEOUT]
        listed = [
            (result, int(place))
            for result in row.results
            for place in np.flatnonzero(np.isin(result.episodes.last["outcome"], wanted))
        ]
        kind = "episodes" if self.all_episodes else METRICS[metric].title if only else "failures"
        heading = ui.heading(side, f"{len(listed)} {kind}")
        ui.key_cap(heading, "R")
        ui.key_cap(heading, "[ ]")
        ui.text(side.cut_top(16), f"{row.label} on {row.map}. Click one to replay it.", COLOURS.muted, SMALL)
        if not listed:
            return
        self._listed = (
            min(self._listed, len(listed) - 1) + ui.key("]", "Next episode") - ui.key("[", "Previous episode")
        ) % len(listed)
        chosen = ui.key("R", "Replay the episode")
        for i, line in scroll(ui, side, "failures", len(listed), 26, self._listed):
            state = listed[i][0].episodes.last[listed[i][1]]
            if ui.activated(line, f"Episode {state['episode']}"):
                self._listed, chosen = i, True
            if i == self._listed or ui.hovering(line):
                ui.fill(line, COLOURS.control, 4)
            words, colour = ENDINGS[state["outcome"]]
            ui.text(line.inset(8, 0), f"Episode {state['episode']}", size=13)
            ui.text(line.inset(8, 0), f"{words} at {state['seconds']:.0f} s", colour, 13, align="right")
        if chosen:
            self._replay(findings, *listed[self._listed])

    def _replay(self, findings: Findings, result: Result, place: int) -> None:
        number = int(result.episodes.last["episode"][place])
        if result.is_person:
            self._show_replay(findings.races[result, number])
        elif not any(
            job.label == "Replaying" for job in self.shell.jobs.running
        ):  # a driver drives one thing at a time
            driver = findings.drivers[result.driver]
            run = driver.runs[place // len(result.numbers)] if isinstance(driver, Method) else driver
            self.shell.jobs.start("Replaying", lambda _: record_episode(result.trial, run, number), self._show_replay)
