"""Race: the user drives a seeded course against the ghosts of agents."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from assets import COLOURS
from core.task import Outcome
from desktop.jobs import Job
from desktop.scene import Choices, Scene, can_drive
from desktop.screens.fields import GUARD_TIP, walkers_menu
from desktop.screens.race import track
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, LARGE, SMALL
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, scroll, text_field, toggle
from desktop.widgets.legend import drivers_legend, ending
from desktop.widgets.menu import menu, toggled
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from experiments.evaluation import Result, Trial
from experiments.interactive.leaderboard import Entry, load_entries, other_entries, replay_of, save_race
from experiments.interactive.race import Race
from experiments.interactive.replay import Replay

COUNTDOWN = 3.0  # s
COURSES = [str(number) for number in range(20)]


class RaceScreen(Screen):
    title = "Race"
    purpose = (
        "Race the agents to the goal, with the arrow keys, WASD or a gamepad. You have their speeds and turns, and "
        "they are ghosts that cannot block you. Robot's eyes hides the map, so that you know only what they know. "
        "Every finished race is kept."
    )

    def __init__(self, shell: Shell, scene: Scene, show_replay: Callable[[Replay], None]) -> None:
        super().__init__(shell)
        self.scene, self._show_replay = scene, show_replay
        self.map, self.course, self.rivals = "pillars", 0, ["quorum", "ppo", "dwa"]
        self.walkers, self.guard, self.eyes = 0, True, False
        self.phase: Literal["ready", "countdown", "racing", "over"] = "ready"
        self.race: Race | None = None
        self.result: Result | None = None
        self.entries: list[Entry] = []
        self.others: list[Entry] = []  # on this map and course when they were otherwise, so not ranked
        self.stage, self._countdown = Stage(), 0.0
        self._prepared: object = None
        self._job: Job | None = None
        shell.library.choices.append(lambda: self.rivals)

    @property
    def moving(self) -> bool:
        return self.phase in ("countdown", "racing")

    def _prepare(self) -> None:
        """Have the rivals drive the course, whenever the choices have changed."""
        library = self.shell.library
        wanted = (self.map, self.course, tuple(self.rivals), self.walkers, self.guard, self.scene.choices.robot)
        if wanted == self._prepared:
            return
        self._prepared, self.race, self.phase, self.entries, self.others = wanted, None, "ready", [], []
        name, course, rivals, walkers, guard, chosen = wanted

        def work(job: Job) -> tuple[Race, list[Entry], list[Entry], list[str]]:
            drivers = [library.driver(rival) for rival in rivals]
            robot = Choices(robot=chosen).robot_for(drivers)
            trial = Trial(library.map_set(name, robot.girth), robot, np.array([course]), guard=guard, walkers=walkers)
            entries, complaints = load_entries(trial)
            return Race(trial, drivers, job.report), entries, other_entries(trial, entries), complaints

        def show(found: tuple[Race, list[Entry], list[Entry], list[str]]) -> None:
            self.race, self.entries, self.others, complaints = found
            self.stage.fit()
            for complaint in complaints:
                self.shell.warn(complaint)

        self._job = self.shell.jobs.start("Preparing the race", work, show, replaces=self._job)

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side, listening = ui.panel(box.cut_left(SIDE, 8)), ui.listening
        ui.listening &= not self.moving  # the course cannot change under a race
        self._draw_form(ui, side)
        ui.listening = listening
        self._prepare()
        self._draw_start(ui, side.cut_top(36, 12))
        self._draw_leaderboard(ui, side)
        if race := self.race:
            with self.shell.surviving():
                self._advance(ui, race, seconds)
            self._draw_race(ui, box, race)
        else:
            preparing = self._job in self.shell.jobs.running
            words = "The rivals are driving the course…" if preparing else "Choose another map or other rivals."
            ui.text(box, words, COLOURS.muted, align="centre")

    def _draw_form(self, ui: Ui, side: Box) -> None:
        library, preferences = self.shell.library, self.shell.preferences
        preferences.player = text_field(
            ui, side.cut_top(ROW), "Your name", preferences.player, "P", "Your results are kept under it."
        )[:40]
        self.map = menu(ui, side.cut_top(ROW), "Map", self.map, library.map_groups, "M", "Where to race.") or self.map
        if name := menu(
            ui,
            side.cut_top(ROW),
            "Rivals",
            ", ".join(self.rivals),
            self._possible_rivals,
            "V",
            "Whom to race.",
            self.rivals,
        ):
            self.rivals = toggled(self.rivals, name)
        (course, walkers), eyes = side.cut_top(ROW).grid(2), side.cut_top(ROW)
        guard = eyes.cut_left(116)
        tip = "Each course has its own start, goal and leaderboard. It is that episode of Compare's seed 0."
        self.course = int(menu(ui, course, "Course", str(self.course), COURSES, "C", tip) or self.course)
        self.walkers = walkers_menu(ui, walkers, self.walkers)
        self.guard = toggle(ui, guard, "Guard", self.guard, "G", f"{GUARD_TIP} It applies to you and to them.")
        self.eyes = toggle(
            ui, eyes, "Robot's eyes", self.eyes, "E", "Hide the map, and show only the scan and the compass."
        )

    def _possible_rivals(self) -> dict[str, list[str]]:
        robot = self.race.trial.robot if self.race and self.rivals else self.scene.drive.robot
        return self.shell.library.drivers(lambda driver: can_drive(driver, robot, "goal")) | {"Others": self.rivals}

    def _draw_start(self, ui: Ui, row: Box) -> None:
        if self.moving:
            if button(ui, row, "Give up", "Esc", size=BODY) and self.race:
                self.race.restart()
                self.phase = "ready"
            return
        if self.phase == "over" and self.race and button(ui, row.cut_right(96), "Replay", "Y"):
            self._show_replay(self.race.replay)
        if button(ui, row, "Start the race", "Enter", lit=True, enabled=bool(self.race), size=BODY) and self.race:
            self.race.restart(self.shell.preferences.player.strip() or "Player")
            self.phase, self._countdown = "countdown", COUNTDOWN

    def _advance(self, ui: Ui, race: Race, seconds: float) -> None:
        ui.shortcuts["Arrows"] = "Drive (or WASD, or a gamepad's stick)"
        if self.phase == "countdown":
            self._countdown -= seconds
            self.phase = "racing" if self._countdown <= 0 else "countdown"
        elif self.phase == "racing":
            race.pilot.throttle, race.pilot.steering = ui.inputs.steering()
            race.advance(seconds)
            if race.over:
                self.phase, self.result = "over", race.result()
                save_race(race, self.eyes)
                self.entries = load_entries(race.trial)[0]

    def _draw_race(self, ui: Ui, box: Box, race: Race) -> None:
        header = box.cut_top(28, 2)
        ui.text(header.cut_left(90), f"{race.seconds:.1f} s", size=LARGE + 4, bold=True)
        ui.text(header.cut_right(280), "Drive with the arrows, WASD or a gamepad", COLOURS.muted, SMALL, align="right")
        drivers_legend(ui, header, [ghost.result.driver for ghost in race.ghosts])
        if self.phase == "over" and self.result:
            track.draw_result_card(ui, box, race, self.result)
        if self.eyes and self.phase != "over":
            track.draw_robots_eyes(ui, box, race)
        else:
            if self.phase == "racing" and not self.stage.fitted:
                self.stage.keep_in_view(*race.simulation.pose()[:2])
            track.draw_course(ui, box, self.stage, race)
            self.stage.navigate(ui)
        if self.phase == "countdown":
            track.draw_countdown(ui, box, self._countdown)

    def _draw_leaderboard(self, ui: Ui, side: Box) -> None:
        ui.key_cap(ui.heading(side, f"Leaderboard · course {self.course}"), "B")
        if not ((listed := self.entries + self.others) and self.race):
            ui.paragraph(side, "Nobody has raced this course yet.")
            return
        chosen = 0 if not self.moving and ui.key("B", "Replay the best race") else None
        for i, row in scroll(ui, side, "leaderboard", len(listed), 26):
            entry, inside, is_ranked = listed[i], row.inset(6, 0), i < len(self.entries)
            remark = "" if is_ranked else " Not ranked: the map, its places, the walkers or the robot were different."
            if ui.hovering(row):
                ui.fill(row, COLOURS.control, 4)
            if ui.activated(
                row,
                f"Place {i + 1}",
                tip=f"{entry.when[:10]}, SPL {entry.spl:.2f}.{remark} Click to replay it.",
                enabled=not self.moving,
            ):
                chosen = i
            words, colour = (
                (f"{entry.seconds:.2f} s", COLOURS.text)
                if entry.outcome == "goal"
                else ending(Outcome[entry.outcome.upper()])
            )
            ui.text(inside.cut_right(74), words, colour, 13, align="right")
            handicaps = " ".join(["eyes"] * entry.robots_eyes + ["no guard"] * (not entry.guard))
            ui.text(inside.cut_right(64), handicaps, COLOURS.muted, 10, align="right")
            place, ink = (f"{i + 1}.", COLOURS.text) if is_ranked else ("Other course:", COLOURS.muted)
            ui.text(inside, f"{place} {entry.player}", ink, 13)
        if chosen is not None:
            self._show_replay(replay_of(listed[chosen], self.race.trial))
