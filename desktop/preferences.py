"""What the window remembers between launches."""

import json
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from core.errors import UserError, blame
from core.files import unused_path, user_folder, write_atomically
from core.names import printable
from core.settings import check_version, convert, read_toml, to_toml

Pixels = Annotated[int, Meta(ge=1, le=16_384)]


class Preferences(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    size: tuple[Pixels, Pixels] = (1280, 800)
    map: str = "office"
    driver: str = "quorum"
    robot: str = ""  # empty: whichever the driver was made for
    guard: bool = True
    player: str = "Player"
    folder: str = ""  # where the Open dialog was last
    recent_maps: list[str] = []
    robots: list[str] = []  # files that the user has opened
    scales: dict[str, float] = {}  # metres a pixel or unit, for maps that have none of their own
    greeted: bool = False
    toured: bool = False
    theme: Literal["dark", "light"] = "dark"
    text_size: Literal["normal", "large", "largest"] = "normal"
    walkers: Annotated[int, Meta(ge=0, le=200)] = 5
    unfolded: bool = False  # whether Watch shows all its controls
    robot_draft: tuple[str, dict[str, str]] = ("", {})  # the robot in the Editor, and its unsaved edits


def _path() -> Path:
    return user_folder() / "settings.toml"


def load_preferences() -> tuple[Preferences, str]:
    """The preferences, and a message if they could not be read. An unreadable file is set aside, not lost."""
    path = _path()
    try:
        with blame(path):
            table = read_toml(path) if path.exists() else {}
            check_version(table, 1)
            table["scales"] = dict(convert(table.get("scales", []), list[tuple[str, float]]))
            return convert(table, Preferences), ""
    except UserError as error:
        try:
            kept = path.rename(unused_path(path.parent, "settings-unreadable", ".toml"))
        except OSError:
            kept = path
        return Preferences(), f"{error} The default settings are in use; yours are kept as {kept.name}."


def save_preferences(preferences: Preferences) -> None:
    # Pairs rather than a table, because keys lose their letter case and paths must not.
    table = msgspec.to_builtins(preferences) | {"scales": list(preferences.scales.items())}
    write_atomically(_path(), to_toml(json.loads(printable(json.dumps(table, ensure_ascii=False)))))
