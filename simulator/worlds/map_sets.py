"""What a MAP argument stands for: one map, a folder of maps, or a part of a suite."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from core.errors import UserError
from core.names import BUNDLED, distinct_labels, split_bundled
from robot.footprint import Girth
from simulator.worlds.formats import MapSource, load_map, locate
from simulator.worlds.formats.folders import load_folder
from simulator.worlds.formats.movingai import read_scenario
from simulator.worlds.formats.tasks import read_tasks, with_tasks
from simulator.worlds.generators.suites import PARTS, SUITE_SIZES, suite_layouts
from simulator.worlds.layout import Layout
from simulator.worlds.world import World


class MapSet(NamedTuple):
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


def load_map_sets(sources: Iterable[MapSource], girth: Girth | float, scale: float | None = None) -> list[MapSet]:
    """A map_set for each map, and one for each whole part of a suite."""
    map_sets = []
    for source in sources:
        found = source if isinstance(source, World) else locate(source)
        if named := suite_of(found):
            map_sets.append(MapSet(str(found), suite_layouts(*named, girth), str(found)))
            continue
        if isinstance(found, World):
            worlds = {"": found}
        elif isinstance(found, str):
            worlds = {found: load_map(BUNDLED + found)}
        else:
            files = load_folder(found, scale) if found.is_dir() else {found: load_map(found, scale)}
            worlds = {str(path.resolve()): world for path, world in files.items()}
        map_sets += [MapSet(world.name, (Layout(world, girth),), where) for where, world in worlds.items()]
    return told_apart(map_sets)


def told_apart(map_sets: Sequence[MapSet]) -> list[MapSet]:
    """Each map_set once, under a name that no other has. A repeat would count its episodes twice in a test."""
    unique = list({map_set.source or id(map_set): map_set for map_set in map_sets}.values())
    names = distinct_labels([map_set.name for map_set in unique], [map_set.source for map_set in unique])
    return [map_set._replace(name=name) for map_set, name in zip(unique, names, strict=True)]


def layouts_of(map_sets: Iterable[MapSet]) -> tuple[Layout, ...]:
    return tuple(layout for map_set in map_sets for layout in map_set.layouts)


def interleaved(map_sets: Sequence[MapSet]) -> tuple[Layout, ...]:
    """Every map_set's layouts, spread evenly, so that even the first few episodes visit all the map_sets."""
    places = [(i / len(map_set.layouts), layout) for map_set in map_sets for i, layout in enumerate(map_set.layouts)]
    return tuple(layout for _, layout in sorted(places, key=lambda place: place[0]))


def load_task_map_sets(
    sources: Iterable[MapSource], tasks: Path, girth: Girth | float, scale: float | None = None
) -> list[tuple[MapSet, int]]:
    """Each map with the tasks of a CSV or `.scen` file as its regions, and how many tasks it has."""
    found = []
    for map_set in load_map_sets(sources, girth, scale):
        if len(map_set.layouts) > 1:
            raise UserError(f"{map_set.name} is many maps, and tasks belong to one. Name it, as in {map_set.name}:0.")
        is_scenario = tasks.suffix.lower() == ".scen"
        rows = read_scenario(tasks, Path(map_set.source), scale) if is_scenario else read_tasks(tasks)
        found.append(
            (map_set._replace(layouts=(Layout(with_tasks(map_set.layouts[0].world, rows), girth),)), len(rows))
        )
    return found
