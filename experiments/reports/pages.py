"""Self-contained HTML reports and CSV files, in which users' names stay text."""

import base64
import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from assets import ASSETS
from core.files import write_atomically
from core.version import VERSION
from experiments.reports.figures import rendered

PAGE, TABLE = "report.html", "results.csv"


class Section(NamedTuple):
    heading: str
    text: str = ""
    table: Sequence[Sequence[str]] = ()  # the first row is the header
    points: Sequence[str] = ()
    pictures: Sequence[str] = ()  # from `embedded`


def embedded(figure: Figure) -> str:
    return base64.b64encode(rendered(figure, "png", 100)).decode()


def write_report(
    folder: Path, title: str, sections: Sequence[Section], rows: Sequence[dict[str, Any]], recipe: Sequence[str]
) -> Path:
    """Write the page and the table. `recipe` is the command that repeats them, and more. Returns the page's path."""
    template = jinja2.Template((ASSETS / "report.html").read_text("utf-8"), autoescape=True)
    sections = [*sections, Section("To repeat this", recipe[0], points=[f"QuorumNav {VERSION}.", *recipe[1:]])]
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
