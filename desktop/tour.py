"""A short tour. Each step waits until the user has really done it."""

from collections.abc import Callable
from typing import NamedTuple

from assets import COLOURS
from desktop.scene import Scene
from desktop.screens.race.screen import RaceScreen
from desktop.shell import Shell
from desktop.theme import px
from desktop.widgets.box import Box
from desktop.widgets.controls import button
from desktop.widgets.ui import Ui


class Step(NamedTuple):
    words: str
    tab: str
    control: str  # the one to press there
    is_done: Callable[[], bool]


class Tour:
    def __init__(self, shell: Shell, scene: Scene, race: RaceScreen) -> None:
        self.shell, self.scene, self.race = shell, scene, race
        self.steps = (
            Step("Click anywhere on the floor to move the goal.", "Watch", "", lambda: scene.placings > self._placings),
            Step(
                "Train an agent of your own: open Train, and press Start training.",
                "Train",
                "Start training",
                lambda: bool(self._own()),
            ),
            Step(
                "Let it vote with the others: press Join. It can do so while it learns.",
                "Train",
                "Join",
                self._has_joined,
            ),
            Step(
                "Now race it: open Race, press Start the race, and drive with the arrow keys.",
                "Race",
                "Start the race",
                lambda: race.moving,
            ),
        )
        self.restart()

    def restart(self) -> None:
        self.number, self._placings, self._earlier = 0, self.scene.placings, set(self.shell.library.runs)

    def _own(self) -> list[str]:
        return [name for name in self.shell.library.runs if name not in self._earlier]

    def _has_joined(self) -> bool:
        joined = [member.name for member in self.scene.drive.ensemble.members if member.name in self._own()]
        if joined:
            self.race.rivals = list(dict.fromkeys([joined[0], *self.race.rivals]))[:3]
        return bool(joined)

    def draw(self, ui: Ui, row: Box) -> None:
        self.number += self.steps[self.number].is_done()
        inside = ui.panel(row, 3)
        ui.fill(row, COLOURS.accent, 8, 1)
        if button(
            ui, inside.cut_right(110), "Skip the tour", tip="View, at the top, starts it again."
        ) or self.number == len(self.steps):
            self.shell.preferences.toured, self.number = True, 0
            return
        ui.text(inside.cut_left(110).inset(8, 0), f"Tour, {self.number + 1} of {len(self.steps)}", bold=True)
        ui.text(inside, self.steps[self.number].words)

    def point(self, ui: Ui) -> None:
        """Ring the control to press next."""
        step = self.steps[self.number]
        if box := ui.controls.get(step.control if self.shell.tab == step.tab else step.tab):
            ui.fill(box.inflate(px(7), px(7)), COLOURS.accent, 9, max(px(1.5), 1))
