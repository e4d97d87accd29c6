"""Map files. Each format has one reader, which gives a World."""

import importlib
import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from maps import BUNDLED_MAPS
from simulator.errors import UserError, blame, suggest
from simulator.generator import FAMILIES, generate
from simulator.suites import PARTS, SUITE_SIZES, suite_world
from simulator.world import World

# Readers are imported on demand, since some of their libraries are slow to load.
PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".pbm", ".ppm", ".gif", ".tif", ".tiff", ".webp")
READERS = {
    ".toml": "native",
    ".world": "roblearn",
    ".yaml": "ros",
    ".yml": "ros",
    ".svg": "svg",
    ".map": "movingai",
    ".scen": "movingai",
} | dict.fromkeys(PICTURES, "picture")
MapSource = str | Path | World


def load_map(source: MapSource, scale: float | None = None) -> World:
    """A bundled map by name, a generated one as FAMILY:SEED or SUITE:PART:NUMBER, or a map file.

    Args:
        scale: metres a pixel, cell or unit, for a file that has no scale of its own.
    """
    if isinstance(source, World):
        return source
    name, path = str(source), Path(source).expanduser()
    if not path.is_file():
        if generated := re.fullmatch(r"([a-zA-Z]{2,}):(\d{1,9})", name):
            return generate(generated[1].lower(), int(generated[2]))
        if (member := re.fullmatch(r"([a-z]+):([a-z]+)(?::(\d{1,9}))?", name.lower())) and member[1] in SUITE_SIZES:
            if not member[3] and member[2] in PARTS:
                raise UserError(f"{name} is many maps. Name one of them, as in {name}:0.")
            return suite_world(member[1], member[2], int(member[3] or 0))
        if name.lower() in FAMILIES and name.lower() not in BUNDLED_MAPS:
            return generate(name.lower(), 0)
        if name.lower() in BUNDLED_MAPS:
            path = BUNDLED_MAPS[name.lower()]
        elif path.is_dir():
            raise UserError(f"{path} is a folder. Name one map in it.")
        else:
            beside = [str(other) for other in map_files(path.parent)] if path.suffix and path.parent.is_dir() else []
            raise UserError(f"no map or file named '{name}'. {suggest(name, beside or BUNDLED_MAPS)}")
    if scale is not None and not 0 < scale < math.inf:
        raise UserError(f"the scale must be a number above 0, not {scale}.")
    if scale is None and path.suffix.lower() in PICTURES and path.with_suffix(".yaml").is_file():
        path = path.with_suffix(".yaml")  # the image of a ROS map stands for the map
    with blame(path), np.errstate(all="ignore"):  # World refuses whatever overflowed, in words
        if path.suffix.lower() not in READERS:
            raise UserError(f"this is not a kind of map that QuorumNav reads: {', '.join(READERS)}.")
        world: World = importlib.import_module(f"{__name__}.{READERS[path.suffix.lower()]}").read(path, scale)
    return world


def map_files(folder: Path) -> list[Path]:
    """The maps in a folder, in natural order. Pictures beside other maps are taken to belong to them."""
    with blame(folder):
        files = [path for path in folder.iterdir() if path.suffix.lower() in READERS and not path.name.startswith(".")]
    files = [path for path in files if path.suffix.lower() not in (*PICTURES, ".scen")] or files
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name.lower()))


def load_maps(sources: Iterable[MapSource], scale: float | None = None) -> list[World]:
    """As `load_map`, but a folder stands for every map in it."""
    worlds = []
    for source in sources:
        if not isinstance(source, World) and str(source) not in BUNDLED_MAPS and Path(source).is_dir():
            if not (files := map_files(Path(source))):
                raise UserError(f"{source}: the folder has no maps ({', '.join(READERS)}).")
            worlds += [load_map(file, scale) for file in files]
        else:
            worlds.append(load_map(source, scale))
    return worlds
