"""The mouse, the keyboard and gamepads, as one frame sees them."""

from collections import deque
from collections.abc import Iterable

import pygame

_KEY_LABELS = {"return": "Enter", "enter": "Enter", "escape": "Esc", "delete": "Del", "=": "+", "[+]": "+", "[-]": "-",
               "up": "↑", "down": "↓", "left": "←", "right": "→"}  # fmt: skip


# The keys of a US keyboard by their places, for layouts whose own letters no shortcut uses.
_BY_PLACE = dict(enumerate("abcdefghijklmnopqrstuvwxyz1234567890", pygame.KSCAN_A)) | {
    pygame.KSCAN_LEFTBRACKET: "[", pygame.KSCAN_RIGHTBRACKET: "]", pygame.KSCAN_PERIOD: ".",
}  # fmt: skip
REPEAT_AFTER, REPEAT_EVERY = 0.4, 0.04  # s


def key_of(event: pygame.Event) -> int:
    place, is_ascii = getattr(event, "scancode", 0), 0 < event.key < 128
    is_digit = pygame.KSCAN_1 <= place <= pygame.KSCAN_0  # a French keyboard has signs there
    return ord(_BY_PLACE[place]) if place in _BY_PLACE and (is_digit or not is_ascii) else int(event.key)


def key_label(event: pygame.Event) -> str:
    """A key press as buttons show it, such as "G", "Space" or "Ctrl+Z"."""
    name = pygame.key.name(key_of(event))
    label = _KEY_LABELS.get(name) or name.title()
    mod = getattr(event, "mod", 0)
    if mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI):
        return f"Ctrl+{label}"
    return f"Shift+{label}" if mod & pygame.KMOD_SHIFT and (label.isalpha() or label in "↑↓←→") else label


class Inputs:
    """A frame gets at most one press, release or turn of the wheel. The rest wait their turn, so none is lost.

    Attributes:
        pressed, released: the mouse button that went down or up in this frame, or 0.
        key: the label of the key that went down in this frame, or "".
        held: the keys that are down. Unlike the rest, it never waits.
        density: the pixels in each of the units in which the system reports the pointer.
    """

    def __init__(self) -> None:
        self.pointer, self.motion = (0, 0), (0, 0)
        self.pressed = self.released = self.wheel = 0
        self.key = self.typed = ""
        self.density, self._until_repeat = 1.0, REPEAT_AFTER
        self.buttons: set[int] = set()
        self.held: set[int] = set()
        self.waiting: deque[pygame.Event] = deque()
        self._axes = {0: 0.0, 1: 0.0}
        self._gamepads: dict[int, pygame.joystick.JoystickType] = {}

    def take(self, events: Iterable[pygame.Event], seconds: float = 0.0) -> None:
        for event in events:
            self._track(event)
            self.waiting.append(event)
        self.pressed = self.released = self.wheel = 0
        self.key, self.typed, before = "", "", self.pointer
        while self.waiting and not (self.pressed or self.released or self.key):
            event = self.waiting.popleft()
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                self.pointer = (round(event.pos[0] * self.density), round(event.pos[1] * self.density))
            if event.type == pygame.MOUSEBUTTONDOWN and event.button <= 3:
                self.pressed, before = event.button, self.pointer
                self.buttons.add(event.button)
            elif event.type == pygame.MOUSEBUTTONUP and event.button <= 3:
                self.released = event.button
                self.buttons.discard(event.button)
            elif event.type == pygame.MOUSEWHEEL:
                self.wheel += event.y
            elif event.type == pygame.KEYDOWN:
                self.key = key_label(event)
            elif event.type == pygame.JOYBUTTONDOWN:
                self.key = "Enter"
            elif event.type == pygame.TEXTINPUT:
                self.typed += event.text
        self._until_repeat = self._until_repeat - seconds if pygame.K_BACKSPACE in self.held else REPEAT_AFTER
        if self._until_repeat <= 0 and not self.key:
            self.key, self._until_repeat = "Backspace", REPEAT_EVERY
        self.motion = (self.pointer[0] - before[0], self.pointer[1] - before[1])

    def _track(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and not key_label(event).startswith(("Ctrl+", "Shift+")):
            self.held.add(key_of(event))
        elif event.type == pygame.KEYUP:
            self.held.discard(key_of(event))
        elif event.type == pygame.WINDOWFOCUSLOST:
            self.held.clear()
        elif event.type == pygame.JOYDEVICEADDED and event.device_index < pygame.joystick.get_count():
            gamepad = pygame.joystick.Joystick(event.device_index)  # it sends events only while it is open
            self._gamepads[gamepad.get_instance_id()] = gamepad
        elif event.type == pygame.JOYDEVICEREMOVED:
            self._gamepads.pop(event.instance_id, None)
            self._axes = {0: 0.0, 1: 0.0}
        elif event.type == pygame.JOYAXISMOTION and event.axis in self._axes:
            self._axes[event.axis] = event.value
        elif event.type == pygame.JOYHATMOTION:
            self._axes = {0: event.value[0], 1: -event.value[1]}

    def steering(self) -> tuple[float, float]:
        """Throttle (1 is ahead) and steering (1 is left), from the arrows, WASD or a gamepad."""
        arrows = (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT)
        letters = (pygame.K_w, pygame.K_s, pygame.K_a, pygame.K_d)
        up, down, left, right = (float(bool(self.held & {*keys})) for keys in zip(arrows, letters, strict=True))
        return up - down or -self._axes[1], left - right or -self._axes[0]
