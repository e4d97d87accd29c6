"""Watch: one robot drives, while the user changes its map, its driver and its rule."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.agent import Agent, AgentDriver, misfit
from desktop.jobs import Job
from desktop.launch import Request
from desktop.opening import ask_for_scale
from desktop.scene import Choices, build_drive
from desktop.screens.arena import Arena
from desktop.screens.screen import SIDE, Screen
from desktop.screens.watch_panel import draw_panel
from desktop.widgets.box import Box
from desktop.widgets.menu import toggled
from desktop.widgets.ui import Ui
from ensemble.catalogue import driver_names, load_driver
from ensemble.ensemble import as_ensemble
from experiments.live import LiveDrive
from simulator.driver import everyone
from simulator.errors import NeedsScaleError, UserError
from simulator.files import unused_path, user_folder, write_atomically
from simulator.formats import locate, native
from simulator.layout import Layout
from simulator.robot import load_robot
from simulator.world import World

if TYPE_CHECKING:
    from desktop.app import App


class WatchScreen(Screen):
    title = "Watch"
    purpose = (
        "Watch a driver, or an ensemble of them, find its way to the goal. Each member's choice is an arc in its own "
        "colour, and the one that won lies on a white band. Change the rule or the guard at any moment. Click the "
        "map to move the goal, drag to place and aim the robot, or take over with the arrow keys. Drop a map of your "
        "own on the window. Tinted floor is cut off: click it to make it the floor, or its wall to open a door."
    )

    drive: LiveDrive

    def __init__(self, app: "App", request: Request) -> None:
        super().__init__(app)
        saved = app.preferences
        given: dict[str, Any] = {
            name: value for name in ("map", "driver", "robot", "walkers") if (value := getattr(request, name))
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
            given["driver"] = "mapper" if self._misfit("quorum", request.robot) else "quorum"
        remembered = Choices(saved.map, saved.driver, "" if request.driver else saved.robot, saved.guard)
        self.arena = Arena(app)
        self._loading: Job | None = None
        self._mended: set[Path] = set()  # the files that `mend` has made, and may write again
        choices = replace(Choices() if request.screenshot else remembered, **given)
        try:
            drive = build_drive(choices, app.library)
        except NeedsScaleError as error:
            if request.screenshot:
                raise
            ask_for_scale(app, str(choices.map), error)
            drive = build_drive(choices := replace(Choices(**given), map=Choices.map), app.library)
        except UserError as error:  # what was remembered may have gone; what was asked for must be right
            drive = build_drive(choices := Choices(**given), app.library)
            app.warn(str(error))
        self._wanted = choices  # what the latest job is loading
        self._begin(choices, drive)

    @property
    def moving(self) -> bool:
        return not self.arena.paused

    def _begin(self, choices: Choices, drive: LiveDrive) -> None:
        is_new = not hasattr(self, "drive") or self.drive.layout.world is not drive.layout.world
        self.choices, self.drive = choices, drive
        self.arena.show(drive)
        crowd = drive.simulation.course.walkers_missing(drive.simulation.state)
        for remark in filter(None, [*drive.layout.world.notes * is_new, crowd]):
            self.app.tell(remark)
        if isinstance(choices.map, str) and Path(choices.map).is_file():
            self.app.library.remember_map(choices.map)

    def change(self, **changes: Any) -> None:
        """Build a new drive in the background. The old one goes on if that fails."""
        app, loading = self.app, self._loading in self.app.jobs.running
        choices = self._wanted = replace(self._wanted if loading else self.choices, **changes)
        layout = self.drive.layout if "map" not in changes and choices.map == self.choices.map else None

        def build(_: Job) -> LiveDrive | NeedsScaleError:
            try:
                return build_drive(choices, app.library, layout)
            except NeedsScaleError as error:
                return error
            except UserError:
                app.preferences.scales.pop(
                    str(choices.map) if layout is None else "", None
                )  # so that it is asked for again
                raise

        def show(built: LiveDrive | NeedsScaleError) -> None:
            self._begin(choices, built) if isinstance(built, LiveDrive) else ask_for_scale(app, str(choices.map), built)

        self._loading, app.screen = app.jobs.start("Opening", build, show, replaces=self._loading), self

    def mend(self, cure: Callable[[World], World], done: str) -> None:
        """Change the map, as a copy among the user's own, so that the original stays and the change lasts."""
        if self._loading in self.app.jobs.running:
            return
        world, path = self.drive.layout.world, Path(str(self.choices.map))
        if path not in self._mended:
            stem = re.sub(r"[^\w -]", "-", world.name)[:50].removesuffix("-edited")
            path = unused_path(user_folder() / "maps", f"{stem}-edited", ".toml")

        def save(_: Job) -> None:
            mended = replace(cure(world), name=path.stem)
            Layout(mended, self.drive.robot.radius).routes(True)  # a map that cannot be driven is not kept
            write_atomically(path, native.to_text(mended))

        def show(_: None) -> None:
            self._mended.add(path)
            self.app.tell(f"{done} The changed map is saved as {path}")
            self.change(map=str(path))

        self._loading = self.app.jobs.start("Changing the map", save, show)

    def rename_member(self, old: str, new: str, agent: Agent) -> None:
        """Follow a run that has been renamed."""
        ensemble = self.drive.ensemble
        for member in everyone(ensemble):
            if member.name == old and isinstance(member, AgentDriver) and member.agent.identity == agent.identity:
                member.name = new
                member.adopt(agent)
        typed = re.sub(rf"(^|[:,]){re.escape(old)}(?=,|$)", lambda match: match[1] + new, self.choices.driver)
        self.choices = replace(self.choices, driver=typed)

    def _misfit(self, driver: str, robot: str) -> str | None:
        made_for = (member.robot for member in everyone(self.app.library.driver(driver)))
        return next(filter(None, (misfit(trained, load_robot(robot)) for trained in made_for if trained)), None)

    def set_robot(self, robot: str) -> None:
        """If the driver cannot drive it, a classical one takes over."""
        driver = self.choices.driver
        if reason := self._misfit(driver, robot):
            fallback = "frontier" if self.drive.simulation.explores else "mapper"
            self.app.tell(
                f"'{driver}' cannot drive this robot: {reason}. So {fallback} drives it. Train here makes an agent "
                "for it."
            )
            driver = fallback
        self.change(robot=robot, driver=driver)

    def set_driver(self, name: str) -> None:
        """Hand over in mid-episode, unless the new driver needs another robot or task."""
        ensemble, drive = as_ensemble(self.app.library.driver(name)), self.drive
        if ensemble.robot and misfit(ensemble.robot, drive.robot):
            self.change(driver=name, robot="")
        elif ensemble.explores != drive.simulation.explores or self._loading in self.app.jobs.running:
            self.change(driver=name)
        else:
            drive.set_ensemble(ensemble)
            self.choices, drive.manual, self.app.screen = replace(self.choices, driver=name), False, self

    def toggle_member(self, name: str) -> None:
        members = {member.name: member for member in self.drive.ensemble.members}
        if not (names := toggled(list(members), name)):
            raise UserError("an ensemble needs at least one member.")
        self.drive.set_members([members.get(other) or self.app.library.driver(other) for other in names])
        self.choices = replace(self.choices, driver=self.drive.ensemble.name)

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        self.app.library.refresh(self.drive.ensemble)
        side = ui.panel(box.cut_right(SIDE + 20, 8), 10)
        with self.app.surviving():
            self.arena.draw(ui, box, seconds)
        draw_panel(ui, side, self)

    def close(self) -> None:
        saved, choices = self.app.preferences, self.choices
        saved.map = choices.map if isinstance(choices.map, str) else saved.map
        saved.driver, saved.robot, saved.guard = choices.driver, choices.robot, choices.guard
