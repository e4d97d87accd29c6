"""The Watch screen's controls: the few that matter, the vote, and the rest folded away."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from assets import COLOURS
from core.names import counted
from core.task import Outcome
from desktop.dialogs import Prompt
from desktop.jobs import Job
from desktop.opening import browse
from desktop.scene import Scene, can_drive
from desktop.screens.fields import GUARD_TIP, PRIOR_MAP_TIP, people_menu, walkers_menu
from desktop.shell import Shell
from desktop.theme import SMALL
from desktop.widgets.ballot import ballot_panel
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, following, progress_bar, scrolling, toggle
from desktop.widgets.kept import Kept
from desktop.widgets.legend import ending, short
from desktop.widgets.menu import menu, toggled
from desktop.widgets.ui import Ui
from ensemble.ensemble import Ensemble, Sabotage, as_ensemble
from ensemble.rules import RULES, THESIS_RULES
from experiments.interactive.live import side_by_side
from experiments.interactive.replay import Replay
from robot.facts import narrowest_door
from robot.motion import stopping_distance
from robot.perception.people.tracks import People
from simulator.worlds.world import FAULTS

FOLDED_KEYS = "OTBJUXCIEGZ"
READING_TIME = 0.4  # s for which a vote stays in the panel while the robot moves


class Panel:
    def __init__(
        self, shell: Shell, scene: Scene, train_here: Callable[[], None], show_replay: Callable[[Replay], None]
    ) -> None:
        self.shell, self.scene, self._train_here, self._show_replay = shell, scene, train_here, show_replay
        self._count, self._counted_for, self._age = scene.drive.count, scene.drive.ensemble, 0.0
        self._kept = Kept()
        self._ghosts: Job | None = None

    def draw(self, ui: Ui, side: Box, seconds: float, paused: bool) -> None:
        saved, drive = self.shell.preferences, self.scene.drive
        self._age += seconds
        is_other = self._counted_for is not drive.ensemble or self._count[-2:] != drive.count[-2:]
        if paused or is_other or self._age > READING_TIME:
            self._count, self._counted_for, self._age = drive.count, drive.ensemble, 0.0
        label, tip = (
            "Fewer controls" if saved.unfolded else "More controls",
            "The robot, the people, the members, the guard.",
        )
        saved.unfolded ^= button(ui, side.cut_bottom(ROW - 4), label, "Tab", tip)
        saved.unfolded |= ui.listening and not ui.focus and ui.inputs.key in [*FOLDED_KEYS]
        self._draw_tally(ui, side.cut_bottom(18, 2))
        more = (self._draw_world, self._draw_hazards, self._draw_members) * saved.unfolded
        with scrolling(ui, side, "watch") as column:
            for section in (self._draw_basics, *more, self._draw_rule, self._draw_ballots):
                with self.shell.surviving():
                    section(ui, column)

    def _draw_tally(self, ui: Ui, row: Box) -> None:
        nouns = {Outcome.GOAL: "goal", Outcome.COLLISION: "collision", Outcome.TIMEOUT: "time-out"}
        for cell, (outcome, noun) in zip(row.grid(3), nouns.items(), strict=True):
            count = self.scene.drive.tally[outcome]
            ui.text(
                cell, counted(count, noun), ending(outcome)[1] if count else COLOURS.muted, 13, bool(count), "centre"
            )

    def _draw_basics(self, ui: Ui, side: Box) -> None:
        library, choices = self.shell.library, self.scene.choices
        row = side.cut_top(ROW, 5)
        walkers = row.cut_right(128, 5)
        shown = library.map_label(choices.map) if isinstance(choices.map, str) else choices.map.name
        tip = "Where to drive. Drop a map of your own on the window."
        if name := menu(ui, row, "Map", shown, library.map_groups, "M", tip):
            self.scene.change(map=library.maps()[name])
        if (count := walkers_menu(ui, walkers, choices.walkers, "some" * bool(choices.recording))) != choices.walkers:
            self.scene.change(walkers=count, recording=None)
        tip = "An agent, a classical driver or an ensemble. `thesis` is Orellana's experiment."
        if name := menu(ui, side.cut_top(ROW, 5), "Driver", choices.driver, library.drivers, "V", tip):
            self.scene.set_driver(name)

    def _draw_world(self, ui: Ui, side: Box) -> None:
        library, robot = self.shell.library, self.scene.drive.robot
        tip = f"It stops within {stopping_distance(robot):.1f} m, and passes a door of {narrowest_door(robot):.2f} m."
        shown = Path(self.scene.choices.robot).name or robot.name
        if name := menu(ui, side.cut_top(ROW, 5), "Robot", shown, library.robot_groups, "B", tip):
            self.scene.set_robot(library.robots()[name])
        left, right = side.cut_top(ROW, 5).grid(2, gap=5)
        if button(ui, left, "Open", "O", "Open your own map, robot, agent or recording. Or drop it on the window."):
            browse(self.shell, self.scene)
        tip = "Train on this map, with this robot and these people, and otherwise as the form on Train says."
        if button(ui, right, "Train here", "T", tip):
            self._train_here()

    def _draw_hazards(self, ui: Ui, side: Box) -> None:
        choices, drive, simulation = self.scene.choices, self.scene.drive, self.scene.drive.simulation
        people_menu(ui, side.cut_top(ROW, 5), self.shell, choices.people, lambda kind: self.scene.change(people=kind))
        guard, faults, explore, camera, prior_map, facts = side.cut_top(3 * ROW + 10, 5).grid(2, 3, 5)
        if (guarded := toggle(ui, guard, "Guard", drive.guarded, "G", GUARD_TIP)) != drive.guarded:
            drive.set_guard(guarded)
            self.scene.choices = replace(self.scene.choices, guard=guarded)
        tip = "Dropped beams, a blind sector, heavy noise, wheel slip and odometry drift."
        if fault := menu(ui, faults, "Faults", str(len(choices.faults)), FAULTS, "U", tip, choices.faults):
            self.scene.change(faults=tuple(toggled(choices.faults, fault)))
        tip = "No goal: cover the map and find the hidden artifacts."
        if toggle(ui, explore, "Explore", simulation.explores, "X", tip) != simulation.explores:
            self.scene.set_driver("quorum" if simulation.explores else "explorers")
        tip = "The depth camera sees table tops and steps that the lidar misses. Try the cafe map."
        if (on := toggle(ui, camera, "Camera", choices.camera, "C", tip)) != choices.camera:
            simulation.set_camera(on)
            self.scene.choices = replace(choices, camera=on)
        if (on := toggle(ui, prior_map, "Given map", choices.prior_map, "I", PRIOR_MAP_TIP)) != choices.prior_map:
            self.scene.change(prior_map=on)
        people = simulation.readings.percepts.get(People)
        ui.tip(facts, "The people whom the robot is following in its scans. Each has a ring on the map.")
        ui.text(
            facts, f"{people.tracks['heeded'][0].sum() if people else 0} tracked", COLOURS.muted, SMALL, align="centre"
        )

    def _draw_members(self, ui: Ui, side: Box) -> None:
        drive, library = self.scene.drive, self.shell.library
        names, task = [member.name for member in drive.ensemble.members], drive.simulation.packed.rules.task

        def candidates() -> dict[str, list[str]]:
            return {"Voting": names} | library.drivers(
                lambda one: not one.members and can_drive(one, drive.robot, task)
            )

        tip = "Add or remove the ensemble's members."
        if name := menu(ui, side.cut_top(ROW, 5), "Members", ", ".join(map(short, names)), candidates, "E", tip, names):
            self.scene.toggle_member(name)
        row = side.cut_top(ROW, 5)
        if button(ui, row.cut_right(74, 5), "Save as", "Ctrl+S", "Name this ensemble, and keep it."):
            words = "It keeps these members and this rule, and appears in every list of drivers."
            self.shell.dialog = Prompt("Save the ensemble", words, "Name", "my-ensemble", "Save", self.scene.save_as)
        orders: dict[str, Sabotage | None] = {"off": None}
        orders |= {
            f"{short(name)} {kind}": Sabotage(i, kind)
            for i, name in enumerate(names)
            for kind in ("random", "adversarial")
        }
        current = next((label for label, order in orders.items() if order == drive.ensemble.sabotage), "off")
        tip = "Make one member vote at random, or for what the others like least."
        if label := menu(ui, row, "Sabotage", current, list(orders), "Z", tip):
            drive.set_sabotage(orders.get(label))

    def _rules(self) -> list[str]:
        """The thesis's three and the one in force, or the quorum's own."""
        rule = self.scene.drive.ensemble.rule
        return [*THESIS_RULES, "arbiter" if rule in THESIS_RULES else rule]

    def _draw_rule(self, ui: Ui, side: Box) -> None:
        drive, ensemble = self.scene.drive, self.scene.drive.ensemble
        rules, columns = (list(RULES), 3) if self.shell.preferences.unfolded else (self._rules(), 4)
        heading = side.cut_top(24, 4)
        tip = "Drive this episode once by each of four rules, and show them together as ghosts."
        if button(ui, heading.cut_right(116), "Side by side", "Q", tip, enabled=len(ensemble.members) > 1, size=SMALL):
            self._run_side_by_side()
        ui.text(heading, "HOW THEY DECIDE", COLOURS.muted, 11, bold=True)
        in_force = ensemble.rule if drive.solo is None and not drive.manual else None
        tips = {name: function.__doc__ or "" for name, function in RULES.items()}
        rule = chips(ui, side.cut_top(28 * -(-len(rules) // columns) - 4, 6), rules, in_force, tips, columns)
        if ui.key("R", "Next rule"):
            rule = following(rules, ensemble.rule) if in_force else ensemble.rule
        if rule:
            drive.set_mode(rule)
            self.scene.choices = replace(self.scene.choices, driver=ensemble.with_members(ensemble.members).name)
        if self.shell.preferences.unfolded:
            ui.tip(
                line := side.cut_top(16), "How far apart the members' wishes are. Near people, the arbiter then slows."
            )
            ui.text(
                line.cut_left(118),
                "Disagree: slowing" if ensemble.slowing[0] > 0.25 else "Disagreement",
                COLOURS.muted,
                SMALL,
            )
            progress_bar(ui, line.inset(0, 5), float(ensemble.disagreement[0]), COLOURS.muted)

    def _run_side_by_side(self) -> None:
        drive, library, name = self.scene.drive, self.shell.library, self.scene.choices.driver
        start, current, ensembles = drive.replay.frozen(), drive.ensemble, {}
        for rule in dict.fromkeys([current.rule, *self._rules()]):  # each needs members with memories of their own
            ensembles[rule] = Ensemble(rule, as_ensemble(library.driver(name)).members, rule, current.fit)
            ensembles[rule].sabotage = current.sabotage

        def work(job: Job) -> Replay:
            return side_by_side(drive.layout, start, ensembles, job.report)

        self._ghosts = self.shell.jobs.start("Driving each rule", work, self._show_replay, replaces=self._ghosts)

    def _draw_ballots(self, ui: Ui, side: Box) -> None:
        drive, ensemble = self.scene.drive, self.scene.drive.ensemble
        names = [member.name for member in ensemble.members]
        count = self._count if self._counted_for is ensemble else drive.count
        tip = "its probability for each action. Click to let it drive alone. Key: L"
        shown = count._replace(winner=-1) if drive.manual else count
        clicked = self._kept.draw(ui, side, shown, lambda: ballot_panel(ui, side, drive.robot, names, shown, tip))
        if ui.key("L", "Next member alone"):
            after = 0 if drive.solo is None else drive.solo + 1
            drive.set_mode(ensemble.rule, after if after < len(names) else None)
        elif clicked is not None:
            drive.set_mode(ensemble.rule, None if clicked == drive.solo else clicked)
