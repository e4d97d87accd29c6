"""Lists of exact tasks: a start pose and a goal in each row of a CSV file."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.errors import UserError, blame, suggest
from core.files import read_text
from core.names import counted
from simulator.worlds.formats.table import is_heading, number, separator_of, split_rows
from simulator.worlds.world import Region, World

COLUMNS = ("start_x", "start_y", "heading", "goal_x", "goal_y", "goal_radius")
TaskRow = tuple[str, list[float]]  # where it came from, and its COLUMNS
Row = tuple[int, list[str]]  # a line's number and its fields

_LENGTHS = {"m": 1, "metre": 1, "meter": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "inch": 0.0254, "inches": 0.0254}
_LENGTHS |= {
    "ft": 0.3048,
    "feet": 0.3048,
    "centimetre": 0.01,
    "centimeter": 0.01,
    "millimetre": 1e-3,
    "millimeter": 1e-3,
}
_ANGLES = {"rad": 1, "radian": 1} | dict.fromkeys(("deg", "degree", "°", "º"), math.pi / 180)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|median)", re.IGNORECASE)


def read_tasks(path: Path) -> list[TaskRow]:
    """Columns may come in any order, among others. Without a header they are taken to be COLUMNS."""
    with blame(path):
        header, rows = _table(read_text(path))
        names, units = zip(*map(_name_and_unit, header[1]), strict=True)
        columns = _find_columns(names, header[0])
        if rows and not re.search(r"\d|nan|inf", "".join(rows[0][1]), re.IGNORECASE):  # a row of units
            below = rows.pop(0)[1] + [""] * len(units)
            units = tuple(under.strip("()[]- ").lower() or unit for unit, under in zip(units, below, strict=False))
        tasks: list[TaskRow] = []
        for line, fields in rows:
            if tasks and _SUMMARY.fullmatch(next(filter(None, fields)).strip(": ")):
                continue
            if not max(columns) < len(fields) <= len(names):
                raise UserError(
                    f"line {line}: found {counted(len(fields), 'value')}, but there are {len(names)} columns."
                )
            values = [_quantity(fields[i], names[i], units[i], line) for i in columns]
            if line == rows[-1][0] and _is_total(values, tasks):
                continue
            if values[-1] <= 0:
                raise UserError(f"line {line}: goal_radius must be above 0.")
            if abs(values[2]) > 2 * math.pi + 0.01 and not units[columns[2]] and fields[columns[2]][-1].isdigit():
                raise UserError(
                    f"line {line}: a heading of {values[2]:g} radians is more than a turn. "
                    "Name the column heading_deg or heading_rad."
                )
            tasks.append((f"{path.name}, line {line}", values))
        if not tasks:
            raise UserError(f"the file has no tasks. Give rows of {','.join(COLUMNS)}.")
    return tasks


def _table(text: str) -> tuple[Row, list[Row]]:
    """The header, or COLUMNS in its place, and the rows below it."""
    lines = text.split("\n")
    headers = [
        i for i, line in enumerate(lines[:100]) if re.search(r"start.x.*goal|goal.*start.x", line, re.IGNORECASE)
    ]
    at = next((i for i in headers if not lines[i].lstrip().startswith("#")), headers[0] if headers else None)
    if at is None:
        rows = list(split_rows(text))
        if rows and is_heading(rows[0][1]):
            return rows[0], rows[1:]
        return (0, list(COLUMNS)), rows
    lines[at] = re.sub(r"^\s*#\s*(?=[,;\t|])", "number", lines[at]).lstrip("# ")  # NumPy writes it as a comment
    separator = separator_of(lines[at].strip())
    names = [_name_and_unit(field)[0] for field in next(split_rows(lines[at], separator))[1]]
    for i, line in enumerate(lines):  # under a column of labels, "#2 lab" is a label and "# words" a comment
        if names[0] not in COLUMNS and re.match(r"\s*#\S", line) and line.count(separator) >= len(COLUMNS):
            lines[i] = line.replace("#", "№", 1)
    header, *rows = (row for row in split_rows("\n".join(lines), separator) if row[0] > at)
    return header, [row for row in rows if row[1] != header[1]]


def _name_and_unit(field: str) -> tuple[str, str]:
    """'Heading (deg)', 'heading_deg' and 'heading / deg' all give ('heading', 'deg')."""
    field = field.translate(str.maketrans("（）", "()"))
    name = re.sub(r"[\s_/()\[\],-]+", "_", field.lower()).strip("_")
    match = re.fullmatch(rf"({'|'.join(COLUMNS)})(?:_in(?=_))?_?(.*)", name)
    has_unit = match and (match[2].removesuffix("s") in _LENGTHS | _ANGLES or re.search(r"[(\[]", field))
    return (match[1], match[2]) if match and has_unit else (name, "")


def _quantity(field: str, column: str, unit: str, line: int) -> float:
    """A cell in metres or radians. A unit in the cell wins over the column's."""
    known, place = _ANGLES if column == "heading" else _LENGTHS, f"line {line}, {column}"
    if own := re.fullmatch(r"(.*\d)\s*([a-z°º]+)", field.lower()):
        field, unit = own[1], own[2]
    factor = known.get(unit, known.get(unit.removesuffix("s"))) if unit else 1
    if factor is None:
        fitting = "deg or rad" if known is _ANGLES else "m, cm, mm, in or ft"
        raise UserError(f"{place}: '{unit}' is not a unit that fits. Use {fitting}.")
    return number(field, place) * factor


def _is_total(values: list[float], tasks: list[TaskRow]) -> bool:
    sums = [sum(column) for column in zip(*(task[1] for task in tasks), strict=True)]
    return len(tasks) > 1 and all(math.isclose(a, b, abs_tol=0.011) for a, b in zip(values, sums, strict=True))


def _find_columns(names: Sequence[str], line: int) -> list[int]:
    if not set(names) & set(COLUMNS):
        raise UserError(f"line {line}: no header names the columns {','.join(COLUMNS)}.")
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
