"""A list of settings, each with its line of help."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from desktop.theme import SMALL
from desktop.widgets.box import Box
from desktop.widgets.controls import text_field, toggle
from desktop.widgets.menu import menu
from desktop.widgets.ui import Ui
from simulator.worlds.formats.table import number

FIELD = 270  # points


def title_of(path: str) -> str:
    return path.rpartition(".")[2].replace("_", " ").capitalize()


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return " ".join(map(as_text, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def as_value(path: str, text: str, like: Any) -> Any:
    """What the user typed, as the same kind of value as `like`."""

    def parsed(word: str) -> Any:
        value = number(word, title_of(path))
        return int(value) if value == int(value) else value

    if isinstance(like, bool | str):
        return text == "on" if isinstance(like, bool) else text
    if isinstance(like, tuple | list):
        words = text.lower().replace(";", " ").replace(", ", " ").split()
        words = [part for word in words for part in (word.split(",") if len(words) == 1 else [word]) if part]
        return [word if word.isalpha() else parsed(word) for word in words]
    return parsed(text.strip())


def edit_settings(
    ui: Ui, column: Box, helps: Mapping[str, str], values: Mapping[str, Any], edits: dict[str, str],
    choices: Callable[[str], Sequence[str]] = lambda path: (),
) -> None:  # fmt: skip
    """Rows cut from the top of `column`. `edits` holds the text of each setting that differs from `values`."""
    for path in (path for path in helps if path in values):
        row, usual = column.cut_top(30, 4), as_text(values[path])
        field, text, title = (
            row.cut_left(FIELD + min(8 * max(len(usual) - 20, 0), 200), 10),
            edits.get(path, usual),
            title_of(path),
        )
        if isinstance(values[path], bool):
            text = as_text(toggle(ui, field, title, text == "on"))
        elif isinstance(values[path], str) and (options := choices(path)):
            text = menu(ui, field, title, text, options) or text
        else:
            text = text_field(ui, field, title, text)
        if text == usual:
            edits.pop(path, None)
        else:
            edits[path] = text
            ui.text(row.cut_right(90), f"was {usual}", size=SMALL, bold=True, align="right")
        ui.beside(row, helps[path])
