"""Watch: one robot drives, while the user changes its map, its driver and its rule."""

from collections.abc import Callable

from desktop.scene import Scene
from desktop.screens.screen import SIDE, Screen
from desktop.screens.watch.arena import Arena
from desktop.screens.watch.panel import Panel
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.ui import Ui
from experiments.interactive.replay import Replay


class WatchScreen(Screen):
    title = "Watch"
    purpose = (
        "Watch a driver, or an ensemble of them, find its way to the goal. Each member's choice is an arc in its own "
        "colour, and the one that won lies on a broad band. Change the rule or the guard at any moment. Click the "
        "map to move the goal, drag to place and aim the robot, or take over with the arrow keys. Drop a map of your "
        "own on the window. Tinted floor is cut off: click it to make it the floor, or its wall to open a door."
    )

    def __init__(
        self,
        shell: Shell,
        scene: Scene,
        show_replay: Callable[[Replay], None],
        train_here: Callable[[], None],
    ) -> None:
        super().__init__(shell)
        self.scene, self.panel = scene, Panel(shell, scene, train_here, show_replay)
        self.arena = Arena(scene, show_replay)

    @property
    def moving(self) -> bool:
        return not self.arena.paused

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        self.shell.library.refresh(self.scene.drive.ensemble)
        side = ui.panel(box.cut_right(SIDE + 20, 8), 10)
        with self.shell.surviving():
            self.arena.draw(ui, box, seconds, self.shell.preferences.unfolded)
        self.panel.draw(ui, side, seconds, self.arena.paused)
