"""Train: start runs, see how they learn, and manage the agents that they leave."""

from collections.abc import Callable

import numpy as np

from agents.agent import AgentDriver, runs_folder
from agents.training.monitor import ShownEpisode
from agents.training.plan import Plan
from agents.training.run import Run
from assets import COLOURS
from core.files import write_atomically
from desktop.dialogs import Confirm, Prompt
from desktop.scene import Scene
from desktop.screens.screen import SIDE, Screen
from desktop.screens.train.curves import Curves, Runs
from desktop.screens.train.differences import draw_differences
from desktop.screens.train.form import SCRATCH, WATCHED, TrainForm
from desktop.screens.train.lesson import Lesson
from desktop.shell import Shell
from desktop.theme import BODY, SMALL, points
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, notice, progress_bar, scroll
from desktop.widgets.legend import badge
from desktop.widgets.menu import toggled
from desktop.widgets.mosaic import Mosaic
from desktop.widgets.ui import Ui
from experiments.interactive.replay import Replay
from robot.model import load_robot
from simulator.worlds.formats import native
from simulator.worlds.people import crowd_of

CURVES, LESSON, SETTINGS = VIEWS = ("Curves", "Watch it learn", "Its settings")


class TrainScreen(Screen):
    title = "Train"
    purpose = (
        "Train agents of your own, several at once if you like. Tick runs to lay their curves and settings side by "
        "side, and click a chart to enlarge it. Each run is saved as it goes, and can be watched, or join the vote, "
        "while it is still learning."
    )

    def __init__(self, shell: Shell, scene: Scene, show_replay: Callable[[Replay], None]) -> None:
        super().__init__(shell)
        self.scene, self._show_replay = scene, show_replay
        self.form, self.curves, self.mosaic = TrainForm(shell.library, scene), Curves(), Mosaic()
        self.selected, self.view, self.editing = next(iter(shell.library.runs), ""), CURVES, False
        self.overlaid: list[str] = []
        self.lesson: Lesson | None = None
        shell.library.choices.append(lambda: self.overlaid)

    @property
    def moving(self) -> bool:
        training = any(run.snapshot.state in ("starting", "training") for run in self.shell.library.runs.values())
        playing = (
            self.lesson.playing if self.lesson and self.view == LESSON else self.view == CURVES and self.mosaic.playing
        )
        return training or (playing and not self.editing)

    def start(self, plan: Plan, stem: str, seeds: int = 1) -> None:
        """The new runs join those whose curves are on show."""
        earlier = set(self.shell.library.runs)
        self._select(self.shell.library.start(plan, stem, seeds))
        self.overlaid = [*self.overlaid, *(name for name in self.shell.library.runs if name not in earlier)][-6:]
        self.editing = False
        self.come_forward()

    def start_here(self) -> None:
        """Put the watched map, robot and people in the form, with the agent that is driving alone, and start it."""
        drive, choices, form = self.scene.drive, self.scene.choices, self.form
        if not isinstance(source := choices.map, str):  # a run must be able to open its map again
            path = runs_folder() / ".maps" / f"{source.fingerprint}.toml"
            write_atomically(path, native.to_text(source))
            source = str(path)
        members = drive.ensemble.members
        alone = members[drive.solo or 0] if len(members) == 1 or drive.solo is not None else None
        form.maps, form.robot, form.start_from = [source], WATCHED, SCRATCH
        if isinstance(alone, AgentDriver):
            form.start_from = alone.name
            form.choose(alone.agent.card.algorithm)
        elif form.preset != "any" or drive.simulation.explores:
            form.preset = "explore" if drive.simulation.explores else "hard"
        crowd = crowd_of(choices.people or drive.layout.world.people)
        people = {f"people.{name}": getattr(crowd, name) for name in crowd.__struct_fields__}
        form.set({"rules.walkers": choices.walkers, "rules.faults": choices.faults, **people})
        self.start(form.plan(), f"my-{form.algorithm}", form.seeds)

    def _select(self, name: str) -> None:
        if self.lesson:
            self.lesson.close()
        self.selected, self.mosaic, self.lesson = name, Mosaic(), None

    def _shown(self) -> Runs:
        runs = self.shell.library.runs
        names = [name for name in dict.fromkeys([*self.overlaid, self.selected]) if name in runs]
        return {name: (number, runs[name]) for number, name in enumerate(names)}

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side, form = ui.panel(box.cut_left(SIDE, 8)), self.form
        with self.shell.surviving():
            form.draw(ui, side)
        tip = "The reward's terms, the learner's own settings, the guard and the people."
        self.editing ^= button(ui, side.cut_top(ROW, 5), "All settings", "I", tip, lit=self.editing)
        if button(ui, side.cut_top(36, 10), "Start training", "Enter", lit=True, size=BODY):
            with self.shell.surviving():
                self.start(form.plan(), f"my-{form.algorithm}", form.seeds)
        self._draw_list(ui, side)
        if self.editing:
            form.draw_all(ui, ui.panel(box))
        elif run := self.shell.library.runs.get(self.selected):
            self._draw_run(ui, box, run, seconds)
        else:
            notice(ui, box, "Press Start training", "A new agent goes from crashing to competent in a few seconds.")

    def _draw_list(self, ui: Ui, side: Box) -> None:
        runs = self.shell.library.runs
        names = list(runs)
        ui.key_cap(ui.heading(side, "Your agents · tick to overlay"), "↑ ↓")
        if not names:
            ui.paragraph(side, "None yet.")
            return
        at = names.index(self.selected) if self.selected in runs else 0
        if (move := ui.key("↓", "Next agent") - ui.key("↑", "Previous agent")) or self.selected not in runs:
            self._select(names[at := (at + move) % len(names)])
        shown = self._shown()
        for i, row in scroll(ui, side, "runs", len(names), 40, at):
            name, now = names[i], runs[names[i]].snapshot
            if i == at or ui.hovering(row):
                ui.fill(row, COLOURS.control)
            tick = row.cut_left(28, 0)
            if ui.activated(tick, f"Overlay {name}", "O" * (i == at), "Keep its curves on show beside another run's."):
                self.overlaid = toggled(self.overlaid, name)
            ui.fill(tick.middle(16, 16), COLOURS.faint, 3, 1)
            ui.text(tick, "✓" * (name in self.overlaid), size=SMALL, bold=True, align="centre")
            if ui.activated(row, f"Run {name}"):
                self._select(name)
                self.editing = False
            inside = row.inset(4, 6)
            progress_bar(ui, inside.cut_bottom(4, 3), now.share, COLOURS.accent if now.busy else COLOURS.faint)
            ui.text(
                inside.cut_right(62), now.state, COLOURS.bad if now.warning else COLOURS.muted, SMALL, align="right"
            )
            if name in shown:
                badge(ui, inside, shown[name][0])
            ui.text(inside, name, bold=i == at)

    def _draw_run(self, ui: Ui, box: Box, run: Run, seconds: float) -> None:
        now, shown = run.snapshot, self._shown()
        with self.shell.surviving():
            self._draw_actions(ui, box.cut_top(ROW, 6), run)
        success = max(
            ((at["validation_merit"], at["validation_success"]) for at in now.curves if "validation_merit" in at),
            default=None,
        )
        words = [
            self.selected,
            f"{success[1]:.0%} success at its best" if success else "not tested yet",
            f"{now.steps:,} steps",
        ]
        words += [f"{now.steps_per_second:,.0f} a second"] + [f"{self.shell.library.seconds_left(run):.0f} s left"] * (
            now.state == "training"
        )
        ui.text(box.cut_top(20, 6), now.warning or " · ".join(words), COLOURS.bad if now.warning else COLOURS.text, 13)
        row = box.cut_top(26, 6)
        self.view = chips(ui, row.cut_left(330), VIEWS, self.view) or self.view
        if self.view == SETTINGS:
            draw_differences(ui, ui.panel(box), shown)
        elif self.view == LESSON:
            self.lesson = self.lesson or Lesson(self.shell, run)
            self.lesson.draw(ui, box, shown[self.selected][0], seconds)
        else:
            self.curves.draw_controls(ui, row)
            if not self.curves.enlarged:
                self._draw_mosaic(ui, ui.panel(box.cut_bottom(points(box.h) * 0.34, 6), 8), run, seconds)
            self.curves.draw(ui, box, shown)

    def _draw_mosaic(self, ui: Ui, box: Box, run: Run, seconds: float) -> None:
        now = run.snapshot
        ui.text(
            box.cut_top(16, 4),
            "Some of the episodes that it is learning from. Click one to replay it.",
            COLOURS.muted,
            SMALL,
        )
        if not now.episodes:
            words = (
                "Loading PyTorch and preparing maps…"
                if now.state == "starting"
                else "Episodes appear here while it trains."
            )
            ui.text(box, words, COLOURS.muted, align="centre")
        elif episode := self.mosaic.draw(ui, box, now.episodes, seconds):
            self._open(episode, run)

    def _open(self, episode: ShownEpisode, run: Run) -> None:
        robot, title = load_robot(run.plan.robot), f"{self.selected} in practice. Only its path was kept."
        moments = np.column_stack([np.arange(len(episode.path)) * robot.period, episode.path])
        self._show_replay(Replay.of_path(title, episode.world, robot, moments, episode.goal, int(episode.outcome)))

    def _draw_actions(self, ui: Ui, row: Box, run: Run) -> None:
        shell, name, now = self.shell, self.selected, run.snapshot
        working, ready = shell.library.is_working(run), now.agent is not None
        pause, stop, save, watch, join, clone, rename, delete = row.grid(8, gap=4)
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
        if button(ui, join, "Join", "E", "Add it to the vote on the Watch screen.", enabled=ready and not joined):
            self.scene.toggle_member(name)
        if button(ui, clone, "Clone", "D", "Put its settings in the form, to change one and train again."):
            self.form.clone(run.plan)
            self.overlaid, self.editing = list(dict.fromkeys([*self.overlaid, name])), True
        if button(ui, rename, "Rename", "F2", enabled=not working):
            shell.dialog = Prompt(
                "Rename", "Its folder is renamed too.", "Name", name, "Rename", lambda new: self._rename(name, new)
            )
        if button(ui, delete, "Delete", "Del", enabled=not working):
            words = f"Delete {name}, with its weights and curves? This cannot be undone."
            shell.dialog = Confirm("Delete", words, "Delete it", lambda: shell.library.delete(name))

    def _rename(self, old: str, new: str) -> None:
        self.shell.library.rename(old, new)
        self._select(new)
        if agent := self.shell.library.runs[new].snapshot.agent:
            self.scene.rename_member(old, new, agent)
