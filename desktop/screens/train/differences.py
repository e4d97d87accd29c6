"""The settings of some runs side by side, with those that differ first."""

from functools import lru_cache
from pathlib import Path

from agents.training.glossary import HELP, settings_of
from agents.training.plan import Plan
from assets import COLOURS
from core.plugins import part_names
from desktop.screens.train.curves import Runs
from desktop.theme import SMALL
from desktop.widgets.box import Box
from desktop.widgets.controls import scrolling
from desktop.widgets.legend import badge
from desktop.widgets.settings import as_text, title_of
from desktop.widgets.ui import Ui
from robot.model import load_robot

MOST = 5


@lru_cache(maxsize=32)
def described(plan: Plan) -> dict[str, str]:
    head = {
        "algorithm": plan.algorithm,
        "robot": load_robot(plan.robot).name,
        "maps": ", ".join(Path(name).name for name in plan.maps) or "generated",
        "start_from": Path(plan.start_from).name or "scratch",
        "plug-in": ", ".join(part_names(plan.plugin).values()),
    }
    return head | {path: as_text(value) for path, value in settings_of(plan).items()}


def draw_differences(ui: Ui, box: Box, runs: Runs) -> None:
    shown = list(runs.items())[:MOST]
    tables, header = [described(run.plan) for _, (_, run) in shown], box.cut_top(22, 2)
    header.cut_left(190)
    for cell, (name, (number, _)) in zip(header.grid(max(len(shown), 2)), shown, strict=False):
        badge(ui, cell, number)
        ui.text(cell, name, size=13, bold=True)
    rows = {
        path: [table.get(path, "") for table in tables]
        for path in dict.fromkeys(key for table in tables for key in table)
    }
    differing = [path for path, values in rows.items() if len(set(values)) > 1]
    groups = {"What differs": differing, "The same in all": [path for path in rows if path not in differing]}
    with scrolling(ui, box, "differences") as column:
        for title, paths in (groups if len(shown) > 1 else {"Tick another run to see how it differs": [*rows]}).items():
            ui.heading(column, title + ": nothing" * (not paths))
            for path in paths:
                ui.tip(row := column.cut_top(20, 0), HELP.get(path, ""))
                ui.text(row.cut_left(190), title_of(path), COLOURS.muted, SMALL + 1)
                for cell, text in zip(row.grid(max(len(shown), 2)), rows[path], strict=False):
                    ui.text(cell, text or "–", size=SMALL + 1, bold=path in differing)
