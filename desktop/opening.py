"""Opens what the user drops on the window or picks in the dialog: a map, robot, driver, recording or plug-in."""

from pathlib import Path

from agents.agent import CARD, WEIGHTS
from agents.method import seeds_in
from core.errors import blame
from core.files import read_text, unused_path, user_folder, write_atomically
from core.settings import read_toml
from deploy.ros.bags import SUFFIXES, is_bag
from desktop.dialogs import Confirm, OpenFile
from desktop.scene import Scene
from desktop.shell import Shell
from ensemble.catalogue import load_plugin
from robot.model import load_robot
from robot.nav2 import import_nav2, robot_file
from simulator.worlds.formats import READERS


def browse(shell: Shell, scene: Scene) -> None:
    folder = Path(shell.preferences.folder) if shell.preferences.folder else Path.cwd()
    title = "Open a map, a robot, an agent, a recording or a plug-in"
    shell.dialog = OpenFile(
        title, folder, [*READERS, *SUFFIXES, ".py", ".txt"], lambda path: open_path(shell, scene, path)
    )


def open_path(shell: Shell, scene: Scene, path: Path) -> None:
    with blame(path):
        path = path.resolve(strict=True)
    shell.preferences.folder = str(path.parent)
    if path.suffix.lower() == ".py":
        words = f"{path.name} is a program, and can do anything that you can. Run it only if you trust it."
        shell.dialog = Confirm("Run this plug-in?", words, "Run it", lambda: _run_plugin(shell, path))
        return
    if is_bag(path):
        scene.open_bag(path)
        return
    if path.suffix.lower() == ".txt":
        scene.play(path)
        return
    if path.name in (CARD, WEIGHTS) or (path / CARD).exists() or seeds_in(path):
        scene.set_driver(str(path if path.is_dir() else path.parent))
        return
    with blame(path):  # robots and ensembles are small; a large file can only be a map
        keys = read_toml(path) if path.suffix.lower() == ".toml" and path.stat().st_size < 2**15 else {}
        is_nav2 = path.suffix.lower() in (".yaml", ".yml") and "ros__parameters" in read_text(path)
    if is_nav2:
        robot, assumed = import_nav2(path)
        path = unused_path(user_folder() / "robots", path.stem, ".toml")
        write_atomically(path, robot_file(robot, assumed))
        shell.tell(f"The robot is saved as {path}. {' '.join(assumed)}")
    if is_nav2 or "lidar" in keys or "actions" in keys:
        load_robot(path)
        shell.library.remember_robot(path)
        scene.set_robot(str(path))
    elif "members" in keys:
        scene.set_driver(str(path))
    else:
        scene.change(map=str(path))


def _run_plugin(shell: Shell, path: Path) -> None:
    words = f"{path.name} is loaded. Its drivers and rules are on Watch, and its other parts under Plug-in on Train."
    shell.jobs.start("Loading the plug-in", lambda _: load_plugin(path), lambda _: shell.tell(words))
