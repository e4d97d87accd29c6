"""Seeded random clicks, keys, drops and resizes."""

import random

import pygame

from desktop.dialogs import OpenFile, Prompt
from robot.model import BUNDLED_ROBOTS
from tests.worlds.test_formats import GRID, SVG, TOML, WORLD, picture

KEYS = [
    *"12345678abcdefghijklmnopqrstuvwxyz0+-[].",
    *"↑↓←→" * 2,
    *["Enter", "Esc"] * 4,
    "Space",
    "Del",
    "Tab",
    "Backspace",
    "F1",
    "F2",
]
KEYS += ["Ctrl+Z", "Ctrl+Y", "Ctrl+S", "Ctrl+N", "Ctrl+E", "Ctrl+L", "Ctrl+A", "Shift+P", "Shift+↑", "Shift+←"]
TEXTS = ["3", "0", "-1", "0.5", "1e9", "nan", "8 x 5", "<b>=1+1", "名前", "a" * 300, " ", "..", "\u200b", "%s{}"]
MOST_JOBS = 3


def rampage(user, count, seed, folder):
    """Returns the titles of the screens that were visited. Every file that it touches is in `folder`."""
    rng, app, visited = random.Random(seed), user.app, set()
    files = {
        "a.toml": TOML,
        "b.world": WORLD,
        "c.svg": SVG,
        "d.map": GRID,
        "bad.toml": "size = [",
        "bad.yaml": "image: x",
        "e.txt": "",
    }
    files |= {"robot.toml": BUNDLED_ROBOTS["burger"].read_text(), "f.png": picture([[255] * 40] * 30), "bad.png": "PNG"}
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    drops = [*(folder / name for name in files), folder, folder / "gone.toml"]

    def anywhere():
        return tuple(rng.randrange(-5, side + 5) for side in user.window.size)

    app.robot._connect = lambda: None  # a real robot may be on this network
    for event in range(count):
        if event % 50 == 0:  # chance alone can miss a screen
            app.shell.dialog = None
            app.screens[event // 50 % len(app.screens)].come_forward()
        app.shell.preferences.folder = str(folder)
        if isinstance(app.shell.dialog, OpenFile) and app.shell.dialog.folder != folder.resolve():
            app.shell.dialog = None
        kind = rng.random()
        if kind < 0.45:
            key = rng.choice(KEYS)
            user.hold(key)
            user.hold(key, down=rng.random() < 0.05)
        elif kind < 0.85:
            controls = list(app.ui.controls.values())
            start = rng.choice(controls).center if controls and rng.random() < 0.6 else anywhere()
            button = rng.choice((1, 1, 1, 1, 2, 3))
            user.post(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
            user.post(pygame.MOUSEBUTTONUP, pos=rng.choice((start, anywhere())), button=button)
        elif kind < 0.92:
            user.post(pygame.MOUSEMOTION, pos=anywhere())
            user.post(pygame.MOUSEWHEEL, y=rng.randint(-30, 30))
        elif kind < 0.985 or isinstance(app.shell.dialog, Prompt):
            user.post(pygame.TEXTINPUT, text=rng.choice(TEXTS))
        elif kind < 0.993:
            user.post(pygame.DROPFILE, file=str(rng.choice(drops)))
        else:
            user.window.size = (rng.randint(1024, 1500), rng.randint(640, 900))
        user.frames(1, rng.choice((0.0, 1 / 60, 0.1)))
        while app.ui.inputs.waiting:
            user.frames()
        visited.add(app.screen.title)
        assert not app.shell.faults
        if len(app.shell.jobs.running) > MOST_JOBS:  # a person would wait for them; this would pile up hundreds
            app.shell.library.stop_all()
            for job in app.shell.jobs.running:
                job.cancelled = True
            user.until(lambda: len(app.shell.jobs.running) <= 1, pause=0.2)
    return visited
