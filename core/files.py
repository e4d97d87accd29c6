"""Reading users' files within a size limit, and writing them atomically."""

import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import platformdirs

from core.errors import UserError, blame

MAX_TEXT_BYTES = 64 * 2**20
RETRY_EVERY = 0.05  # s


def user_folder() -> Path:
    """Where runs, maps and race results are kept. QUORUMNAV_HOME overrides it."""
    return Path(os.environ.get("QUORUMNAV_HOME") or platformdirs.user_data_dir("QuorumNav", False))


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The file's content. Call inside `blame(path)`, which names the file in errors."""
    if path.stat().st_size > limit:
        raise UserError(f"the file is larger than the limit of {limit / 2**20:.2g} MB.")
    return path.read_bytes()


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, with plain newlines. Call inside `blame(path)`."""
    content = read_bytes(path, limit)
    text = content.decode(json.detect_encoding(content), "replace")  # UTF-8, or what a byte order mark says
    if "\0" in text:
        raise UserError("this is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")


def write_atomically(path: Path, content: bytes | str, retries: int = 6) -> None:
    """Replace the file at `path` whole or not at all, whenever the process or the disk fails.

    A link is followed, and a pipe or a device is written to. On Windows a virus scanner can hold a
    file for a moment, which is what `retries` is for.
    """
    content = content.encode(errors="replace") if isinstance(content, str) else content
    with blame(f"cannot write {path}"):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
            return
        path = Path(os.path.realpath(path))
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if path.is_file():
                shutil.copymode(path, partial)
            for _ in range(retries):
                with suppress(PermissionError):
                    partial.replace(path)
                    return
                time.sleep(RETRY_EVERY)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    standard = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", str(path))  # even when redirected to a file
    return bool(standard) or (path.exists() and not (path.is_file() or path.is_dir()))


def refuse_existing(path: Path, force: bool = False) -> None:
    """Stop, before any work is done, if `path` holds something of the user's or cannot be written."""
    with blame(path):
        if _is_stream(path):
            return
        if path.is_dir():
            raise UserError("this is a folder. Name a file.")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UserError(f"nothing can be written in {folder}. Choose another place.")
        taken = path.exists() and path.stat().st_size > 0
    if taken and not force:
        raise UserError(f"{path} already exists. Choose another name, or pass --force to replace it.")


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """`stem`, or else `stem-2`, `stem-3` and so on: the first that is free in `folder`."""
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path


def check_name(name: str) -> None:
    """Refuse a name that cannot be a file's on every system, or a member's in RULE:A,B,C."""
    if not re.fullmatch(r'[^\\/:*?"<>|,.\x00-\x1f][^\\/:*?"<>|,\x00-\x1f]{0,59}', name) or name.endswith("."):
        raise UserError(
            'a name needs 1 to 60 characters, no dot at either end, and none of \\ / : * ? " < > | or a comma.'
        )


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Have a folder to oneself, making it if need be. The system frees it however the process ends."""
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    with blame(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise UserError("another QuorumNav is working in this folder. Stop it first.") from None
    try:
        yield
    finally:
        lock.release()


def holds_anything(folder: Path) -> bool:
    """Hidden files, such as locks, do not count."""
    with blame(folder):
        return folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir())
