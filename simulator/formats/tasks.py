"""Lists of exact tasks: a start pose and a goal in each row of a CSV file."""

import re
from dataclasses import replace
from pathlib import Path

from simulator.errors import UserError, blame, suggest
from simulator.files import read_text
from simulator.formats.table import is_heading, number, separator_of, split_rows
from simulator.world import Region, World

COLUMNS = ("start_x", "start_y", "heading", "goal_x", "goal_y", "goal_radius")
TaskRow = tuple[str, list[float]]  # where it came from, and its COLUMNS


def read_tasks(path: Path) -> list[TaskRow]:
    """Columns may come in any order, among others. Without a header they are taken to be COLUMNS."""
    with blame(path):
        text = read_text(path)
        header_line = re.search(
            r"^[^#\n]*start.x.*goal.*$|^[^#\n]*goal.*start.x.*$", text[:10_000], re.IGNORECASE | re.MULTILINE
        )
        rows = list(split_rows(text, separator_of(header_line[0].strip()) if header_line else None))
        names = [[re.sub(r"[\s_-]+", "_", field.lower()) for field in fields] for _, fields in rows[:20]]
        header = max(range(len(names)), key=lambda i: len(set(COLUMNS) & set(names[i])), default=0)
        if names and set(COLUMNS) & set(names[header]):
            columns, width = _find_columns(names[header], rows[header][0]), len(names[header])
            rows = [row for row in rows[header + 1 :] if row[1] != rows[header][1]]
            rows = rows[
                bool(rows) and not re.search(r"\d|nan|inf", "".join(rows[0][1]), re.IGNORECASE) :
            ]  # a row of units
        elif rows and is_heading(rows[0][1]):
            raise UserError(f"line {rows[0][0]}: no header names the columns {','.join(COLUMNS)}.")
        else:
            columns, width = list(range(len(COLUMNS))), len(COLUMNS)
        tasks = []
        for line, fields in rows:
            if not max(columns) < len(fields) <= width:
                raise UserError(f"line {line}: found {len(fields)} values, but there are {width} columns.")
            values = [number(fields[i], f"line {line}, {name}") for name, i in zip(COLUMNS, columns, strict=True)]
            if values[-1] <= 0:
                raise UserError(f"line {line}: goal_radius must be above 0.")
            tasks.append((f"{path.name}, line {line}", values))
        if not tasks:
            raise UserError(f"the file has no tasks. Give rows of {','.join(COLUMNS)}.")
    return tasks


def _find_columns(names: list[str], line: int) -> list[int]:
    for column in COLUMNS:
        if names.count(column) > 1:
            raise UserError(f"line {line}: the column {column} appears twice.")
        if column not in names:
            strangers = [name for name in names if name not in COLUMNS]
            hint = f"'{strangers[0]}' is not a column. {suggest(strangers[0], [column])}" if strangers else "Add it."
            raise UserError(f"line {line}: the column {column} is missing. {hint}")
    return [names.index(column) for column in COLUMNS]


def with_tasks(world: World, tasks: list[TaskRow]) -> World:
    """`world` with one exact pair of regions per task. Drive it with routes="pairs_in_order"."""
    regions = []
    for pair, (label, (x, y, heading, goal_x, goal_y, goal_radius)) in enumerate(tasks):
        regions.append(Region(x, y, 0.0, True, False, pair, (heading, heading), True, label))
        regions.append(Region(goal_x, goal_y, goal_radius, False, True, pair, label=label))
    return replace(world, regions=tuple(regions))
