"""What every widget needs: somewhere to draw, and the input that is meant for it."""

import time
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pygame

from assets import COLOURS
from desktop import theme
from desktop.theme import BODY, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.inputs import Inputs

TIP_DELAY = 0.5  # s
Align = Literal["left", "centre", "right"]


class Ui:
    """Attributes:
    listening: false while what is being drawn lies under a dialog or an open menu.
    popup: draws the open menu, over everything else.
    focus: the name of the text field that has the keyboard.
    controls: where each control of this frame is, by its label.
    hidden: likewise, for those that are scrolled out of sight. Their keys still work.
    readout: shown by the pointer at once, unlike a tip.
    shortcuts: what each key does in this frame.
    memory: what widgets keep between frames, such as how far a list is scrolled.
    """

    def __init__(self) -> None:
        self.inputs = Inputs()
        self.surface = pygame.Surface((1, 1))
        self.listening, self.focus = True, ""
        self.popup: Callable[[], None] | None = None
        self.controls: dict[str, Box] = {}
        self.hidden: dict[str, Box] = {}
        self.shortcuts: dict[str, str] = {}
        self.memory: dict[str, Any] = {}
        self.readout, self._tip, self._last_tip, self._tip_since = "", "", "", 0.0

    def begin(self, surface: pygame.Surface, text_size: str = "normal") -> Box:
        """Start a frame. Returns the whole window."""
        theme.fit_to(surface.get_size(), text_size)
        if self.focus not in self.controls | self.hidden:
            self.focus = ""
        self.surface, self._tip, self.controls, self.shortcuts = surface, "", {}, {}
        self.hidden, self.readout = {}, ""
        surface.set_clip(None)
        surface.fill(COLOURS.background)
        return Box(surface.get_rect())

    def hovering(self, box: pygame.Rect) -> bool:
        return self.listening and box.clip(self.surface.get_clip()).collidepoint(self.inputs.pointer)

    def clicked(self, box: pygame.Rect, button: int = 1) -> bool:
        """Whether the box was just pressed. The press is used up."""
        if self.inputs.pressed == button and self.hovering(box):
            self.inputs.pressed = 0
            return True
        return False

    def key(self, label: str, meaning: str = "") -> bool:
        """Whether the key was just pressed. The press is used up, and the help lists its `meaning`."""
        if label and meaning:
            self.shortcuts.setdefault(label, meaning)
        if label and self.listening and not self.focus and self.inputs.key == label:
            self.inputs.key = ""
            return True
        return False

    def activated(self, box: Box, label: str, key: str = "", tip: str = "", enabled: bool = True) -> bool:
        """Register a control. Returns whether it was clicked or its key was pressed."""
        (self.controls if self.surface.get_clip().contains(box) else self.hidden)[label] = box.copy()
        self.tip(box, tip)
        return enabled and (self.key(key, label) or self.clicked(box))

    def tip(self, box: pygame.Rect, text: str) -> None:
        if text and self.hovering(box):
            self._tip = text

    def fill(self, box: pygame.Rect, colour: str | pygame.Color, radius: float = 6, width: int = 0) -> None:
        if box.w > 0 and box.h > 0:
            pygame.draw.rect(self.surface, colour, box, width, px(radius))

    def curve(self, pixels: np.ndarray, colour: str) -> None:
        """A smooth line through (K, 2) pixels, as thick as suits the window."""
        for shift in range(max(px(1.6), 1) * (len(pixels) > 1)):
            for axis in np.eye(2)[: 1 + (shift > 0)]:
                pygame.draw.aalines(self.surface, colour, False, (pixels + axis * shift * 0.6).tolist())

    def panel(self, box: Box, padding: float = 12) -> Box:
        """Draw a panel. Returns its inside."""
        self.fill(box, COLOURS.panel, 8)
        return box.inset(padding)

    def text(
        self,
        box: pygame.Rect,
        text: str,
        colour: str = "",
        size: int = BODY,
        bold: bool = False,
        align: Align = "left",
    ) -> pygame.Rect:
        """One line, centred from top to bottom. Returns where it went."""
        image = theme.render(text, theme.font(size, bold), colour or COLOURS.text, box.w, False)
        x = box.x + (box.w - image.width) * {"left": 0, "centre": 0.5, "right": 1}[align]
        place = image.get_rect(x=int(x), centery=box.centery)
        self.surface.blit(image, place)
        return place

    def paragraph(self, box: Box, text: str, colour: str = "", size: int = SMALL) -> None:
        """Wrapped text, cut from the top of `box`."""
        image = theme.render(text, theme.font(size), colour or COLOURS.muted, box.w, True)
        self.surface.blit(image, box, (0, 0, box.w, box.h))
        box.update(box.x, box.y + image.height + px(6), box.w, max(box.h - image.height - px(6), 0))

    def beside(self, box: Box, text: str) -> None:
        """Small wrapped text, centred from top to bottom."""
        image = theme.render(text, theme.font(SMALL), COLOURS.muted, box.w, True)
        self.surface.blit(image, image.get_rect(midleft=box.midleft))

    def heading(self, box: Box, text: str) -> Box:
        """A section's title, cut from the top of `box`. Returns its row."""
        row = box.cut_top(20, 2)
        self.text(row, text.upper(), COLOURS.muted, 11, bold=True)
        return row

    def key_cap(self, box: Box, key: str, colour: str = "") -> None:
        """Show a key, cut from the right of `box`."""
        colour = colour or COLOURS.muted
        if key:
            letters = theme.render(key, theme.font(10, True), colour, px(200), False)
            cap = Box(0, 0, max(letters.width + px(8), px(16)), px(16))
            cap.midright = box.midright
            self.fill(cap, COLOURS.faint if colour == COLOURS.muted else colour, 4, 1)
            self.surface.blit(letters, letters.get_rect(center=cap.center))
            box.w = max(box.w - cap.w - px(4), 0)

    def bubble(self, text: str, colour: str = "", size: int = SMALL, width: float = 320, **anchor: Any) -> Box:
        """Text in a frame of its own size, placed as by `Surface.get_rect` and kept in the window."""
        colour = colour or COLOURS.text
        image = theme.render(text, theme.font(size), colour, px(width), True)
        frame = Box(
            pygame.Surface((image.get_bounding_rect().right + px(20), image.height + px(14)), depth=8).get_rect(
                **anchor
            )
        )
        frame.clamp_ip(self.surface.get_rect())
        self.fill(frame, COLOURS.control)
        self.fill(frame, COLOURS.faint if colour == COLOURS.text else colour, width=1)
        self.surface.blit(image, frame.inset(10, 7))
        return frame

    def finish(self) -> None:
        """Draw the open menu and the tooltip."""
        self.listening = True
        if self.popup:
            self.popup()
        if self._tip != self._last_tip or self.inputs.buttons:
            self._last_tip, self._tip_since = self._tip, time.monotonic()
        if words := self.readout or self._tip * (time.monotonic() > self._tip_since + TIP_DELAY):
            x, y = self.inputs.pointer
            if y < self.surface.height - px(110):
                self.bubble(words, topleft=(x + px(8), y + px(22)))
            else:
                self.bubble(words, bottomleft=(x, y - px(16)))
