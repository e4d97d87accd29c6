"""The user's runs, and the maps, robots and drivers on offer."""

import shutil
from collections.abc import Callable
from pathlib import Path

from agents import storage
from agents.agent import AgentDriver
from agents.run import Run, Snapshot
from agents.settings import Plan
from desktop.jobs import Jobs
from desktop.preferences import Preferences
from ensemble.catalogue import driver_names, load_driver, runs_folder, saved_ensembles
from maps import BUNDLED_MAPS
from simulator.driver import Driver, everyone
from simulator.errors import UserError, blame
from simulator.files import check_name, claim, unused_path, user_folder
from simulator.formats import load_map
from simulator.generator import FAMILIES
from simulator.robot import BUNDLED_ROBOTS
from simulator.venues import Venue, load_venues
from simulator.world import World


class Library:
    """Attributes:
    runs: by name, newest first. Each has a folder of that name, so closing the window loses none.
    """

    def __init__(self, jobs: Jobs, preferences: Preferences, tell: Callable[[str], None]) -> None:
        self._jobs, self._preferences, self._tell = jobs, preferences, tell
        self.runs: dict[str, Run] = {}
        self._working: set[Run] = set()
        for plan in sorted(runs_folder().glob(f"*/{storage.PLAN}"), key=lambda path: -path.stat().st_mtime):
            try:
                self.runs[plan.parent.name] = Run.reopen(plan.parent)
            except UserError as error:
                tell(str(error))

    def maps(self) -> dict[str, str]:
        """What to load, by the name that menus show."""
        own = [*self._preferences.recent_maps, *map(str, sorted(user_folder().glob("maps/*.toml")))]
        return {
            self.map_label(source): source for source in (*BUNDLED_MAPS, *(f"{family}:1" for family in FAMILIES), *own)
        }

    def remember_map(self, path: str) -> None:
        recent = self._preferences.recent_maps
        recent[:] = list(dict.fromkeys([path, *recent]))[:12]

    def scale_of(self, source: str) -> float | None:
        return self._preferences.scales.get(source)

    def world(self, source: str | World) -> World:
        return source if isinstance(source, World) else load_map(source, self.scale_of(source))

    def venue(self, label: str, radius: float) -> Venue:
        """What a name from `maps`, or a suite's, stands for."""
        source = self.maps().get(label, label)
        return load_venues([source], radius, self.scale_of(source))[0]

    def map_label(self, source: str) -> str:
        """A file is shown with its folder, since many are called map.yaml."""
        return "/".join(Path(source).parts[-2:])

    def robots(self) -> dict[str, str]:
        return {name: name for name in BUNDLED_ROBOTS} | {Path(path).name: path for path in self._preferences.robots}

    def drivers(self) -> list[str]:
        return list(dict.fromkeys([*driver_names(), *(name for name, run in self.runs.items() if run.snapshot.agent)]))

    def single_drivers(self) -> list[str]:
        ensembles = saved_ensembles()
        return [name for name in self.drivers() if name not in ensembles]

    def driver(self, name: str) -> Driver:
        """A new driver. One from a run has the run's weights as they are now."""
        if name not in self.runs:
            driver = load_driver(name)
            self.refresh(driver)
            return driver
        if (agent := self.runs[name].snapshot.agent) is None:
            raise UserError(f"'{name}' is still starting. Try again in a moment.")
        return AgentDriver(agent, name)

    def source_of(self, name: str) -> str:
        """What `load_agent` needs to find a driver of this name."""
        return str(self.runs[name].folder) if name in self.runs else name

    def refresh(self, driver: Driver) -> None:
        """Give a driver, or its members, the newest weights of the runs that they came from."""
        for member in everyone(driver):
            agent = self.runs[member.name].snapshot.agent if member.name in self.runs else None
            if (
                isinstance(member, AgentDriver)
                and agent
                and agent is not member.agent
                and agent.card == member.agent.card
            ):
                member.adopt(agent)

    def is_working(self, run: Run) -> bool:
        return run in self._working

    def start(self, plan: Plan, stem: str) -> str:
        """Begin a new run. Returns its name."""
        folder = unused_path(runs_folder(), stem)
        with blame(folder):
            folder.mkdir(parents=True)
        self.runs = {folder.name: Run(plan, folder)} | self.runs
        self.resume(folder.name)
        return folder.name

    def resume(self, name: str) -> None:
        run = self.runs[name]
        self._working.add(run)

        def train(_: object) -> Snapshot:
            try:
                return run.train()
            finally:
                self._working.discard(run)

        self._jobs.start("", train, lambda end: end.warning and self._tell(f"{name}: {end.warning}"))

    def rename(self, old: str, new: str) -> None:
        check_name(new)
        if new == old:
            return
        target, run = runs_folder() / new, self.runs[old]
        if target.exists() or new.lower() in driver_names():
            raise UserError(f"there is already a driver named '{new}'. Choose another name.")
        with claim(run.folder):  # refuses if another copy of the app is training it
            pass
        with blame(target):
            run.folder = run.folder.rename(target)
        self.runs = {new if name == old else name: other for name, other in self.runs.items()}

    def delete(self, name: str) -> None:
        run = self.runs[name]
        with claim(run.folder):  # refuses if another copy of the app is training it
            pass
        with blame(run.folder):
            shutil.rmtree(run.folder)
        del self.runs[name]

    def stop_all(self) -> None:
        for run in list(self._working):
            run.stop()
