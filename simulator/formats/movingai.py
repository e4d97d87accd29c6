"""The Moving AI Lab's grid maps, and their scenarios as tasks."""

import math
from pathlib import Path, PureWindowsPath

import numpy as np

from simulator.errors import UserError, blame
from simulator.files import read_text
from simulator.formats.table import number
from simulator.formats.tasks import TaskRow, with_tasks
from simulator.tracing import trace
from simulator.world import World

CELL = 1.0  # m, unless a scale is given
PASSABLE, BLOCKED = b".GS", b"@OTW"


def read(path: Path, scale: float | None) -> World:
    """A `.map`; or a `.scen`, as the map beside it with one pair of regions for each task."""
    lines = _lines(path)
    if path.suffix.lower() == ".scen":
        tasks = _tasks(path, lines, scale)
        grid = path.parent / PureWindowsPath(lines[-1][1].split()[1]).name
        with blame(grid.name):
            return with_tasks(read(grid.with_suffix(".map"), scale), tasks)
    start = next((i for i, (_, line) in enumerate(lines[:10]) if line.lower() == "map"), None)
    header = {words[0].lower(): words[-1] for _, line in lines[: start or 0] if (words := line.split())}
    if start is None or not {"height", "width"} <= set(header):
        raise UserError("this is not a MovingAI map, which begins with type, height, width and map lines.")
    height, width, rows = number(header["height"], "height"), number(header["width"], "width"), lines[start + 1 :]
    if len(rows) != height or not rows:
        raise UserError(f"the header says {height:g} rows, but there are {len(rows)}.")
    for line_number, row in rows:
        if len(row) != width:
            raise UserError(f"line {line_number}: found {len(row)} cells, but the header says {width:g}.")
    cells = np.frombuffer("".join(row for _, row in rows).encode("ascii", "replace").upper(), np.uint8).reshape(
        len(rows), -1
    )
    strange = ~np.isin(cells, list(PASSABLE + BLOCKED))
    if strange.any():
        at, column = divmod(int(strange.argmax()), cells.shape[1])
        raise UserError(f"line {rows[at][0]}: '{rows[at][1][column]}' is not one of {(PASSABLE + BLOCKED).decode()}.")
    return World(path.stem, trace(np.isin(cells, list(PASSABLE))[::-1], scale or CELL, exact=True))


def read_scenario(path: Path, scale: float | None) -> list[TaskRow]:
    """Tasks from cell centre to cell centre, each starting towards its goal."""
    with blame(path):
        return _tasks(path, _lines(path), scale)


def _lines(path: Path) -> list[tuple[int, str]]:
    return [(i, line.strip()) for i, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]


def _tasks(path: Path, lines: list[tuple[int, str]], scale: float | None) -> list[TaskRow]:
    cell, tasks = scale or CELL, []
    for line_number, line in lines:
        if line.lower().startswith("version"):
            continue
        if len(fields := line.split()) < 9:
            raise UserError(
                f"line {line_number}: a task is bucket, map, width, height, start x, start y, goal x, goal y, length."
            )
        height, *ends = (number(field, f"line {line_number}") for field in fields[-6:-1])
        x, y, goal_x, goal_y = (cell * (height - value - 0.5 if i % 2 else value + 0.5) for i, value in enumerate(ends))
        tasks.append(
            (f"{path.name}, line {line_number}", [x, y, math.atan2(goal_y - y, goal_x - x), goal_x, goal_y, 0.4 * cell])
        )
    if not tasks:
        raise UserError("the file has no tasks.")
    return tasks
