"""Controls that several screens share."""

from desktop.widgets.box import Box
from desktop.widgets.menu import menu
from desktop.widgets.ui import Ui

GUARD_TIP = "Forbids any action that the scan shows would hit something."


def walkers_menu(ui: Ui, box: Box, count: int) -> int:
    tip = "People who walk about, and give way to the robot only a little."
    return int(menu(ui, box, "Walkers", str(count), ("0", "3", "5", "10", "20", "40"), "K", tip) or count)
