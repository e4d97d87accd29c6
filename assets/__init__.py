"""Files that ship with the app: the theme, fonts, presets, robots and trained agents."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

ASSETS = Path(__file__).parent
COLOURS = SimpleNamespace(**tomllib.loads((ASSETS / "theme.toml").read_text("utf-8")))


def member_colour(number: int) -> str:
    return str(COLOURS.members[number % len(COLOURS.members)])
