"""An episode's measurements against time, which can be scrubbed."""

import numpy as np

from assets import COLOURS
from core.task import Outcome
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import dragging
from desktop.widgets.ui import Ui
from experiments.interactive.replay import Replay
from simulator.drawing import draw_cross

LANE = 26  # points
# In the order of a Trace: the title, the form of a value, and what it means.
LANES = (
    ("Speed", "{:.2f} m/s", "How fast the robot moves. Below the line it reverses."),
    ("Clearance", "{:.2f} m", "From the robot's side to the nearest thing in its scan."),
    ("Value", "{:.1f}", "The reward that its agents expect from here on. It falls when they sense trouble."),
    ("Disagreement", "{:.0%}", "How far apart the members' wishes are."),
)


class Timeline:
    def __init__(self, replay: Replay) -> None:
        self.replay, self._traces = replay, np.array(replay.traces)
        self.lanes = [lane for lane in range(len(LANES)) if not np.isnan(self._traces[:, lane]).all()]

    def draw(self, ui: Ui, box: Box, seconds: float, end: float) -> float:
        """Returns the time that the user has dragged to, or else `seconds`."""
        replay, start = self.replay, self.replay.times[0]
        labels, span = box.cut_left(170, 8), end - start or 1
        every = max(len(replay.times) // box.w, 1)
        xs = box.x + (np.array(replay.times) - start) / span * box.w
        now = min(replay.moment(seconds), max(len(replay.times) - 2, 0))
        for lane, strip, label in zip(
            self.lanes, *(part.grid(1, len(self.lanes), 3) for part in (box, labels)), strict=True
        ):
            (title, form, tip), values = LANES[lane], self._traces[:, lane]
            ui.tip(label, tip)
            ui.text(label, title, COLOURS.muted, SMALL)
            ui.text(label, "" if np.isnan(values[now]) else form.format(values[now]), size=SMALL, align="right")
            low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 1e-6)
            ui.fill(strip, COLOURS.control, 3)
            ys = strip.bottom - 2 - (np.append(values, 0) - low) / (high - low) * (strip.h - 4)
            ui.surface.fill(COLOURS.faint, (strip.x, ys[-1], strip.w, 1))
            ui.curve(np.column_stack([xs, ys[:-1]])[~np.isnan(values)][::every], COLOURS.text)
        if replay.outcome == Outcome.COLLISION:
            ui.surface.fill(COLOURS.bad, (xs[-1] - px(1), box.y, px(2), box.h))
            draw_cross(ui.surface, (xs[-1], box.y), px(4), px(2))
        if dragging(ui, box, "Time", "Click or drag to go to a moment."):
            seconds = start + span * min(max((ui.inputs.pointer[0] - box.x) / box.w, 0), 1)
        ui.surface.fill(COLOURS.accent, (box.x + (seconds - start) / span * box.w - px(1), box.y, px(2), box.h))
        return seconds
