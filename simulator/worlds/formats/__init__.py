"""Map files. Each format has one reader, which gives a World."""

import importlib
import math
import os
import re
from pathlib import Path

import numpy as np

from core.errors import UserError, blame, suggest
from core.file_kinds import expecting
from core.files import read_text
from core.names import BUNDLED, refuse_ambiguous, split_bundled
from maps import BUNDLED_MAPS
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.generators.suites import PARTS, SUITE_SIZES, suite_world
from simulator.worlds.world import World

# Readers are imported on demand, since some of their libraries are slow to load.
PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".pbm", ".ppm", ".gif", ".tif", ".tiff", ".webp")
READERS = {
    ".toml": "native",
    ".world": "roblearn",
    ".sdf": "gazebo",
    ".yaml": "ros",
    ".yml": "ros",
    ".svg": "svg",
    ".map": "movingai",
    ".scen": "movingai",
} | dict.fromkeys(PICTURES, "picture")
MapSource = str | Path | World


def is_built_in(name: str) -> bool:
    """Whether a name has the form of a bundled map's, a generated one's or a suite's."""
    head, colon, _ = name.lower().partition(":")
    return head in FAMILIES or (head in SUITE_SIZES if colon else head in BUNDLED_MAPS)


def built_in_first(name: str) -> str:
    """For names that QuorumNav itself stored or listed, whose meaning must not depend on the working folder."""
    return BUNDLED + name if is_built_in(name) else name


def locate(source: str | Path) -> str | Path:
    """The name of a built-in map in lower case, or else the path of a file or folder that exists."""
    insists, name = split_bundled(str(source))
    path = Path(os.path.expanduser(name))
    if isinstance(source, str) and is_built_in(name):
        rival = not insists and (path.is_file() or (path.is_dir() and map_files(path)))
        refuse_ambiguous(name, True, [path] if rival else [])
        return name.lower()
    if name and not insists and os.path.exists(path):
        return path
    if generated := re.fullmatch(r"([a-zA-Z]{2,}):\d+", name):
        raise UserError(f"no family of maps named '{generated[1]}'. {suggest(generated[1], FAMILIES)}")
    beside = [str(other) for other in map_files(path.parent)] if path.suffix and path.parent.is_dir() else []
    raise UserError(f"no map or file named '{name}'. {suggest(name, beside or BUNDLED_MAPS)}")


def load_map(source: MapSource, scale: float | None = None) -> World:
    """A bundled map by name, a generated one as FAMILY:SEED or SUITE:PART:NUMBER, or a map file.

    Args:
        scale: metres a pixel, cell or unit, for a file that has no scale of its own.
    """
    if isinstance(source, World):
        return source
    if scale is not None and not 0 < scale < math.inf:
        raise UserError(f"the scale must be a number above 0, not {scale}.")
    path = locate(source)
    if isinstance(path, str):
        return _built_in(path)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name one map in it.")
    # World refuses whatever overflowed, in words.
    with blame(path), expecting("a map", path), np.errstate(all="ignore"):
        if path.suffix.lower() not in READERS:
            raise UserError(f"this is not a kind of map that QuorumNav reads: {', '.join(READERS)}.")
        world: World = importlib.import_module(f"{__name__}.{_reader_of(path)}").read(path, scale)
    return world


def _reader_of(path: Path) -> str:
    """RobLearn and Gazebo share a suffix."""
    reader = READERS[path.suffix.lower()]
    return "gazebo" if reader == "roblearn" and read_text(path).lstrip().startswith("<") else reader


def _built_in(name: str) -> World:
    if name in BUNDLED_MAPS:
        return load_map(BUNDLED_MAPS[name])
    if (generated := re.fullmatch(r"([a-z]+)(?::(\d{1,9}))?", name)) and generated[1] in FAMILIES:
        return generate(generated[1], int(generated[2] or 0))
    if (member := re.fullmatch(r"([a-z]+):([a-z]+)(?::(\d{1,9}))?", name)) and member[1] in SUITE_SIZES:
        if not member[3] and member[2] in PARTS:
            raise UserError(f"{name} is many maps. Name one of them, as in {name}:0.")
        return suite_world(member[1], member[2], int(member[3] or 0))
    raise UserError(f"no map named '{name}'. Write FAMILY:SEED, as in maze:7, or SUITE:PART, as in hard:test.")


def map_files(folder: Path) -> list[Path]:
    """The files in a folder that have a map's suffix, in natural order."""
    with blame(folder):
        files = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in READERS and not path.name.startswith(".") and path.is_file()
        ]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name.lower()))
