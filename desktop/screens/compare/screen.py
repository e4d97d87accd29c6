"""Compare: drivers on the same episodes, with intervals, verdicts and their failures."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from agents.method import Method
from assets import COLOURS
from core.errors import UserError
from core.files import unused_path, user_folder
from core.names import counted
from core.task import Outcome
from desktop.jobs import Job
from desktop.scene import Scene
from desktop.screens.compare import pictures
from desktop.screens.compare.form import Answer, CompareForm, answering, drivers_for
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, SMALL, points
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, notice, progress_bar, scroll, scrolling, toggle
from desktop.widgets.legend import ending, short
from desktop.widgets.stage import Stage
from desktop.widgets.table import Cell, Table
from desktop.widgets.ui import Ui
from experiments.evaluation import Trial
from experiments.interactive.findings import Ending, Findings, Line, load_findings, save_findings
from experiments.interactive.replay import Replay, record_episode
from experiments.rows import METRICS, POOLED


class CompareScreen(Screen):
    title = "Compare"
    purpose = (
        "Find out which driver is better, and whether the difference is real. All drive the same episodes. A star "
        "marks the best, and under each figure is its 95% interval. Click a cell to chart it and to map its failures, "
        "and a failure to replay it. People who raced these episodes get rows too."
    )

    def __init__(self, shell: Shell, scene: Scene, show_replay: Callable[[Replay], None]) -> None:
        super().__init__(shell)
        self._show_replay, self._path = show_replay, user_folder() / "last" / "comparison.json"
        self.form, self.table, self.stage = CompareForm(shell, scene), Table((), (), ()), Stage()
        self.findings: Findings | None = None
        self.answer: Answer | None = None  # findings from an earlier launch have none
        self.trials: list[Trial] = []
        self.all_episodes, self._listed, self.view = False, 0, "Table"
        self._job: Job | None = None

    def _start(self, label: str, work: Callable[[Job], Any], done: Callable[[Any], None]) -> None:
        self._job = self.shell.jobs.start(label, work, done, replaces=self._job)

    def _compare(self) -> None:
        work = answering(self.form.question(), self.shell.library)

        def show(answer: Answer) -> None:
            self._show(answer.findings)
            self.answer, self.trials = answer, list(dict.fromkeys(result.trial for result in answer.comparison.results))
            self.shell.jobs.start("", lambda _: save_findings(answer.findings, self._path))

        self._start("Comparing", work, show)

    def _recall(self, findings: Findings) -> None:
        self._show(findings)
        self._start("Opening the maps", lambda _: findings.question.trials(), self.trials.extend)

    def _show(self, findings: Findings) -> None:
        def cell(line: Line, metric: str) -> Cell:
            figure = line.figures[metric]
            return Cell(figure.text, figure.spread, figure.centre, findings.best(line, metric))

        columns, lines = findings.columns, findings.lines
        rows = [
            [Cell(short(line.label)), Cell(line.map), *(cell(line, metric) for metric in columns)] for line in lines
        ]
        titles = ["Driver", "Map", *(METRICS[metric].title for metric in columns)]
        self.findings, self.table = findings, Table(titles, [1.4, 1.5, *[1] * len(columns)], rows)
        failures = [sum(one.outcome != Outcome.GOAL for one in line.endings) * (line.map != POOLED) for line in lines]
        self.table.cursor = (failures.index(max(failures)), 2)

    def _adopt(self, name: str) -> None:
        self.form.drivers = [name, *self.form.drivers]
        self.shell.tell(f"The best ensemble is saved as '{name}'. It is now in every list of drivers.")

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        if self._job is None and self._path.exists():
            self._start("Opening", lambda _: load_findings(self._path), self._recall)
        side = ui.panel(box.cut_left(SIDE, 8))
        self.form.draw(ui, side)
        with self.shell.surviving():
            self._draw_actions(ui, side.cut_top(36 + 6 + ROW, 8))
        if (findings := self.findings) is None:
            words = "Driving the episodes…" if self._job in self.shell.jobs.running else "Press Compare them"
            notice(ui, box, words, "Every driver gets the same starts, goals and noise.")
            return
        line, metric = findings.lines[self.table.cursor[0]], findings.columns[max(self.table.cursor[1] - 2, 0)]
        ui.paragraph(box, findings.headline, COLOURS.text, BODY + 2)
        top = box.cut_top(points(box.h) * 0.42, 6)
        self._draw_map(ui, ui.panel(top.cut_right(points(top.w) * 0.44), 10), line)
        pictures.draw_intervals(ui, ui.panel(top, 10), findings, metric)
        inside = ui.panel(box, 10)
        row = inside.cut_top(24, 4)
        self.view = chips(ui, row.cut_left(170, 10), ("Table", "Verdicts"), self.view) or self.view
        ui.text(row, findings.conditions, COLOURS.muted, SMALL)
        if self.view == "Table":
            self.table.draw(ui, inside)
        else:
            with scrolling(ui, inside, "verdicts") as column:
                for sentence in findings.sentences:
                    ui.paragraph(column, sentence, COLOURS.muted if "no clear" in sentence else COLOURS.text, 13)
        self._draw_list(ui, side, line, metric)

    def _draw_actions(self, ui: Ui, box: Box) -> None:
        job, main = self._job, box.cut_top(36)
        if job and job in self.shell.jobs.running and not job.cancelled and job.share is not None:
            job.cancelled = button(ui, main.cut_right(90), "Cancel", "Esc")
            progress_bar(ui, main.inset(0, 15), job.share)
        elif button(ui, main, "Compare them", "Enter", lit=True, size=BODY):
            self._compare()
        left, right = box.grid(2)
        tip = "Choose the best ensemble of the ticked drivers, on validation maps. It takes a minute or two."
        if button(ui, left, "Pick best", "Q", tip):
            self._start("Choosing an ensemble", self.form.selecting(), self._adopt)
        tip = "Save a page, tables in CSV, LaTeX and Markdown, and figures of the paths."
        if button(ui, right, "Report", "Ctrl+S", tip, enabled=bool(self.findings)) and self.findings:
            self._report(self.findings)

    def _report(self, findings: Findings) -> None:
        """The paths of an earlier launch were not kept, so its episodes are driven again."""
        answer, folder = self.answer, unused_path(user_folder() / "reports", "comparison")
        work = (lambda _: answer) if answer else answering(findings.question, self.shell.library)

        def write(job: Job) -> str:
            from experiments.reports.comparison import write_comparison

            return f"Saved {write_comparison(folder, work(job).comparison, findings.question.command)}"

        self.shell.jobs.start("Writing the report", write, self.shell.tell)

    def _draw_map(self, ui: Ui, box: Box, line: Line) -> None:
        """Of several maps, the one with the most failures."""
        failures = [one for one in line.endings if one.outcome != Outcome.GOAL]
        place = Counter(one[:2] for one in failures or line.endings[:1]).most_common(1)[0][0]
        here, title = [one for one in failures if one[:2] == place], box.cut_top(18, 4)
        if not self.trials or place[1] >= len(layouts := self.trials[place[0]].map_set.layouts):
            ui.text(box, "The map is not at hand.", COLOURS.muted, SMALL, align="centre")
            return
        world = layouts[place[1]].world
        ui.text(title, f"{short(line.label)}: {counted(len(here), 'failure')} on {world.name}", size=13, bold=True)
        if clicked := pictures.draw_failures(ui, box, self.stage, world, here):
            self._replay(line, clicked)

    def _draw_list(self, ui: Ui, side: Box, line: Line, metric: str) -> None:
        only = {"collision": Outcome.COLLISION, "timeout": Outcome.TIMEOUT}.get(metric)
        tip = "Not only the failures."
        self.all_episodes = toggle(ui, side.cut_bottom(ROW), "List every episode", self.all_episodes, "A", tip)
        wanted = [*Outcome] if self.all_episodes else [only] if only else [Outcome.COLLISION, Outcome.TIMEOUT]
        listed = [one for one in line.endings if one.outcome in wanted]
        noun = "episode" if self.all_episodes else METRICS[metric].title[:-1] if only else "failure"
        heading = ui.heading(side, f"{counted(len(listed), noun)} · click to replay")
        ui.key_cap(heading, "R")
        ui.key_cap(heading, "[ ]")
        if not listed:
            return
        move = ui.key("]", "Next episode") - ui.key("[", "Previous episode")
        self._listed = (min(self._listed, len(listed) - 1) + move) % len(listed)
        chosen = ui.key("R", "Replay the episode")
        for i, row in scroll(ui, side, "failures", len(listed), 26, self._listed):
            if ui.activated(row, f"Episode {listed[i].episode}"):
                self._listed, chosen = i, True
            if i == self._listed or ui.hovering(row):
                ui.fill(row, COLOURS.control, 4)
            words, colour = ending(listed[i].outcome)
            ui.text(row.inset(8, 0), f"Episode {listed[i].episode}", size=13)
            ui.text(row.inset(8, 0), f"{words} at {listed[i].seconds:.0f} s", colour, 13, align="right")
        if chosen:
            self._replay(line, listed[self._listed])

    def _replay(self, line: Line, end: Ending) -> None:
        answer, jobs = self.answer, self.shell.jobs
        if not (self.trials and self.findings) or any(job.label == "Replaying" for job in jobs.running):
            return  # a driver drives one thing at a time
        trial = self.trials[end.trial]
        if line.is_person:
            if not answer:
                raise UserError("this race is from an earlier comparison. Compare again, or replay it from Race.")
            result = next(one for one in answer.comparison.results if one.trial is trial and one.driver == line.driver)
            self._show_replay(answer.races[result, end.episode])
            return
        driver = (answer.drivers if answer else drivers_for(self.findings.question, self.shell.library))[line.driver]
        run = driver.runs[end.run % len(driver.runs)] if isinstance(driver, Method) else driver

        def show(replay: Replay) -> None:
            if not answer and math.dist(replay.poses[-1][:2], (end.x, end.y)) > 0.01:
                self.shell.warn(
                    "The driver or the map has changed since the comparison, so the episode went otherwise."
                )
            self._show_replay(replay)

        jobs.start("Replaying", lambda _: record_episode(trial, run, end.episode), show)
