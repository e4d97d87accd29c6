"""TOML in and out of typed, frozen settings, with errors that name the key."""

import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from core.errors import UserError, suggest
from core.files import read_text

MAX_NESTING = 16


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Base of everything that users configure."""


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file with its keys in lower case. Call inside `blame(path)`."""
    text = read_text(path)
    try:
        return dict(_tidy(tomllib.loads(text), "", 0))
    except UserError:
        raise
    except ValueError as error:
        raise UserError(f"not valid TOML: {error}.") from None
    except RecursionError:
        raise UserError(f"values are nested more than {MAX_NESTING} deep.") from None


def _tidy(value: Any, place: str, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item is not None}  # TOML has no null
        table = {key.lower(): _tidy(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
        if len(table) < len(value):
            raise UserError(f"{place[1:] or 'the file'} has one key twice, in different letter case.")
        return table
    if isinstance(value, list | tuple):
        return [_tidy(item, f"{place}[{i}]", depth + 1) for i, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise UserError(f"{place[1:]} is {value}. Give a finite number.")
    return value


def check_version(table: dict[str, Any], newest: int) -> None:
    """Refuse a file written in a later format than this release knows."""
    version = table.get("version", newest)
    if isinstance(version, int) and version > newest:
        raise UserError(f"format version {version} is newer than this QuorumNav reads. Upgrade QuorumNav.")


def convert[T](table: Any, kind: type[T]) -> T:
    """Validate plain values as `kind`. A misspelt key or choice gets a suggestion."""
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = place.strip(".`")
        if unknown := re.match(r"Object contains unknown field `(.*)`|Invalid enum value '(.*)'", problem):
            name = unknown[1] or unknown[2] or ""
            noun = "setting" if unknown[1] else "value"
            problem = f"unknown {noun} '{name}'. {suggest(name, names_at(kind, place))}"
        else:
            problem = problem[0].lower() + problem[1:].rstrip(".") + "."
        raise UserError(f"{place}: {problem}" if place else problem) from None


def read_settings[T](path: Path, kind: type[T], newest: int = 1, **defaults: Any) -> T:
    """A TOML file of a format version up to `newest`, as `kind`. Call inside `blame(path)`."""
    table = read_toml(path)
    check_version(table, newest)
    return convert(defaults | table, kind)


_type_info = cache(msgspec.inspect.type_info)  # it takes milliseconds, and forms ask at every frame


def names_at(kind: type, place: str) -> list[str]:
    """The keys or choices that `kind` allows at a dotted `place`."""
    infos: list[Any] = [_type_info(kind)]
    for key in re.findall(r"[a-z_]\w*", place):
        fields = [field for info in infos for field in getattr(info, "fields", ())]
        infos = [inner for field in fields if field.name == key for inner in _unwrap(field.type)]
    names = [field.name for info in infos for field in getattr(info, "fields", ())]
    return names + [str(value) for info in infos for value in getattr(info, "values", ())]


def _unwrap(info: Any) -> list[Any]:
    wrapped = getattr(info, "type", None) or getattr(info, "item_type", None)
    members = [wrapped] if wrapped else getattr(info, "types", ())
    return [inner for member in members for inner in _unwrap(member)] or [info]


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` overlaid with `changes`, table by table."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both_tables else value
    return merged


def to_toml(settings: Settings | dict[str, Any], kind: type | None = None) -> str:
    """TOML that reads back as `kind`, or as the settings' own type. Raises UserError if it would not."""
    try:
        table = msgspec.json.decode(msgspec.json.encode(_tidy(_plain(settings), "", 0)))
    except UnicodeEncodeError as error:
        raise UserError(f"the name {error.object!a} is not valid Unicode, so it cannot be saved. Rename it.") from None
    except RecursionError:
        raise UserError(f"values are nested more than {MAX_NESTING} deep.") from None
    convert(table, kind or type(settings))
    return tomli_w.dumps(table).replace("\N{NO-BREAK SPACE}", r"\u00A0")  # reading takes a bare one for a space


def _plain(settings: Any) -> Any:
    return msgspec.to_builtins(settings, enc_hook=lambda number: number.tolist())  # NumPy's
