"""What the window expects of a screen."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from desktop.widgets.box import Box
from desktop.widgets.ui import Ui
from simulator.errors import UserError
from simulator.formats.table import number

if TYPE_CHECKING:
    from desktop.app import App

SIDE = 300  # points; the width of a screen's panel of controls


class Screen(ABC):
    title: str
    purpose: str  # the help's opening words

    def __init__(self, app: "App") -> None:
        self.app = app

    @property
    def moving(self) -> bool:
        """Whether it changes without input. If not, the window sleeps."""
        return False

    @abstractmethod
    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        """Draw a frame and obey the user, `seconds` after the last one."""

    def close(self) -> None:  # noqa: B027
        """Keep whatever must outlive the window."""


def typed_number(label: str, text: str, whole: bool = False) -> float:
    """The number that the user typed in a field."""
    value = number(text.strip(), label)
    if value < 0 or (whole and (value != int(value) or value > 2**40)):
        raise UserError(
            f"{label}: '{text}' must be a {'whole number up to 2^40' if whole else 'number'}, and not negative."
        )
    return value
