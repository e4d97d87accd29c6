"""The Watch screen's map: the moving robot, the transport buttons, and placing and driving by hand."""

import math
from collections.abc import Callable

import pygame

from assets import COLOURS
from core.task import Outcome
from desktop.scene import Scene
from desktop.screens.watch.cut_off import cure_at, draw_cure
from desktop.screens.watch.layers import INPUT, LAYERS, PEOPLE, SCAN, VOTES, draw_input, draw_knowledge
from desktop.theme import BODY, LARGE, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, toggle
from desktop.widgets.legend import ending, short, world_legend
from desktop.widgets.menu import menu, toggled
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from desktop.widgets.votes import draw_arcs
from experiments.interactive.live import LiveDrive
from experiments.interactive.replay import Replay
from simulator import drawing
from simulator.exploration import ARTIFACTS

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
CLOSE_UP = 11  # points of the robot's radius, below which the view starts close to it and follows it
_DRAG = 6  # points that the pointer must move for a press to be a drag
_PAD = {"←": (0.0, 1.0), "↑": (1.0, 0.0), "↓": (-1.0, 0.0), "→": (0.0, -1.0)}


class Arena:
    drive: LiveDrive

    def __init__(self, scene: Scene, show_replay: Callable[[Replay], None]) -> None:
        self.scene, self._show_replay, self.stage = scene, show_replay, Stage()
        self.paused = self.following = self._is_new_map = False
        self.speed, self.layers = SPEEDS.index(2), [SCAN, VOTES, PEOPLE]
        self._press: tuple[float, float] | None = None  # where on the map the button went down
        self._carrying = False
        self._show(scene.drive)

    def _show(self, drive: LiveDrive) -> None:
        self._is_new_map |= not (hasattr(self, "drive") and self.drive.layout.world is drive.layout.world)
        self.drive, self._press = drive, None
        self.paused |= drive.manual  # a moment that is taken over waits for the first key

    def _frame_new_map(self, box: Box) -> None:
        """A map with floor that is cut off is shown whole, so that the tint is seen."""
        drive, zoom = self.drive, px(CLOSE_UP) / self.drive.robot.radius
        whole = drawing.Camera.fitting(drive.layout.world.bounds, box.size).zoom
        is_whole = drive.simulation.explores or (drive.layout.floor.summary and whole > zoom / 4)
        self.following, self._is_new_map = whole < 0.8 * zoom and not is_whole, False
        self.stage.fit()
        if self.following:
            self.stage.look_at(*drive.simulation.pose()[:2], zoom=zoom)

    def draw(self, ui: Ui, box: Box, seconds: float, unfolded: bool) -> None:
        if self.drive is not self.scene.drive:
            self._show(self.scene.drive)
        drive, stage = self.drive, self.stage
        self._draw_transport(ui, box.cut_bottom(ROW), unfolded)
        self._draw_status(ui, box.cut_top(22, 0), box.cut_top(20, 4))
        if self._is_new_map:
            self._frame_new_map(box)
        if not self.paused and self._press is None:
            drive.advance(seconds * (1 if drive.manual or drive.pilot.engaged else SPEEDS[self.speed]))
        if self.following:
            stage.keep_in_view(*drive.simulation.pose()[:2], within=drive.layout.world.bounds)
        surface = stage.show(ui, box, drive.layout.world, drive.layout.floor)
        self._draw_drive(surface, stage.camera)
        if drive.outcome != Outcome.RUNNING:
            words, colour = ending(drive.outcome)
            words = "All covered" if drive.simulation.explores and words == "Goal" else words
            ui.bubble(words, colour, LARGE, midtop=(box.centerx, box.y + px(8)))
        if INPUT in self.layers:
            draw_input(ui, box.inset(6).cut_top(190).cut_left(370), drive)
        self.following &= not stage.navigate(ui)
        if drive.layout.floor.has_unused and (summary := drive.layout.floor.summary):
            ui.bubble(summary, size=SMALL, midbottom=(box.centerx, box.bottom - px(8)))
        self._place_by_hand(ui, surface)

    def _draw_drive(self, surface: pygame.Surface, camera: drawing.Camera) -> None:
        drive, pose = self.drive, self.drive.simulation.pose()
        drawing.draw_simulation(surface, camera, drive.simulation, fan=SCAN in self.layers)
        draw_knowledge(surface, camera, drive, self.layers)
        drawing.draw_line(surface, camera, [*drive.trail, pose[:2]], COLOURS.trail, camera.pen)
        if drive.outcome == Outcome.RUNNING and not drive.manual and VOTES in self.layers:
            draw_arcs(surface, camera, drive.robot, drive.decided_at, drive.count.choices, drive.action)
        drawing.draw_robot(surface, camera, pose, drive.robot)
        drawing.point_to_goal(surface, camera, pose, drive.simulation.goal())

    def _draw_transport(self, ui: Ui, row: Box, unfolded: bool) -> None:
        drive = self.drive
        self.paused ^= button(ui, row.cut_left(62, 4), "Play" if self.paused else "Pause", "Space", lit=self.paused)
        if button(ui, row.cut_left(48, 4), "Step", ".", "Move on by one decision."):
            self.paused = True
            drive.step()
        if button(ui, row.cut_left(48, 4), "New", "N", "Start another episode."):
            drive.next_episode()
        if button(ui, row.cut_left(62, 4), "Replay", "Y", "Go through this episode so far, moment by moment."):
            self._show_replay(drive.replay.frozen())
        speeds = [f"{speed:g}×" for speed in SPEEDS]
        if speed := menu(ui, row.cut_left(116, 4), "Speed", speeds[self.speed], speeds, tip="Keys: [ and ]"):
            self.speed = speeds.index(speed)
        self.speed = min(max(self.speed + ui.key("]", "Faster") - ui.key("[", "Slower"), 0), len(SPEEDS) - 1)
        tip = "Show what the robot knows. Not every driver keeps a map and a plan."
        if layer := menu(ui, row.cut_left(112, 4), "Layers", "", LAYERS, "H", tip, self.layers):
            self.layers = toggled(self.layers, layer)
        self.following = toggle(ui, row.cut_left(108, 4), "Follow", self.following, "F", "Keep the robot in view.")

        command = ui.inputs.steering() if ui.listening and not ui.focus else (0.0, 0.0)
        ui.shortcuts["Arrows"] = "Drive the robot yourself (or WASD)"
        for arrow, held in reversed(_PAD.items()) if unfolded or drive.manual else ():
            cell = row.cut_right(24, 1)
            button(ui, cell, arrow, tip="Hold to drive, or use the arrow keys or WASD.")
            command = held if 1 in ui.inputs.buttons and ui.hovering(cell) and self._press is None else command
        drive.pilot.throttle, drive.pilot.steering = command
        self.paused &= not drive.pilot.engaged

    def _draw_status(self, ui: Ui, sentence: Box, row: Box) -> None:
        drive, state = self.drive, self.drive.simulation.state[0]
        names = [short(member.name) for member in drive.ensemble.members]
        aim = "to cover the map" if drive.simulation.explores else "to the goal"
        words = f"{len(names)} drivers vote on every move {aim}, and find their way by a laser scan."
        if drive.manual:
            words = "You are driving, with the arrow keys or WASD."
            if button(ui, sentence.cut_right(140), "Hand back", "Enter", "Let the driver take over again.", lit=True):
                drive.set_mode(drive.ensemble.rule, drive.solo)
                self.paused = False
        elif len(names) == 1 or drive.solo is not None:
            words = f"{names[drive.solo or 0]} drives alone {aim}."
        ui.text(sentence, words, size=BODY + 1, bold=True)
        figures = f"{state['seconds']:.0f} s · {state['driven']:.1f} m"
        if drive.simulation.explores:
            figures += f" · {state['coverage']:.0%} covered · {state['artifacts_found']} of {ARTIFACTS} artifacts"
        ui.text(row, figures, COLOURS.muted, SMALL, align="right")
        world_legend(ui, row)

    def _place_by_hand(self, ui: Ui, surface: pygame.Surface) -> None:
        """A click moves the goal or mends tinted floor. A drag from the robot carries it; any other puts it down."""
        drive, stage = self.drive, self.stage
        pose, goal, here = drive.simulation.pose(), drive.simulation.goal(), stage.pointer(ui)
        if ui.clicked(stage.box):
            self._press = here
            self._carrying = math.dist(here, pose[:2]) < max(drive.robot.radius, px(12) / stage.camera.zoom)
        if ui.key("P", "Put the goal at the pointer"):
            self.scene.place(pose, goal._replace(x=here[0], y=here[1]))
        elif ui.key("Shift+P", "Put the robot at the pointer"):
            self.scene.place((*here, pose[2]), goal)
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
                self.scene.place(placed if dragged else pose, goal if dragged else goal._replace(x=x, y=y))
