"""What a run was trained on, by content rather than by name, so that a changed or moved map is noticed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from agents.training.plan import Plan
from core.errors import blame
from core.names import relative_to
from core.settings import Settings, read_settings
from simulator.worlds.map_sets import MapSet

PROVENANCE = "trained-on.toml"


class MapRecord(Settings, frozen=True, kw_only=True):
    source: str  # as in the plan
    beside: str  # the same place from the run's folder, for when both are moved together
    fingerprint: str


class Provenance(Settings, frozen=True, kw_only=True):
    version: Literal[1] = 1
    parent: str = ""  # the identity of the agent that it began as
    maps: tuple[MapRecord, ...] = ()  # of the plan's files and folders

    def of(self, source: str) -> MapRecord | None:
        return next((record for record in self.maps if record.source == source), None)


def fingerprint(map_sets: Sequence[MapSet]) -> str:
    worlds = "".join(layout.world.fingerprint for map_set in map_sets for layout in map_set.layouts)
    return hashlib.sha256(worlds.encode()).hexdigest()[:20]


def record_maps(folder: Path, map_sets: dict[str, list[MapSet]]) -> tuple[MapRecord, ...]:
    return tuple(
        MapRecord(source=source, beside=relative_to(folder, Path(source)), fingerprint=fingerprint(found))
        for source, found in map_sets.items()
        if Path(source).is_absolute()
    )


def load_provenance(folder: Path) -> Provenance:
    """An empty one, for a run that has none."""
    with blame(path := folder / PROVENANCE):
        return read_settings(path, Provenance) if path.exists() else Provenance()


def with_maps_found(folder: Path, plan: Plan) -> Plan:
    """The plan, with each map that was moved together with the run at its new place."""
    provenance = load_provenance(folder)

    def found(source: str) -> str:
        record = provenance.of(source)
        moved = record and not Path(source).exists() and (folder / record.beside).exists()
        return str((folder / record.beside).resolve()) if record and moved else source

    return msgspec.structs.replace(plan, maps=tuple(map(found, plan.maps)))
