"""The window's frame: its tabs, messages, dialogs and loop."""

import gc
import io
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pygame
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from assets import COLOURS
from desktop.dialogs import Dialog, Help
from desktop.jobs import Jobs
from desktop.launch import Request
from desktop.library import Library
from desktop.opening import open_path
from desktop.preferences import load_preferences, save_preferences
from desktop.screens.compare import CompareScreen
from desktop.screens.editor import EditorScreen
from desktop.screens.race import RaceScreen
from desktop.screens.replay import ReplayScreen
from desktop.screens.screen import Screen
from desktop.screens.train import TrainScreen
from desktop.screens.traps import TrapsScreen
from desktop.screens.watch import WatchScreen
from desktop.theme import BODY, LARGE, SMALL, SMALLEST_WINDOW, px
from desktop.widgets.box import Box
from desktop.widgets.controls import button
from desktop.widgets.ui import Ui
from simulator.errors import UserError, blame
from simulator.files import read_bytes, write_atomically

SIGNATURE = "QuorumNav screenshot"
FRAME_RATE = 60
LONGEST_FRAME = 0.1  # s; after a longer stall the robot is slowed rather than made to jump
SCREENSHOT_AFTER = 6.0  # simulated seconds


class App:
    """Attributes:
    messages: (text, colour, when it expires) of each message on show.
    faults: errors that were not the user's, which are bugs.
    """

    def __init__(self, request: Request) -> None:
        self.request, self.ui, self.jobs = request, Ui(), Jobs()
        self.messages: list[tuple[str, str, float]] = []
        self.faults: list[BaseException] = []
        self.dialog: Dialog | None = None
        self.closing = False
        self.preferences, complaint = load_preferences()
        if complaint:
            self.warn(complaint)
        self.library = Library(self.jobs, self.preferences, self.warn)
        self.watch = WatchScreen(self, request)
        self.train = TrainScreen(self)
        self.compare, self.race, self.replay = CompareScreen(self), RaceScreen(self), ReplayScreen(self)
        self.editor, self.traps = EditorScreen(self), TrapsScreen(self)
        self.screens: list[Screen] = [
            self.watch,
            self.train,
            self.compare,
            self.race,
            self.replay,
            self.editor,
            self.traps,
        ]
        self.screen: Screen = self.watch

    def tell(self, text: str, colour: str = COLOURS.text) -> None:
        text = text[0].upper() + text[1:] if text.split()[0].isalpha() else text
        others = [message for message in self.messages if message[0] != text]
        self.messages = [*others[-2:], (text, colour, time.monotonic() + 3 + len(text) / 18)]

    def warn(self, text: str) -> None:
        self.tell(text, COLOURS.bad)

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """Turn any error into a message, so that the window and its runs go on."""
        try:
            yield
        except UserError as error:
            self.warn(str(error))
        except Exception as error:
            traceback.print_exc()
            self.faults = [*self.faults[-20:], error]
            self.warn(f"Something went wrong: {type(error).__name__}: {error}")

    def frame(self, surface: pygame.Surface, events: Sequence[pygame.Event], seconds: float) -> None:
        """Take the events, move on by `seconds`, and draw."""
        ui = self.ui
        ui.inputs.take(events)
        window = ui.begin(surface)
        for event in events:
            self.closing |= event.type in (pygame.QUIT, pygame.WINDOWCLOSE)
            if event.type == pygame.DROPFILE:
                with self.surviving():
                    open_path(self, Path(event.file))
        with self.surviving():
            self.jobs.finish_one()
        body, dialog = window.inset(10, 8), self.dialog
        ui.listening, ui.memory["in_dialog"] = not (dialog or ui.popup), False
        wants_help = self._draw_header(body.cut_top(32, 8))
        with self.surviving():
            self.screen.draw(ui, body, seconds)
        if wants_help:
            self.dialog = Help(self.screen.title, self.screen.purpose, ui.shortcuts)
        if dialog:
            ui.listening = ui.memory["in_dialog"] = True
            ui.popup = None
            with self.surviving():
                dialog.draw(ui, window)
            if dialog.done and self.dialog is dialog:
                self.dialog = None
        ui.finish()
        self._draw_messages(window)

    def _draw_header(self, row: Box) -> bool:
        ui = self.ui
        ui.text(row.cut_left(124), "QuorumNav", size=LARGE, bold=True)
        for number, screen in enumerate(self.screens, 1):
            if button(
                ui,
                row.cut_left(100, 4),
                screen.title,
                str(number),
                screen.purpose.split(". ")[0] + ".",
                lit=screen is self.screen,
            ):
                self.screen = screen
        wants_help = button(ui, row.cut_right(80, 12), "Help", "F1", "What this screen does, and its keys.")
        busy = [job.label for job in self.jobs.running if job.label and not job.cancelled]
        if training := sum(run.snapshot.busy for run in self.library.runs.values()):
            busy.append(f"Training {training} run{'s' * (training > 1)}")
        ui.text(row, " · ".join(f"{label}…" for label in busy), COLOURS.accent, SMALL + 1, align="right")
        return wants_help

    def _draw_messages(self, window: Box) -> None:
        self.messages = [message for message in self.messages if message[2] > time.monotonic()]
        bottom = window.bottom - px(90)
        for text, colour, _ in reversed(self.messages):
            bottom = self.ui.bubble(text, colour, BODY, 620, midbottom=(window.centerx, bottom)).top - px(6)

    def run(self, window: pygame.Window) -> None:
        """Show frames until the user closes the window, then stop and save everything."""
        if self.request.screenshot:
            self._save_screenshot(window.get_surface(), self.request.screenshot)
            return
        if self.preferences.greeted:
            limits = zip(self.preferences.size, pygame.display.get_desktop_sizes()[0], SMALLEST_WINDOW, strict=True)
            window.size = [max(min(side, room), least) for side, room, least in limits]
        try:
            self._show_frames(window)
        finally:
            self.preferences.size = window.size
            window.hide()
            self.close()

    def _show_frames(self, window: pygame.Window) -> None:
        clock, awake_until, modules = pygame.Clock(), 0.0, 0
        while not self.closing:
            events = pygame.event.get()
            if not (events or self.screen.moving or self.ui.inputs.waiting or time.monotonic() < awake_until):
                events = self._doze(0.05 if self.jobs.running else 0.4)
                clock.tick()
            if events:
                awake_until = time.monotonic() + 0.1
            self.frame(window.get_surface(), events, min(clock.get_time() / 1000, LONGEST_FRAME))
            window.flip()
            if modules != len(sys.modules):  # as at launch, keep what was just imported out of full collections
                modules = len(sys.modules)
                gc.freeze()
            clock.tick(FRAME_RATE)

    def _doze(self, seconds: float) -> list[pygame.Event]:
        """Wait for events. `pygame.event.wait` would wake a thousand times a second."""
        until = time.monotonic() + seconds
        while not (events := pygame.event.get()) and time.monotonic() < until:
            time.sleep(1 / FRAME_RATE)
        return events

    def _save_screenshot(self, surface: pygame.Surface, path: Path) -> None:
        for _ in range(int(SCREENSHOT_AFTER / LONGEST_FRAME)):
            self.frame(surface, [], LONGEST_FRAME)
        picture, notes = io.BytesIO(), PngInfo()
        notes.add_text("Software", SIGNATURE)
        pixels = pygame.image.tobytes(surface, "RGB")
        Image.frombytes("RGB", surface.get_size(), pixels).save(picture, "PNG", pnginfo=notes)
        with blame(path):
            if path.suffix.lower() != ".png":
                raise UserError("a screenshot's name must end in .png.")
            if path.exists() and path.stat().st_size and SIGNATURE.encode() not in read_bytes(path)[:200]:
                raise UserError("this is not an earlier screenshot, so it is not replaced. Choose another name.")
        write_atomically(path, picture.getvalue())

    def close(self) -> None:
        """Stop every run and wait for it to save."""
        self.library.stop_all()
        jobs = list(self.jobs.running)
        for job in jobs:
            job.cancelled = True
        for screen in self.screens:
            with self.surviving():
                screen.close()
        for job in jobs:
            job.future.exception()
        self.preferences.greeted = True
        save_preferences(self.preferences)
