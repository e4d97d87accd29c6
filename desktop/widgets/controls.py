"""Buttons, switches, fields and bars."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pygame

from assets import COLOURS
from desktop import theme
from desktop.theme import BODY, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui

ROW = 30  # points
LONGEST_TEXT = 1000


def button(
    ui: Ui,
    box: Box,
    label: str,
    key: str = "",
    tip: str = "",
    *,
    lit: bool = False,
    enabled: bool = True,
    size: int = 13,
) -> bool:
    """`lit` marks the main action, or the one of a group that is chosen."""
    lit, hover = lit and enabled, enabled and ui.hovering(box)
    ui.fill(box, COLOURS.accent if lit else COLOURS.hover if hover else COLOURS.control)
    ink = COLOURS.background if lit else COLOURS.text if enabled else COLOURS.faint
    inside = box.inset(2, 0)
    if key and theme.font(size, lit).size(label)[0] + theme.font(10, True).size(key)[0] + px(32) <= box.w:
        ui.key_cap(inside := box.inset(7, 0), key, ink if lit or not enabled else COLOURS.muted)
    elif key:  # the words matter more
        tip = f"{tip} Key: {key}".strip()
    ui.text(inside, label, ink, size, lit, "centre")
    return ui.activated(box, label, key, tip, enabled)


def toggle(ui: Ui, box: Box, label: str, value: bool, key: str = "", tip: str = "") -> bool:
    """Returns the switch's position, which the user may just have changed."""
    value ^= ui.activated(box, label, key, tip)
    ui.fill(box, COLOURS.hover if ui.hovering(box) else COLOURS.control)
    inside = box.inset(7, 0)
    track = inside.cut_left(26).middle(26, 14)
    ui.fill(track, COLOURS.accent if value else COLOURS.faint, 7)
    pygame.draw.aacircle(
        ui.surface, COLOURS.background, (track.right - px(7) if value else track.x + px(7), track.centery), px(5)
    )
    ui.key_cap(inside, key)
    ui.text(inside, label, size=13)
    return value


def chips(
    ui: Ui, box: Box, options: Sequence[str], chosen: str | None, tips: dict[str, str] | None = None, columns: int = 0
) -> str | None:
    """A grid of options, one of them lit. Returns the one just clicked."""
    columns = columns or len(options)
    picked = None
    for cell, option in zip(box.grid(columns, -(-len(options) // columns), 4), options, strict=False):
        if button(ui, cell, option, tip=(tips or {}).get(option, ""), lit=option == chosen, size=SMALL):
            picked = option
    return picked


def following(options: Sequence[str], current: str | None) -> str:
    """The option after `current`, round and round."""
    return options[(options.index(current) + 1) % len(options)] if current in options else options[0]


def labelled(ui: Ui, box: Box, label: str, key: str, active: bool) -> Box:
    """Draw a field's frame, label and key. Returns the space for its value."""
    ui.fill(box, COLOURS.hover if ui.hovering(box) else COLOURS.control)
    if active:
        ui.fill(box, COLOURS.accent, width=1)
    inside = box.inset(8, 0)
    ui.key_cap(inside, key)
    used = ui.text(inside, label, COLOURS.muted, 13).w + px(8)
    return Box(inside.x + used, inside.y, max(inside.w - used, 0), inside.h)


def text_field(ui: Ui, box: Box, label: str, value: str, key: str = "", tip: str = "") -> str:
    """Returns the text as edited. On gaining the keyboard it is selected, so typing replaces it."""
    inputs = ui.inputs
    if ui.focus == label and ui.listening:
        selected, typed = ui.memory.get("selected", False), inputs.typed
        if ui.memory.pop("shortcut", "").lower() == typed[:1].lower():  # the key that opened the field types too
            typed = typed[1:]
        if inputs.key == "Ctrl+V":
            typed = pygame.scrap.get_text()
        if typed or inputs.key in ("Backspace", "Del"):
            value = ("" if selected else value) + "".join(filter(str.isprintable, typed))
            value = value[: -1 if inputs.key == "Backspace" else LONGEST_TEXT]
        if typed or inputs.key in ("Backspace", "Del", "→", "End", "Ctrl+A"):
            ui.memory["selected"] = inputs.key == "Ctrl+A"
        if inputs.key in ("Enter", "Esc", "Tab") or (inputs.pressed and not box.collidepoint(inputs.pointer)):
            ui.focus = ""
            inputs.key = inputs.key if ui.memory.get("in_dialog") else ""
    by_key = inputs.key == key
    if ui.activated(box, label, key, tip):
        ui.memory["selected"] = ui.focus != label
        ui.focus, ui.memory["shortcut"] = label, key if by_key else ""
    space, shown = labelled(ui, box, label, key, ui.focus == label).inset(2, 0), value[-200:]
    while shown and theme.font(BODY).size(shown)[0] > space.w:
        shown = shown[1:]
    place = ui.text(space, shown, align="right")
    if ui.focus == label and ui.memory.get("selected") and value:
        ui.fill(place, COLOURS.accent, 2)
        ui.text(space, shown, COLOURS.background, align="right")
    elif ui.focus == label:
        ui.surface.fill(COLOURS.accent, (place.right, place.y, max(px(1.5), 1), place.h))
    return value


def progress_bar(ui: Ui, box: Box, share: float, colour: str = "") -> None:
    ui.fill(box, COLOURS.line, 3)
    ui.fill(Box(box.x, box.y, box.w * min(max(share, 0), 1), box.h), colour or COLOURS.accent, 3)


def dragging(ui: Ui, box: Box, label: str, tip: str = "") -> bool:
    """Whether a press that began on this control is still held, or has only now ended."""
    if ui.activated(box, label, tip=tip):
        ui.memory["dragging"] = label
    is_held = bool(ui.memory.get("dragging") == label)
    if is_held and 1 not in ui.inputs.buttons:
        del ui.memory["dragging"]
    return is_held


def slider(ui: Ui, box: Box, label: str, share: float) -> float:
    """Returns the knob's place, from 0 to 1."""
    track = box.inset(8, 0)
    if dragging(ui, box, label):
        share = min(max((ui.inputs.pointer[0] - track.x) / max(track.w, 1), 0), 1)
    progress_bar(ui, Box(track.x, track.centery - px(3), track.w, px(6)), share)
    pygame.draw.aacircle(ui.surface, COLOURS.text, (track.x + share * track.w, track.centery), px(7))
    return share


def figure(ui: Ui, box: Box, value: str, caption: str, colour: str = "") -> None:
    """A number over what it counts."""
    block = box.middle(1e4, 40)
    ui.text(block.cut_top(24, 0), value, colour, theme.LARGE, True, "centre")
    ui.text(block, caption, COLOURS.muted, SMALL, align="centre")


def notice(ui: Ui, box: Box, title: str, advice: str) -> None:
    """Fills a place that has nothing to show yet."""
    middle = ui.panel(box).middle(1e4, 56)
    ui.text(middle.cut_top(30, 2), title, size=theme.LARGE, bold=True, align="centre")
    ui.text(middle, advice, COLOURS.muted, align="centre")


@contextmanager
def scrolling(ui: Ui, box: Box, name: str) -> Iterator[Box]:
    """A column to cut from the top of, as long as need be. The wheel and a bar scroll it within `box`."""
    offset, length = ui.memory.get(f"scrolling {name}", (0, 0))
    track = Box(box.right, box.y, px(10), box.h)
    if ui.hovering(box):
        offset -= px(60) * ui.inputs.wheel
    if length > box.h and dragging(ui, track, f"Scroll {name}"):
        offset = round((ui.inputs.pointer[1] - box.y) / box.h * length - box.h / 2)
    offset = max(min(offset, length - box.h), 0)
    if length > box.h:
        ui.fill(Box(track.x + px(3), box.y + box.h * offset / length, px(5), box.h**2 / length), COLOURS.faint, 2)
    column = Box(box.x, box.y - offset, box.w, 100_000)
    ui.surface.set_clip(box)
    try:
        yield column
    finally:
        ui.surface.set_clip(None)
        ui.memory[f"scrolling {name}"] = (offset, column.y - (box.y - offset) - px(6))


def scroll(ui: Ui, box: Box, name: str, count: int, height: float, reveal: int | None = None) -> list[tuple[int, Box]]:
    """The visible rows of a list that the wheel scrolls, each with its number. A new `reveal` is brought into view."""
    fit = max((box.h + 1) // max(px(height), 1), 1)
    first, revealed = ui.memory.get(f"scroll {name}", (0, None))
    if ui.hovering(box):
        first -= 2 * ui.inputs.wheel
    if reveal is not None and reveal != revealed:
        first = min(max(first, reveal - fit + 1), reveal)
    first = max(min(first, count - fit), 0)
    ui.memory[f"scroll {name}"] = (first, reveal)
    width = box.w
    if count > fit:
        width -= px(8)
        if dragging(ui, Box(box.x + width, box.y, px(8), box.h), f"Scroll {name}"):
            first = max(min(round((ui.inputs.pointer[1] - box.y) / box.h * count - fit / 2), count - fit), 0)
            ui.memory[f"scroll {name}"] = (first, reveal)
        ui.fill(
            Box(box.right - px(4), box.y + box.h * first / count, px(4), max(box.h * fit / count, 4)), COLOURS.faint, 2
        )
    return [(first + i, Box(box.x, box.y + i * px(height), width, px(height))) for i in range(min(fit, count))]
