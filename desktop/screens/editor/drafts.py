"""Keeps the editor's unsaved map on disk, so that it survives a crash or a closed window."""

import threading
import uuid
from contextlib import suppress
from pathlib import Path

import filelock

from core.errors import UserError, blame
from core.files import user_folder, write_atomically
from simulator.worlds.formats import load_map, native
from simulator.worlds.world import World


class Draft:
    """A file that this copy of the app alone writes. It takes over one that an earlier copy left behind."""

    def __init__(self) -> None:
        self._folder, self._writing = user_folder() / "drafts", threading.Lock()
        self._path: Path | None = None
        self._lock: filelock.BaseFileLock | None = None
        self._kept: World | None = None
        self.wanted: World | None = None  # what `flush` makes the file hold; None for no file

    def recover(self) -> World | None:
        with blame(self._folder):
            for path in self._folder.glob("*.unreadable"):  # it may have been mended, or this release may read it
                with suppress(UserError):
                    native.read(path, None)
                    path.rename(path.with_suffix(".toml"))
            for path in sorted(self._folder.glob("*.toml"), key=lambda path: -path.stat().st_mtime):
                if self._claim(path):
                    try:
                        self.wanted = self._kept = load_map(path)
                    finally:
                        if self._kept is None:  # unreadable: leave it for the user, and out of the way
                            path.rename(path.with_suffix(".unreadable"))
                    return self._kept
        return None

    def _claim(self, path: Path) -> bool:
        lock = filelock.FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            return False
        self._path, self._lock = path, lock
        return True

    def flush(self) -> None:
        """Safe to call from any thread."""
        with self._writing, blame(self._folder):
            world = self.wanted
            if world is self._kept:
                return
            if self._path is None:
                self._folder.mkdir(parents=True, exist_ok=True)
                self._claim(self._folder / f"{uuid.uuid4().hex}.toml")
            if self._path and world:
                write_atomically(self._path, native.to_text(world))
            elif self._path:
                self._path.unlink(missing_ok=True)
            self._kept = world

    def close(self) -> None:
        self.flush()
        if self._lock:
            self._lock.release()
