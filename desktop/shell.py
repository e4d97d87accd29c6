"""What every screen shares: background jobs, the user's files, messages, the dialog and which tab is on show."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from assets import COLOURS, use_theme
from core.errors import UserError
from core.plugins import explain
from desktop.dialogs import Dialog
from desktop.jobs import Jobs
from desktop.library import Library
from desktop.preferences import load_preferences


class Shell:
    """Attributes:
    tab: the title of the screen on show.
    messages: (text, colour, when it expires) of each message on show.
    faults: errors that were not the user's, which are bugs.
    """

    def __init__(self) -> None:
        self.jobs, self.tab = Jobs(), ""
        self.messages: list[tuple[str, str, float]] = []
        self.faults: list[BaseException] = []
        self.dialog: Dialog | None = None
        self.preferences, complaint = load_preferences()
        use_theme(self.preferences.theme)
        if complaint:
            self.warn(complaint)
        self.library = Library(self.jobs, self.preferences, self.warn)

    def tell(self, text: str, colour: str = "") -> None:
        text = text[0].upper() + text[1:] if text.split()[0].isalpha() else text
        others = [message for message in self.messages if message[0] != text]
        self.messages = [*others[-2:], (text, colour, time.monotonic() + 3 + len(text) / 18)]

    def warn(self, text: str) -> None:
        self.tell(text, COLOURS.bad)

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """Turn any error into a message, so that the window and its runs go on."""
        try:
            yield
        except UserError as error:
            self.warn(str(error))
        except Exception as error:
            if in_plugin := explain(error):
                self.warn(in_plugin)
                return
            traceback.print_exc()
            self.faults = [*self.faults[-20:], error]
            self.warn(f"Something went wrong: {type(error).__name__}: {error}")
