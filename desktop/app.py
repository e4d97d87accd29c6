"""The window's frame: its tabs and its loop."""

import gc
import io
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pygame
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from assets import COLOURS, THEMES, use_theme
from core.errors import UserError, blame
from core.files import read_bytes, write_atomically
from core.names import counted
from desktop.dialogs import Help
from desktop.opening import open_path
from desktop.preferences import save_preferences
from desktop.request import Request
from desktop.scene import Scene
from desktop.screens.compare.screen import CompareScreen
from desktop.screens.editor.screen import EditorScreen
from desktop.screens.race.screen import RaceScreen
from desktop.screens.replay.screen import ReplayScreen
from desktop.screens.robot import RobotScreen
from desktop.screens.screen import Screen
from desktop.screens.train.screen import TrainScreen
from desktop.screens.traps import TrapsScreen
from desktop.screens.watch.screen import WatchScreen
from desktop.shell import Shell
from desktop.theme import BODY, LARGE, SMALL, SMALLEST_WINDOW, TEXT_SIZES, px
from desktop.tour import Tour
from desktop.widgets.box import Box
from desktop.widgets.controls import button
from desktop.widgets.menu import menu
from desktop.widgets.ui import Ui

SIGNATURE = "QuorumNav screenshot"
FRAME_RATE = 60
LONGEST_FRAME = 0.1  # s; after a longer stall the robot is slowed rather than made to jump
SCREENSHOT_AFTER = 6.0  # simulated seconds


class App:
    """Makes the screens, and joins them to each other."""

    def __init__(self, request: Request) -> None:
        self.request, self.ui, self.closing = request, Ui(), False
        self.shell = shell = Shell()
        self.scene = scene = Scene(shell, request)
        self.replay = ReplayScreen(shell, scene)
        self.train = TrainScreen(shell, scene, self.replay.show)
        self.watch = WatchScreen(shell, scene, self.replay.show, self.train.start_here)
        self.compare = CompareScreen(shell, scene, self.replay.show)
        self.race = RaceScreen(shell, scene, self.replay.show)
        self.editor, self.traps = EditorScreen(shell, scene), TrapsScreen(shell)
        self.robot = RobotScreen(shell, scene)
        self.screens = [
            self.watch,
            self.train,
            self.compare,
            self.race,
            self.replay,
            self.editor,
            self.traps,
            self.robot,
        ]
        self.tour = Tour(shell, scene, self.race)
        scene.open_bag = self.replay.open_bag
        scene.come_forward = self.watch.come_forward
        self.watch.come_forward()

    @property
    def screen(self) -> Screen:
        return next(screen for screen in self.screens if screen.title == self.shell.tab)

    def frame(self, surface: pygame.Surface, events: Sequence[pygame.Event], seconds: float) -> None:
        """Take the events, move on by `seconds`, and draw."""
        ui = self.ui
        ui.inputs.take(events, seconds)
        window = ui.begin(surface, self.shell.preferences.text_size)
        for event in events:
            self.closing |= event.type in (pygame.QUIT, pygame.WINDOWCLOSE)
            if event.type == pygame.DROPFILE:
                with self.shell.surviving():
                    open_path(self.shell, self.scene, Path(event.file))
        with self.shell.surviving():
            self.shell.jobs.finish_one()
        body, dialog = window.inset(10, 8), self.shell.dialog
        ui.listening, ui.memory["in_dialog"] = not (dialog or ui.popup), False
        wants_help = self._draw_header(body.cut_top(32, 8))
        if touring := not (self.shell.preferences.toured or self.request.screenshot):
            self.tour.draw(ui, body.cut_top(32, 8))
        with self.shell.surviving():
            self.screen.draw(ui, body, seconds)
        if touring:
            self.tour.point(ui)
        if wants_help:
            self.shell.dialog = Help(self.screen.title, self.screen.purpose, ui.shortcuts)
        if dialog:
            ui.listening = ui.memory["in_dialog"] = True
            ui.popup = None
            with self.shell.surviving():
                dialog.draw(ui, window)
            if dialog.done and self.shell.dialog is dialog:
                self.shell.dialog = None
        ui.finish()
        self._draw_messages(window)

    def _draw_header(self, row: Box) -> bool:
        ui = self.ui
        ui.text(row.cut_left(112), "QuorumNav", size=LARGE, bold=True)
        for number, screen in enumerate(self.screens, 1):
            tip = screen.purpose.split(". ")[0] + "."
            if button(
                ui, row.cut_left(74, 3), screen.title, "", f"{tip} Key: {number}", lit=screen is self.screen
            ) or ui.key(str(number), screen.title):
                screen.come_forward()
        wants_help = button(ui, row.cut_right(72, 4), "Help", "F1", "What this screen does, and its keys.")
        self._draw_view_menu(row.cut_right(68, 8))
        busy = [
            job.label + ("" if job.share is None else f" {job.share:.0%}")
            for job in self.shell.jobs.running
            if job.label and not job.cancelled
        ]
        if training := sum(run.snapshot.busy for run in self.shell.library.runs.values()):
            busy.append(f"Training {counted(training, 'run')}")
        ui.text(row, " · ".join(f"{label}…" for label in busy), COLOURS.muted, SMALL + 1, align="right")
        return wants_help

    def _draw_view_menu(self, box: Box) -> None:
        saved = self.shell.preferences
        options = {"Theme": [*THEMES], "Text size": [*TEXT_SIZES], "Help": ["take the tour"]}
        tip = "A light theme for projectors, larger text, and the tour."
        picked = menu(self.ui, box, "View", "", options, tip=tip, ticked=(saved.theme, saved.text_size))
        if picked == "take the tour":
            saved.toured, self.ui.popup = False, None
            self.tour.restart()
            self.watch.come_forward()
        elif picked:
            setattr(saved, "theme" if picked in THEMES else "text_size", picked)
            use_theme(saved.theme)

    def _draw_messages(self, window: Box) -> None:
        self.shell.messages = [message for message in self.shell.messages if message[2] > time.monotonic()]
        bottom = window.bottom - px(90)
        for text, colour, _ in reversed(self.shell.messages):
            bottom = self.ui.bubble(text, colour, BODY, 620, midbottom=(window.centerx, bottom)).top - px(6)

    def run(self, window: pygame.Window) -> None:
        """Show frames until the user closes the window, then stop and save everything."""
        if self.request.screenshot:
            self._save_screenshot(window.get_surface(), self.request.screenshot)
            return
        if self.shell.preferences.greeted:
            limits = zip(
                self.shell.preferences.size, pygame.display.get_desktop_sizes()[0], SMALLEST_WINDOW, strict=True
            )
            window.size = [max(min(side, room), least) for side, room, least in limits]
        try:
            self._show_frames(window)
        finally:
            self.shell.preferences.size = window.size
            window.hide()
            self.close()

    def _show_frames(self, window: pygame.Window) -> None:
        clock, awake_until, modules = pygame.Clock(), 0.0, 0
        while not self.closing:
            events = pygame.event.get()
            if not (
                events
                or self.screen.moving
                or self.ui.inputs.waiting
                or self.ui.inputs.held
                or time.monotonic() < awake_until
            ):
                events = self._doze(0.05 if self.shell.jobs.running else 0.4)
                clock.tick()
            if events:
                awake_until = time.monotonic() + 0.1
            self.ui.inputs.density = window.get_surface().width / window.size[0]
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
        self.shell.library.stop_all()
        jobs = list(self.shell.jobs.running)
        for job in jobs:
            job.cancelled = True
        self.scene.remember()
        for screen in self.screens:
            with self.shell.surviving():
                screen.close()
        for job in jobs:
            job.future.exception()
        self.shell.preferences.greeted = True
        save_preferences(self.shell.preferences)
