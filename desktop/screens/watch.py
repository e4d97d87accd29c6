"""Watch: one robot drives, while the user changes its map, its driver and its rule."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from assets import COLOURS
from desktop.dialogs import OpenFile
from desktop.jobs import Job
from desktop.launch import Request
from desktop.scene import Choices, build_drive
from desktop.screens.arena import Arena
from desktop.screens.screen import SIDE, Screen
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, figure, following, toggle
from desktop.widgets.menu import menu, toggled
from desktop.widgets.ui import Ui
from desktop.widgets.votes import ballot_panel
from ensemble.ensemble import Ensemble, as_ensemble
from ensemble.rules import RULES
from experiments.live import LiveDrive
from simulator.errors import UserError
from simulator.formats import READERS
from simulator.kernels.rewards import COLLISION, GOAL, TIMEOUT

if TYPE_CHECKING:
    from desktop.app import App

RULE_TIPS = {name: (rule.__doc__ or "").split("\n")[0] for name, rule in RULES.items()}
GUARD_TIP = "Forbids any action that the scan shows would hit something."


class WatchScreen(Screen):
    title = "Watch"
    purpose = (
        "Watch a driver, or an ensemble of them, find its way to the goal. Each member's choice is an arc in its own "
        "colour, and the one that won lies on a white band. Change the rule or the guard at any moment. Click the map to "
        "move the goal, drag to place and aim the robot, or take over with the arrow keys."
    )

    def __init__(self, app: "App", request: Request) -> None:
        super().__init__(app)
        saved = app.preferences
        asked = Choices(request.map or Choices.map, request.driver or Choices.driver, request.robot or "")
        remembered = Choices(
            request.map or saved.map, request.driver or saved.driver, request.robot or ("" if request.driver else saved.robot), saved.guard
        )
        self.arena = Arena()
        self._loading: Job | None = None
        choices = asked if request.screenshot else remembered
        try:
            drive = build_drive(choices, app.library, saved.scales)
        except UserError as error:  # what was remembered may have gone; what was asked for must be right
            choices, drive = asked, build_drive(asked, app.library, saved.scales)
            app.warn(str(error))
        self._begin(choices, drive)

    @property
    def moving(self) -> bool:
        return not self.arena.paused

    def _begin(self, choices: Choices, drive: LiveDrive) -> None:
        self.choices, self.drive = choices, drive
        self.arena.show(drive)
        if Path(choices.map).is_file():
            recent = self.app.preferences.recent_maps
            recent[:] = list(dict.fromkeys([choices.map, *recent]))[:12]

    def change(self, **changes: object) -> None:
        """Build a new drive in the background. The old one goes on if that fails."""
        app, choices = self.app, replace(self.choices, **changes)  # type: ignore[arg-type]
        layout = self.drive.layout if "map" not in changes else None
        self._loading = app.jobs.start(
            "Opening", lambda _: build_drive(choices, app.library, app.preferences.scales, layout), lambda drive: self._begin(choices, drive), self._loading
        )
        app.screen = self

    def open_file(self, path: Path) -> None:
        """A map, a robot or an agent that was dropped on the window or picked in the dialog."""
        self.app.preferences.folder = str(path.resolve().parent)
        self.change(map=str(path.resolve()))

    def set_driver(self, name: str) -> None:
        """Hand over in mid-episode, if the new driver suits the robot."""
        ensemble = as_ensemble(self.app.library.driver(name))
        if ensemble.robot not in (None, self.drive.robot):
            self.change(driver=name, robot="")
            return
        self.drive.set_ensemble(ensemble)
        self.choices, self.drive.manual, self.app.screen = replace(self.choices, driver=name), False, self

    def toggle_member(self, name: str) -> None:
        members = {member.name: member for member in self.drive.ensemble.members}
        if not (names := toggled(list(members), name)):
            raise UserError("an ensemble needs at least one member.")
        self.drive.set_members([members.get(other) or self.app.library.driver(other) for other in names])
        self.choices = replace(self.choices, driver=self.drive.ensemble.name)

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        self.app.library.refresh(self.drive.ensemble)
        side = ui.panel(box.cut_right(SIDE + 20, 8))
        with self.app.surviving():
            self.arena.draw(ui, box, seconds, hint=not self.app.preferences.greeted)
        self._draw_tally(ui, side.cut_bottom(44, 4))
        self._draw_world_controls(ui, side)
        self._draw_driver_controls(ui, side)

    def _draw_world_controls(self, ui: Ui, side: Box) -> None:
        app, library, row = self.app, self.app.library, side.cut_top(ROW)
        if button(ui, row.cut_right(78), "Open", "O", "Open your own map or robot. Dropping it on the window works too."):
            app.dialog = OpenFile("Open a map or a robot", Path(app.preferences.folder or Path.cwd()), READERS, self.open_file)
        if name := menu(ui, row, "Map", library.map_label(self.choices.map), lambda: list(library.maps()), "M", "Where to drive."):
            self.change(map=library.maps()[name])

    def _draw_driver_controls(self, ui: Ui, side: Box) -> None:
        drive, library = self.drive, self.app.library
        if name := menu(ui, side.cut_top(ROW), "Driver", self.choices.driver, library.drivers, "V", "An agent, a classical planner or an ensemble."):
            self.set_driver(name)
        names = [member.name for member in drive.ensemble.members]

        def candidates() -> list[str]:
            return list(dict.fromkeys([*names, *(name for name in library.drivers() if name != "quorum")]))

        if name := menu(ui, side.cut_top(ROW), "Members", ", ".join(names), candidates, "E", "Add or remove the ensemble's members.", names):
            self.toggle_member(name)
        guarded = toggle(ui, side.cut_top(ROW, 8), "Guard", drive.guarded, "G", GUARD_TIP)
        if guarded != drive.guarded:
            drive.set_guard(guarded)
            self.choices = replace(self.choices, guard=guarded)
        self._draw_rule(ui, side, drive.ensemble)
        self._draw_ballots(ui, side)

    def _draw_rule(self, ui: Ui, side: Box, ensemble: Ensemble) -> None:
        drive, rules = self.drive, list(RULES)
        ui.key_cap(ui.heading(side, "Rule"), "R")
        in_force = ensemble.rule if drive.solo is None and not drive.manual else None
        rule = chips(ui, side.cut_top(28 * -(-len(rules) // 3), 8), rules, in_force, RULE_TIPS, 3)
        if ui.key("R", "Next rule"):
            rule = following(rules, ensemble.rule) if in_force else ensemble.rule
        if rule:
            drive.set_mode(rule)
            self.choices = replace(self.choices, driver=ensemble.with_members(ensemble.members).name)

    def _draw_ballots(self, ui: Ui, side: Box) -> None:
        drive, ensemble = self.drive, self.drive.ensemble
        names = [member.name for member in ensemble.members]
        ui.key_cap(ui.heading(side, "Votes · click a member to let it drive alone"), "L")
        clicked = ballot_panel(
            ui, side, drive.robot, names, ensemble.ballots[:, 0], drive.allowed, drive.action, drive.solo,
            "its probability for each action. A tick means that its choice won.",
        )  # fmt: skip
        if ui.key("L", "Next member alone"):
            after = 0 if drive.solo is None else drive.solo + 1
            drive.set_mode(ensemble.rule, after if after < len(names) else None)
        elif clicked is not None:
            drive.set_mode(ensemble.rule, None if clicked == drive.solo else clicked)

    def _draw_tally(self, ui: Ui, box: Box) -> None:
        counts = (("goals", GOAL, COLOURS.good), ("collisions", COLLISION, COLOURS.bad), ("time-outs", TIMEOUT, COLOURS.warning))
        for cell, (caption, outcome, colour) in zip(box.grid(3), counts, strict=True):
            figure(ui, cell, str(self.drive.tally[outcome]), caption, colour)

    def close(self) -> None:
        saved, choices = self.app.preferences, self.choices
        saved.map, saved.driver, saved.robot, saved.guard = choices.map, choices.driver, choices.robot, choices.guard
