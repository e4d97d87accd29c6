"""What the window expects of a screen."""

from abc import ABC, abstractmethod

from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui

SIDE = 300  # points; the width of a screen's panel of controls


class Screen(ABC):
    title: str
    purpose: str  # the help's opening words

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def come_forward(self) -> None:
        self.shell.tab = self.title

    @property
    def moving(self) -> bool:
        """Whether it changes without input. If not, the window sleeps."""
        return False

    @abstractmethod
    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        """Draw a frame and obey the user, `seconds` after the last one."""

    def close(self) -> None:  # noqa: B027
        """Keep whatever must outlive the window."""
