"""Opens a run as a user asks for it, and checks what is asked of a resumed run against what the run is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from agents.agent import load_agent
from agents.training.plan import Plan, change_plan, make_plan, plan_from, read_config
from agents.training.provenance import fingerprint, load_provenance
from agents.training.run import Run
from agents.training.storage import plan_table
from core.errors import UserError
from core.plugins import STOCK, Parts, needs_of, part_names
from robot.model import load_robot
from simulator.worlds.map_sets import load_map_sets


def maps_changed(folder: Path, plan: Plan) -> bool:
    """Whether any of the plan's maps is not, or not where, it was when the run was last judged."""
    provenance, files = load_provenance(folder), [Path(source) for source in plan.maps if Path(source).is_absolute()]
    known = {record.source: record.fingerprint for record in provenance.maps}
    return any(path.exists() and known.get(str(path)) != _fingerprint(str(path), plan) for path in files)


def _fingerprint(source: str, plan: Plan) -> str:
    return fingerprint(load_map_sets([source], load_robot(plan.robot).girth, plan.scale or None))


def open_run(
    algorithm: str, folder: Path, preset: str | None = None, start_from: str | None = None, resume: bool = False,
    parts: Parts = STOCK, **changes: Any,
) -> Run:  # fmt: skip
    """A new run, or the one in `folder`. `changes` are settings, and `config`; those that are None are ignored."""
    changes["plugin"] = msgspec.to_builtins(needs_of(parts))
    if resume:
        run = Run.reopen(folder)
        run.parts = parts
        run.replan(resumed_plan(folder, run.plan, algorithm, preset, start_from=start_from, **changes))
        return run
    if start_from:
        return Run(plan_from(start_from, algorithm, preset, **changes), folder, parts=parts)
    return Run(make_plan(algorithm, preset or "default", **changes), folder, parts=parts)


def is_done(run: Run) -> bool:
    """Whether a reopened run has nothing left to do."""
    return run.snapshot.state == "finished" and not maps_changed(run.folder, run.plan)


def resumed_plan(
    folder: Path, stored: Plan, algorithm: str, preset: str | None = None, config: Path | None = None,
    start_from: str | None = None, **changes: Any,
) -> Plan:  # fmt: skip
    """The stored plan with a new budget, or a map's new place. Any other difference is refused by name."""
    asked = change_plan(stored, config, **changes)
    if (ours := part_names(stored.plugin)) != (theirs := part_names(asked.plugin)):
        raise _refusal(folder, "plugin", ours or "none", theirs)
    wanted = [msgspec.structs.replace(asked, algorithm=make_plan(algorithm).algorithm)]
    parent = start_from or (read_config(Path(config)).get("start_from") if config else None)
    if parent and not _is_parent(folder, stored, parent):
        raise _refusal(folder, "start_from", stored.start_from or "scratch", parent)
    if preset:  # what has an option of its own may have been given with it, and need not be given again
        own = {"maps": asked.maps, "robot": msgspec.to_builtins(asked.robot), "seed": asked.seed, "scale": asked.scale}
        own |= {
            "continuous": asked.continuous,
            "recurrent": stored.algorithm == algorithm.lower() and getattr(stored.learner, "memory", 0) > 0,
        }
        own["rules"] = {"walkers": asked.rules.walkers, "people": asked.rules.people, "faults": asked.rules.faults}
        whole = plan_from(stored.start_from, algorithm, preset, config=config, **own) if stored.start_from else None
        wanted.append(whole or make_plan(algorithm, preset, config, **own))
    for plan in wanted:
        for name, old, new in _differences(plan_table(stored), plan_table(plan)):
            if name == "maps" and _same_maps(folder, stored, plan.maps):
                continue
            if name not in ("version", "seconds", "steps", "start_from", "robot.name") and not name.startswith(
                "plugin"
            ):
                raise _refusal(folder, name, old, new)
    return msgspec.structs.replace(stored, maps=asked.maps, seconds=asked.seconds, steps=asked.steps)


def _refusal(folder: Path, name: str, ours: Any, theirs: Any) -> UserError:
    return UserError(
        f"{folder}: the run there has other settings for '{name}': {str(ours)[:200]}, not {str(theirs)[:200]}. "
        "Resume it with its own, or start a new run --from it."
    )


def _differences(ours: dict[str, Any], theirs: dict[str, Any], place: str = "") -> Iterator[tuple[str, Any, Any]]:
    for key in sorted(ours.keys() & theirs.keys(), key=lambda key: (key != "algorithm", key)):
        if isinstance(ours[key], dict) and isinstance(theirs[key], dict):
            yield from _differences(ours[key], theirs[key], f"{place}{key}.")
        elif ours[key] != theirs[key] and not (key == "faults" and set(ours[key]) == set(theirs[key])):
            yield place + key, ours[key], theirs[key]


def _is_parent(folder: Path, stored: Plan, source: str) -> bool:
    if not stored.start_from:
        return False
    named_alike = stored.start_from in (source.lower(), str(Path(source).resolve()))
    return named_alike or load_agent(source).identity == load_provenance(folder).parent


def _same_maps(folder: Path, stored: Plan, maps: Sequence[str]) -> bool:
    """Whether `maps` are the run's own, perhaps at other places. Without a record, a map that is gone is trusted."""
    provenance = load_provenance(folder)

    def is_same(old: str, new: str) -> bool:
        if not (Path(old).is_absolute() and Path(new).is_absolute()):
            return False
        record = provenance.of(old)
        return record.fingerprint == _fingerprint(new, stored) if record else not Path(old).exists()

    gone, come = [name for name in stored.maps if name not in maps], [name for name in maps if name not in stored.maps]
    return len(maps) == len(stored.maps) and all(map(is_same, gone, come, strict=False))
