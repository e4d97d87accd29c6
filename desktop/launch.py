"""Opens the window at once, and loads everything else behind its first frames."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import pygame

from assets import ASSETS, COLOURS
from desktop import theme
from desktop.request import Request
from desktop.widgets.controls import progress_bar
from desktop.widgets.ui import Ui

if TYPE_CHECKING:  # slow to load, so `load` imports it behind the first frames
    from desktop.app import App

FIRST_SIZE = (1280, 800)


def open_window() -> pygame.Window:
    # A CUDA build of PyTorch imports Triton at its first optimiser. Its LLVM and the display driver's then crash.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    pygame.display.init()
    if pygame.display.get_driver() == "x11":  # without a GPU, going through OpenGL can take longer than a frame
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.font.init()
    desktop = pygame.display.get_desktop_sizes()[0]
    growth = max(min(desktop[0] / 1920, desktop[1] / 1080), 1)
    size = [
        max(min(int(side * growth), room), least)
        for side, room, least in zip(FIRST_SIZE, desktop, theme.SMALLEST_WINDOW, strict=True)
    ]
    window = pygame.Window("QuorumNav", size, resizable=True, allow_high_dpi=True)
    window.minimum_size = theme.SMALLEST_WINDOW
    window.set_icon(pygame.image.load(ASSETS / "icon.png"))
    return window


def load(window: pygame.Window, request: Request) -> App | None:
    """Show progress while a thread builds the app. Returns None if the user closes the window first."""
    ui, stage = Ui(), ["Loading the simulator", 0.05]

    def build() -> App:
        from desktop.app import App
        from desktop.warm_up import warm_up

        def report(share: float) -> None:
            stage[:] = "Preparing the simulator and the drivers", 0.1 + 0.75 * share

        report(0)
        warm_up(report)
        stage[:] = "Opening the map", 0.9
        return App(request)

    def draw() -> None:
        box = ui.begin(window.get_surface()).middle(420, 130)
        ui.text(box.cut_top(44), "QuorumNav", size=theme.HUGE, bold=True, align="centre")
        progress_bar(ui, box.cut_top(6, 12), float(stage[1]))  # type: ignore[arg-type]
        ui.text(box.cut_top(20), f"{stage[0]}…", align="centre")
        words = "Only the first launch compiles; later ones are quick."
        ui.text(box.cut_top(20), words, COLOURS.muted, theme.SMALL, align="centre")
        window.flip()

    draw()
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(build)
        while not building.done():
            if pygame.event.get([pygame.QUIT, pygame.WINDOWCLOSE]):
                window.hide()
                return None
            draw()
            pygame.time.wait(30)
        return building.result()


def launch(request: Request) -> None:
    window = open_window()
    try:
        if pygame.display.get_driver() in ("offscreen", "dummy") and not (
            request.screenshot or os.environ.get("SDL_VIDEODRIVER")
        ):
            from core.errors import UserError

            raise UserError("there is no display to open the window on. The commands need none: see --help.")
        if app := load(window, request):
            gc.freeze()  # a full collection over all that has been loaded would stall a frame
            sys.setswitchinterval(0.0005)  # how long a frame can wait for a training thread, at each call
            pygame.joystick.init()
            app.run(window)
    finally:
        theme.forget_fonts()
        pygame.quit()
