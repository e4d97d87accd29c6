"""Drop-down menus."""

from collections.abc import Callable, Collection, Mapping, Sequence

from assets import COLOURS
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import labelled, scroll
from desktop.widgets.ui import Ui

_ITEM = 26  # points
_MOST_SHOWN = 18
Options = Sequence[str] | Mapping[str, Sequence[str]]  # the latter by the heading of each group


def menu(
    ui: Ui, box: Box, label: str, shown: str, options: Callable[[], Options] | Options, key: str = "",
    tip: str = "", ticked: Collection[str] | None = None,
) -> str | None:  # fmt: skip
    """Returns the option just picked. With `ticked`, the menu stays open and each pick is one to add or remove."""
    is_open = isinstance(ui.popup, _List) and ui.popup.label == label
    space = labelled(ui, box, label, key, is_open)
    ui.text(space.cut_right(12, 4), "▼", COLOURS.muted, 8, align="centre")
    if shown:
        ui.text(space, shown, align="right")
    if ui.activated(box, label, key, tip):
        ui.popup = _List(ui, box.copy(), label, options() if callable(options) else options, shown)
    if isinstance(ui.popup, _List) and ui.popup.label == label:
        ui.popup.ticked = ticked
    picked: str | None = ui.memory.pop(f"picked {label}", None)
    return picked


def toggled(chosen: Sequence[str], option: str) -> list[str]:
    """`chosen`, with `option` added or removed."""
    return [name for name in chosen if name != option] if option in chosen else [*chosen, option]


class _List:
    def __init__(self, ui: Ui, anchor: Box, label: str, options: Options, current: str) -> None:
        self.ui, self.anchor, self.label = ui, anchor, label
        self.options: list[str] = []
        self._lines: list[str | int] = []  # a heading, or the number of an option
        for heading, group in (options if isinstance(options, Mapping) else {"": options}).items():
            new = [option for option in dict.fromkeys(group) if option not in self.options]
            self._lines += [heading] * bool(heading and new) + [len(self.options) + i for i in range(len(new))]
            self.options += new
        self.ticked: Collection[str] | None = None
        self.cursor = self.options.index(current) if current in self.options else 0

    def __call__(self) -> None:
        ui, count = self.ui, len(self.options)
        height = px(_ITEM) * min(len(self._lines), _MOST_SHOWN) + px(30)
        frame = Box(self.anchor.x, self.anchor.bottom + px(2), max(self.anchor.w, px(230)), height)
        frame.clamp_ip(ui.surface.get_rect())
        ui.fill(frame, COLOURS.control)
        ui.fill(frame, COLOURS.faint, width=1)
        inside = frame.inset(4)
        hint = "Tick any · click outside to close" if self.ticked is not None else "↑ ↓ move · Enter picks · Esc closes"
        ui.text(Box(inside.x + px(6), inside.bottom - px(20), inside.w, px(20)), hint, COLOURS.muted, 11)
        inside.h = height - px(30)
        self.cursor = (self.cursor + ui.key("↓") - ui.key("↑")) % max(count, 1)
        picked = self.cursor if count and (ui.key("Enter") or ui.key("Space")) else None
        reveal = self._lines.index(self.cursor) if self.cursor else 0
        for line, row in scroll(ui, inside, self.label, len(self._lines), _ITEM, reveal):
            if isinstance(i := self._lines[line], str):
                ui.text(row.inset(6, 0), i.upper(), COLOURS.muted, 10, bold=True)
                continue
            if ui.hovering(row) and ui.inputs.motion != (0, 0):
                self.cursor = i
            if i == self.cursor:
                ui.fill(row, COLOURS.hover, 4)
            if ui.activated(row, f"{self.label}: {self.options[i]}"):
                picked = i
            words = row.inset(6, 0)
            if self.ticked is not None:
                ui.text(words.cut_left(14), "✓" * (self.options[i] in self.ticked), COLOURS.accent, SMALL, True)
            ui.text(words, self.options[i])
        if picked is not None:
            ui.memory[f"picked {self.label}"] = self.options[picked]
        dismissed = (
            ui.key("Esc") or (ui.inputs.pressed and not ui.hovering(frame)) or self.label not in ui.controls | ui.hidden
        )
        if dismissed or (picked is not None and self.ticked is None):
            ui.popup = None
