"""The Race screen's view: the course and its ghosts, or only what the robot senses; and the result card."""

import math

import numpy as np
import pygame

from assets import COLOURS, member_colour
from core.task import Outcome
from desktop.theme import HUGE, LARGE, SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.ghosts import draw_ghost
from desktop.widgets.legend import ending, short
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from experiments.evaluation import Result
from experiments.interactive.race import Race
from simulator import drawing

EYES_REACH = 7.0  # m from the robot to the edge of the view


def draw_course(ui: Ui, box: Box, stage: Stage, race: Race) -> None:
    surface, camera = stage.show(ui, box, race.replay.world), stage.camera
    drawing.draw_line(surface, camera, [*race.replay.poses, race.simulation.pose()], COLOURS.robot)
    drawing.draw_simulation(surface, camera, race.simulation)
    for i, ghost in enumerate(race.ghosts):
        draw_ghost(surface, camera, ghost.replay, i, ghost.replay.times[-1] if race.over else race.seconds)
    drawing.draw_robot(surface, camera, race.simulation.pose(), race.trial.robot)


def draw_robots_eyes(ui: Ui, box: Box, race: Race) -> None:
    """The scan and the compass, with straight ahead up the screen. Nothing here reads the map."""
    surface, readings, robot = (
        ui.surface.subsurface(box.clip(ui.surface.get_rect())),
        race.simulation.readings,
        race.trial.robot,
    )
    camera, pose = (
        drawing.Camera(0, 1, min(surface.get_size()) / 2 / min(EYES_REACH, robot.lidar.max_range), surface.get_size()),
        (0, 0, math.pi / 2),
    )
    drawing.draw_fan(surface, camera, pose, readings.scan[0], robot.lidar)
    drawing.draw_robot(surface, camera, pose, robot)
    bearing, distance = readings.status["goal_bearing"][0], readings.status["goal_distance"][0]
    centre, way = camera.to_pixels(pose), np.array([-math.sin(bearing), -math.cos(bearing)])
    pygame.draw.aacircle(surface, COLOURS.faint, centre.tolist(), px(56), 1)
    arrowhead = ((76, 0), (54, 9), (54, -9))
    points = [centre + way * px(along) + way[::-1] * (px(aside), -px(aside)) for along, aside in arrowhead]
    pygame.draw.polygon(surface, COLOURS.good, [point.tolist() for point in points])
    label = Box(0, 0, px(70), px(20))
    label.center = (centre + way * px(100) + box.topleft).tolist()
    ui.text(label, f"{distance:.1f} m", COLOURS.good, bold=True, align="centre")


def draw_countdown(ui: Ui, box: Box, seconds_left: float) -> None:
    ui.bubble(str(math.ceil(seconds_left)), size=2 * HUGE, midtop=(box.centerx, box.y + px(20)))


def draw_result_card(ui: Ui, box: Box, race: Race, own: Result) -> None:
    """Everyone's figures, the quickest to the goal first."""
    runners = [(own, COLOURS.robot, race.seconds)]
    runners += [(ghost.result, member_colour(i), race.finishes[i]) for i, ghost in enumerate(race.ghosts)]
    runners.sort(key=lambda runner: (runner[0].episodes.last["outcome"][0] != Outcome.GOAL, runner[2]))
    card = box.cut_bottom(min(84 + 24 * len(runners), 330)).middle(660, 1000)
    inside = ui.panel(card, 14)
    place, arrived = (
        [result for result, _, _ in runners].index(own) + 1,
        own.episodes.last["outcome"][0] == Outcome.GOAL,
    )
    headline = "You won" if place == 1 else f"You came in place {place} of {len(runners)}"
    headline = headline if arrived else "You did not reach the goal"
    ui.text(inside.cut_top(26, 4), headline, size=LARGE, bold=True)
    rows = [(["Driver", "Result", "Time", "Path", "Collisions", "SPL"], COLOURS.muted)]
    for result, colour, seconds in runners[:10]:
        last = result.episodes.last[0]
        crashes = int(last["outcome"] == Outcome.COLLISION)
        figures = [f"{seconds:.2f} s", f"{last['driven']:.1f} m", str(crashes), f"{result.metrics['spl'][0]:.2f}"]
        name = result.driver if result is own else short(result.driver)
        rows.append(([name, ending(last["outcome"])[0], *figures], colour))
    for words, colour in rows:
        row = inside.cut_top(22, 2)
        ui.text(row.cut_left(170), words[0], colour, SMALL + 1, True)
        for cell, word in zip(row.grid(5), words[1:], strict=True):
            ui.text(cell, word, colour if colour == COLOURS.muted else COLOURS.text, SMALL + 1, align="right")
