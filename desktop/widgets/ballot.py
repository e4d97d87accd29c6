"""The arithmetic of a vote: a picture of every action, and a table of the contenders."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.geometry import arc_poses, rotation
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.legend import badge, short
from desktop.widgets.ui import Ui
from ensemble.count import Count, reason
from robot.model import Robot
from simulator.drawing import blend, draw_cross, draw_mark

CONTENDERS, NAMES, LINE = 5, 98, 20  # columns, and the points of the names' width and of a line's height
TOTALS = {"vote": ("Votes", ".0f"), "chair": ("Votes", ".0f"), "probability": ("Sum", ".2f")}
PICTURE_TIP = (
    "Every action that the robot has: faster is higher, and a turn to the left is to the left. Each member's badge "
    "is by its favourite, and the ring is round the winner. The guard has vetoed the crosses."
)


def ballot_panel(ui: Ui, side: Box, robot: Robot, names: Sequence[str], count: Count, tip: str = "") -> int | None:
    """Cut from the top of `side`. With a `tip` the members can be clicked, and the one just clicked is returned."""
    names = [short(name) for name in names]
    _draw_picture(ui, side.cut_top(84, 4), robot, count)
    shown = _contenders(robot, count)
    header = side.cut_top(26, 2)
    ui.text(header.cut_left(NAMES, 0), "Contenders", COLOURS.muted, SMALL)
    for action, cell in zip(shown, header.grid(len(shown), gap=2), strict=True):
        wins = action == count.winner
        ui.fill(cell, COLOURS.accent if wins else COLOURS.control, 4)
        draw_action(ui, cell, robot, action, COLOURS.background if wins else COLOURS.text)
        ui.tip(cell, "{:.2f} m/s and {:.2f} rad/s".format(*robot.actions[action]))
    clicked = None
    for member, name in enumerate(names):
        row = side.cut_top(LINE, 0)
        if member == count.solo or (tip and ui.hovering(row)):
            ui.fill(row, COLOURS.control, 4)
        if tip and ui.activated(row, f"Member {name}", tip=f"{name}: {tip}"):
            clicked = member
        badge(ui, label := row.cut_left(NAMES, 0), member)
        ui.text(label, name, size=SMALL)
        _draw_cells(ui, row, count.ballots[member, shown], ".0%", member_colour(member))
    _draw_totals(ui, side, count, shown)
    ui.paragraph(side.cut_top(34, 4), reason(count, names), COLOURS.text)
    return clicked


def _draw_totals(ui: Ui, side: Box, count: Count, shown: list[int]) -> None:
    title, form = TOTALS.get(count.rule, ("Total", ".0%"))
    lines = [(title, count.totals, form, "What the rule makes of the members' probabilities.")]
    if count.rule == "arbiter":
        lines.append(
            ("Critic's price", count.prices, ".1f", "For the risk of meeting someone. Each 0.7 halves the total.")
        )
        lines.append(("Result", count.result, ".0%", "The totals after those prices, as shares."))
    ui.surface.fill(COLOURS.faint, side.cut_top(1, 1))
    for title, values, form, tip in lines * (len(count.ballots) > 1 or count.rule == "arbiter"):
        ui.tip(row := side.cut_top(LINE, 0), tip)
        ui.text(row.cut_left(NAMES, 0), title, size=SMALL, bold=True)
        _draw_cells(ui, row, values[shown], form)
    row, vetoes = side.cut_top(LINE, 4), int(np.count_nonzero(~count.allowed))
    ui.text(row.cut_left(NAMES, 0), "Guard's veto", size=SMALL, bold=True)
    ui.text(
        row,
        f"{vetoes} of {len(count.allowed)} actions",
        COLOURS.bad if vetoes else COLOURS.muted,
        SMALL,
        align="centre",
    )


def _draw_cells(ui: Ui, row: Box, values: np.ndarray, form: str, colour: str = "") -> None:
    for value, cell in zip(values.tolist(), row.grid(len(values), gap=2), strict=True):
        if colour:
            ui.fill(cell.inset(0, 1), blend(COLOURS.panel, colour, 0.55 * value**0.7), 3)
        words = format(value, form if value < 100 else ".0f")
        ui.text(cell, words, COLOURS.faint if words.strip("0.%") == "" else COLOURS.text, SMALL, align="centre")


def _contenders(robot: Robot, count: Count) -> list[int]:
    """The winner, the members' joint favourite, and the next best, from left to right."""
    ranked = np.argsort(-count.result - 1e-3 * count.ballots.sum(axis=0), kind="stable")
    firsts = [count.winner] * (count.winner >= 0) + [int(count.totals.argmax()), *count.choices, *ranked.tolist()]
    chosen = [action for action in dict.fromkeys(firsts) if count.allowed[action]][:CONTENDERS] or [0]
    return sorted(chosen, key=lambda action: (-robot.actions[action][1], robot.actions[action][0]))


@lru_cache(maxsize=16)
def _places(robot: Robot) -> np.ndarray:
    """(actions, 2) shares of the picture's width and height. Square roots spread out the gentle actions."""
    speeds, turn_rates = (np.sign(values) * np.abs(values) ** 0.6 for values in np.array(robot.actions).T)
    lowest = min(speeds.min(), 0)
    across = 0.5 - turn_rates / (2 * np.abs(turn_rates).max() or 1)
    return np.column_stack([across, 1 - (speeds - lowest) / (speeds.max() - lowest)])


def _draw_picture(ui: Ui, box: Box, robot: Robot, count: Count) -> None:
    ui.tip(box, PICTURE_TIP)
    labels, field = box.cut_left(NAMES - 40, 0).inset(0, 9), box.inset(14, 9)
    pixels = _places(robot) * field.size + field.topleft
    speeds = np.array(robot.actions)[:, 0]
    rows = {"ahead": speeds.argmax(), "stop": np.abs(speeds).argmin(), "reverse": speeds.argmin()}
    for words, example in rows.items():
        if np.sign(speeds[example]) == {"ahead": 1, "stop": 0, "reverse": -1}[words]:
            ui.text(Box(labels.x, pixels[example, 1] - px(7), labels.w, px(14)), words, COLOURS.muted, 11)
    for action, point in enumerate(pixels.tolist()):
        if count.allowed[action]:
            pygame.draw.aacircle(ui.surface, COLOURS.faint, point, px(1.6))
        else:
            draw_cross(ui.surface, point, px(2.5))
    if count.winner >= 0:
        pygame.draw.aacircle(ui.surface, COLOURS.text, pixels[count.winner].tolist(), px(8), max(px(1.5), 1))
    choices = count.choices
    for member, action in enumerate(choices):
        shift = choices[:member].count(action) - (choices.count(action) - 1) / 2
        draw_mark(ui.surface, pixels[action] + (shift * px(6), 0), member, px(3))


@lru_cache(maxsize=512)
def _arrow(length: float, bend: float) -> tuple[np.ndarray, np.ndarray]:
    """(K, 2) its shaft and its barbs, about the origin of a screen. A negative length points down."""
    poses = arc_poses(length, bend, np.linspace(0, 1, 10))
    barbs = np.array([(-0.3, 0.2), (0, 0), (-0.3, -0.2)]) * np.sign(length) @ rotation(poses[-1, 2]) + poses[-1, :2]
    middle = (poses[:, :2].min(axis=0) + poses[:, :2].max(axis=0)) / 2
    return (middle - poses[:, :2])[:, ::-1], (middle - barbs)[:, ::-1]


def draw_action(ui: Ui, cell: Box, robot: Robot, action: int, colour: str) -> None:
    """An arrow that is as long and bends as the action does. A turn on the spot is a curl, and stopping a square."""
    speed, turn_rate = robot.actions[action]
    if not (speed or turn_rate):
        ui.fill(cell.middle(9, 9), colour, 1)
        return
    length = float(np.sign(speed)) * (0.6 + 0.8 * abs(speed) / robot.top_speed) if speed else 2.2
    bend = turn_rate / (robot.top_turn_rate or 1) * 1.9 if speed else float(np.sign(turn_rate)) * 4.8
    for line in _arrow(length, bend):
        ui.curve(cell.center + line * px(14), colour)
