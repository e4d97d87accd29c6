"""Replay: scrub through an episode with its votes, and save it as a GIF or a picture."""

from pathlib import Path

from assets import COLOURS
from core.files import unused_path, user_folder
from deploy.ros.replay import Played, replay_bag
from desktop.jobs import Job
from desktop.scene import Scene
from desktop.screens.replay import film
from desktop.screens.replay.bag import BagView
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY
from desktop.widgets.ballot import ballot_panel
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, notice, scrolling, slider
from desktop.widgets.legend import badge, ending
from desktop.widgets.stage import Stage
from desktop.widgets.timeline import LANE, Timeline
from desktop.widgets.ui import Ui
from experiments.interactive.impact import cause_of
from experiments.interactive.replay import Replay
from experiments.interactive.replay_file import load_replay, save_replay

SPEED = 3


class ReplayScreen(Screen):
    title = "Replay"
    purpose = (
        "Go through an episode moment by moment, with every member's vote. Episodes come here from Watch, from a "
        "failure on Compare, from a tile on Train and from a race. Drag along the timeline, and take over wherever you "
        "like. Drop a ROS recording on the window to see what the driver on Watch would have done."
    )

    def __init__(self, shell: Shell, scene: Scene) -> None:
        super().__init__(shell)
        self.scene, self._path = scene, user_folder() / "last" / "replay.safetensors"
        self.replay: Replay | BagView | None = None
        self.stage, self.seconds, self.playing = Stage(), 0.0, False
        self.cause, self._unsaved = "", False
        self._recalling: Job | None = None

    @property
    def moving(self) -> bool:
        return self.playing

    def show(self, replay: Replay | BagView) -> None:
        self._load(replay)
        self.playing, self._unsaved = True, True
        self.come_forward()

    def _load(self, replay: Replay | BagView) -> None:
        if self._recalling:
            self._recalling.cancelled = True
        self.replay, self.stage, self.seconds = replay, Stage(), replay.times[0]
        if isinstance(replay, Replay):
            self._timeline, self.cause = Timeline(replay), cause_of(replay)

    def close(self) -> None:
        if self._unsaved and isinstance(self.replay, Replay):
            save_replay(self.replay, self._path)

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
            if not self._recalling and self._path.exists():
                self._recalling = self.shell.jobs.start("Opening", lambda _: load_replay(self._path), self._load)
            advice = "Press Replay on Watch, click a failure on Compare, or drop a ROS recording on the window."
            notice(ui, box, "Nothing to replay yet", advice)
            return
        side = ui.panel(box.cut_right(SIDE + 20, 8), 10)
        end = replay.end if isinstance(replay, Replay) else replay.times[-1]
        row = box.cut_bottom(ROW)
        self._draw_transport(ui, row, replay, seconds, end)
        before = self.seconds
        if isinstance(replay, BagView):
            share = before / end if end else 0.0
            if (scrubbed := slider(ui, row, "Time", share)) != share:
                self.seconds, self.playing = scrubbed * end, False
            replay.draw(ui, box, side, self.stage, self.seconds)
            return
        lanes = ui.panel(box.cut_bottom(LANE * len(self._timeline.lanes) + 16), 8)
        self.seconds = self._timeline.draw(ui, lanes, before, end)
        self.playing &= self.seconds == before
        if not self.stage.fitted and (self.playing or self.seconds != before):
            self.stage.keep_in_view(*replay.between(self.seconds)[0][:2])
        film.draw_moment(self.stage.show(ui, box, replay.world), self.stage.camera, replay, self.seconds)
        self.stage.navigate(ui)
        tip = "Drive on yourself from this moment, on Watch." if replay.states else "Only this episode's path was kept."
        if button(ui, row.cut_right(150), "Take over here", "T", tip, enabled=len(replay.states) > 1):
            self.playing = False
            self.scene.take_over(replay, min(replay.moment(self.seconds), len(replay.states) - 2))
        self._draw_saving(ui, side.cut_bottom(ROW), replay)
        with scrolling(ui, side, "replay") as column:
            self._draw_story(ui, column, replay)

    def _draw_story(self, ui: Ui, side: Box, replay: Replay) -> None:
        ui.paragraph(side, replay.title, COLOURS.text, BODY)
        for number, (name, one) in enumerate((replay.ghosts or {"": replay}).items()):
            row, (words, colour) = side.cut_top(20, 2), ending(one.outcome)
            if name:
                badge(ui, row, number)
                ui.text(row.cut_left(100), name, size=13)
            ui.text(row, f"{words} at {one.times[-1]:.1f} s", colour, 13, True)
        if replay.ghosts:
            ui.paragraph(side, f"The people and the timeline are those of {next(iter(replay.ghosts))}.")
            return
        if self.cause:
            ui.paragraph(side, self.cause, COLOURS.text, 13)
        if replay.counts:
            i = min(replay.moment(self.seconds), len(replay.counts) - 1)
            ui.heading(side, f"Decision {i + 1} of {len(replay.counts)}")
            ballot_panel(ui, side, replay.robot, replay.members, replay.counts[i])
        if any(map(len, replay.tracked)):
            ui.paragraph(side, "A ring on the map is where the robot believed someone to be.")

    def _draw_transport(self, ui: Ui, row: Box, replay: Replay | BagView, seconds: float, end: float) -> None:
        if button(ui, row.cut_left(108), "Pause" if self.playing else "Play", "Space", lit=not self.playing):
            self.playing, self.seconds = not self.playing, self.seconds if self.seconds < end else replay.times[0]
        self.seconds = min(self.seconds + SPEED * seconds * self.playing, end)
        move = -button(ui, row.cut_left(78), "Back", "←", "One decision back.")
        move += button(ui, row.cut_left(78), "Next", "→", "One decision on.")
        if move:
            self.seconds = replay.times[min(max(replay.moment(self.seconds) + move, 0), len(replay.times) - 1)]
        ui.text(row.cut_left(120), f"{self.seconds:.1f} of {end:.1f} s", size=13, align="centre")
        self.playing &= not move and self.seconds < end

    def _draw_saving(self, ui: Ui, row: Box, replay: Replay) -> None:
        shell, (left, right), moment = self.shell, row.grid(2), self.seconds
        idle, view = (
            not any(job.label == "Saving" for job in shell.jobs.running),
            None if self.stage.fitted else self.stage.camera,
        )
        if button(ui, left, "Save a GIF", "G", "It keeps the zoom, the clock and the outcome.", enabled=idle):
            path = unused_path(user_folder() / "pictures", "replay", ".gif")
            shell.jobs.start(
                "Saving",
                lambda job: film.save_gif(replay, view, path, job.report),
                lambda _: shell.tell(f"Saved {path}"),
            )
        elif button(ui, right, "Save a picture", "P", enabled=idle):
            path = unused_path(user_folder() / "pictures", "replay", ".png")
            shell.jobs.start(
                "Saving", lambda _: film.save_picture(replay, moment, view, path), lambda _: shell.tell(f"Saved {path}")
            )
