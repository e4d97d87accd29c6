"""The Compare screen's form, and the background work that it starts."""

import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from core.errors import UserError
from core.files import unused_path
from core.plugins import LOADED
from core.settings import convert
from desktop.jobs import Job
from desktop.scene import USUAL_ROBOT, Scene
from desktop.screens.fields import GUARD_TIP, PRIOR_MAP_TIP, people_menu, walkers_menu
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, text_field, toggle
from desktop.widgets.menu import menu, toggled
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
from ensemble.catalogue import ensembles_folder
from ensemble.saving import save_ensemble
from experiments import selection
from experiments.comparison import Comparison, compare
from experiments.evaluation import Result, Trial
from experiments.interactive.leaderboard import people_beside
from experiments.interactive.replay import Replay
from robot.driver import Driver, preferred_robot
from simulator.worlds.map_sets import told_apart
from simulator.worlds.world import FAULTS, Fault

SUITES = ("hard:test", "floors:test", "mixed:test")
MOST_EPISODES = 20_000  # in all; their paths are kept for the report


class Findings(NamedTuple):
    comparison: Comparison
    sentences: list[str]
    drivers: dict[str, Driver]  # as they were when they drove, for replays
    races: dict[tuple[Result, int], Replay]
    command: str  # the same comparison on the command line


class CompareForm:
    def __init__(self, shell: Shell, scene: Scene) -> None:
        self.shell, self.scene = shell, scene
        self.drivers, self.maps = ["quorum", "ppo", "dwa"], ["office", "trap"]
        self.episodes, self.seed, self.walkers, self.guard = "30", "0", 0, True
        self.faults: list[str] = []
        self.people: str | None = None
        self.prior_map, self.time_limit = False, ""
        shell.library.choices.append(lambda: self.drivers)

    def draw(self, ui: Ui, side: Box) -> None:
        library, watched = self.shell.library, self.scene.choices.driver

        def drivers() -> list[str]:
            return list(dict.fromkeys([*library.drivers(), watched, *self.drivers]))

        tip = "Whom to compare. The ensemble on the Watch screen is offered too. Explorers get the exploring task."
        if name := menu(ui, side.cut_top(ROW), "Drivers", ", ".join(self.drivers), drivers, "V", tip, self.drivers):
            self.drivers = toggled(self.drivers, name)
        tip = "Where. A suite is many generated maps, reported as one."
        if name := menu(
            ui, side.cut_top(ROW), "Maps", ", ".join(self.maps), lambda: [*library.maps(), *SUITES], "M", tip, self.maps
        ):
            self.maps = toggled(self.maps, name)
        episodes, seed, walkers, faults = side.cut_top(2 * ROW + 6).grid(2, 2)
        self.episodes = text_field(
            ui, episodes, "Episodes", self.episodes, "E", "For each driver and map. More episodes narrow the intervals."
        )
        self.seed = text_field(ui, seed, "Seed", self.seed, "D", "Decides the episodes. Races are episodes of seed 0.")
        self.walkers = walkers_menu(ui, walkers, self.walkers)
        if fault := menu(
            ui, faults, "Faults", str(len(self.faults)), FAULTS, "U", "Sensor and wheel faults.", self.faults
        ):
            self.faults = toggled(self.faults, fault)
        people_menu(ui, side.cut_top(ROW), self.shell, self.people, lambda kind: setattr(self, "people", kind))
        tip = "Seconds for each episode. Leave it empty for a limit that fits the route."
        self.time_limit = text_field(ui, side.cut_top(ROW), "Time limit", self.time_limit, "T", tip)
        guard, prior_map = side.cut_top(ROW).grid(2)
        self.guard = toggle(ui, guard, "Guard", self.guard, "G", GUARD_TIP)
        self.prior_map = toggle(ui, prior_map, "Given map", self.prior_map, "I", PRIOR_MAP_TIP)

    def _read(self) -> tuple[list[Driver], str, int, int]:
        if not (self.drivers and self.maps):
            raise UserError("tick at least one driver and one map.")
        drivers = [self.shell.library.driver(name) for name in self.drivers]
        episodes = int(typed_number("Episodes", self.episodes, whole=True))
        if episodes * len(self.maps) > MOST_EPISODES:
            raise UserError(
                f"the window compares up to {MOST_EPISODES:,} episodes in all. The command line takes more."
            )
        seed = int(typed_number("Seed", self.seed, whole=True))
        return drivers, "explore" if drivers[0].explores else "goal", episodes, seed

    def comparing(self) -> Callable[[Job], Findings]:
        """The work of a comparison, with the form as it is now."""
        (drivers, task, episodes, seed), library, maps = self._read(), self.shell.library, list(self.maps)
        rules: dict[str, Any] = {
            "task": task,
            "guard": self.guard,
            "prior_map": self.prior_map,
            "time_limit": typed_number("Time limit", self.time_limit) if self.time_limit.strip() else None,
            "walkers": self.walkers,
            "people": self.people,
            "faults": convert(self.faults, tuple[Fault, ...]),
        }
        choices = self.scene.choices
        command = self._command(drivers, rules | {"episodes": episodes, "seed": seed})

        def work(job: Job) -> Findings:
            robot = choices.robot_for(drivers, task)
            map_sets = told_apart([library.map_set(name, robot.girth) for name in maps])
            trials = [Trial(map_set, robot, episodes, seed, **rules) for map_set in map_sets]
            comparison = compare(drivers, trials, True, job.report)
            races: dict[tuple[Result, int], Replay] = {}
            for trial in trials:
                rows, replays = people_beside([result for result in comparison.results if result.trial is trial])
                comparison.results += rows
                races |= replays
            _ = [row.written(metric) for row in comparison.rows for metric in comparison.columns]  # slow, so done here
            named = {driver.name: driver for driver in drivers}
            return Findings(comparison, comparison.sentences(), named, races, shlex.join(command))

        return work

    def _command(self, drivers: list[Driver], options: dict[str, Any]) -> list[str]:
        library, robot = self.shell.library, self.scene.choices.robot
        sources = [library.maps().get(name, name) for name in self.maps]
        options["robot"] = robot or (None if preferred_robot(drivers) else USUAL_ROBOT)
        options["scale"] = next(filter(None, map(library.scale_of, sources)), None)
        words = ["quorumnav", "evaluate", *self.drivers]
        words += [f"--map={source}" for source in sources] + [f"--fault={fault}" for fault in options.pop("faults")]
        words += ["--no-guard"] * (not options.pop("guard")) + ["--with-map"] * options.pop("prior_map")
        words += [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]
        return [*words, *(f"--plugin={path}" for path in LOADED)]

    def selecting(self) -> Callable[[Job], str]:
        """The work of choosing an ensemble from the ticked drivers and their members. It gives the new one's name."""
        drivers, task, episodes, seed = self._read()
        singles = (member for driver in drivers for member in driver.members or [driver])
        candidates = list({member.signature: member for member in singles}.values())

        def work(job: Job) -> str:
            trial = selection.validation_trial(candidates, (), episodes, task, seed)
            path = unused_path(ensembles_folder(), "my-quorum", ".toml")
            save_ensemble(selection.select(candidates, trial, generations=3, report=job.report).ensemble, path)
            return path.stem

        return work
