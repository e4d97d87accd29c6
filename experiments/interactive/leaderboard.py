"""Race results. Each is a file of its own, so any number of copies of the app can save at once."""

import hashlib
import math
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, cast

import msgspec
import numpy as np

from agents.training.provenance import fingerprint
from core.errors import UserError, blame
from core.files import read_bytes, user_folder, write_atomically
from core.settings import Settings, check_version, convert
from core.task import Outcome
from experiments.evaluation import Result, Trial
from experiments.interactive.race import Race
from experiments.interactive.replay import Replay
from simulator.episodes import Episodes
from simulator.records import STATE
from simulator.simulation import Simulation
from simulator.worlds.people import spelt
from simulator.worlds.world import Region

Ending = Literal["goal", "collision", "timeout"]


class Entry(Settings, frozen=True, kw_only=True):
    """One person's race. It holds its own figures and path, so it needs no simulator to be read."""

    version: Literal[1, 2] = 2
    worlds: str = ""  # the fingerprint of the maps, with its own walkers and faults; version 1 has none
    player: str
    when: str  # ISO 8601, in UTC
    map: str
    seed: int
    episode: int
    guard: bool
    robots_eyes: bool
    outcome: Ending
    seconds: float
    metres: float
    spl: float
    score: float
    goal: tuple[float, float, float]
    path: tuple[tuple[float, float, float, float], ...]  # seconds, x, y, heading

    @property
    def rank(self) -> tuple[bool, float]:
        return self.outcome != "goal", self.seconds if self.outcome == "goal" else -self.seconds


def _folder(trial: Trial) -> Path:
    """Named after what decides a trial's episodes. Stored races are found by this name, so it must not change."""
    digest, rules, robot = hashlib.sha256(), trial.packed.rules, trial.robot
    for layout in trial.map_set.layouts:
        world = layout.world
        for numbers in (world.segments, world.circles, [(*region[:6], *region.heading) for region in world.regions]):
            digest.update(np.rint(np.array(numbers, float) * 1000).astype("<i8").tobytes())
    episodes = (trial.seed, rules.task, rules.routes, rules.new_goal, rules.walkers, rules.faults)
    digest.update(repr((robot.radius, robot.actions, *episodes)).encode())
    for world in (layout.world for layout in trial.map_set.layouts if rules.walkers or layout.world.walkers):
        digest.update(spelt(rules.crowd_in(world)).encode())
    if not robot.is_ideal:
        digest.update(msgspec.json.encode((robot.footprint, robot.drive)))
    return user_folder() / "races" / digest.hexdigest()[:20]


def save_race(race: Race, robots_eyes: bool) -> Entry:
    result, trial = race.result(), race.trial
    last = result.episodes.last[0]
    entry = Entry(
        worlds=fingerprint([trial.map_set]),
        player=race.player,
        when=datetime.now(UTC).isoformat(timespec="seconds"),
        map=trial.map_set.name,
        seed=trial.seed,
        episode=race.number,
        guard=trial.packed.rules.guard,
        robots_eyes=robots_eyes,
        outcome=cast(Ending, Outcome(last["outcome"]).name.lower()),
        seconds=race.seconds,
        metres=float(last["driven"]),
        spl=float(result.metrics["spl"][0]),
        score=float(last["score"])
        * race.seconds
        / trial.robot.period
        / int(last["steps"]),  # as if paid at the agents' rate
        goal=race.simulation.goal()[:3],
        path=tuple(map(tuple, np.column_stack([race.replay.times, race.replay.poses]).round(4).tolist())),
    )
    write_atomically(_folder(trial) / f"{uuid.uuid4().hex}.json", msgspec.json.encode(entry))
    return entry


def _read_entries(paths: Iterable[Path]) -> tuple[list[Entry], list[str]]:
    """The races, best first, and a message for each file that is damaged."""
    entries, complaints = [], []
    for path in sorted(paths):
        try:
            with blame(path):
                try:
                    table = msgspec.json.decode(read_bytes(path), type=dict)
                except msgspec.DecodeError, RecursionError:
                    raise UserError("this race result is damaged, so it is left out.") from None
                check_version(table, 2)
                entries.append(convert(table, Entry))
        except UserError as error:
            complaints.append(str(error))
    return sorted(entries, key=lambda entry: entry.rank), complaints


def load_entries(trial: Trial) -> tuple[list[Entry], list[str]]:
    """Everyone's races in any of a trial's episodes, best first, and a message for each file that is damaged."""
    entries, complaints = _read_entries(_folder(trial).glob("*.json"))
    worlds = fingerprint([trial.map_set]) if entries else ""
    entries = [entry for entry in entries if entry.episode in trial.numbers and entry.worlds in ("", worlds)]
    if not entries:
        return [], complaints
    numbers = sorted({entry.episode for entry in entries})
    simulation = Simulation(trial.packed, trial.robot, len(numbers))
    simulation.reset(trial.seed, np.array(numbers))
    tasks = {number: (*simulation.pose(i)[:2], *simulation.goal(i)[:2]) for i, number in enumerate(numbers)}
    same = [
        entry for entry in entries if math.dist(tasks[entry.episode], (*entry.path[0][1:3], *entry.goal[:2])) < 0.01
    ]
    return same, complaints


def other_entries(trial: Trial, ranked: list[Entry]) -> list[Entry]:
    """Races on a map of this name and in these episodes, but with other walls, places, walkers or robots."""
    entries, _ = _read_entries((user_folder() / "races").glob("*/*.json"))
    own = set(ranked)
    return [e for e in entries if e.map == trial.map_set.name and e.episode in trial.numbers and e not in own]


def _first_tries(trial: Trial) -> dict[str, list[Entry]]:
    """Each player's first race in each episode: agents get no second try either."""
    firsts: dict[str, dict[int, Entry]] = {}
    for entry in sorted(load_entries(trial)[0], key=lambda entry: entry.when):
        if entry.guard == trial.packed.rules.guard:
            firsts.setdefault(entry.player, {}).setdefault(entry.episode, entry)
    return {player: [own[number] for number in sorted(own)] for player, own in firsts.items()}


def people_beside(agents: list[Result]) -> tuple[list[Result], dict[tuple[Result, int], Replay]]:
    """For one trial's results: a row for each person who raced in it, then the agents in just those episodes.

    Returns:
        The rows, and each person's replays by row and episode number.
    """
    trial, rows = agents[0].trial, []
    replays: dict[tuple[Result, int], Replay] = {}
    for player, entries in _first_tries(trial).items():
        last = np.zeros(len(entries), STATE)
        for state, entry in zip(last, entries, strict=True):
            state["episode"], state["world"] = entry.episode, entry.episode % len(trial.map_set.layouts)
            state["outcome"], state["goals"] = Outcome[entry.outcome.upper()], entry.outcome == "goal"
            state["seconds"], state["score"] = entry.seconds, entry.score
            state["driven"] = state["driven_to_goal"] = entry.metres
            state["x"], state["y"] = entry.path[-1][1:3]
        places = np.searchsorted(trial.numbers, last["episode"])
        paths = [np.array(entry.path)[:, 1:] for entry in entries]
        episodes = Episodes(agents[0].episodes.first[places], last, paths)
        person = Result(f"{player} (person)", trial, episodes, scope=f"{player}'s races", is_person=True)
        replays |= {(person, entry.episode): replay_of(entry, trial) for entry in entries}
        rows += [person, *(agent.only(places, person.scope) for agent in agents)]
    return rows, replays


def replay_of(entry: Entry, trial: Trial) -> Replay:
    """A stored race's path. Scans and walkers are not stored."""
    world = trial.map_set.layouts[entry.episode % len(trial.map_set.layouts)].world
    title, outcome = f"{entry.player} on {entry.map}, episode {entry.episode}", Outcome[entry.outcome.upper()]
    return Replay.of_path(title, world, trial.robot, np.array(entry.path), Region(*entry.goal), outcome)
