"""Editor: draw a map, see at once what cannot be reached, try it and save it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from assets import COLOURS
from core.errors import UserError
from core.files import check_name, user_folder, write_atomically
from core.names import counted
from desktop.dialogs import Confirm, Prompt
from desktop.jobs import Job
from desktop.scene import Scene
from desktop.screens.editor.canvas import SNAP, TOOLS, Canvas
from desktop.screens.editor.drafts import Draft
from desktop.screens.editor.workshop import Workshop
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, labelled, text_field, toggle
from desktop.widgets.menu import menu
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
from simulator.worlds import editing
from simulator.worlds.formats import native
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.layout import Layout
from simulator.worlds.world import Region, World

_NUDGES = {"←": (-1, 0), "→": (1, 0), "↑": (0, 1), "↓": (0, -1)}


def _sides(size: str) -> list[float]:
    sides = [typed_number("Size", side) for side in re.sub("[x×m]", " ", size.lower()).split()]
    if len(sides) != 2 or min(sides) < 1:
        raise UserError("give a width and a height of at least 1 m, as in 12 x 8.")
    return sides


class EditorScreen(Screen):
    title = "Editor"
    purpose = (
        "Draw a map of your own, or describe your robot. Pick a tool and drag on the floor. "
        "A start or goal that the robot cannot use turns "
        "red, with a cross. A map with none gets them drawn for it. Unsaved work comes back at the next launch."
    )

    def __init__(self, shell: Shell, scene: Scene) -> None:
        super().__init__(shell)
        self.scene = scene
        self.history, self.draft = editing.History(editing.blank_world()), Draft()
        with shell.surviving():
            if recovered := self.draft.recover():
                self.history.apply(recovered)
                shell.tell("Your unsaved map is back in the Editor.")
        self.canvas = Canvas(self.history)
        self.family, self.seed, self.path = "rooms", "1", Path()
        self.faults: dict[Region, str] = {}
        self.verdict, self.subject = "", "A map"
        self.workshop: Workshop | None = None
        self._checked: World | None = None
        self._checking: Job | None = None

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side = ui.panel(box.cut_left(SIDE, 8))
        self.subject = chips(ui, side.cut_top(ROW - 2), ("A map", "A robot"), self.subject) or self.subject
        if self.subject == "A robot":
            self.workshop = self.workshop or Workshop(self.shell, self.scene)
            self.workshop.draw(ui, side, box)
            return
        with self.shell.surviving():
            self.canvas.draw(ui, box, self.faults)
        with self.shell.surviving():
            self._draw_tools(ui, side)
            self._draw_sources(ui, side)
            self._draw_outcome(ui, side)
        self._follow_changes()

    def _draw_tools(self, ui: Ui, side: Box) -> None:
        canvas, history = self.canvas, self.history
        for cell, (tool, (key, tip)) in zip(side.cut_top(3 * ROW + 8).grid(3, 3, 4), TOOLS.items(), strict=True):
            if button(ui, cell, tool, key, tip, lit=tool == canvas.tool):
                canvas.tool, canvas.selected = tool, None
        left, right = side.cut_top(ROW).grid(2)
        canvas.snapping = toggle(ui, left, "Snap", canvas.snapping, "N", f"Snap to a grid of {SNAP} m.")
        if (
            button(ui, right, "Delete", "Del", "Delete the selected shape.", enabled=bool(canvas.selected))
            and canvas.selected
        ):
            history.apply(editing.removed(history.world, canvas.selected))
            canvas.selected = None
        ui.shortcuts["Arrows"] = "Nudge the selected shape"
        for key, (dx, dy) in _NUDGES.items():
            if canvas.selected and ui.key(key):
                step = SNAP if canvas.snapping else 0.02
                history.apply(editing.moved(history.world, canvas.selected, dx * step, dy * step))
        moves = (("Undo", "Ctrl+Z", history.past, history.undo), ("Redo", "Ctrl+Y", history.future, history.redo))
        for cell, (label, key, stack, act) in zip(side.cut_top(ROW, 12).grid(2), moves, strict=True):
            if button(ui, cell, label, key, enabled=bool(stack)):
                act()
                canvas.selected = None

    def _draw_sources(self, ui: Ui, side: Box) -> None:
        left_side, bottom, right_side, top = self.history.world.bounds
        size = f"{right_side - left_side:.4g} x {top - bottom:.4g}"
        if ui.activated(row := side.cut_top(ROW, 12), "Room size", "Z", "Make the floor larger or smaller."):
            words = "Its width and height, in metres. What stands on it stays where it is."
            self.shell.dialog = Prompt("The room's size", words, "Size", size, "Resize", self._resize)
        ui.text(labelled(ui, row, "Room size", "Z", False), f"{size} m", align="right")
        ui.heading(side, "Begin with")
        left, right = side.cut_top(ROW).grid(2)
        if button(ui, left, "Empty", "Ctrl+N", "An empty room of any size."):
            self.shell.dialog = Prompt(
                "An empty room", "Its width and height, in metres.", "Size", "12 x 8", "Create", self._begin_empty
            )
        if button(ui, right, "Watched", "Ctrl+E", "The map on the Watch screen."):
            self._begin(lambda: self.scene.drive.layout.world)
        self.family = (
            menu(ui, side.cut_top(ROW), "Family", self.family, list(FAMILIES), "F", "The kind of map to generate.")
            or self.family
        )
        left, right = side.cut_top(ROW, 12).grid(2)
        self.seed = text_field(ui, left, "Seed", self.seed, "K", "Another seed gives another map.")
        if button(ui, right, "Generate", "A"):
            seed = int(typed_number("Seed", self.seed, whole=True))
            self._begin(lambda: generate(self.family, seed))

    def _resize(self, size: str) -> None:
        self.history.apply(editing.resized(self.history.world, *_sides(size)))
        self.canvas.stage.fit()

    def _begin_empty(self, size: str) -> None:
        world = editing.blank_world(*_sides(size))
        self._begin(lambda: world)

    def _begin(self, make: Callable[[], World]) -> None:
        def begin() -> None:
            self.history.apply(make())
            self.history.saved, self.canvas.selected, self.path = self.history.world, None, Path()
            self.canvas.stage.fit()

        if self.history.unsaved:
            words = "This map has unsaved changes. Undo can bring it back, until you close the window."
            self.shell.dialog = Confirm("Replace the map?", words, "Replace", begin)
        else:
            begin()

    def _draw_outcome(self, ui: Ui, side: Box) -> None:
        world = self.history.world
        left, right = side.cut_bottom(36).grid(2)
        if button(ui, left, "Try it", "T", "Let the current driver loose on this map.", lit=True):
            self.scene.change(map=world)
        if button(ui, right, "Save", "Ctrl+S"):
            words = f"A name, to keep it in {user_folder() / 'maps'}, or a whole path that ends in .toml."
            self.shell.dialog = Prompt("Save the map", words, "Name", world.name.replace(":", "-"), "Save", self._save)
        ui.heading(side, world.name + " · unsaved" * self.history.unsaved)
        ui.paragraph(side, self.verdict, COLOURS.bad if self.faults else COLOURS.muted, 13)

    def _save(self, name: str) -> None:
        path = Path(name)
        if not (path.is_absolute() and path.suffix.lower() == ".toml"):
            check_name(name)
            path = user_folder() / "maps" / f"{name.removesuffix('.toml')}.toml"

        def write() -> None:
            world = replace(self.history.world, name=path.stem)
            write_atomically(path, native.to_text(world))
            self.history.world = self.history.saved = world
            self.path = path
            self.shell.library.remember_map(str(path))
            self.shell.tell(f"Saved as {path}")

        if path != self.path and path.exists():
            self.shell.dialog = Confirm("Replace the file?", f"{path} already exists.", "Replace", write)
        else:
            write()

    def _follow_changes(self) -> None:
        """Keep the draft and check the regions, off this thread and one job at a time."""
        world, girth = self.history.world, self.scene.drive.robot.girth
        self.draft.wanted = world if self.history.unsaved else None
        if world is self._checked or self._checking in self.shell.jobs.running:
            return
        self._checked = world

        def check(job: Job) -> tuple[dict[Region, str], str]:
            self.draft.flush()
            layout = Layout(world, girth)
            try:
                routes, faults = layout.survey(paired=True)
                _ = layout.stops if world.walks else None  # it raises if one cannot be walked
            except UserError as error:
                return {}, str(error).capitalize()
            marked = {
                layout.regions[i]: f"{fault.capitalize()}." for i, fault in faults.items() if i < len(world.regions)
            }
            if marked:
                return marked, "\n".join(list(marked.values())[:3])
            return {}, f"{counted(len(routes), 'route')} can be driven." + " Starts and goals will be drawn for it." * (
                not world.regions
            )

        def show(found: tuple[dict[Region, str], str]) -> None:
            self.faults, self.verdict = found

        self._checking = self.shell.jobs.start("", check, show)

    def close(self) -> None:
        self.draft.wanted = self.history.world if self.history.unsaved else None
        self.draft.close()
