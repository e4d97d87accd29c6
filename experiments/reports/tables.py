"""Tables as text: Markdown, which also reads well in a terminal, and LaTeX."""

import re
from collections.abc import Iterable, Sequence

from experiments.comparison import Comparison
from experiments.rows import METRICS

Table = Sequence[Sequence[str]]  # the first row is the header
_LATEX = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}


def comparison_table(comparison: Comparison) -> list[list[str]]:
    table = [["Driver", "Map", "Episodes", *(METRICS[metric].title for metric in comparison.columns)]]
    for row in comparison.rows:
        cells = (
            f"{centre} ({spread})" if spread else centre for centre, spread in map(row.written, comparison.columns)
        )
        table.append([row.label, row.map, f"{row.seeds} × " * (row.seeds > 1) + str(row.episodes), *cells])
    return table


def plain_table(table: Table) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in (table[0], ["-" * width for width in widths], *table[1:]):
        yield "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"


def markdown_table(table: Table) -> str:
    def escaped(cell: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", " ".join(cell.split()))

    return "".join(f"{line}\n" for line in plain_table([[*map(escaped, row)] for row in table]))


def latex_table(table: Table) -> str:
    """A `tabular` for the booktabs package."""

    def spelt(match: re.Match[str]) -> str:
        if name := _LATEX.get(match[0]):
            return rf"\text{name}{{}}"
        return f"{{{match[0]}}}" if match[0] in "[]*" else r"$\times$" if match[0] == "×" else "\\" + match[0]

    def line(row: Sequence[str]) -> str:
        return " & ".join(re.sub(r"[\\~^<>|&%$#_{}\[\]*×]", spelt, " ".join(cell.split())) for cell in row) + r" \\"

    columns = "ll" + "r" * (len(table[0]) - 2)
    body = [r"\toprule", line(table[0]), r"\midrule", *map(line, table[1:]), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])
