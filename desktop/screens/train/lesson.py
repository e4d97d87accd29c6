"""Watch it learn: a run's agent at each of its moments, all on one task."""

import numpy as np
from msgspec.structs import replace

from agents.agent import Agent, AgentDriver
from agents.training.history import SHARES, load_history
from agents.training.run import Run
from assets import COLOURS
from desktop.jobs import Job
from desktop.shell import Shell
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, notice, slider
from desktop.widgets.ghosts import draw_ghost
from desktop.widgets.legend import ending
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui
from experiments.interactive.replay import Replay
from robot.model import load_robot
from simulator import drawing
from simulator.episodes import drive
from simulator.packing import PackedWorlds
from simulator.simulation import goal_of
from simulator.worlds.map_sets import load_map_sets

USUAL_MAP, LONGEST, PLAY = "bundled:pillars", 500, 2.0  # for a run on generated maps; decisions; s to play a path


class Lesson:
    """Attributes:
    drives: each moment's agent and its drive, earliest first. The last of a finished run is its best.
    chosen: the place of the one in front.
    """

    def __init__(self, shell: Shell, run: Run) -> None:
        self.shell, self.run, self.stage = shell, run, Stage()
        self.drives: list[tuple[Agent, Replay]] = []
        self.chosen, self.episode, self.age = 0, 0, 0.0
        self._job: Job | None = None
        self._asked_for: object = None

    @property
    def playing(self) -> bool:
        return bool(self.drives) and self.age < PLAY

    def close(self) -> None:
        if self._job:
            self._job.cancelled = True

    def _catch_up(self) -> None:
        """Drive whichever moments are new."""
        now, plan, drives, episode = self.run.snapshot, self.run.plan, self.drives, self.episode
        wanted = (episode, now.busy, sum(now.share > share for share in SHARES))
        if not (best := now.agent) or wanted == self._asked_for or self._job in self.shell.jobs.running:
            return
        self._asked_for = wanted

        def work(job: Job) -> None:
            robot, driven = load_robot(plan.robot), {agent.record.get("steps") for agent, _ in drives}
            layout = load_map_sets(plan.sources[:1] or [USUAL_MAP], robot.girth, plan.scale or None)[0].layouts[0]
            packed = PackedWorlds([layout], replace(plan.rules, reward="thesis", new_goal=False).capped(LONGEST))
            for agent in (*load_history(self.run.folder, best), *[best] * (not now.busy)):
                if (steps := agent.record.get("steps")) in driven:
                    continue
                one = drive(
                    AgentDriver(agent, "snapshot"),
                    packed,
                    robot,
                    np.array([episode]),
                    0,
                    True,
                    watch=lambda *_: job.report(0),
                )
                moments = np.column_stack([np.arange(len(one.paths[0])) * robot.period, one.paths[0]])
                drives.append(
                    (
                        agent,
                        Replay.of_path("", layout.world, robot, moments, goal_of(one.first[0]), one.last["outcome"][0]),
                    )
                )
                driven.add(steps)

        self._job = self.shell.jobs.start("", work)

    def draw(self, ui: Ui, box: Box, number: int, seconds: float) -> None:
        self._catch_up()
        if not (drives := list(self.drives)):
            notice(ui, box, "Driving the untrained network…", "Each moment of the run gets the same start and goal.")
            return
        row, before = box.cut_bottom(ROW), self.chosen
        if button(ui, row.cut_right(130), "Another task", "N"):
            self.close()
            self.drives, self.episode = [], self.episode + 1
        move = ui.key("→", "A later moment") - ui.key("←", "An earlier moment")
        last = max(len(drives) - 1, 1)
        self.chosen = round(slider(ui, row, "Moment", min(max(before + move, 0), len(drives) - 1) / last) * last)
        self.chosen = min(self.chosen, len(drives) - 1)
        self.age = self.age + seconds if self.chosen == before else 0.0
        agent, replay = drives[self.chosen]
        steps, line = agent.record.get("steps", 0), box.cut_top(22, 4)
        words = f"After {steps:,} steps and {agent.record.get('seconds', 0):.1f} s" if steps else "Before any training"
        ui.text(line, f"{words}: moment {self.chosen + 1} of {len(drives)}. Drag the slider.", bold=True)
        outcome, colour = ending(replay.outcome)
        ui.text(line, f"{outcome} at {replay.end:.0f} s", colour, bold=True, align="right")
        surface, camera = self.stage.show(ui, box, replay.world), self.stage.camera
        for i, (_, other) in enumerate(drives):
            drawing.draw_line(
                surface, camera, other.poses, drawing.blend(COLOURS.floor, COLOURS.muted, 0.3 + 0.5 * i / last)
            )
        drawing.draw_goal(surface, camera, replay.goals[0])
        draw_ghost(surface, camera, replay, number, replay.end * min(self.age / PLAY, 1))
        self.stage.navigate(ui)
