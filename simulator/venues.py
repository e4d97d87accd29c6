"""What a MAP argument stands for: one map, a folder of maps, or a part of a suite."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from simulator.formats import MapSource, load_maps
from simulator.formats.movingai import read_scenario
from simulator.formats.tasks import read_tasks, with_tasks
from simulator.layout import Layout
from simulator.suites import PARTS, SUITE_SIZES, suite_layouts


class Venue(NamedTuple):
    """Worlds whose episodes are reported together."""

    name: str
    layouts: tuple[Layout, ...]


def suite_of(source: MapSource) -> tuple[str, str] | None:
    """The suite and part that a name such as `hard:test` stands for."""
    suite, _, part = source.lower().partition(":") if isinstance(source, str) else ("", "", "")
    return (suite, part) if suite in SUITE_SIZES and part in PARTS else None


def load_venues(sources: Iterable[MapSource], radius: float, scale: float | None = None) -> list[Venue]:
    """A venue for each map, and one for each whole part of a suite."""
    venues = []
    for source in sources:
        if named := suite_of(source):
            venues.append(Venue(":".join(named), suite_layouts(*named, radius)))
        else:
            venues += [Venue(world.name, (Layout(world, radius),)) for world in load_maps([source], scale)]
    return venues


def load_task_venues(
    sources: Iterable[MapSource], tasks: Path, radius: float, scale: float | None = None
) -> tuple[list[Venue], int]:
    """Each map with the tasks of a CSV or `.scen` file as its regions, and how many tasks there are."""
    rows = read_scenario(tasks, scale) if tasks.suffix.lower() == ".scen" else read_tasks(tasks)
    return load_venues([with_tasks(world, rows) for world in load_maps(sources, scale)], radius), len(rows)
