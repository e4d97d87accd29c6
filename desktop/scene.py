"""What the user has chosen to watch, and the live drive that it makes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from agents.agent import Agent, AgentDriver
from core.errors import NeedsScaleError, UserError
from core.files import check_name, unused_path, user_folder, write_atomically
from desktop.dialogs import Prompt
from desktop.jobs import Job
from desktop.library import Library
from desktop.request import Request
from desktop.shell import Shell
from desktop.widgets.menu import toggled
from desktop.widgets.numbers import typed_number
from ensemble.catalogue import driver_names, ensembles_folder, load_driver
from ensemble.ensemble import as_ensemble
from ensemble.saving import save_ensemble
from experiments.evaluation import robot_for
from experiments.interactive.live import LiveDrive
from experiments.interactive.replay import Replay
from robot.driver import Driver, everyone, preferred_robot
from robot.model import Robot, load_robot
from simulator.rules import Rules
from simulator.worlds.formats import locate, native
from simulator.worlds.layout import Layout
from simulator.worlds.recordings import ground_under, load_recording
from simulator.worlds.world import Fault, Region, World

USUAL_ROBOT = "bundled:kobuki"
THESIS: dict[str, Any] = {
    "map": "warehouse",
    "robot": "",
    "guard": False,
    "walkers": 0,
    "recording": None,
    "faults": (),
}
THESIS_WORDS = "This is Orellana's experiment: three agents with raw scans and no guard, on a map that they never saw."


@dataclass(frozen=True)
class Choices:
    map: str | World = "office"
    driver: str = "quorum"
    robot: str = ""  # empty: whichever the driver was made for, or else USUAL_ROBOT
    guard: bool = True
    camera: bool = True
    prior_map: bool = False
    walkers: int = 0
    people: str | None = None  # the map's own kind
    recording: str | None = None
    faults: tuple[Fault, ...] = ()

    def robot_for(self, drivers: Sequence[Driver], task: str = "goal") -> Robot:
        return robot_for(drivers, self.robot or preferred_robot(drivers) or USUAL_ROBOT, task)


def misfit(driver: Driver, robot: Robot) -> str | None:
    for member in everyone(driver):
        if isinstance(member, AgentDriver):
            if reason := member.agent.card.misfit(robot):
                return reason
        elif not (member.members or member.any_robot or member.robot == robot):
            return "it was made for another"
    return None


def can_drive(driver: Driver, robot: Robot, task: str) -> bool:
    return not misfit(driver, robot) and all(one.task in (None, task) for one in everyone(driver))


def _ready(layout: Layout) -> Layout:
    _ = layout.roadmap, layout.floor.has_unused and layout.floor.zones  # the first frame needs them
    return layout


def build_drive(choices: Choices, library: Library, layout: Layout | None = None) -> LiveDrive:
    """Slow on a large map, so not for the window's thread. `layout` spares loading the map again."""
    ensemble = as_ensemble(library.driver(choices.driver))
    task: Literal["goal", "explore"] = "explore" if ensemble.explores else "goal"
    robot = choices.robot_for([ensemble], task)
    if layout is None or layout.girth != robot.girth:
        layout = Layout(layout.world if layout else library.world(choices.map), robot.girth)
    rules = Rules(
        task=task,
        reward="thesis",
        guard=choices.guard,
        camera=choices.camera,
        prior_map=choices.prior_map,
        walkers=choices.walkers if choices.walkers and layout.walker_map.parts.any() else 0,
        people=choices.people,
        recording=choices.recording,
        faults=choices.faults,
    )
    return LiveDrive(_ready(layout), robot, ensemble, rules)


class Scene:
    """The one live drive, which several screens read and change.

    Attributes:
        come_forward: brings the screen that shows the drive to the front.
        open_bag: plays a ROS recording to its driver.
        placings: how often the user has moved the goal or the robot.
    """

    drive: LiveDrive

    def __init__(self, shell: Shell, request: Request) -> None:
        self.shell = shell
        self.come_forward: Callable[[], None] = lambda: None
        self.open_bag: Callable[[Path], None] = lambda path: None
        saved = shell.preferences
        given: dict[str, Any] = {
            name: value
            for name in ("map", "driver", "robot", "walkers", "people", "recording")
            if (value := getattr(request, name)) not in (None, "")
        }
        if request.map:  # from here on, a name means the same from any folder
            given["map"] = found if isinstance(found := locate(request.map), str) else str(found.resolve())
        if request.driver:
            load_driver(request.driver)
            if (folder := Path(request.driver).expanduser()).exists() and request.driver.lower() not in driver_names():
                given["driver"] = str(folder.resolve())
        if request.scale is not None:
            saved.scales[given.get("map", "")] = request.scale
        if request.robot and not request.driver:
            given["driver"] = "quorum"
        remembered = Choices(
            saved.map, saved.driver, "" if request.driver else saved.robot, saved.guard, walkers=saved.walkers
        )
        self.placings = 0
        self._loading: Job | None = None
        self._mended: set[Path] = set()  # the files that `mend` has made, and may write again
        choices = Choices() if request.screenshot else remembered
        if given.get("driver", choices.driver) == "thesis":
            choices = replace(choices, **THESIS)
        choices = replace(choices, **given)
        try:
            drive = build_drive(choices, shell.library)
        except NeedsScaleError as error:
            if request.screenshot:
                raise
            self._ask_for_scale(str(choices.map), error)
            drive = build_drive(choices := replace(Choices(**given), map=Choices.map), shell.library)
        except UserError as error:  # what was remembered may have gone; what was asked for must be right
            drive = build_drive(choices := Choices(**given), shell.library)
            shell.warn(str(error))
        self._wanted = choices  # what the latest job is loading
        self._begin(choices, drive)

    def _begin(self, choices: Choices, drive: LiveDrive) -> None:
        is_new = not hasattr(self, "drive") or self.drive.layout.world is not drive.layout.world
        self.choices, self.drive = choices, drive
        crowd = drive.simulation.packed.walkers_missing(drive.simulation.state)
        if choices.walkers and not drive.simulation.packed.rules.walkers:
            crowd = "There is no room for walkers on this map."
        for remark in filter(None, [*drive.layout.world.notes * is_new, crowd]):
            self.shell.tell(remark)
        if isinstance(choices.map, str) and Path(choices.map).is_file():
            self.shell.library.remember_map(choices.map)

    def change(self, **changes: Any) -> None:
        """Build a new drive in the background. The old one goes on if that fails."""
        shell, loading = self.shell, self._loading in self.shell.jobs.running
        if isinstance(self.choices.map, World) and "map" in changes:  # a crowd leaves with the ground made for it
            changes.setdefault("recording", None)
        choices = self._wanted = replace(self._wanted if loading else self.choices, **changes)
        layout = self.drive.layout if "map" not in changes and choices.map == self.choices.map else None

        def build(_: Job) -> LiveDrive | NeedsScaleError:
            try:
                return build_drive(choices, shell.library, layout)
            except NeedsScaleError as error:
                return error
            except UserError:
                shell.preferences.scales.pop(
                    str(choices.map) if layout is None else "", None
                )  # so that it is asked for again
                raise

        def show(built: LiveDrive | NeedsScaleError) -> None:
            self._begin(choices, built) if isinstance(built, LiveDrive) else self._ask_for_scale(
                str(choices.map), built
            )

        self._loading = shell.jobs.start("Opening", build, show, replaces=self._loading)
        self.come_forward()

    def place(self, pose: tuple[float, float, float], goal: Region) -> None:
        self.drive.place(pose, goal)
        self.placings += 1

    def take_over(self, replay: Replay, moment: int) -> None:
        """Hand the user the controls at a moment of a replay. Its map, robot and people come onto the screen."""
        rules, library, name = replay.rules, self.shell.library, self.choices.driver
        assert rules
        if not can_drive(library.driver(name), replay.robot, rules.task):
            name = "explorers" if rules.task == "explore" else "quorum"
        hazards = {key: getattr(rules, key) for key in ("walkers", "people", "recording", "faults", "camera")}
        hazards |= {"prior_map": bool(rules.prior_map), "guard": bool(replay.states[moment]["guarded"])}
        choices = replace(self.choices, driver=name, **hazards)
        if replay.world is not self.drive.layout.world:
            choices = replace(choices, map=replay.world)
        if replay.robot != self.drive.robot:
            named = (source for source in library.robots().values() if load_robot(source) == replay.robot)
            choices = replace(choices, robot=next(named, ""))

        def build(_: Job) -> LiveDrive:
            layout, ensemble = Layout(replay.world, replay.robot.girth), as_ensemble(library.driver(name))
            drive = LiveDrive(_ready(layout), replay.robot, ensemble, structs.replace(rules, guard=choices.guard))
            drive.resume(replay, moment)
            drive.manual = True
            return drive

        self._loading = self.shell.jobs.start("Opening", build, partial(self._begin, choices), replaces=self._loading)
        self._wanted = choices
        self.come_forward()

    def save_as(self, name: str) -> None:
        """Keep the ensemble on show among the user's own."""
        check_name(name)
        path = ensembles_folder() / f"{name}.toml"
        if path.exists() or name.lower() in [other.lower() for other in driver_names()]:
            raise UserError(f"there is already a driver named '{name}'. Choose another name.")
        save_ensemble(self.drive.ensemble, path)
        self.drive.ensemble.name, self.choices = name, replace(self.choices, driver=name)
        self.shell.tell(f"'{name}' is saved, and is now in every list of drivers.")

    def play(self, path: Path) -> None:
        """Show a recorded crowd, on open ground."""

        def show(ground: World) -> None:
            self.change(map=ground, recording=str(path))

        self.shell.jobs.start("Opening", lambda _: ground_under(load_recording(path), path.stem), show)

    def mend(self, cure: Callable[[World], World], done: str) -> None:
        """Change the map, as a copy among the user's own, so that the original stays and the change lasts."""
        if self._loading in self.shell.jobs.running:
            return
        world, path = self.drive.layout.world, Path(str(self.choices.map))
        if path not in self._mended:
            stem = re.sub(r"[^\w -]", "-", world.name)[:50].removesuffix("-edited")
            path = unused_path(user_folder() / "maps", f"{stem}-edited", ".toml")

        def save(_: Job) -> None:
            mended = replace(cure(world), name=path.stem)
            Layout(mended, self.drive.robot.girth).routes(True)  # a map that cannot be driven is not kept
            write_atomically(path, native.to_text(mended))

        def show(_: None) -> None:
            self._mended.add(path)
            self.shell.tell(f"{done} The changed map is saved as {path}")
            self.change(map=str(path))

        self._loading = self.shell.jobs.start("Changing the map", save, show)

    def rename_member(self, old: str, new: str, agent: Agent) -> None:
        """Follow a run that has been renamed."""
        ensemble = self.drive.ensemble
        for member in everyone(ensemble):
            if member.name == old and isinstance(member, AgentDriver) and member.agent.identity == agent.identity:
                member.name = new
                member.adopt(agent)
        typed = re.sub(rf"(^|[:,]){re.escape(old)}(?=,|$)", lambda match: match[1] + new, self.choices.driver)
        self.choices = replace(self.choices, driver=typed)

    def set_robot(self, robot: str) -> None:
        """If the driver cannot drive it, a bundled ensemble takes over."""
        driver = self.choices.driver
        if reason := misfit(self.shell.library.driver(driver), load_robot(robot)):
            fallback = "explorers" if self.drive.simulation.explores else "quorum"
            self.shell.tell(
                f"'{driver}' cannot drive this robot: {reason}. So {fallback} drives it. Train here makes an agent "
                "for it."
            )
            driver = fallback
        self.change(robot=robot, driver=driver)

    @property
    def _shows_thesis(self) -> bool:
        """Whether the thesis's experiment is on. Its lack of a guard must not outlast it."""
        return not self.drive.guarded and all(one.name.startswith("thesis-") for one in self.drive.ensemble.members)

    def set_driver(self, name: str) -> None:
        """Hand over in mid-episode, unless the new driver needs another robot or task."""
        ensemble, drive = as_ensemble(self.shell.library.driver(name)), self.drive
        if name == "thesis":
            self.change(driver=name, **THESIS)
            self.shell.tell(THESIS_WORDS)
        elif self._shows_thesis:
            self.change(driver=name, robot="", guard=True)
        elif misfit(ensemble, drive.robot):
            self.change(driver=name, robot="")
        elif ensemble.explores != drive.simulation.explores or self._loading in self.shell.jobs.running:
            self.change(driver=name)
        else:
            drive.set_ensemble(ensemble)
            self.choices, drive.manual = replace(self.choices, driver=name), False
            self.come_forward()

    def toggle_member(self, name: str) -> None:
        members = {member.name: member for member in self.drive.ensemble.members}
        if not (names := toggled(list(members), name)):
            raise UserError("an ensemble needs at least one member.")
        chosen = [members.get(other) or self.shell.library.driver(other) for other in names]
        if any(misfit(member, self.drive.robot) for member in chosen):  # the newcomer brings its own robot
            self.change(driver=self.drive.ensemble.with_members(chosen).name, robot="")
            return
        self.drive.set_members(chosen)
        self.choices = replace(self.choices, driver=self.drive.ensemble.name)
        self.come_forward()

    def remember(self) -> None:
        saved, choices = self.shell.preferences, self.choices
        saved.map = choices.map if isinstance(choices.map, str) else saved.map
        saved.driver, saved.robot, saved.guard = choices.driver, choices.robot, choices.guard or self._shows_thesis
        saved.walkers = choices.walkers

    def _ask_for_scale(self, source: str, error: NeedsScaleError) -> None:
        def open_at(text: str) -> None:
            if not (metres := typed_number("Width", text.lower().removesuffix("m"))):
                raise UserError("Width must be above 0.")
            self.shell.preferences.scales[source] = metres / error.width
            self.change(map=source)

        words = f"{Path(source).name} has no scale of its own. How wide is the whole picture, in metres?"
        self.shell.dialog = Prompt("How large is it?", words, "Width", "20", "Open", open_at)
