"""Train: start runs, watch their curves, and manage the agents that they leave."""

from typing import Any

import msgspec
import numpy as np

from agents.agent import AgentDriver
from agents.training.plan import Plan, make_plan, plan_from
from agents.training.run import Run, Snapshot
from assets import COLOURS
from core.files import unused_path, user_folder, write_atomically
from desktop.dialogs import Confirm, Prompt
from desktop.scene import Scene
from desktop.screens.screen import SIDE, Screen
from desktop.screens.train.form import TrainForm
from desktop.shell import Shell
from desktop.theme import BODY, LARGE, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.chart import Series, chart
from desktop.widgets.controls import ROW, button, figure, progress_bar, scroll
from desktop.widgets.mosaic import Mosaic
from desktop.widgets.ui import Ui
from simulator.worlds.formats import built_in_first, native

CURVES = (
    ("success", "Success", "Episodes that reach the goal. Dots: validation.", COLOURS.good),
    ("collision", "Collisions", "Episodes that crash. Some robots train unguarded.", COLOURS.bad),
    ("reward", "Reward", "What an episode earns. It should rise.", COLOURS.accent),
    ("loss", "Loss", "What an update minimises. It need not fall.", COLOURS.members[2]),
    ("entropy", "Entropy", "How varied the actions are. It falls with confidence.", COLOURS.members[0]),
)


class TrainScreen(Screen):
    title = "Train"
    purpose = (
        "Train agents of your own, several at once if you like. Each run keeps its best weights and is saved as it "
        "goes, so closing the window loses nothing. A run can be watched, or join the ensemble, while it is still "
        "learning."
    )

    def __init__(self, shell: Shell, scene: Scene) -> None:
        super().__init__(shell)
        self.scene = scene
        self.form, self.mosaic = TrainForm(shell.library, scene), Mosaic()
        self.selected = next(iter(shell.library.runs), "")

    @property
    def moving(self) -> bool:
        return self.mosaic.playing or any(
            run.snapshot.state in ("starting", "training") for run in self.shell.library.runs.values()
        )

    def start(self, plan: Plan, stem: str, seeds: int = 1) -> None:
        self._select(self.shell.library.start(plan, stem, seeds))
        self.come_forward()

    def start_here(self) -> None:
        """Train on the watched map and robot: from the agent that is driving alone, or else from scratch."""
        drive, source, library = self.scene.drive, self.scene.choices.map, self.shell.library
        if not isinstance(source, str):  # a run must be able to open its map again
            path = unused_path(user_folder() / "maps", "trained-on", ".toml")
            write_atomically(path, native.to_text(source))
            source = str(path)
        members = drive.ensemble.members
        alone = members[drive.solo or 0] if len(members) == 1 or drive.solo is not None else None
        rules = {name: getattr(self.scene.choices, name) for name in ("walkers", "people", "faults")}
        changes: dict[str, Any] = {
            "maps": [built_in_first(source)],
            "scale": library.scale_of(source),
            "robot": msgspec.to_builtins(drive.robot),
            "rules": rules,
        }
        if isinstance(alone, AgentDriver):
            plan = plan_from(str(alone.agent.folder), **changes)
        else:
            plan = make_plan("ppo", "explore" if drive.simulation.explores else "hard", **changes)
        self.start(plan, f"my-{plan.algorithm}")

    def _select(self, name: str) -> None:
        self.selected, self.mosaic = name, Mosaic()

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side = ui.panel(box.cut_left(SIDE, 8))
        self.form.draw(ui, side)
        if button(ui, side.cut_top(36, 10), "Start training", "Enter", lit=True, size=BODY):
            with self.shell.surviving():
                self.start(self.form.plan(), f"my-{self.form.algorithm}", self.form.seeds)
        self._draw_list(ui, side)
        if run := self.shell.library.runs.get(self.selected):
            self._draw_run(ui, box, run, seconds)
        else:
            middle = ui.panel(box).middle(560, 70)
            ui.text(middle.cut_top(30), "Press Start training", size=LARGE, bold=True, align="centre")
            ui.text(
                middle, "A new agent goes from crashing to competent in a few seconds.", COLOURS.muted, align="centre"
            )

    def _draw_list(self, ui: Ui, side: Box) -> None:
        runs = self.shell.library.runs
        names = list(runs)
        ui.key_cap(ui.heading(side, "Your agents"), "↑ ↓")
        if not names:
            ui.paragraph(side, "None yet.")
            return
        at = names.index(self.selected) if self.selected in runs else 0
        if (move := ui.key("↓", "Next agent") - ui.key("↑", "Previous agent")) or self.selected not in runs:
            self._select(names[at := (at + move) % len(names)])
        for i, row in scroll(ui, side, "runs", len(names), 40, at):
            now = runs[names[i]].snapshot
            if i == at or ui.hovering(row):
                ui.fill(row, COLOURS.control)
            if ui.activated(row, f"Run {names[i]}"):
                self._select(names[i])
            inside = row.inset(8, 6)
            progress_bar(ui, inside.cut_bottom(4, 3), now.share, COLOURS.accent if now.busy else COLOURS.faint)
            success = now.agent.record.get("validation_success") if now.agent else None
            words = now.state + ("" if success is None else f" · {success:.0%}")
            ui.text(inside.cut_right(104), words, COLOURS.bad if now.warning else COLOURS.muted, SMALL, align="right")
            ui.text(inside, names[i], bold=i == at)

    def _draw_run(self, ui: Ui, box: Box, run: Run, seconds: float) -> None:
        now = run.snapshot
        with self.shell.surviving():
            self._draw_actions(ui, box.cut_top(ROW, 8), run, now)
        tiles = ui.panel(box.cut_bottom(box.h / px(1000) * 440, 6), 10)
        ui.text(tiles.cut_top(18), "Twelve of the episodes that it is learning from", COLOURS.muted, SMALL)
        if now.episodes:
            self.mosaic.draw(ui, tiles, now.episodes, seconds)
        else:
            words = "Loading PyTorch and preparing maps…" if now.busy else "Episodes appear here while it trains."
            ui.text(tiles, words, COLOURS.muted, align="centre")
        cells = box.grid(3, 2)
        self._draw_figures(ui, ui.panel(cells[0], 10), run, now)
        clock, budget = ("steps", run.plan.steps) if run.plan.steps else ("seconds", run.plan.seconds)

        def points(metric: str) -> np.ndarray:
            return np.array([(min(point[clock] / budget, 1), point[metric]) for point in now.curves if metric in point])

        for cell, (metric, title, meaning, colour) in zip(cells[1:], CURVES, strict=True):
            lines = [Series(points(metric), colour), Series(points(f"validation_{metric}"), COLOURS.text, dots=True)]
            chart(ui, cell, title, meaning, lines, percent=metric in ("success", "collision"))

    def _draw_figures(self, ui: Ui, box: Box, run: Run, now: Snapshot) -> None:
        top = box.cut_top(18)
        ui.text(top.cut_right(120), f"{run.plan.algorithm} · {now.state}", COLOURS.muted, SMALL, align="right")
        ui.text(top, self.selected, bold=True)
        if now.warning:
            ui.paragraph(box, now.warning, COLOURS.bad, 13)
            return
        validation = now.latest("validation_success")
        figures = (
            (f"{now.steps_per_second:,.0f}", "steps a second"),
            (f"{now.seconds_left:.0f} s", "left"),
            (f"{now.steps:,}", "steps"),
            ("–" if validation is None else f"{validation:.0%}", "validation success"),
        )
        for cell, (value, caption) in zip(box.grid(2, 2), figures, strict=True):
            figure(ui, cell, value, caption)

    def _draw_actions(self, ui: Ui, row: Box, run: Run, now: Snapshot) -> None:
        shell, name = self.shell, self.selected
        working, ready = shell.library.is_working(run), now.agent is not None
        pause, stop, save, watch, join, rename, delete = row.grid(7)
        going = working and now.state != "paused"
        if button(
            ui, pause, "Pause" if going else "Resume", "Space", enabled=working or now.state in ("stopped", "failed")
        ):
            run.pause(going) if working else shell.library.resume(name)
        if button(ui, stop, "Stop", "X", "Stop and save. It can be resumed later.", enabled=working):
            run.stop()
        if button(ui, save, "Save", "S", "Validate and save now. Runs also save themselves as they go.", enabled=ready):
            run.save() if working else None
            shell.tell(f"{'Saving' if working else 'Saved'} in {run.folder}")
        if button(ui, watch, "Watch", "W", "Let it drive, with its newest weights.", enabled=ready):
            self.scene.set_driver(name)
        joined = name in [member.name for member in self.scene.drive.ensemble.members]
        if button(ui, join, "Join", "E", "Add it to the ensemble on the Watch screen.", enabled=ready and not joined):
            self.scene.toggle_member(name)
        if button(ui, rename, "Rename", "F2", enabled=not working):
            shell.dialog = Prompt(
                "Rename", "Its folder is renamed too.", "Name", name, "Rename", lambda new: self._rename(name, new)
            )
        if button(ui, delete, "Delete", "Del", enabled=not working):
            words = f"Delete {name}, with its weights and curves? This cannot be undone."
            shell.dialog = Confirm("Delete", words, "Delete it", lambda: shell.library.delete(name))

    def _rename(self, old: str, new: str) -> None:
        self.shell.library.rename(old, new)
        self.selected = new
        if agent := self.shell.library.runs[new].snapshot.agent:
            self.scene.rename_member(old, new, agent)
