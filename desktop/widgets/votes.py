"""What the members of an ensemble want: as bars in a panel, and as arcs on the map."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.geometry import arc_poses, rotation
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import scroll
from desktop.widgets.ui import Ui
from robot.model import Robot
from simulator.drawing import Camera, Pose, blend, draw_disc, draw_line

_LOOK_AHEAD = 2.4  # half seconds that an arc shows, or control periods if those are longer
_MOST_ARROWS = 12  # more actions than this get a tick each


@lru_cache(maxsize=512)
def _action_path(robot: Robot, action: int, periods: float) -> np.ndarray:
    """(K, 2) an action's arc from the origin. A turn on the spot is a curl around the robot."""
    speed, turn_rate = robot.actions[action]
    seconds = np.linspace(0, periods * max(robot.period, min(0.5, 0.4 / robot.top_speed)), 10)
    if speed:
        return arc_poses(speed, turn_rate, seconds)[:, :2]
    angles = np.sign(turn_rate) * np.linspace(0.3, 2.2, 10)
    return robot.radius * (0.3 + 0.6 * periods) * np.column_stack([np.cos(angles), np.sin(angles)])


def draw_arcs(
    surface: pygame.Surface, camera: Camera, robot: Robot, pose: Pose, choices: Sequence[int], winner: int
) -> None:
    """Each member's choice in its own colour. Members that agree nest; the winner lies on a white band."""
    if winner >= 0 and robot.actions[winner][0]:
        path = _action_path(robot, winner, _LOOK_AHEAD) @ rotation(pose[2]) + pose[:2]
        draw_line(surface, camera, path, COLOURS.robot, 3 * camera.pen)
    rank = dict.fromkeys(choices, 0)
    for member, action in reversed(list(enumerate(choices))):
        periods = _LOOK_AHEAD + 0.7 * (list(choices).count(action) - 1 - rank[action])
        rank[action] += 1
        path = _action_path(robot, action, periods) @ rotation(pose[2]) + pose[:2]
        draw_line(surface, camera, path, member_colour(member), camera.pen + (action == winner))
        draw_disc(surface, camera, path[-1], 0, member_colour(member), least=1.8 * camera.pen)


def ballot_panel(
    ui: Ui, box: Box, robot: Robot, names: Sequence[str], ballots: np.ndarray, allowed: np.ndarray, winner: int,
    solo: int | None = None, tip: str = "",
) -> int | None:  # fmt: skip
    """A row of bars for each member's (M, actions) probabilities. Returns the member just clicked."""
    header, count = box.cut_top(24, 2), len(robot.actions)
    ui.tip(
        header,
        "The robot's actions, from left to right; a taller tick is faster. The lit one is being driven, and the guard "
        "forbids the red ones.",
    )
    rows = scroll(ui, box, "ballots", len(names), min(max(box.h / px(1000) * 1000 / len(names), 22), 36) - 0.5)
    header.w = rows[0][1].w
    header.cut_left(92, 0)
    order, gap = _left_to_right(robot), 2 if count <= _MOST_ARROWS else 1
    for action, cell in zip(order, header.grid(count, gap=gap), strict=True):
        if action == winner:
            ui.fill(cell, COLOURS.text, 4)
        ink = COLOURS.background if action == winner else COLOURS.text if allowed[action] else COLOURS.faint
        if count > _MOST_ARROWS:
            _draw_tick(ui, cell, robot.actions[action][0] / robot.top_speed, ink if allowed[action] else COLOURS.bad)
            continue
        _draw_action(ui, cell, robot.actions[action], robot.top_turn_rate, ink)
        if not allowed[action]:
            pygame.draw.aaline(ui.surface, COLOURS.bad, cell.inset(2, 4).bottomleft, cell.inset(2, 4).topright)
    clicked = None
    for member, row in rows:
        colour, choice = member_colour(member), int(np.where(allowed, ballots[member], -1).argmax())
        if member == solo or (tip and ui.hovering(row)):
            ui.fill(row, COLOURS.control, 4)
        if tip and ui.activated(row, f"Member {names[member]}", tip=f"{names[member]}: {tip}"):
            clicked = member
        label = row.cut_left(92, 0).inset(3, 0)
        ui.text(label.cut_right(14, 0), "✓" * (choice == winner), colour, SMALL, True)
        ui.text(label, Path(names[member]).name, colour, 13, True)
        for action, cell in zip(order, row.inset(0, 3).grid(count, gap=gap), strict=True):
            ui.surface.fill(COLOURS.background, cell)
            height = round(cell.h * float(ballots[member, action]))
            ui.surface.fill(
                colour if action == choice else blend(colour, COLOURS.panel, 0.5),
                (cell.x, cell.bottom - height, cell.w, height),
            )
    return clicked


@lru_cache(maxsize=16)
def _left_to_right(robot: Robot) -> list[int]:
    """A short table keeps its own order. A long one is sorted by how sharply each action bends."""
    speeds, turn_rates = np.array(robot.actions).T
    bends = np.arctan2(turn_rates / (robot.top_turn_rate or 1), np.abs(speeds) / robot.top_speed)
    return [*range(len(bends))] if len(bends) <= _MOST_ARROWS else np.argsort(-bends, kind="stable").tolist()


def _draw_tick(ui: Ui, cell: Box, speed: float, colour: str) -> None:
    """Up for a share of the top speed, and down for reversing."""
    base = cell.bottom - cell.h // 4
    top, bottom = sorted((base, base - round(speed * cell.h * 0.65)))
    ui.surface.fill(colour, (cell.centerx - px(1), top - px(1), px(2), bottom - top + px(2)))


@lru_cache(maxsize=512)
def _arrow(length: float, bend: float) -> tuple[np.ndarray, np.ndarray]:
    """(K, 2) its shaft and its barbs, pointing up a screen from about the origin."""
    poses = arc_poses(length, bend, np.linspace(0, 1, 10))
    barbs = np.array([(-0.3, 0.2), (0, 0), (-0.3, -0.2)]) @ rotation(poses[-1, 2]) + poses[-1, :2]
    middle = (poses[:, :2].min(axis=0) + poses[:, :2].max(axis=0)) / 2
    return (middle - poses[:, :2])[:, ::-1], (middle - barbs)[:, ::-1]


def _draw_action(ui: Ui, cell: Box, action: tuple[float, float], top_turn_rate: float, colour: str) -> None:
    """An arrow that bends as the action does."""
    speed, turn_rate = action
    for line in _arrow(1.0 if speed else 1.7, turn_rate / (top_turn_rate or 1) * (1.7 if speed else 4.6)):
        pygame.draw.aalines(ui.surface, colour, False, (cell.center + line * min(px(14), cell.w)).tolist())
