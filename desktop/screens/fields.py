"""Controls that several screens share."""

from desktop.widgets.box import Box
from desktop.widgets.menu import menu
from desktop.widgets.ui import Ui

PRIOR_MAP_TIP = "Give the robot a map of the building beforehand. Without one, it draws its own as it goes."
GUARD_TIP = "Forbids any action that the scan shows would hit something."


def walkers_menu(ui: Ui, box: Box, count: int) -> int:
    tip = "People who walk about, and give way to the robot only a little."
    return int(menu(ui, box, "Walkers", str(count), ("0", "3", "5", "10", "20", "40"), "K", tip) or count)
