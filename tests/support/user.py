"""Uses the window through SDL's event queue, as a person would."""

import time

import pygame

from desktop import theme
from desktop.app import App
from desktop.launch import open_window
from desktop.request import Request

KEYS = {
    "Enter": "return",
    "Esc": "escape",
    "Del": "delete",
    "↑": "up",
    "↓": "down",
    "←": "left",
    "→": "right",
    "+": "=",
}


class User:
    def __init__(self, size=(1280, 800), **request):
        self.window, self.request = open_window(), Request(**request)
        self.window.size = size
        self.app = App(self.request)
        self.frames(2)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.app.close()
        theme.forget_fonts()
        pygame.quit()

    def restart(self):
        self.post(pygame.QUIT)
        self.app.run(self.window)
        assert not self.app.shell.faults
        self.app = App(self.request)
        self.frames(2)

    def frames(self, count=1, seconds=1 / 60):
        for _ in range(count):
            self.app.frame(self.window.get_surface(), pygame.event.get(), seconds)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, details))

    def hold(self, label, down=True):
        *modifiers, name = label.split("+") if len(label) > 1 else [label]
        mod = sum({"Ctrl": pygame.KMOD_LCTRL, "Shift": pygame.KMOD_LSHIFT}[modifier] for modifier in modifiers)
        self.post(pygame.KEYDOWN if down else pygame.KEYUP, key=pygame.key.key_code(KEYS.get(name, name)), mod=mod)

    def press(self, *labels):
        for label in labels:
            self.hold(label)
            self.hold(label, down=False)
            self.frames(2)

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)
        self.frames()

    def fill(self, label, text):
        self.click(label)
        self.type(text)
        self.press("Tab")

    def drag(self, start, end, button=1):
        self.post(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
        self.post(pygame.MOUSEMOTION, pos=end)
        self.post(pygame.MOUSEBUTTONUP, pos=end, button=button)
        self.frames(3)

    def reveal(self, label):
        """Unfold or scroll until a control is in sight."""
        ui = self.app.ui
        is_folded = label not in ui.controls | ui.hidden or label == "Robot"  # a tab has that name too
        if is_folded and "More controls" in ui.controls:
            self.click("More controls")
        for _ in range(60):
            if label not in ui.hidden:
                return
            box, middle = ui.hidden[label], self.window.size[1] // 2
            self.post(pygame.MOUSEMOTION, pos=(box.centerx, middle))
            self.post(pygame.MOUSEWHEEL, y=-2 if box.y > middle else 2)
            self.frames(2)

    def click(self, label):
        self.reveal(label)
        centre = self.app.ui.controls[label].center
        self.drag(centre, centre)

    def pick(self, menu, option):
        self.click(menu)
        while f"{menu}: {option}" not in self.app.ui.controls:
            assert option in self.app.ui.popup.options, self.app.ui.popup.options
            self.press("↓")
        self.click(f"{menu}: {option}")
        if self.app.ui.popup:
            self.press("Esc")

    def drop(self, path):
        self.post(pygame.DROPFILE, file=str(path))
        self.frames()
        self.settle()

    def pixel(self, stage, x, y):
        return tuple((stage.camera.to_pixels((x, y)) + stage.box.topleft).round().astype(int).tolist())

    def until(self, condition, patience=120, pause=0.02):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, self.said
            self.frames()
            time.sleep(pause)
        self.frames()

    def settle(self):
        self.frames()
        self.until(lambda: not self.app.shell.jobs.running)

    @property
    def said(self):
        return " ".join(text for text, _, _ in self.app.shell.messages)
