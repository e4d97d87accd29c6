"""The error for mistakes that a user can put right."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """Bad input. The message is one line: the file, the place and the cure."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or listing them all."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Put `source` in front of any user error, or file error, raised inside."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    except OSError as error:
        raise UserError(f"{source}: {error.strerror or error}.") from None
