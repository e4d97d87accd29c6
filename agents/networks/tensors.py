"""Safetensors files with a version, a checksum and JSON notes. Opening one runs no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from core.errors import UserError, blame
from core.files import write_atomically
from core.settings import check_version

VERSION = 2


def _checksum(tensors: dict[str, np.ndarray], notes: str) -> str:
    total = zlib.crc32(notes.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].tobytes(), total)
    return f"{total:08x}"


class DamagedError(UserError):
    """A file that is not as it was written."""


def encode_tensors(tensors: dict[str, np.ndarray], notes: dict[str, Any]) -> bytes:
    tensors = {name: np.array(values, order="C") for name, values in tensors.items()}
    text = json.dumps(notes | {"version": VERSION})
    return safetensors.numpy.save(tensors, {"notes": text, "crc32": _checksum(tensors, text)})


def section(state: Mapping[str, np.ndarray], title: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(f"{title}/"): values for name, values in state.items() if name.startswith(f"{title}/")}


def save_tensors(path: Path, tensors: dict[str, np.ndarray], notes: dict[str, Any]) -> None:
    write_atomically(path, encode_tensors(tensors, notes))


def load_tensors(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with blame(path):
        content = path.read_bytes()  # the library opens only paths that are valid Unicode
        try:
            tensors = safetensors.numpy.load(content)
            metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")]).get("__metadata__", {})
            intact = metadata.get("crc32") == _checksum(tensors, metadata.get("notes", ""))
        except safetensors.SafetensorError, TypeError, KeyError:
            intact = False
        if not intact:
            raise DamagedError("the file is damaged. Restore it from a copy, or train again.")
        notes: dict[str, Any] = json.loads(metadata["notes"])
        check_version(notes, VERSION)
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise UserError("the weights hold NaN or infinity. Train again.")
    return tensors, notes
