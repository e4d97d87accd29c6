"""Rows of numbers, as people and spreadsheets write them."""

import csv
import math
import re
from collections.abc import Iterator

from core.errors import UserError


def separator_of(line: str) -> str:
    """Semicolons, tabs, bars, commas or spaces: the first of those that a line has outside quotes."""
    bare = re.sub(r'"[^"]*"', "q", line)
    if re.fullmatch(r"[^,\s;|]+(,\d+)?( +[^,\s;|]+(,\d+)?)+", bare):
        return " "  # any commas are decimal
    return next((mark for mark in ";\t|," if mark in bare), " ")


def split_rows(text: str, separator: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """The line number and fields of each row. Blank rows and `#` comments are dropped.

    Without a `separator`, each row has its own, and a comment may also follow a row.
    """
    for line_number, line in enumerate(text.split("\n"), 1):
        is_comment = line.lstrip().startswith("#")
        content = line.partition("#")[0].strip() if is_comment or not (separator or '"' in line) else line.strip(" ")
        try:
            reader = csv.reader([content], delimiter=separator or separator_of(content), skipinitialspace=True)
            fields = [field.strip() for field in next(reader)]
        except csv.Error as error:
            raise UserError(f"line {line_number}: {error}.") from None
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            yield line_number, fields


def number(field: str, place: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(field.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise UserError(f"{place}: '{field[:40]}' is not a number.") from None
    if not math.isfinite(value):
        raise UserError(f"{place}: '{field[:40]}' is not a finite number.")
    return value


def is_heading(fields: list[str]) -> bool:
    """Whether a row is words, as a title or the names of columns are."""
    return not re.match(r"[-+\N{MINUS SIGN}]?([.,]?\d|nan$|inf$)", fields[0], re.IGNORECASE) and not all(
        re.fullmatch(r"[-+.,\deE]+", field) for field in fields[1:] or ["words"]
    )
