"""What a MAP argument stands for: one map, a folder of maps, or a part of a suite."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from simulator.errors import UserError
from simulator.formats import MapSource, load_map, locate
from simulator.formats.folders import load_folder
from simulator.formats.movingai import read_scenario
from simulator.formats.tasks import read_tasks, with_tasks
from simulator.layout import Layout
from simulator.names import BUNDLED, distinct_labels, split_bundled
from simulator.suites import PARTS, SUITE_SIZES, suite_layouts
from simulator.world import World


class Venue(NamedTuple):
    """Worlds whose episodes are reported together."""

    name: str
    layouts: tuple[Layout, ...]
    source: str = ""  # the whole path of its file, or its built-in name

    @property
    def cut_off(self) -> float:
        """Square metres of floor that no episode can reach."""
        return 0.0 if self.layouts[0].world.generated else self.layouts[0].floor.cut_off

    def remarks(self) -> list[str]:
        """What its reader had to decide, and how much floor is cut off. Generated maps hold no surprises."""
        world = self.layouts[0].world
        lines = () if world.generated else (*world.notes, self.layouts[0].floor.summary)
        return [f"{self.name}: {line}" for line in lines if line]


def suite_of(source: MapSource) -> tuple[str, str] | None:
    """The suite and part that a name such as `hard:test` stands for."""
    suite, _, part = split_bundled(source)[1].lower().partition(":") if isinstance(source, str) else ("", "", "")
    return (suite, part) if suite in SUITE_SIZES and part in PARTS else None


def load_venues(sources: Iterable[MapSource], radius: float, scale: float | None = None) -> list[Venue]:
    """A venue for each map, and one for each whole part of a suite."""
    venues = []
    for source in sources:
        found = source if isinstance(source, World) else locate(source)
        if named := suite_of(found):
            venues.append(Venue(str(found), suite_layouts(*named, radius), str(found)))
            continue
        if isinstance(found, World):
            worlds = {"": found}
        elif isinstance(found, str):
            worlds = {found: load_map(BUNDLED + found)}
        else:
            files = load_folder(found, scale) if found.is_dir() else {found: load_map(found, scale)}
            worlds = {str(path.resolve()): world for path, world in files.items()}
        venues += [Venue(world.name, (Layout(world, radius),), where) for where, world in worlds.items()]
    return told_apart(venues)


def told_apart(venues: Sequence[Venue]) -> list[Venue]:
    """Each venue once, under a name that no other has. A repeat would count its episodes twice in a test."""
    unique = list({venue.source or id(venue): venue for venue in venues}.values())
    names = distinct_labels([venue.name for venue in unique], [venue.source for venue in unique])
    return [venue._replace(name=name) for venue, name in zip(unique, names, strict=True)]


def layouts_of(venues: Iterable[Venue]) -> tuple[Layout, ...]:
    return tuple(layout for venue in venues for layout in venue.layouts)


def interleaved(venues: Sequence[Venue]) -> tuple[Layout, ...]:
    """Every venue's layouts, spread evenly, so that even the first few episodes visit all the venues."""
    places = [(i / len(venue.layouts), layout) for venue in venues for i, layout in enumerate(venue.layouts)]
    return tuple(layout for _, layout in sorted(places, key=lambda place: place[0]))


def load_task_venues(
    sources: Iterable[MapSource], tasks: Path, radius: float, scale: float | None = None
) -> list[tuple[Venue, int]]:
    """Each map with the tasks of a CSV or `.scen` file as its regions, and how many tasks it has."""
    found = []
    for venue in load_venues(sources, radius, scale):
        if len(venue.layouts) > 1:
            raise UserError(f"{venue.name} is many maps, and tasks belong to one. Name it, as in {venue.name}:0.")
        is_scenario = tasks.suffix.lower() == ".scen"
        rows = read_scenario(tasks, Path(venue.source), scale) if is_scenario else read_tasks(tasks)
        found.append((venue._replace(layouts=(Layout(with_tasks(venue.layouts[0].world, rows), radius),)), len(rows)))
    return found
