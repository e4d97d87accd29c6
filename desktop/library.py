"""The user's runs, and the maps, robots and drivers on offer."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from agents.agent import AgentDriver, bundled_agents, runs_folder
from agents.classical import CLASSICAL
from agents.method import seed_folder
from agents.training import storage
from agents.training.plan import Plan
from agents.training.run import Run, Snapshot
from core.errors import UserError, blame
from core.files import check_name, claim, user_folder
from core.names import BUNDLED, distinct_labels
from desktop.jobs import Jobs, Turns
from desktop.preferences import Preferences
from ensemble.catalogue import bundled_names, driver_names, find_driver, saved_ensembles
from maps import BUNDLED_MAPS
from robot.driver import Driver, everyone
from robot.footprint import Girth
from robot.model import BUNDLED_ROBOTS
from simulator.worlds.formats import built_in_first, load_map
from simulator.worlds.generators.families import FAMILIES
from simulator.worlds.map_sets import MapSet, load_map_sets
from simulator.worlds.world import World


class Library:
    """Attributes:
    runs: by name, newest first. Each has a folder of that name, so closing the window loses none.
    choices: each gives a list of drivers' names that a screen holds, which must follow a renaming.
    """

    def __init__(self, jobs: Jobs, preferences: Preferences, tell: Callable[[str], None]) -> None:
        self._jobs, self._preferences, self._tell = jobs, preferences, tell
        self.runs: dict[str, Run] = {}
        self.choices: list[Callable[[], list[str]]] = []
        self._working: set[Run] = set()
        self._turns = Turns()
        plans = [*runs_folder().glob(f"*/{storage.PLAN}"), *runs_folder().glob(f"*/seed-*/{storage.PLAN}")]
        for plan in sorted(plans, key=lambda path: -path.stat().st_mtime):
            try:
                name = plan.parent.relative_to(runs_folder()).as_posix()
                self.runs[name + " (yours)" * (name.lower() in bundled_names())] = Run.reopen(plan.parent)
            except UserError as error:
                tell(str(error))

    def maps(self) -> dict[str, str]:
        """What to load, by the name that menus show."""
        own = [
            *filter(os.path.exists, self._preferences.recent_maps),
            *map(str, sorted(user_folder().glob("maps/*.toml"))),
        ]
        sources = list(dict.fromkeys([*BUNDLED_MAPS, *(f"{family}:1" for family in FAMILIES), *own]))
        return dict(zip(distinct_labels([*map(self.map_label, sources)], sources), sources, strict=True))

    def remember_map(self, path: str) -> None:
        recent = self._preferences.recent_maps
        recent[:] = list(dict.fromkeys([path, *recent]))[:12]

    def remember_robot(self, path: Path) -> None:
        self._preferences.robots[:] = list(dict.fromkeys([str(path), *self._preferences.robots]))[:8]

    def scale_of(self, source: str) -> float | None:
        return self._preferences.scales.get(source)

    def world(self, source: str | World) -> World:
        return source if isinstance(source, World) else load_map(built_in_first(source), self.scale_of(source))

    def map_set(self, label: str, girth: Girth) -> MapSet:
        """What a name from `maps`, or a suite's, stands for."""
        source = self.maps().get(label, label)
        return load_map_sets([built_in_first(source)], girth, self.scale_of(source))[0]

    def map_label(self, source: str) -> str:
        """A file is shown with its folder, since many are called map.yaml."""
        return "/".join(Path(source).parts[-2:])

    def robots(self) -> dict[str, str]:
        own = [*self._preferences.robots, *map(str, sorted(user_folder().glob("robots/*.toml")))]
        sources = [*BUNDLED_ROBOTS, *filter(os.path.exists, dict.fromkeys(own))]
        return dict(zip(distinct_labels([Path(source).name for source in sources], sources), sources, strict=True))

    def map_groups(self) -> dict[str, list[str]]:
        sources = self.maps()
        return {
            "Yours": [name for name, source in sources.items() if Path(source).is_absolute()],
            "Bundled": [name for name, source in sources.items() if source in BUNDLED_MAPS],
            "Generated": list(sources),
        }

    def robot_groups(self) -> dict[str, list[str]]:
        sources = self.robots()
        return {"Yours": [name for name in sources if sources[name] not in BUNDLED_ROBOTS], "Bundled": list(sources)}

    def drivers(self, suits: Callable[[Driver], bool] = lambda driver: True) -> dict[str, list[str]]:
        """The names of those that open and that `suits` accepts, in groups."""

        def works(name: str) -> bool:
            try:
                return suits(self.driver(name))
            except Exception:  # a user's own class may raise anything, and says what when it is named
                return False

        ensembles, agents = saved_ensembles(), bundled_agents()
        names = [*filter(works, dict.fromkeys([*self.runs, *driver_names()]))]
        return {
            "Yours": [name for name in names if name not in bundled_names()],
            "Ensembles": [name for name in names if name in ensembles],
            "Trained agents": [name for name in names if name in agents],
            "Classical drivers": [name for name in names if name in CLASSICAL],
        }

    def driver(self, name: str) -> Driver:
        """A new driver. One from a run has the run's weights as they are now."""
        if name not in self.runs:
            driver = find_driver(BUNDLED * (name.lower() in bundled_names()) + name, near=None)
            self.refresh(driver)
            return driver
        if (agent := self.runs[name].snapshot.agent) is None:
            raise UserError(f"'{name}' is still starting. Try again in a moment.")
        return AgentDriver(agent, name)

    def source_of(self, name: str) -> str:
        """What `load_agent` needs to find a driver of this name."""
        return str(self.runs[name].folder) if name in self.runs else BUNDLED * (name in bundled_agents()) + name

    def refresh(self, driver: Driver) -> None:
        """Give a driver, or its members, the newest weights of the runs that they came from."""
        for member in everyone(driver):
            run = self.runs.get(member.name)
            if not (isinstance(member, AgentDriver) and run and (agent := run.snapshot.agent)):
                continue
            old = member.agent
            is_later = agent is not old and agent.identity == old.identity
            if is_later and old.folder and old.folder.resolve() == run.folder.resolve():  # and not a copy's
                member.adopt(agent)

    def seconds_left(self, run: Run) -> float:
        """A run's own clock stands while it waits for its turn."""
        own = run.snapshot.seconds_left
        rivals = [
            min(one.snapshot.seconds_left, own) for one in list(self._working) if one.snapshot.state == "training"
        ]
        return max(sum(rivals) / self._turns.width, own)

    def is_working(self, run: Run) -> bool:
        return run in self._working

    def start(self, plan: Plan, stem: str, seeds: int = 1) -> str:
        """Begin a new run, or a method of several. Returns the first one's name."""
        folder, number = runs_folder() / stem, 1
        while folder.exists() or folder.name in self.runs:  # a run whose folder has gone keeps its name in the list
            folder = runs_folder() / f"{stem}-{(number := number + 1)}"
        begun = {}
        for seed in range(plan.seed, plan.seed + seeds):
            with blame(place := seed_folder(folder, seed) if seeds > 1 else folder):
                place.mkdir(parents=True)
            begun[place.relative_to(runs_folder()).as_posix()] = Run(replace(plan, seed=seed), place)
        self.runs = begun | self.runs
        for name in begun:
            self.resume(name)
        return next(iter(begun))

    def resume(self, name: str) -> None:
        run = self.runs[name]
        self._working.add(run)
        run.turn = self._turns

        def train(_: object) -> Snapshot:
            try:
                return run.train()
            finally:
                self._working.discard(run)

        def report(end: Snapshot) -> None:
            for line in filter(None, [*end.notices, end.warning]):
                self._tell(f"{name}: {line}")

        self._jobs.start("", train, report)

    def rename(self, old: str, new: str) -> None:
        check_name(new)
        if new == old:
            return
        target, run = runs_folder() / new, self.runs[old]
        if target.exists() or new.lower() in driver_names():
            raise UserError(f"there is already a driver named '{new}'. Choose another name.")
        self._require_idle(run)
        with blame(target):
            run.folder = run.folder.rename(target)
        run.replan(run.plan)
        self.runs = {new if name == old else name: other for name, other in self.runs.items()}
        for names in (get() for get in self.choices):
            names[:] = [new if name == old else name for name in names]

    def delete(self, name: str) -> None:
        run = self.runs[name]
        if run.folder.exists():
            self._require_idle(run)
            with blame(run.folder):
                shutil.rmtree(run.folder)
        del self.runs[name]

    def _require_idle(self, run: Run) -> None:
        """Refuse if another copy of the app is training it, or its folder no longer holds it."""
        run.refuse_moved_folder()
        with claim(run.folder):
            pass

    def stop_all(self) -> None:
        for run in list(self._working):
            run.stop()
