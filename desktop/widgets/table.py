"""A table with a cursor, which the mouse and the arrow keys move."""

from collections.abc import Sequence
from typing import NamedTuple

from assets import COLOURS
from desktop.theme import SMALL, px
from desktop.widgets.box import Box
from desktop.widgets.controls import scroll
from desktop.widgets.ui import Ui


class Cell(NamedTuple):
    text: str
    small_print: str = ""
    order: float | None = None  # sorts by this, or else by the text
    is_best: bool = False


class Table:
    """Attributes:
    cursor: the chosen (row, column), with rows numbered as they were given.
    """

    def __init__(self, titles: Sequence[str], widths: Sequence[float], rows: Sequence[Sequence[Cell]]) -> None:
        self.titles, self.widths, self.rows = titles, widths, rows
        self.order = list(range(len(rows)))
        self.cursor = (0, 0)
        self._sorted: tuple[int, bool] | None = None

    def sort(self, column: int) -> None:
        """Numbers go from the largest and words from A; sorting again reverses that."""
        numeric = self.rows[0][column].order is not None
        descending = not self._sorted[1] if self._sorted and self._sorted[0] == column else numeric
        self.order.sort(
            key=lambda row: (self.rows[row][column].order or 0, self.rows[row][column].text.lower()), reverse=descending
        )
        self._sorted = (column, descending)

    def _cells(self, row: Box) -> list[Box]:
        unit = row.w / sum(self.widths)
        return [
            Box(row.x + unit * sum(self.widths[:i]), row.y, unit * width, row.h) for i, width in enumerate(self.widths)
        ]

    def draw(self, ui: Ui, box: Box) -> None:
        header = box.cut_top(26, 2)
        place = min(max(self.order.index(self.cursor[0]) + ui.key("↓") - ui.key("↑"), 0), len(self.order) - 1)
        self.cursor = (self.order[place], (self.cursor[1] + ui.key("→") - ui.key("←")) % len(self.titles))
        ui.shortcuts["Arrows"] = "Choose a cell"
        if ui.key("S", "Sort by the chosen column"):
            self.sort(self.cursor[1])
        visible = scroll(ui, box, "table", len(self.rows), 38, place)
        header.w = visible[0][1].w
        for column, cell in enumerate(self._cells(header)):
            arrow = " ↓" if self._sorted == (column, True) else " ↑" if self._sorted == (column, False) else ""
            colour = COLOURS.text if ui.hovering(cell) else COLOURS.muted
            is_text = self.rows[0][column].order is None
            ui.text(cell.inset(8, 0), self.titles[column] + arrow, colour, SMALL, True, "left" if is_text else "right")
            if ui.activated(cell, f"Column {self.titles[column]}", tip="Click, or press S, to sort."):
                self.sort(column)
        for place, row in visible:
            number = self.order[place]
            ui.surface.fill(COLOURS.line, (row.x, row.y, row.w, 1))
            for column, (cell, content) in enumerate(zip(self._cells(row), self.rows[number], strict=True)):
                if ui.activated(
                    cell, f"Cell {number} {self.titles[column]}", tip=content.text if len(content.text) > 18 else ""
                ):
                    self.cursor = (number, column)
                if self.cursor == (number, column) or ui.hovering(cell):
                    ui.fill(cell.inset(1, 2), COLOURS.hover if self.cursor == (number, column) else COLOURS.control, 4)
                inside = cell.inset(8, 3)
                if content.small_print:
                    foot = Box(inside.x, inside.bottom - px(14), inside.w, px(14))
                    ui.text(foot, content.small_print, COLOURS.muted, 10, align="right")
                    inside.h -= px(14)
                ui.text(
                    inside,
                    "★ " * content.is_best + content.text,
                    size=13,
                    bold=content.is_best,
                    align="left" if content.order is None else "right",
                )
