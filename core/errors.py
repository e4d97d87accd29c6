"""The error for mistakes that a user can put right."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class UserError(ValueError):
    """Bad input. The message is one line: the file, the place and the cure."""


class NeedsScaleError(UserError):
    """A picture or drawing that does not say how large it is. It is `width` units wide."""

    def __init__(self, unit: str, width: float) -> None:
        super().__init__(
            f"it has no real scale. Give --scale in metres a {unit}: it is {width:g} {unit}s wide, so "
            f"{20 / width:.3g} makes it 20 m."
        )
        self.width = width


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence offering the nearest known name, or listing them all."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, 1, cutoff)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Put `source` in front of any user error, or file error, raised inside."""
    try:
        yield
    except UserError as error:
        error.args = (f"{source}: {error}",)
        raise
    except OSError as error:
        raise UserError(f"{source}: {error.strerror or error}.") from None


def import_extra(module: str, extra: str) -> Any:
    """An optional library, or a message that says how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UserError(
            f'this needs {module}, which is not installed. In QuorumNav\'s folder, run: pip install ".[{extra}]"'
        ) from None
