"""Opens whatever the user drops on the window or picks in the dialog: a map, a robot, an agent or an ensemble."""

from pathlib import Path
from typing import TYPE_CHECKING

from agents.agent import CARD, WEIGHTS
from desktop.dialogs import OpenFile, Prompt
from desktop.screens.screen import typed_number
from simulator.errors import NeedsScaleError, UserError, blame
from simulator.formats import READERS
from simulator.robot import load_robot
from simulator.settings import read_toml

if TYPE_CHECKING:
    from desktop.app import App


def browse(app: "App") -> None:
    folder = Path(app.preferences.folder) if app.preferences.folder else Path.cwd()
    app.dialog = OpenFile("Open a map, a robot or an agent", folder, READERS, lambda path: open_path(app, path))


def open_path(app: "App", path: Path) -> None:
    with blame(path):
        path = path.resolve(strict=True)
    app.preferences.folder = str(path.parent)
    if path.name in (CARD, WEIGHTS) or (path / CARD).exists():
        app.watch.set_driver(str(path if path.is_dir() else path.parent))
        return
    with blame(path):  # robots and ensembles are small; a large file can only be a map
        keys = read_toml(path) if path.suffix.lower() == ".toml" and path.stat().st_size < 2**15 else {}
    if "lidar" in keys or "actions" in keys:
        load_robot(path)
        app.preferences.robots[:] = list(dict.fromkeys([str(path), *app.preferences.robots]))[:8]
        app.watch.set_robot(str(path))
    elif "members" in keys:
        app.watch.set_driver(str(path))
    else:
        app.watch.change(map=str(path))


def ask_for_scale(app: "App", source: str, error: NeedsScaleError) -> None:
    def open_at(text: str) -> None:
        if not (metres := typed_number("Width", text.lower().removesuffix("m"))):
            raise UserError("Width must be above 0.")
        app.preferences.scales[source] = metres / error.width
        app.watch.change(map=source)

    words = f"{Path(source).name} has no scale of its own. How wide is the whole picture, in metres?"
    app.dialog = Prompt("How large is it?", words, "Width", "20", "Open", open_at)
