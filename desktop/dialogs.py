"""Questions that the window asks over its screens."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path

import pygame

from assets import COLOURS
from core.errors import UserError, blame
from desktop.theme import BODY, LARGE
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, scroll, text_field
from desktop.widgets.ui import Ui


class Dialog(ABC):
    """Stays open until `done`. If its action raises UserError it stays open, so the user can try again."""

    done = False

    def frame(self, ui: Ui, window: Box, title: str, width: float, height: float) -> Box:
        ui.surface.fill("#606060", special_flags=pygame.BLEND_RGB_MULT)  # dims the screen behind
        box = window.middle(width, height)
        inside = ui.panel(box, 18)
        ui.fill(box, COLOURS.faint, 8, 1)
        ui.text(inside.cut_top(24, 8), title, size=LARGE, bold=True)
        return inside

    def buttons(self, ui: Ui, inside: Box, verb: str) -> bool:
        """Cancel, and the button that acts. Returns whether to act."""
        row = inside.cut_bottom(ROW, 10)
        accepted = button(ui, row.cut_right(130), verb, "Enter", lit=True)
        self.done |= button(ui, row.cut_right(110), "Cancel", "Esc")
        return accepted

    @abstractmethod
    def draw(self, ui: Ui, window: Box) -> None: ...


class Confirm(Dialog):
    def __init__(self, title: str, text: str, verb: str, act: Callable[[], object]) -> None:
        self.title, self.text, self.verb, self.act = title, text, verb, act

    def draw(self, ui: Ui, window: Box) -> None:
        inside = self.frame(ui, window, self.title, 480, 190)
        if self.buttons(ui, inside, self.verb):
            self.done = True
            self.act()
        ui.paragraph(inside, self.text, size=BODY)


class Prompt(Dialog):
    def __init__(self, title: str, text: str, label: str, value: str, verb: str, act: Callable[[str], object]) -> None:
        self.title, self.text, self.label, self.value, self.verb, self.act = title, text, label, value, verb, act
        self._opened = False

    def draw(self, ui: Ui, window: Box) -> None:
        inside = self.frame(ui, window, self.title, 520, 230)
        if not self._opened:
            ui.focus, ui.memory["selected"], self._opened = self.label, True, True
        row = inside.copy()
        row.cut_bottom(ROW, 10)
        self.value = text_field(ui, row.cut_bottom(ROW), self.label, self.value)
        ui.paragraph(row, self.text, size=BODY)
        if self.buttons(ui, inside, self.verb):
            self._opened = False
            self.act(self.value.strip())
            self.done = True


class OpenFile(Dialog):
    """Browses folders for a file with one of `suffixes`."""

    def __init__(self, title: str, folder: Path, suffixes: Collection[str], act: Callable[[Path], object]) -> None:
        self.title, self.suffixes, self.act = title, suffixes, act
        self._enter(folder if folder.is_dir() else Path.home())

    def _enter(self, folder: Path) -> None:
        folder = folder.resolve()
        with blame(folder):
            entries = [(not path.is_dir(), path.name) for path in folder.iterdir() if not path.name.startswith(".")]
        shown = [
            (is_file, name) for is_file, name in entries if not is_file or Path(name).suffix.lower() in self.suffixes
        ]
        self.names = ["../"] + [
            name + "/" * (not is_file) for is_file, name in sorted(shown, key=lambda e: (e[0], e[1].lower()))
        ]
        self.folder, self.typed, self.cursor = folder, str(folder), 0

    def draw(self, ui: Ui, window: Box) -> None:
        inside = self.frame(ui, window, self.title, 680, 560)
        self.typed = text_field(
            ui, inside.cut_top(ROW), "Path", self.typed, "Ctrl+L", "Type or paste a path, then press Enter."
        )
        ui.paragraph(inside, f"Click a name, or use ↑ ↓ and Enter. Showing {' '.join(self.suffixes)}")
        self.cursor = (self.cursor + ui.key("↓") - ui.key("↑")) % len(self.names)
        chosen = None
        if button(
            ui, inside.copy().cut_bottom(ROW).cut_left(170), "Open this folder", tip="An agent, its seeds, or a bag."
        ):
            self.done = True
            self.act(self.folder)
        if self.buttons(ui, inside, "Open"):
            chosen = self.names[self.cursor] if self.typed == str(self.folder) else self.typed.strip().strip('"')
        for i, row in scroll(ui, inside, "files", len(self.names), 26, self.cursor):
            if i == self.cursor or ui.hovering(row):
                ui.fill(row, COLOURS.hover if i == self.cursor else COLOURS.control, 4)
            ui.text(row.inset(8, 0), self.names[i], COLOURS.accent if self.names[i].endswith("/") else COLOURS.text)
            if ui.activated(row, f"File: {self.names[i]}"):
                chosen = self.names[i]
        if chosen is not None:
            self._open(chosen)

    def _open(self, name: str) -> None:
        path = self.folder / (Path.home() / name[2:] if name.startswith("~/") else name)
        with blame(path):
            if path.is_dir():
                self._enter(path)
                return
            if not path.exists():
                raise UserError("there is no such file.")
        self.done = True
        self.act(path)


class Help(Dialog):
    """What the screen is for, and all of its keys."""

    def __init__(self, title: str, text: str, shortcuts: dict[str, str]) -> None:
        self.title, self.text, self.shortcuts = title, text, shortcuts

    def draw(self, ui: Ui, window: Box) -> None:
        rows = -(-len(self.shortcuts) // 3)
        inside = self.frame(ui, window, self.title, 1000, 210 + 26 * rows)
        self.done = button(ui, inside.cut_bottom(ROW, 10).cut_right(110), "Close", "Esc", lit=True) or ui.key("F1")
        cells = inside.cut_bottom(26 * rows).grid(3, rows, 0)
        ui.paragraph(inside, self.text, COLOURS.text, BODY)
        for i, (key, meaning) in enumerate(self.shortcuts.items()):
            cell = cells[i % rows * 3 + i // rows]
            ui.key_cap(cell.cut_left(88, 8), key, COLOURS.accent)
            ui.text(cell, meaning, size=13)
