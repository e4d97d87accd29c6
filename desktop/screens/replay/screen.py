"""Replay: scrub through an episode with its votes, and save it as a GIF or a picture."""

from pathlib import Path

from assets import COLOURS
from core.files import unused_path, user_folder
from deploy.ros.replay import Played, replay_bag
from desktop.scene import Scene
from desktop.screens.replay import film
from desktop.screens.replay.bag import BagView
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, LARGE
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, slider
from desktop.widgets.mosaic import ENDINGS
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from desktop.widgets.votes import ballot_panel
from experiments.interactive.replay import Replay

SPEED = 3


class ReplayScreen(Screen):
    title = "Replay"
    purpose = (
        "Go through an episode decision by decision, with every member's vote. Episodes come here from the Replay "
        "button on Watch, from a failure on Compare, and from a race. Drop a ROS recording on the "
        "window to see what the driver on Watch would have done."
    )

    def __init__(self, shell: Shell, scene: Scene) -> None:
        super().__init__(shell)
        self.scene = scene
        self.replay: Replay | BagView | None = None
        self.stage, self.seconds, self.playing = Stage(), 0.0, False

    @property
    def moving(self) -> bool:
        return self.playing

    def show(self, replay: Replay | BagView) -> None:
        self.replay, self.stage, self.seconds, self.playing = replay, Stage(), 0.0, True
        self.come_forward()

    def open_bag(self, path: Path) -> None:
        """Play a ROS recording to the driver and robot that are on Watch."""
        driver, robot = self.shell.library.driver(self.scene.choices.driver), self.scene.drive.robot
        members = [member.name for member in driver.members or [driver]]

        def show(played: Played) -> None:
            self.show(BagView(self.shell, played, members, lambda saved: self.scene.change(map=str(saved))))

        self.shell.jobs.start(
            "Reading", lambda job: replay_bag(path, driver, robot, keep=True, report=job.report), show
        )

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        if (replay := self.replay) is None:
            middle = ui.panel(box).middle(700, 70)
            ui.text(middle.cut_top(30), "Nothing to replay yet", size=LARGE, bold=True, align="centre")
            advice = "Press Replay on Watch, click a failure on Compare, or drop a ROS recording on the window."
            ui.text(middle, advice, COLOURS.muted, align="centre")
            return
        side = ui.panel(box.cut_right(SIDE + 20, 8))
        self._draw_transport(ui, box.cut_bottom(ROW), replay, seconds)
        if isinstance(replay, BagView):
            replay.draw(ui, box, side, self.stage, self.seconds)
            return
        film.draw_moment(self.stage.show(ui, box, replay.world), self.stage.camera, replay, self.seconds)
        self.stage.navigate(ui)
        self._draw_saving(ui, side.cut_bottom(ROW), replay)
        ui.paragraph(side, replay.title, COLOURS.text, BODY)
        words, colour = ENDINGS.get(replay.outcome, ("Still driving", COLOURS.muted))
        ui.paragraph(side, f"{words} at {replay.times[-1]:.1f} s", colour, BODY)
        if replay.ballots:
            i = min(replay.moment(self.seconds), len(replay.ballots) - 1)
            ui.heading(side, f"Votes at decision {i + 1} of {len(replay.ballots)}")
            ballot_panel(
                ui, side, replay.robot, replay.members, replay.ballots[i], replay.allowed[i], replay.actions[i]
            )

    def _draw_transport(self, ui: Ui, row: Box, replay: Replay | BagView, seconds: float) -> None:
        end = replay.times[-1]
        if button(ui, row.cut_left(108), "Pause" if self.playing else "Play", "Space", lit=not self.playing):
            self.playing, self.seconds = not self.playing, self.seconds * (self.seconds < end)
        self.seconds = min(self.seconds + SPEED * seconds * self.playing, end)
        move = -button(ui, row.cut_left(78), "Back", "←", "One decision back.") + button(
            ui, row.cut_left(78), "Next", "→", "One decision on."
        )
        ui.text(row.cut_right(110), f"{self.seconds:.1f} of {end:.1f} s", size=13, align="right")
        share = self.seconds / end if end else 0.0
        scrubbed = slider(ui, row, "Time", share)
        if move:
            self.seconds = replay.times[min(max(replay.moment(self.seconds) + move, 0), len(replay.times) - 1)]
        elif scrubbed != share:
            self.seconds = scrubbed * end
        self.playing &= not move and scrubbed == share and self.seconds < end

    def _draw_saving(self, ui: Ui, row: Box, replay: Replay) -> None:
        shell, (left, right), moment = self.shell, row.grid(2), self.seconds
        idle = not any(job.label == "Saving" for job in shell.jobs.running)
        if button(ui, left, "Save a GIF", "G", enabled=idle):
            path = unused_path(user_folder() / "pictures", "replay", ".gif")
            shell.jobs.start(
                "Saving", lambda job: film.save_gif(replay, path, job.report), lambda _: shell.tell(f"Saved {path}")
            )
        elif button(ui, right, "Save a picture", "P", enabled=idle):
            path = unused_path(user_folder() / "pictures", "replay", ".png")
            shell.jobs.start(
                "Saving", lambda _: film.save_picture(replay, moment, path), lambda _: shell.tell(f"Saved {path}")
            )
