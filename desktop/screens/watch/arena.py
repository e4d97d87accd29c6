"""The Watch screen's map: the moving robot, the transport buttons, and placing and driving by hand."""

import math
from collections.abc import Callable

import numpy as np
import pygame

from assets import COLOURS
from core.geometry import rotation
from core.task import Outcome
from desktop.scene import Scene
from desktop.screens.watch.cut_off import cure_at, draw_cure
from desktop.theme import BODY, LARGE, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, toggle
from desktop.widgets.mosaic import ENDINGS
from desktop.widgets.sensed import draw_track, way_of
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from desktop.widgets.votes import draw_arcs
from experiments.interactive.live import LiveDrive
from experiments.interactive.replay import Replay
from robot.perception.mapping.guidance import FrontierPlanner, GridPlanner
from robot.perception.people.tracks import People
from simulator import drawing
from simulator.exploration import ARTIFACTS

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
HINT = (
    "Try this first: press R to change how the agents vote, click the map to move the goal, or press 2 to train your "
    "own."
)
WIDE_MAP = 40.0  # m; on a wider map the view starts close to the robot and follows it
_DRAG = 6  # points that the pointer must move for a press to be a drag
_PAD = {"←": (0.0, 1.0), "↑": (1.0, 0.0), "↓": (-1.0, 0.0), "→": (0.0, -1.0)}


class Arena:
    drive: LiveDrive

    def __init__(self, scene: Scene, show_replay: Callable[[Replay], None], hint: bool) -> None:
        self.scene, self._show_replay, self._hint, self.stage = scene, show_replay, hint, Stage()
        self.paused = self.following = self.charting = False
        self.speed = SPEEDS.index(2)
        self._press: tuple[float, float] | None = None  # where on the map the button went down
        self._carrying = False
        self._show(scene.drive)

    def _show(self, drive: LiveDrive) -> None:
        same_map = hasattr(self, "drive") and self.drive.layout.world is drive.layout.world
        self.drive, self._press = drive, None
        left, bottom, right, top = drive.layout.world.bounds
        if not same_map:
            self.following = max(right - left, top - bottom) > WIDE_MAP
            self.stage.fit()
            if self.following:
                self.stage.look_at(*drive.simulation.pose()[:2], zoom=max(px(22), 1))

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        if self.drive is not self.scene.drive:
            self._show(self.scene.drive)
        drive, stage = self.drive, self.stage
        self._draw_transport(ui, box.cut_bottom(ROW))
        self._draw_status(ui, box.cut_top(26, 2))
        if not self.paused and self._press is None:
            drive.advance(seconds * (1 if drive.manual or drive.pilot.engaged else SPEEDS[self.speed]))
        if self.following:
            stage.keep_in_view(*drive.simulation.pose()[:2])
        surface = stage.show(ui, box, drive.layout.world, drive.layout.floor)
        camera = stage.camera
        drawing.draw_simulation(surface, camera, drive.simulation)
        if self.charting or drive.simulation.explores:
            self._draw_chart(surface)
        self._draw_tracks(surface)
        drawing.draw_line(surface, camera, [*drive.trail, drive.simulation.pose()[:2]], COLOURS.trail, camera.pen)
        if drive.outcome == Outcome.RUNNING and not drive.manual:
            draw_arcs(surface, camera, drive.robot, drive.decided_at, drive.choices.tolist(), drive.action)
        drawing.draw_robot(surface, camera, drive.simulation.pose(), drive.robot)
        if drive.outcome != Outcome.RUNNING:
            words, colour = ENDINGS[drive.outcome]
            words = "All covered" if drive.simulation.explores and words == "Goal" else words
            ui.bubble(words, colour, LARGE, midtop=(box.centerx, box.y + px(8)))
        elif drive.episode < 2 and self._hint:
            ui.bubble(HINT, size=13, width=840, midtop=(box.centerx, box.y))
        self.following &= not stage.navigate(ui)
        if drive.layout.floor.has_unused and (summary := drive.layout.floor.summary):
            ui.bubble(summary, COLOURS.warning, SMALL, midbottom=(box.centerx, box.bottom - px(8)))
        self._place_by_hand(ui, surface)

    def _on_map(self, points: np.ndarray) -> np.ndarray:
        """(K, 2) points of the odometry's frame, laid so that they agree with the truth where the robot is."""
        status, pose = self.drive.simulation.readings.status[0], self.drive.simulation.pose()
        return np.asarray((points - (status["x"], status["y"])) @ rotation(pose[2] - status["heading"]) + pose[:2])

    def _draw_chart(self, surface: pygame.Surface) -> None:
        """The map that the robot has drawn, and its plan."""
        simulation, camera = self.drive.simulation, self.stage.camera
        planner = simulation.readings.percepts.get(FrontierPlanner if simulation.explores else GridPlanner)
        if planner and planner.headers["serial"][0] == simulation.readings.status["serial"][0]:
            returns, plan = self._on_map(planner.returns(0)), self._on_map(planner.plan(0))
            drawing.draw_dots(surface, camera.to_pixels(returns), COLOURS.members[0], camera.pen + 1)
            drawing.draw_line(surface, camera, plan, COLOURS.good)

    def _draw_tracks(self, surface: pygame.Surface) -> None:
        if people := self.drive.simulation.readings.percepts.get(People):
            for track in people.tracks[0, people.tracks["heeded"][0]]:
                draw_track(surface, self.stage.camera, track, self._on_map(way_of(track)))

    def _draw_transport(self, ui: Ui, row: Box) -> None:
        drive = self.drive
        self.paused ^= button(ui, row.cut_left(102, 4), "Play" if self.paused else "Pause", "Space", lit=self.paused)
        if button(ui, row.cut_left(64, 4), "Step", ".", "Move on by one decision."):
            self.paused = True
            drive.step()
        if button(ui, row.cut_left(66, 4), "New", "N", "Start another episode."):
            drive.next_episode()
        if button(ui, row.cut_left(80, 6), "Replay", "Y", "Go through this episode so far, and save it as a GIF."):
            self._show_replay(drive.replay.frozen())
        self.speed -= button(ui, row.cut_left(78, 0), "Slower", "[", enabled=self.speed > 0)
        ui.text(row.cut_left(44, 0), f"{SPEEDS[self.speed]:g}×", align="centre")
        self.speed += button(ui, row.cut_left(74, 6), "Faster", "]", enabled=self.speed < len(SPEEDS) - 1)
        self.following = toggle(ui, row.cut_left(108, 4), "Follow", self.following, "F", "Keep the robot in view.")
        tip = "Show the map that the robot has drawn for itself, and its plan. Not every driver keeps one."
        self.charting = toggle(ui, row.cut_left(112), "Its map", self.charting, "H", tip)

        command = ui.inputs.steering() if ui.listening and not ui.focus else (0.0, 0.0)
        ui.shortcuts["Arrows"] = "Drive the robot yourself (or WASD)"
        for arrow, held in reversed(_PAD.items()):
            cell = row.cut_right(24, 1)
            button(ui, cell, arrow, tip="Hold to drive, or use the arrow keys or WASD.")
            command = held if 1 in ui.inputs.buttons and ui.hovering(cell) and self._press is None else command
        drive.pilot.throttle, drive.pilot.steering = command
        self.paused &= not drive.pilot.engaged

    def _draw_status(self, ui: Ui, row: Box) -> None:
        drive, state = self.drive, self.drive.simulation.state[0]
        members = drive.ensemble.members
        if drive.manual and button(
            ui, row.cut_right(140), "Hand back", "Enter", "Let the driver take over again.", lit=True
        ):
            drive.set_mode(drive.ensemble.rule, drive.solo)
        who = f"{len(members)} members, by {drive.ensemble.rule}" if len(members) > 1 else members[0].name
        who = "You" if drive.manual else who if drive.solo is None else f"{members[drive.solo].name} alone"
        words = f"Driving: {who} · {state['seconds']:.0f} s · {state['driven']:.1f} m"
        if drive.simulation.explores:
            words += f" · {state['coverage']:.0%} covered · {state['artifacts_found']} of {ARTIFACTS} artifacts"
        elif not drive.manual:
            advice = "Click: goal (P) · Drag: robot (Shift+P) · Arrows or WASD: take over"
            ui.text(row.cut_right(430), advice, COLOURS.muted, 12, align="right")
        ui.text(row.inset(4, 0), words, size=BODY)

    def _place_by_hand(self, ui: Ui, surface: pygame.Surface) -> None:
        """A click moves the goal or mends tinted floor. A drag from the robot carries it; any other puts it down."""
        drive, stage = self.drive, self.stage
        pose, goal, here = drive.simulation.pose(), drive.simulation.goal(), stage.pointer(ui)
        if ui.clicked(stage.box):
            self._press = here
            self._carrying = math.dist(here, pose[:2]) < max(drive.robot.radius, px(12) / stage.camera.zoom)
        if ui.key("P", "Put the goal at the pointer"):
            drive.place(pose, goal._replace(x=here[0], y=here[1]))
        elif ui.key("Shift+P", "Put the robot at the pointer"):
            drive.place((*here, pose[2]), goal)
        if self._press is None:
            if ui.hovering(stage.box) and (cure := cure_at(drive, *here)):
                draw_cure(ui, surface, stage, cure)
            return
        (x, y), dragged = self._press, math.dist(self._press, here) * stage.camera.zoom > px(_DRAG)
        placed = (*here, pose[2]) if self._carrying else (x, y, math.atan2(here[1] - y, here[0] - x))
        if dragged:
            drawing.draw_line(surface, stage.camera, [placed[:2], here], COLOURS.accent)
            drawing.draw_robot(surface, stage.camera, placed, drive.robot, COLOURS.accent)
        if 1 not in ui.inputs.buttons:
            self._press = None
            if not dragged and (cure := cure_at(drive, x, y)):
                self.scene.mend(cure.apply, cure.done)
            else:
                drive.place(placed if dragged else pose, goal if dragged else goal._replace(x=x, y=y))
