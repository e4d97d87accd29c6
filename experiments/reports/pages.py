"""Self-contained HTML reports and CSV files, in which users' names stay text."""

import base64
import csv
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from assets import ASSETS
from core.files import write_atomically

PAGE, TABLE = "report.html", "results.csv"


class Section(NamedTuple):
    heading: str
    text: str = ""
    table: Sequence[Sequence[str]] = ()  # the first row is the header
    points: Sequence[str] = ()
    pictures: Sequence[str] = ()  # from `embedded`


def new_figure(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    """A figure and its axes, each `width` by `height` inches. It uses no global state, so any thread may."""
    figure = Figure(figsize=(width * columns, height * rows), dpi=100, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a name may have letters that the font lacks
        figure.savefig(picture, format="png", metadata={"Software": None})
    return base64.b64encode(picture.getvalue()).decode()


def write_report(folder: Path, title: str, sections: Sequence[Section], rows: Sequence[dict[str, Any]]) -> Path:
    """Write the page and the table. Returns the page's path."""
    template = jinja2.Template((ASSETS / "report.html").read_text("utf-8"), autoescape=True)
    write_atomically(folder / TABLE, to_csv(rows).encode("utf-8-sig", "replace"))  # the mark tells Excel the encoding
    write_atomically(folder / PAGE, template.render(title=title, sections=sections).encode(errors="replace"))
    return folder / PAGE


def to_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and (value.lstrip()[:1] or " ") in "=+-@" else value
