"""A comparison as the window asks for it and shows it. It is plain data, so it can be kept between launches."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from core.errors import UserError, blame
from core.files import read_bytes, write_atomically
from core.settings import check_version, convert
from experiments.comparison import Comparison
from experiments.evaluation import Trial
from experiments.rows import METRICS, Row, pooled_rows
from robot.model import Robot
from simulator.worlds.formats import built_in_first
from simulator.worlds.map_sets import load_map_sets, told_apart

LARGEST_FILE = 256 * 2**20
LOWER_IS_BETTER = ("collision", "timeout")


class Question(msgspec.Struct, kw_only=True):
    """Who drives which episodes."""

    drivers: dict[str, str]  # each one's name in the table, and the name that loads it
    maps: list[tuple[str, float | None]]  # each source, with its scale
    robot: Robot
    episodes: int
    seed: int
    rules: dict[str, Any]
    command: str  # the same on the command line

    def trials(self) -> list[Trial]:
        found = [load_map_sets([built_in_first(source)], self.robot.girth, scale)[0] for source, scale in self.maps]
        return [Trial(map_set, self.robot, self.episodes, self.seed, **self.rules) for map_set in told_apart(found)]


class Figure(NamedTuple):
    centre: float
    ends: tuple[float, float] | None
    text: str
    spread: str


class Ending(NamedTuple):
    """How and where one episode ended."""

    trial: int
    world: int
    run: int  # of a method's
    episode: int
    outcome: int
    seconds: float
    x: float
    y: float


class Line(msgspec.Struct):
    driver: str
    label: str
    map: str
    is_person: bool
    figures: dict[str, Figure]
    endings: list[Ending]


class Findings(msgspec.Struct, kw_only=True):
    """`overall` has a line for each driver on all the maps, the best first."""

    version: Literal[1] = 1
    question: Question
    conditions: str
    columns: list[str]
    lines: list[Line]
    overall: list[Line]
    headline: str
    sentences: list[str]

    def best(self, line: Line, metric: str) -> bool:
        """Whether a figure is the best of those on its map, and not just the same as all of them."""
        sign = -1 if metric in LOWER_IS_BETTER else 1
        rivals = [sign * other.figures[metric].centre for other in self.lines if other.map == line.map]
        return metric not in ("seconds", "score") and min(rivals) < sign * line.figures[metric].centre == max(rivals)


def findings_of(question: Question, comparison: Comparison, with_score: bool) -> Findings:
    columns = [metric for metric in comparison.columns if metric != "score" or with_score]
    trials = list(dict.fromkeys(result.trial for result in comparison.results))

    def line_of(row: Row) -> Line:
        figures = {metric: Figure(row.centre(metric), row.interval(metric), *row.written(metric)) for metric in columns}
        endings = [
            Ending(trials.index(result.trial), world, i // len(result.numbers), *rest)
            for result in row.results
            for i, (world, *rest) in enumerate(
                result.episodes.last[["world", "episode", "outcome", "seconds", "x", "y"]].tolist()
            )
        ]
        return Line(row.results[0].driver, row.label, row.map, row.results[0].is_person, figures, endings)

    def merit(line: Line) -> list[float]:
        return [line.figures[metric].centre for metric in (columns[0], "spl") if metric in line.figures]

    overall = sorted(map(line_of, pooled_rows(comparison.results)), key=merit, reverse=True)
    return Findings(
        question=question,
        conditions=comparison.conditions,
        columns=columns,
        lines=[*map(line_of, comparison.rows)],
        overall=[msgspec.structs.replace(line, endings=[]) for line in overall],
        headline=_headline(comparison, overall),
        sentences=comparison.sentences(),
    )


def _headline(comparison: Comparison, overall: list[Line]) -> str:
    best, metric = overall[0], comparison.headline
    words = f"{best.figures[metric].text} {METRICS[metric].title.lower()}"
    if len(overall) == 1:
        return f"{best.label} has {words}."
    beaten = {verdict.worse for verdict in comparison.verdicts() if verdict.real and verdict.better == best.driver}
    if level := [line.label for line in overall[1:] if line.driver not in beaten]:
        return f"{best.label} leads with {words}, but is not clearly ahead of {' or '.join(level)}."
    return f"{best.label} is the best, with {words}, and its lead is more than luck."


def save_findings(findings: Findings, path: Path) -> None:
    write_atomically(path, json.dumps(msgspec.to_builtins(findings)))


def load_findings(path: Path) -> Findings:
    with blame(path):
        try:
            table = dict(json.loads(read_bytes(path, LARGEST_FILE)))
        except ValueError, TypeError:
            raise UserError("the file is damaged. Compare again.") from None
        check_version(table, 1)
        return convert(table, Findings)
