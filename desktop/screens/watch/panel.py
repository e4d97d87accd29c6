"""The Watch screen's controls: the world, the driver, the rule, the votes and the tally."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from assets import COLOURS
from core.task import Outcome
from desktop.opening import browse
from desktop.scene import Scene
from desktop.screens.fields import GUARD_TIP, PRIOR_MAP_TIP, people_menu, walkers_menu
from desktop.shell import Shell
from desktop.theme import SMALL
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, figure, following, toggle
from desktop.widgets.menu import menu, toggled
from desktop.widgets.ui import Ui
from desktop.widgets.votes import ballot_panel
from ensemble.ensemble import Sabotage
from ensemble.rules import RULES
from robot.facts import narrowest_door
from robot.motion import stopping_distance
from robot.perception.people.tracks import People
from simulator.worlds.world import FAULTS


class Panel:
    def __init__(self, shell: Shell, scene: Scene, train_here: Callable[[], None]) -> None:
        self.shell, self.scene, self._train_here = shell, scene, train_here

    def draw(self, ui: Ui, side: Box) -> None:
        counts = (
            ("goals", Outcome.GOAL, COLOURS.good),
            ("collisions", Outcome.COLLISION, COLOURS.bad),
            ("time-outs", Outcome.TIMEOUT, COLOURS.warning),
        )
        for cell, (caption, outcome, colour) in zip(side.cut_bottom(42, 2).grid(3), counts, strict=True):
            figure(ui, cell, str(self.scene.drive.tally[outcome]), caption, colour)
        for section in (self._draw_world, self._draw_hazards, self._draw_driver, self._draw_rule, self._draw_ballots):
            with self.shell.surviving():
                section(ui, side)

    def _draw_world(self, ui: Ui, side: Box) -> None:
        shell, library, choices = self.shell, self.shell.library, self.scene.choices
        first, second = side.cut_top(ROW, 5), side.cut_top(ROW, 5)
        if button(
            ui,
            first.cut_right(76),
            "Open",
            "O",
            "Open your own map, robot, agent or recorded crowd. Dropping it on the window works too.",
        ):
            browse(shell, self.scene)
        shown = library.map_label(choices.map) if isinstance(choices.map, str) else choices.map.name
        if name := menu(ui, first, "Map", shown, lambda: list(library.maps()), "M", "Where to drive."):
            self.scene.change(map=library.maps()[name])
        tip = "Train on this map, with this robot. A single agent that is driving is the starting point."
        if button(ui, second.cut_right(106), "Train here", "T", tip):
            self._train_here()
        shown = Path(choices.robot).name or self.scene.drive.robot.name
        if name := menu(
            ui, second, "Robot", shown, lambda: list(library.robots()), "B", "Its size, actions and sensors."
        ):
            self.scene.set_robot(library.robots()[name])

    def _draw_hazards(self, ui: Ui, side: Box) -> None:
        choices, simulation = self.scene.choices, self.scene.drive.simulation
        people_menu(ui, side.cut_top(ROW, 5), self.shell, choices.people, lambda kind: self.scene.change(people=kind))
        walkers, faults, explore, camera, prior_map, facts = side.cut_top(3 * ROW + 10, 12).grid(2, 3, 5)
        if (
            count := walkers_menu(ui, walkers, choices.walkers, "recorded" * bool(choices.recording))
        ) != choices.walkers:
            self.scene.change(walkers=count, recording=None)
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
        robot = simulation.robot
        ui.tip(
            facts, "How far this robot goes before it stands, from top speed, and the narrowest door that it passes."
        )
        words = f"Stop {stopping_distance(robot):.1f} · Door {narrowest_door(robot):.2f} m"
        ui.text(facts, words, COLOURS.muted, SMALL, align="centre")

    def _draw_driver(self, ui: Ui, side: Box) -> None:
        drive, library = self.scene.drive, self.shell.library
        driver, members, switches = side.cut_top(ROW, 5), side.cut_top(ROW, 5), side.cut_top(ROW, 6)
        if name := menu(
            ui,
            driver,
            "Driver",
            self.scene.choices.driver,
            library.drivers,
            "V",
            "An agent, a classical driver or an ensemble.",
        ):
            self.scene.set_driver(name)
        names = [member.name for member in drive.ensemble.members]
        tip = "Add or remove the ensemble's members."
        if name := menu(
            ui,
            members,
            "Members",
            ", ".join(names),
            lambda: list(dict.fromkeys(names + library.single_drivers())),
            "E",
            tip,
            names,
        ):
            self.scene.toggle_member(name)
        if (guarded := toggle(ui, switches.cut_left(112, 5), "Guard", drive.guarded, "G", GUARD_TIP)) != drive.guarded:
            drive.set_guard(guarded)
            self.scene.choices = replace(self.scene.choices, guard=guarded)
        orders: dict[str, Sabotage | None] = {"off": None}
        orders |= {
            f"{Path(name).name} {kind}": Sabotage(i, kind)
            for i, name in enumerate(names)
            for kind in ("random", "adversarial")
        }
        current = next((label for label, order in orders.items() if order == drive.ensemble.sabotage), "off")
        tip = "Make one member vote at random, or for what the others like least."
        if label := menu(ui, switches, "Sabotage", current, list(orders), "Z", tip):
            drive.set_sabotage(orders.get(label))

    def _draw_rule(self, ui: Ui, side: Box) -> None:
        drive, ensemble, rules = self.scene.drive, self.scene.drive.ensemble, list(RULES)
        ui.key_cap(ui.heading(side, "Rule"), "R")
        in_force = ensemble.rule if drive.solo is None and not drive.manual else None
        tips = {name: function.__doc__ or "" for name, function in RULES.items()}
        rule = chips(ui, side.cut_top(28 * -(-len(rules) // 3) - 4, 6), rules, in_force, tips, 3)
        if ui.key("R", "Next rule"):
            rule = following(rules, ensemble.rule) if in_force else ensemble.rule
        if rule:
            drive.set_mode(rule)
            self.scene.choices = replace(self.scene.choices, driver=ensemble.with_members(ensemble.members).name)
        self._draw_warning(ui, side.cut_top(18, 6))

    def _draw_warning(self, ui: Ui, line: Box) -> None:
        ensemble, people = self.scene.drive.ensemble, self.scene.drive.simulation.readings.percepts.get(People)
        tracked = line.cut_right(76)
        ui.tip(tracked, "The people whom the robot is following in its scans. Each has a ring on the map.")
        ui.text(
            tracked, f"{people.tracks['heeded'][0].sum() if people else 0} tracked", COLOURS.muted, SMALL, align="right"
        )
        ui.tip(line, "How far apart the members' wishes are. Near people, the arbiter slows the robot as this grows.")
        slows = ensemble.slowing[0] > 0.25
        colour = COLOURS.warning if slows else COLOURS.muted
        ui.text(line.cut_left(118), "Disagree: slowing" if slows else "Disagreement", colour, SMALL)
        ui.fill(bar := line.inset(0, 6), COLOURS.control, 3)
        bar.w = round(bar.w * float(ensemble.disagreement[0]))
        ui.fill(bar, colour, 3)

    def _draw_ballots(self, ui: Ui, side: Box) -> None:
        drive, ensemble = self.scene.drive, self.scene.drive.ensemble
        names = [member.name for member in ensemble.members]
        ui.key_cap(ui.heading(side, "Votes · click one to let it drive alone"), "L")
        tip = "its probability for each action. A tick means that its choice won."
        clicked = ballot_panel(
            ui, side, drive.robot, names, ensemble.ballots[:, 0], drive.allowed, drive.action, drive.solo, tip
        )
        if ui.key("L", "Next member alone"):
            after = 0 if drive.solo is None else drive.solo + 1
            drive.set_mode(ensemble.rule, after if after < len(names) else None)
        elif clicked is not None:
            drive.set_mode(ensemble.rule, None if clicked == drive.solo else clicked)
