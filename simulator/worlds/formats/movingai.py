"""The Moving AI Lab's grid maps, and their scenarios as tasks."""

import math
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from core.errors import UserError, blame
from core.files import read_text
from core.names import counted
from simulator.worlds.formats.table import number
from simulator.worlds.formats.tasks import TaskRow, with_tasks
from simulator.worlds.tracing import trace
from simulator.worlds.world import World

CELL = 1.0  # m, unless a scale is given
PASSABLE, BLOCKED = b".GS", b"@OTW"


def read(path: Path, scale: float | None) -> World:
    """A `.map`; or a `.scen`, as the map beside it with one pair of regions for each task."""
    if path.suffix.lower() != ".scen":
        return World(path.stem, trace(_passable(path), scale or CELL, exact=True))
    rows = _task_rows(path)
    if len(names := sorted({row.map for row in rows})) > 1:
        raise UserError(f"its tasks are on several maps ({', '.join(names[:3])}). Give it as --tasks, beside one.")
    grid = (path.parent / names[0]).with_suffix(".map")
    with blame(grid.name):
        return with_tasks(read(grid, scale), _tasks(path, rows, _passable(grid).shape, scale))


def _passable(path: Path) -> np.ndarray:
    """(rows, columns) flags, the bottom row first."""
    lines = _lines(path)
    start = next((i for i, (_, line) in enumerate(lines[:10]) if line.lower() == "map"), None)
    header = {words[0].lower(): words[-1] for _, line in lines[: start or 0] if (words := line.split())}
    if start is None or not {"height", "width"} <= set(header):
        raise UserError("this is not a MovingAI map, which begins with type, height, width and map lines.")
    height, width, rows = number(header["height"], "height"), number(header["width"], "width"), lines[start + 1 :]
    if len(rows) != height or not rows:
        raise UserError(f"the header says {height:g} rows, but there are {len(rows)}.")
    for line_number, row in rows:
        if len(row) != width:
            raise UserError(f"line {line_number}: found {counted(len(row), 'cell')}, but the header says {width:g}.")
    cells = np.frombuffer("".join(row for _, row in rows).encode("ascii", "replace").upper(), np.uint8).reshape(
        len(rows), -1
    )
    strange = ~np.isin(cells, list(PASSABLE + BLOCKED))
    if strange.any():
        at, column = divmod(int(strange.argmax()), cells.shape[1])
        raise UserError(f"line {rows[at][0]}: '{rows[at][1][column]}' is not one of {(PASSABLE + BLOCKED).decode()}.")
    return np.isin(cells, list(PASSABLE))[::-1]


def read_scenario(path: Path, map_path: Path | None, scale: float | None) -> list[TaskRow]:
    """The tasks for one map. Of a scenario for several maps, only those that name this one."""
    with blame(path):
        rows = _task_rows(path)
        if len({row.map for row in rows}) > 1:
            rows = [row for row in rows if map_path and Path(row.map).stem.lower() == map_path.stem.lower()]
            if not rows:
                raise UserError("its tasks are on several maps, and none is on the one that was given.")
    is_grid = map_path and map_path.suffix.lower() == ".map"
    return _tasks(path, rows, _passable(map_path).shape if map_path and is_grid else None, scale)


def _lines(path: Path) -> list[tuple[int, str]]:
    return [(i, line.strip()) for i, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]


class _Row(NamedTuple):
    line: int
    map: str
    size: np.ndarray  # the width and height that the cells refer to
    cells: np.ndarray  # (2, 2) the start's and the goal's column and row, from the top left


def _task_rows(path: Path) -> list[_Row]:
    rows = []
    for line_number, line in _lines(path):
        if line.lower().startswith("version"):
            continue
        if len(fields := line.split()) < 9:
            raise UserError(
                f"line {line_number}: a task is bucket, map, width, height, start x, start y, goal x, goal y, length."
            )
        numbers = np.array([number(field, f"line {line_number}") for field in fields[-7:-1]]).reshape(3, 2)
        if not ((numbers[1:] >= 0) & (numbers[1:] < numbers[0])).all():
            raise UserError(f"line {line_number}: the start or the goal is beyond the width and height on that line.")
        rows.append(_Row(line_number, PureWindowsPath(" ".join(fields[1:-7])).name, numbers[0], numbers[1:]))
    if not rows:
        raise UserError("the file has no tasks.")
    return rows


def _tasks(path: Path, rows: list[_Row], shape: tuple[int, ...] | None, scale: float | None) -> list[TaskRow]:
    """From cell centre to cell centre, each starting towards its goal, scaled to a grid of `shape` if it is known."""
    cell, tasks = scale or CELL, []
    for row in rows:
        size = row.size if shape is None else np.array(shape[::-1])
        centres = np.floor((row.cells + 0.5) * size / row.size) + 0.5
        (x, y), (goal_x, goal_y) = (cell * (centres * (1, -1) + (0, size[1]))).tolist()
        heading = math.atan2(goal_y - y, goal_x - x)
        tasks.append((f"{path.name}, line {row.line}", [x, y, heading, goal_x, goal_y, 0.4 * cell]))
    return tasks
