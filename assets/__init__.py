"""Files that ship with the app: the theme, fonts, presets, robots and trained agents."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

ASSETS = Path(__file__).parent
THEMES = tomllib.loads((ASSETS / "theme.toml").read_text("utf-8"))
COLOURS = SimpleNamespace(theme="dark", **THEMES["dark"])


def use_theme(name: str) -> None:
    """Read a colour from `COLOURS` when you draw with it, since this changes them all."""
    vars(COLOURS).update(THEMES[name], theme=name)


def member_colour(number: int) -> str:
    return str(COLOURS.members[number % len(COLOURS.members)])
