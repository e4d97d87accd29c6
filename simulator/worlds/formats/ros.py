"""ROS 1 and ROS 2 occupancy maps: a YAML file, and the image that it names."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from core.documents import read_yaml
from core.errors import UserError, blame, suggest
from core.file_kinds import ForeignFileError
from core.files import read_text
from core.geometry import rotation
from simulator.worlds.formats.images import SAVERS_UNKNOWN, border_share, read_image
from simulator.worlds.formats.scale import own_scale
from simulator.worlds.formats.table import number
from simulator.worlds.tracing import trace
from simulator.worlds.world import World, corners

MAX_YAML_BYTES = 2**16
MODES = ("trinary", "scale", "raw")
_SHARE = r"0?[.,]\d+|[01]([.,]0*)?"
# Each key, and what its value looks like.
KEYS = dict.fromkeys(("image", "resolution", "origin"), ".*") | {
    "negate": "0|1|true|false",
    "occupied_thresh": _SHARE,
    "free_thresh": _SHARE,
    "mode": "|".join(MODES),
}
UNKNOWN_GREYS = (SAVERS_UNKNOWN, 128)  # the second is Cartographer's


def _read_grid(path: Path, image: Path | None) -> tuple[dict[str, Any], float, Path, np.ndarray, np.ndarray | None]:
    """The file's table and resolution, and its image with its brightness and opacity."""
    table = _read_yaml(path)
    resolution = number(_scalar(table, "resolution"), "resolution")
    if resolution <= 0:
        raise UserError(f"resolution must be above 0, not {resolution:g}.")
    image = image or _find_image(path, _scalar(table, "image"))
    with blame(image.name):
        return table, resolution, image, *read_image(image)


def read_mask(path: Path) -> tuple[np.ndarray, float]:
    """Of a keep-out mask: the (K, 2) centres of its occupied cells, and their width."""
    table, resolution, _, brightness, _ = _read_grid(path, None)
    (x, y, yaw), threshold = _origin(table, read_text(path)), _scalar(table, "occupied_thresh", "0.65")
    darkness = brightness / 255 if _scalar(table, "negate", "0").lower() in ("1", "true") else 1 - brightness / 255
    is_raw = _scalar(table, "mode", "").lower() == "raw"
    forbidden = brightness == 100 if is_raw else darkness >= number(threshold, "occupied_thresh")
    return (np.argwhere(forbidden)[:, ::-1] + 0.5) * resolution @ rotation(yaw) + (x, y), resolution


def read(path: Path, scale: float | None, image: Path | None = None) -> World:
    """`image` takes the place of the one that the file names."""
    table, resolution, image, brightness, opacity = _read_grid(path, image)
    x, y, yaw = _origin(table, read_text(path))
    is_free = _free_greys(table, blur=12 if image.suffix.lower() in (".jpg", ".jpeg") else 1)
    free = is_free[brightness]
    if opacity is not None and _scalar(table, "mode", "").lower() != "raw":
        free &= opacity == 255
    if not free.any():
        if _scalar(table, "mode", "").lower() == "scale" and not number(
            _scalar(table, "free_thresh", "1"), "free_thresh"
        ):
            raise ForeignFileError(
                "this is a speed mask, not a map: it has no free cell. Open the map that it goes with."
            )
        raise UserError("no cell is free, so there is no room for the robot. Check free_thresh and negate.")
    name = path.resolve().parent.name if path.stem.lower() == "map" else path.stem
    page = corners(0, 0, *free.shape[::-1]) * resolution @ rotation(yaw) + (x, y)
    return World(
        name,
        trace(free, resolution, (x, y), rotation(yaw)),
        page=page if border_share(free) > 0.5 else None,
        mapped_from=(0.0, 0.0),
        notes=own_scale(scale),
    )


def image_of(path: Path) -> Path | None:
    """The image that a YAML file names, if it is a ROS map and the image is there."""
    try:
        return _find_image(path, _scalar(_read_yaml(path), "image"))
    except UserError:
        return None


def _read_yaml(path: Path) -> dict[str, Any]:
    table = read_yaml(path, MAX_YAML_BYTES)
    if not isinstance(table, dict):
        raise UserError("this is not a ROS map. It needs lines such as 'image: map.pgm', with a space after the colon.")
    table = {key.lower(): value for key, value in table.items() if isinstance(key, str)}
    for key in set(table) - set(KEYS):  # other tools add keys of their own, but a misspelt one would be lost silently
        likely = [known for known in KEYS if known not in table and re.fullmatch(KEYS[known], str(table[key]).lower())]
        if (hint := suggest(key, likely, cutoff=0.8)).startswith("Did you mean"):
            raise UserError(f"unknown key '{key}'. {hint}")
    return table


def _scalar(table: dict[str, Any], key: str, default: str | None = None) -> str:
    value = table.get(key) or default
    if not isinstance(value, str):
        raise UserError(f"{key} is missing. Add it." if value is None else f"{key} must be a single value.")
    return value


def _origin(table: dict[str, Any], text: str) -> tuple[float, float, float]:
    origin = table.get("origin")
    if not (isinstance(origin, list) and 3 <= len(origin) <= 4 and all(isinstance(part, str) for part in origin)):
        raise UserError("origin must be [x, y, yaw], with decimal points.")
    listed = re.search(r"^\W*origin\W*:\s*\[(.*?)]", text, re.MULTILINE | re.IGNORECASE | re.DOTALL)
    if listed and (len(origin) == 4 or re.search(r",\s", listed[1])):
        for pair in re.finditer(r"(?<![\d.])(?=(\d+,\d+)(?![\d.]))", listed[1]):
            at = listed[1].count(",", 0, pair.start())
            if any(number(part, "origin") for part in origin[at + 1 :]):  # joining zeros would change nothing
                raise UserError(
                    f"origin: '{pair[1]}' may have a decimal comma. Write [x, y, yaw], with decimal points."
                )
    yaw = "0" if origin[2].lower().lstrip("+-.") == "nan" else origin[2]
    return number(origin[0], "origin x"), number(origin[1], "origin y"), number(yaw, "origin yaw")


def _find_image(path: Path, name: str) -> Path:
    """Where the file says, or else beside it: maps are often copied from another computer."""
    written = path.parent / name.replace("\\", "/")
    beside = [other for other in path.parent.iterdir() if other.name.lower() == PureWindowsPath(name).name.lower()]
    for image in (written, *beside):
        if image.is_file():
            return image
    raise UserError(f"the image '{name}' is missing. Put it beside this file.")


def _free_greys(table: dict[str, Any], blur: int) -> np.ndarray:
    """(256,) whether each brightness is floor. Unknown space is not, whatever the thresholds say."""
    mode, negate = _scalar(table, "mode", "trinary").lower(), _scalar(table, "negate", "0").lower()
    if mode not in MODES:
        raise UserError(f"unknown mode '{mode}'. {suggest(mode, MODES)}")
    if negate not in ("0", "1", "false", "true"):
        raise UserError(f"negate must be 0 or 1, not '{negate}'.")
    free, occupied = (
        number(_scalar(table, key, usual), key)
        for key, usual in (("free_thresh", "0.196"), ("occupied_thresh", "0.65"))
    )
    if not (0 <= free <= 1 and 0 <= occupied <= 1):
        raise UserError("free_thresh and occupied_thresh must be from 0 to 1.")
    greys = np.arange(256)
    if mode == "raw":
        return np.asarray(greys / 100 <= min(free, occupied))
    lightness = 255 - greys if negate in ("1", "true") else greys
    unknown = np.abs(lightness[:, None] - UNKNOWN_GREYS).min(axis=1) < blur
    return np.asarray((1 - lightness / 255 <= min(free, occupied)) & ~unknown)
