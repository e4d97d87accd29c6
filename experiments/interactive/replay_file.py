"""A replay as one file, which holds its own map and robot."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from agents.networks.tensors import load_tensors, save_tensors, section
from core.errors import blame
from core.settings import convert
from ensemble.count import Count
from experiments.interactive.replay import Replay, Trace
from robot.model import Robot
from simulator.records import STATE, WALKER
from simulator.rules import Rules
from simulator.worlds.formats import native
from simulator.worlds.world import Region

UNKNOWN = -1e30  # stands for NaN, which such a file may not hold
_COUNTED = ("ballots", "allowed", "winner", "totals", "prices", "result", "solo")


def _columns(title: str, records: list[np.ndarray]) -> dict[str, np.ndarray]:
    """By name, so that they still open when a record gains a field."""
    table = np.array(records)
    return {f"{title}/{name}": np.nan_to_num(table[name]) for name in table.dtype.names or ()}


def _records(columns: dict[str, np.ndarray], kind: np.dtype) -> list[np.ndarray]:
    table = np.zeros(next(iter(columns.values())).shape if columns else 0, kind)
    for name in columns.keys() & set(kind.names or ()):
        table[name] = columns[name]
    return [table[i, ...] for i in range(len(table))]


def save_replay(replay: Replay, path: Path) -> None:
    tensors = {
        "moments": np.column_stack([replay.times, replay.poses]),
        "goals": np.array([goal[:3] for goal in replay.goals]),
        "scans": np.array(replay.scans),
        "walkers": np.array(replay.walkers),
        "tracked": np.vstack([np.empty((0, 2)), *replay.tracked]),
        "tracked_counts": np.array([len(places) for places in replay.tracked], int),
        "traces": np.nan_to_num(np.array(replay.traces), nan=UNKNOWN),
        **{f"counts/{name}": np.array([getattr(count, name) for count in replay.counts]) for name in _COUNTED},
        **_columns("states", replay.states),
        **_columns("crowds", replay.crowds),
        **{f"ghosts/{i}": np.column_stack([one.times, one.poses]) for i, one in enumerate(replay.ghosts.values())},
    }
    notes: dict[str, Any] = {name: getattr(replay, name) for name in ("title", "members", "outcome", "robot", "rules")}
    notes |= {"world": native.to_text(replay.world), "counted_by": [count.rule for count in replay.counts]}
    notes["ghosts"] = [(name, ghost.outcome) for name, ghost in replay.ghosts.items()]
    save_tensors(path, tensors, msgspec.to_builtins(notes))


def load_replay(path: Path) -> Replay:
    tensors, notes = load_tensors(path)
    with blame(path):
        world, robot = native.from_table(tomllib.loads(notes["world"])), convert(notes["robot"], Robot)
        rules = convert(notes["rules"], Rules) if notes["rules"] else None
    goals = [Region(x, y, radius, start=False) for x, y, radius in tensors["goals"].tolist()]
    replay = Replay.of_path(notes["title"], world, robot, tensors["moments"], goals[0], notes["outcome"])
    replay.members, replay.rules, replay.goals = notes["members"], rules, goals
    replay.scans, replay.walkers = list(tensors["scans"]), list(tensors["walkers"])
    replay.tracked = np.split(tensors["tracked"], tensors["tracked_counts"].cumsum())[:-1]
    replay.traces = [Trace(*row) for row in np.where(tensors["traces"] == UNKNOWN, np.nan, tensors["traces"]).tolist()]
    rows = zip(*(tensors[f"counts/{name}"] for name in _COUNTED), notes["counted_by"], strict=True)
    replay.counts = [
        Count(ballots, allowed, int(winner), totals, prices, result, rule, int(solo))
        for ballots, allowed, winner, totals, prices, result, solo, rule in rows
    ]
    replay.states, replay.crowds = (
        _records(section(tensors, "states"), STATE),
        _records(section(tensors, "crowds"), WALKER),
    )
    for i, (name, outcome) in enumerate(notes["ghosts"]):
        replay.ghosts[name] = Replay.of_path(name, world, robot, tensors[f"ghosts/{i}"], goals[0], outcome)
    return replay
