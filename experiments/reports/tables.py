"""Tables as text."""

from collections.abc import Iterable, Sequence

from experiments.comparison import METRICS, Comparison, written


def comparison_table(comparison: Comparison) -> list[list[str]]:
    table = [["Driver", "Map", "Episodes", *(METRICS[metric].title for metric in comparison.columns)]]
    for result in comparison.results:
        cells = (
            f"{mean} ({spread})" if spread else mean
            for mean, spread in (written(result, metric) for metric in comparison.columns)
        )
        table.append([result.label, result.map, str(len(result.episodes.last)), *cells])
    return table


def plain_table(table: Sequence[Sequence[str]]) -> Iterable[str]:
    """A table's lines in Markdown, which also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in (table[0], ["-" * width for width in widths], *table[1:]):
        yield "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
