"""Figures for papers, and their files."""

import io
import threading
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

FORMATS = ("pdf", "svg", "png")
# Okabe and Ito's colours. With the dashes they are told apart in print too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
_SAVING = threading.Lock()  # matplotlib's settings are global


def new_figure(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    """A figure and its axes, each `width` by `height` inches. It uses no global state, so any thread may."""
    figure = Figure(figsize=(width * columns, height * rows), dpi=100, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def rendered(figure: Figure, form: str, dpi: int = 200) -> bytes:
    """The same figure gives the same bytes. A PDF has TrueType fonts, which publishers ask for."""
    content, undated = io.BytesIO(), {"pdf": "CreationDate", "svg": "Date", "png": "Software"}[form]
    with (
        _SAVING,
        matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "QuorumNav"}),
        warnings.catch_warnings(action="ignore"),  # a name may have letters that the font lacks
    ):
        figure.savefig(content, format=form, dpi=dpi, metadata={undated: None})
    return content.getvalue()
