"""What a MAP argument stands for: one map, a folder of maps, or a part of a suite."""

from collections.abc import Iterable
from typing import NamedTuple

from simulator.formats import MapSource, load_maps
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
