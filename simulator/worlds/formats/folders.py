"""A folder as the maps in it. Real folders also hold masks, previews and other tools' settings."""

import re
from dataclasses import replace
from pathlib import Path

from core.errors import NeedsScaleError, UserError
from core.file_kinds import ForeignFileError
from simulator.worlds.formats import PICTURES, READERS, load_map, map_files
from simulator.worlds.world import World

_MASK = re.compile(r"(?<![a-z])(keep.?out|no.?go|masks?)(?![a-z])|[-_. ](speed|zones?|lanes?|filter)$", re.IGNORECASE)


def load_folder(folder: Path, scale: float | None) -> dict[Path, World]:
    """Every map, by its file. The first one's notes say what was passed over."""
    worlds, passed = {}, {}
    for path in _without_parts(map_files(folder)):
        try:
            if _MASK.search(path.stem):
                passed[path] = "a mask"
            else:
                worlds[path] = load_map(path, scale)
        except ForeignFileError:
            passed[path] = "not a map"
        except NeedsScaleError:
            if path.suffix.lower() not in PICTURES:
                raise
            passed[path] = "a picture, which needs --scale"
    words = ", ".join(f"{path.name} ({why})" for path, why in list(passed.items())[:8]) + "…" * (len(passed) > 8)
    if not worlds:
        raise UserError(
            f"{folder}: the folder has no maps. "
            + (f"It has {words}." if passed else f"They end in {', '.join(READERS)}.")
        )
    if passed:
        path, first = next(iter(worlds.items()))
        worlds[path] = replace(first, notes=(*first.notes, f"Passed over in its folder: {words}."))
    return worlds


def _without_parts(files: list[Path]) -> list[Path]:
    """Drop scenarios, and pictures that a ROS map names or that are called after another map."""
    from simulator.worlds.formats.ros import image_of

    maps = [path for path in files if path.suffix.lower() not in (*PICTURES, ".scen")]
    images = {image.resolve() for path in maps if READERS[path.suffix.lower()] == "ros" and (image := image_of(path))}
    stems = {path.stem.lower() for path in maps}
    pictures = [path for path in files if path.suffix.lower() in PICTURES and path.stem.lower() not in stems]
    kept = {*maps, *(path for path in pictures if path.resolve() not in images)}
    return [path for path in files if path in kept]
