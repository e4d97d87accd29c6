"""Controls that several screens share."""

from collections.abc import Callable
from functools import partial

from desktop.dialogs import Prompt
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.menu import menu
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
from simulator.worlds.people import CROWDS, HELP, crowd_of, spelt

PRIOR_MAP_TIP = "Give the robot a map of the building beforehand. Without one, it draws its own as it goes."
GUARD_TIP = "Forbids any action that the scan shows would hit something."
MAPS_OWN = "usual"


def walkers_menu(ui: Ui, box: Box, count: int, shown: str = "") -> int:
    tip = "How many people walk about. Most give way to the robot, and some never notice it."
    return int(
        menu(ui, box, "Walkers", shown or str(count), ("0", "3", "5", "10", "20", "30", "40"), "K", tip) or count
    )


def people_menu(ui: Ui, box: Box, shell: Shell, people: str | None, choose: Callable[[str | None], None]) -> None:
    """The kinds of walker, and then each setting, which asks for its new value."""
    crowd = crowd_of(people or "")
    settings = {f"{name} = {getattr(crowd, name):g}…": name for name in HELP}

    def change(name: str, typed: str) -> None:
        choose(spelt(crowd_of(f"{spelt(crowd)}, {name}={typed_number(name.title(), typed)}")))

    tip = "What kind the walkers are: their speeds, sizes, looks and manners."
    picked = menu(
        ui, box, "People", people or MAPS_OWN, {"Kinds": [MAPS_OWN, *CROWDS], "Settings": [*settings]}, "J", tip
    )
    if name := settings.get(picked or ""):
        value = f"{getattr(crowd, name):g}"
        shell.dialog = Prompt("People", HELP[name], name.title(), value, "Set", partial(change, name))
    elif picked:
        choose(None if picked == MAPS_OWN else picked)
