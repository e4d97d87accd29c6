"""The Compare screen's form, and the background work that it starts."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from agents.agent import AgentDriver
from core.errors import UserError
from core.files import unused_path
from core.plugins import LOADED
from desktop.jobs import SPARE_CORES, Job
from desktop.library import Library
from desktop.scene import USUAL_ROBOT, Scene, misfit
from desktop.screens.fields import GUARD_TIP, PRIOR_MAP_TIP, people_menu, walkers_menu
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, text_field, toggle
from desktop.widgets.menu import menu, toggled
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
from ensemble.catalogue import ensembles_folder
from ensemble.rules import RULES
from ensemble.saving import save_ensemble
from experiments import selection
from experiments.comparison import Comparison, compare
from experiments.evaluation import Result, robot_for
from experiments.interactive.findings import Findings, Question, findings_of
from experiments.interactive.leaderboard import people_beside
from experiments.interactive.replay import Replay
from robot.driver import Driver, everyone, preferred_robot
from robot.model import load_robot
from simulator.worlds.world import FAULTS

SUITES = ("hard:test", "floors:test", "mixed:test")
MOST_EPISODES = 20_000  # in all; their paths are kept for the report


class Answer(NamedTuple):
    """The findings, and what they were made from."""

    findings: Findings
    comparison: Comparison
    drivers: dict[str, Driver]  # as they were when they drove, for replays
    races: dict[tuple[Result, int], Replay]


def drivers_for(question: Question, library: Library) -> dict[str, Driver]:
    drivers = {label: library.driver(name) for label, name in question.drivers.items()}
    for label, driver in drivers.items():
        driver.name = label
    return drivers


def answering(question: Question, library: Library) -> Callable[[Job], Answer]:
    """The work of a comparison, with the drivers as they are now."""
    drivers = drivers_for(question, library)

    def work(job: Job) -> Answer:
        trials = question.trials()
        comparison = compare([*drivers.values()], trials, True, job.report, SPARE_CORES)
        races: dict[tuple[Result, int], Replay] = {}
        for trial in trials:
            rows, replays = people_beside([result for result in comparison.results if result.trial is trial])
            comparison.results += rows
            races |= replays
        agents = [one for driver in drivers.values() for one in everyone(driver) if isinstance(one, AgentDriver)]
        is_thesis = any(one.agent.card.observation.kind == "thesis" for one in agents)  # its score rewards dawdling
        return Answer(findings_of(question, comparison, is_thesis), comparison, drivers, races)

    return work


class CompareForm:
    def __init__(self, shell: Shell, scene: Scene) -> None:
        self.shell, self.scene = shell, scene
        self.drivers, self.maps = ["quorum", "ppo", "dwa"], ["office", "trap"]
        self.episodes, self.seed, self.walkers, self.guard = "30", "0", 0, True
        self.rules: list[str] = []
        self.faults: list[str] = []
        self.people: str | None = None
        self.prior_map, self.time_limit = False, ""
        shell.library.choices.append(lambda: self.drivers)

    def _offered(self) -> dict[str, list[str]]:
        """Those that can share a robot and a task with the ones that are ticked."""
        library, watched, ticked = self.shell.library, self.scene.choices.driver, []
        with suppress(UserError):  # one that has gone can still be unticked
            ticked = [library.driver(name) for name in self.drivers]
        bound = next((driver.robot for driver in ticked if not driver.any_robot), None)
        tasks = {one.task for driver in ticked for one in everyone(driver)} - {None}

        def suits(driver: Driver) -> bool:
            is_same_task = len(tasks | {one.task for one in everyone(driver)} - {None}) < 2
            return is_same_task and not (bound and misfit(driver, bound))

        return library.drivers(suits) | {"Others": [watched, *self.drivers]}

    def draw(self, ui: Ui, side: Box) -> None:
        library = self.shell.library
        tip = "Whom to compare. The ensemble on the Watch screen is offered too. Explorers get the exploring task."
        if name := menu(
            ui, side.cut_top(ROW), "Drivers", ", ".join(self.drivers), self._offered, "V", tip, self.drivers
        ):
            self.drivers = toggled(self.drivers, name)
        tip = "Each ticked rule gets a row, with the members that are on the Watch screen."
        if name := menu(
            ui, side.cut_top(ROW), "Rules", ", ".join(self.rules) or "none", list(RULES), "L", tip, self.rules
        ):
            self.rules = toggled(self.rules, name)

        def maps() -> dict[str, list[str]]:
            return library.map_groups() | {"Suites": [*SUITES], "Others": self.maps}

        tip = "Where. A suite is many generated maps, reported as one."
        if name := menu(ui, side.cut_top(ROW), "Maps", ", ".join(self.maps), maps, "M", tip, self.maps):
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
        people, limit = side.cut_top(2 * ROW + 6).grid(1, 2)
        people_menu(ui, people, self.shell, self.people, lambda kind: setattr(self, "people", kind))
        tip = "Seconds for each episode. Leave it empty for a limit that fits the route."
        self.time_limit = text_field(ui, limit, "Time limit", self.time_limit, "T", tip)
        guard, prior_map = side.cut_top(ROW).grid(2)
        self.guard = toggle(ui, guard, "Guard", self.guard, "G", GUARD_TIP)
        self.prior_map = toggle(ui, prior_map, "Given map", self.prior_map, "I", PRIOR_MAP_TIP)

    def _named(self) -> dict[str, str]:
        members = ",".join(member.name for member in self.scene.drive.ensemble.members)
        return {name: name for name in self.drivers} | {f"by {rule}": f"{rule}:{members}" for rule in self.rules}

    def _read(self) -> tuple[list[Driver], str, int, int]:
        if not (self._named() and self.maps):
            raise UserError("tick at least one driver and one map.")
        drivers = [self.shell.library.driver(name) for name in self._named().values()]
        episodes = int(typed_number("Episodes", self.episodes, whole=True))
        if episodes * len(self.maps) > MOST_EPISODES:
            raise UserError(
                f"the window compares up to {MOST_EPISODES:,} episodes in all. The command line takes more."
            )
        seed = int(typed_number("Seed", self.seed, whole=True))
        return drivers, "explore" if drivers[0].explores else "goal", episodes, seed

    def question(self) -> Question:
        (drivers, task, episodes, seed), library = self._read(), self.shell.library
        rules: dict[str, Any] = {
            "task": task,
            "guard": self.guard,
            "prior_map": self.prior_map,
            "time_limit": typed_number("Time limit", self.time_limit) if self.time_limit.strip() else None,
            "walkers": self.walkers,
            "people": self.people,
            "faults": list(self.faults),
        }
        maps = [(source, library.scale_of(source)) for source in (library.maps().get(name, name) for name in self.maps)]
        chosen = self.scene.choices.robot
        if chosen and any(misfit(driver, load_robot(chosen)) for driver in drivers):  # they bring their own
            chosen = ""
        chosen = chosen or ("" if preferred_robot(drivers) else USUAL_ROBOT)
        options = rules | {"episodes": episodes, "seed": seed, "robot": chosen or None}
        command = self._command(maps, options)
        robot = robot_for(drivers, chosen or None, task)
        return Question(
            drivers=self._named(), maps=maps, robot=robot, episodes=episodes, seed=seed, rules=rules, command=command
        )

    def _command(self, maps: list[tuple[str, float | None]], options: dict[str, Any]) -> str:
        options["scale"] = next((scale for _, scale in maps if scale), None)
        words = ["quorumnav", "evaluate", *self._named().values()]
        words += [f"--map={source}" for source, _ in maps] + [f"--fault={fault}" for fault in options.pop("faults")]
        words += ["--no-guard"] * (not options.pop("guard")) + ["--with-map"] * options.pop("prior_map")
        words += [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]
        return shlex.join([*words, *(f"--plugin={path}" for path in LOADED)])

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
