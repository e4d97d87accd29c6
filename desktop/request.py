"""What the command line asks of the window."""

from pathlib import Path
from typing import NamedTuple


class Request(NamedTuple):
    """What the command line asked for."""

    map: str | None = None
    driver: str | None = None
    robot: str | None = None
    screenshot: Path | None = None
    scale: float | None = None
    walkers: int | None = None
    people: str | None = None
    recording: str | None = None
