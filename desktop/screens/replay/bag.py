"""A ROS recording on the Replay screen."""

from bisect import bisect_right
from collections.abc import Callable
from pathlib import Path

import numpy as np

from assets import COLOURS
from core.files import unused_path, user_folder
from deploy.ros.replay import Played, sentences
from desktop.shell import Shell
from desktop.theme import BODY
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button
from desktop.widgets.sensed import draw_choice, draw_sensed, ground_round
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from simulator import drawing


class BagView:
    """`times` are the moments' seconds from the first."""

    def __init__(self, shell: Shell, played: Played, members: list[str], open_map: Callable[[Path], None]) -> None:
        self.shell, self.played, self._members, self._open_map = shell, played, members, open_map
        self.times = [moment.seconds - played.moments[0].seconds for moment in played.moments]
        self._trail = np.array([moment.pose[:2] for moment in played.moments])
        self._ground = ground_round(np.vstack([self._trail, played.moments[-1].returns]))
        self._path = Path(played.report["recording"])

    def moment(self, seconds: float) -> int:
        return max(bisect_right(self.times, seconds + 1e-9) - 1, 0)

    def draw(self, ui: Ui, box: Box, side: Box, stage: Stage, seconds: float) -> None:
        surface, moment = stage.show(ui, box, self._ground), self.played.moments[i := self.moment(seconds)]
        draw_sensed(surface, stage.camera, moment)
        drawing.draw_line(surface, stage.camera, self._trail[: i + 1], COLOURS.trail)
        if moment.command.reason:
            ui.bubble(moment.command.reason.capitalize(), COLOURS.text, BODY, midtop=(box.centerx, box.y))
        stage.navigate(ui)
        tip = "Keep the map that the robot drew among your own, and open it on Watch, where you can train on it."
        if button(ui, side.cut_bottom(ROW), "Save its map", "M", tip):
            self._save_map()
        ui.paragraph(side, self._path.name, COLOURS.text, BODY)
        ui.paragraph(side, " ".join(sentences(self.played.report | {"reasons": {}})))
        draw_choice(ui, side, moment, self._members)

    def _save_map(self) -> None:
        path = unused_path(user_folder() / "maps", self._path.stem, ".yaml")
        while path.with_suffix(".pgm").exists():
            path = unused_path(path.parent, f"{path.stem}-map", ".yaml")
        self.played.drawn.save(path)
        self.shell.tell(f"Saved {path}")
        self._open_map(path)
