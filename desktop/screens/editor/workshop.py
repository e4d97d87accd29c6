"""Edits a robot, beside a picture of its footprint and its lidar."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from assets import COLOURS
from core.errors import UserError
from core.files import check_name, user_folder, write_atomically
from core.settings import convert, to_toml
from core.ticks import round_length
from desktop.dialogs import Confirm, Prompt
from desktop.scene import Scene
from desktop.shell import Shell
from desktop.theme import SMALL, points, px
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, scrolling
from desktop.widgets.menu import menu
from desktop.widgets.settings import as_value, edit_settings
from desktop.widgets.ui import Ui
from robot.facts import narrowest_door
from robot.model import BUNDLED_ROBOTS, VERSION, Robot, load_robot
from robot.motion import stopping_distance
from simulator import drawing

GROUPS = {
    "Body": {
        "radius": "In metres, if the robot is round.",
        "footprint": "Or its corners in order, as x y x y …, in metres ahead and to the left.",
        "control_rate": "Decisions a second.",
    },
    "Drive": {
        "drive.speed": "Its fastest backwards (0 or less) and forwards, in m/s.",
        "drive.turn_rate": "In radians a second.",
        "drive.acceleration": "In m/s². It brakes as hard.",
        "drive.turn_acceleration": "In radians a second, each second.",
        "drive.latency": "Seconds from a scan to the wheels.",
        "drive.wheel_separation": "In metres. If given, the top speed holds for each wheel.",
    },
    "Lidar": {
        "lidar.beams": "How many a scan has.",
        "lidar.field_of_view": "In degrees.",
        "lidar.min_range": "In metres.",
        "lidar.max_range": "In metres.",
        "lidar.noise": "The standard deviation of a range, in metres.",
        "lidar.mount": "Metres ahead, metres to the left, and degrees to the left.",
    },
}


def settings_of(robot: Robot) -> dict[str, Any]:
    tables = {"": robot, "drive": robot.drive, "lidar": robot.lidar}
    places = {path: path.rpartition(".")[::2] for group in GROUPS.values() for path in group}
    values = {path: getattr(tables[table], name) for path, (table, name) in places.items() if tables[table]}
    values["radius"] *= not robot.footprint
    return values | {"footprint": robot.footprint or (), "lidar.mount": robot.lidar.mount or (0, 0, 0)}


def edited(robot: Robot, edits: dict[str, str]) -> Robot:
    """Actions that were spread over the old limits are spread over the new."""
    table, usual = msgspec.to_builtins(robot), settings_of(robot)
    for path in edits.keys() & usual.keys():
        section, _, name = path.rpartition(".")
        (table[section] if section else table)[name] = as_value(path, edits[path], usual[path])
    if "footprint" in edits:
        if len(numbers := table["footprint"]) % 2:
            raise UserError("Footprint: each corner needs an x and a y.")
        table["footprint"] = [numbers[i : i + 2] for i in range(0, len(numbers), 2)] or None
    elif "radius" in edits:
        table["footprint"] = None
    if table["footprint"]:
        table["radius"] = 0
    if robot.drive and robot.actions == robot.drive.spread(robot.control_rate):
        table["actions"] = []
    return convert(table | {"version": VERSION}, Robot)


class Workshop:
    """The robot that is begun with, and the edits to it, are among the preferences, so that they are not lost."""

    def __init__(self, shell: Shell, scene: Scene) -> None:
        self.shell, self.scene = shell, scene
        source, edits = shell.preferences.robot_draft
        self._begin(*((source, edits) if source in shell.library.robots().values() else ("kobuki", {})))

    def _begin(self, source: str, edits: dict[str, str]) -> None:
        self.base = self.robot = load_robot(BUNDLED_ROBOTS.get(source, source))
        self.source, self.edits, self.fault = source, edits, ""
        self.shell.preferences.robot_draft = (source, edits)
        self._checked: dict[str, str] = {}

    def draw(self, ui: Ui, side: Box, box: Box) -> None:
        library = self.shell.library
        if name := menu(ui, side.cut_top(ROW), "Begin with", Path(self.source).name, library.robot_groups, "B"):
            self._begin(library.robots()[name], {})
        with scrolling(ui, ui.panel(box), "robot") as column:
            for title, helps in GROUPS.items():
                ui.heading(column, title)
                edit_settings(ui, column, helps, settings_of(self.base), self.edits)
                if title == "Drive" and not self.base.drive:
                    ui.paragraph(
                        column, "This robot changes speed at once. Begin with another to set a drive's limits."
                    )
        if self._checked != self.edits:
            self._checked = dict(self.edits)
            try:
                self.robot, self.fault = edited(self.base, self.edits), ""
            except UserError as error:
                self.fault = str(error)
        if button(ui, side.cut_bottom(36), "Save and drive it", "Ctrl+S", lit=True, enabled=not self.fault):
            words = f"A name, to keep it in {user_folder() / 'robots'}."
            self.shell.dialog = Prompt("Save the robot", words, "Name", "my-robot", "Save", self._save)
        self._draw_picture(ui, side.cut_top(points(side.w), 8))
        robot = self.robot
        facts = (
            f"It turns in a circle of {2 * robot.radius:.2f} m, passes a door of {narrowest_door(robot):.2f} m, "
            f"and stops within {stopping_distance(robot):.2f} m."
        )
        ui.paragraph(side, self.fault or facts, COLOURS.bad if self.fault else COLOURS.text, 13)

    def _draw_picture(self, ui: Ui, box: Box) -> None:
        """From above, with straight ahead up the screen."""
        robot, surface, pose = self.robot, ui.surface.subsurface(box.clip(ui.surface.get_rect())), (0, 0, math.pi / 2)
        reach = 2.2 * robot.radius + math.hypot(*robot.lidar.pose[:2])
        camera = drawing.Camera(0, 0, box.w / 2.3 / reach, surface.get_size())
        surface.fill(COLOURS.floor)
        drawing.draw_fan(surface, camera, pose, np.full(robot.lidar.beams, 2.2 * robot.radius), robot.lidar)
        drawing.draw_disc(surface, camera, pose, robot.radius, COLOURS.faint, 1)
        drawing.draw_robot(surface, camera, pose, robot)
        metres, foot = round_length(reach / 2), box.inset(8).cut_bottom(12)
        ui.surface.fill(COLOURS.muted, (foot.x, foot.centery, metres * camera.zoom, px(2)))
        ui.text(foot.move(metres * camera.zoom + px(6), 0), f"{metres:g} m", COLOURS.muted, 11)
        ui.text(box.inset(8, 4).cut_top(14), f"The lidar sees {robot.lidar.field_of_view:g}°", COLOURS.muted, SMALL)

    def _save(self, name: str) -> None:
        check_name(name)
        path = user_folder() / "robots" / f"{name.removesuffix('.toml')}.toml"

        def write() -> None:
            table = msgspec.to_builtins(self.robot) | {"name": path.stem}
            if (drive := self.robot.drive) and self.robot.actions == drive.spread(self.robot.control_rate):
                del table["actions"]
            write_atomically(path, to_toml(table | {"radius": None} if self.robot.footprint else table, Robot))
            self._begin(str(path), {})
            self.scene.set_robot(str(path))

        if path.exists():
            self.shell.dialog = Confirm("Replace the file?", f"{path} already exists.", "Replace", write)
        else:
            write()
