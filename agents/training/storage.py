"""A run's folder: its plan, its checkpoint and its curves, beside its best agent."""

import csv
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from agents.agent import WEIGHTS, runs_folder
from agents.networks.tensors import DamagedError, encode_tensors, load_tensors
from agents.training.plan import ALGORITHMS, Plan
from core.errors import UserError, blame
from core.files import read_text, unused_path, write_atomically
from core.settings import convert, read_settings

PLAN, CHECKPOINT, CURVES = "run.toml", "checkpoint.safetensors", "curves.csv"
CURVE_COLUMNS = ["steps", "seconds", "success", "collision", "reward", "loss", "entropy"]
CURVE_COLUMNS += ["validation_success", "validation_collision", "validation_merit"]


class Progress(msgspec.Struct):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    sittings: int = 0  # each start or resumption draws new episodes
    curves: list[dict[str, float]] = []
    identity: str = ""  # the run's, as in its weights

    def share_of(self, plan: Plan) -> float:
        """From 0 to 1."""
        return min(self.steps / plan.steps if plan.steps else self.seconds / plan.seconds, 1.0)


def plan_table(plan: Plan) -> dict[str, Any]:
    """A plan's settings, without those of the other algorithms."""
    return {
        key: value for key, value in msgspec.to_builtins(plan).items() if key == plan.algorithm or key not in ALGORITHMS
    }


def load_plan(folder: Path) -> Plan:
    if not (folder / PLAN).exists():
        raise UserError(f"{folder}: there is no run here to resume. Start one without --resume.")
    with blame(folder / PLAN):
        plan = read_settings(folder / PLAN, Plan, newest=2)
        if not (plan.seconds or plan.steps):
            raise UserError("the run has no length. Set seconds or steps.")
    if plan.version == 1:  # whose walkers were all slow discs
        return replace(plan, version=2, rules=replace(plan.rules, people=plan.rules.people or "slow"))
    return plan


def checkpoint_files(tensors: dict[str, np.ndarray], progress: Progress) -> dict[str, bytes | str]:
    text = io.StringIO()
    writer = csv.DictWriter(text, CURVE_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: round(value, 5) for name, value in row.items()} for row in progress.curves)
    return {CHECKPOINT: encode_tensors(tensors, msgspec.to_builtins(progress)), CURVES: text.getvalue()}


def load_checkpoint(folder: Path) -> tuple[dict[str, np.ndarray], Progress]:
    """If the checkpoint is missing or damaged: no tensors, and the progress at which the best weights were saved."""
    with suppress(DamagedError):
        if (folder / CHECKPOINT).exists():
            tensors, notes = load_tensors(folder / CHECKPOINT)
            return tensors, convert(notes, Progress)
    record = load_tensors(folder / WEIGHTS)[1]["record"] if (folder / WEIGHTS).exists() else {}
    if not record and (folder / CHECKPOINT).exists():
        load_tensors(folder / CHECKPOINT)  # nothing else is left, so its damage must be told
    steps, seconds = record.get("steps", 0), record.get("seconds", 0.0)
    curves = [point for point in _read_curves(folder) if point["steps"] <= steps]
    return {}, Progress(steps, seconds, int(steps > 0), curves)


def is_unfinished(folder: Path) -> bool:
    """Whether the folder holds a run with some of its budget left."""
    return (folder / PLAN).exists() and load_checkpoint(folder)[1].share_of(load_plan(folder)) < 1


def _read_curves(folder: Path) -> list[dict[str, float]]:
    """Nothing, if a spreadsheet has saved the file in another form."""
    try:
        rows = csv.DictReader(read_text(folder / CURVES).splitlines())
        return [{name: float(row[name]) for name in CURVE_COLUMNS if row[name]} for row in rows if row["steps"]]
    except OSError, ValueError, KeyError, csv.Error:
        return []


class Outbox:
    """A run's files on their way to its folder. One that cannot be written now waits for the next chance.

    Attributes:
        failure: why something is still waiting.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.failure = folder, ""
        self._latest: dict[str, bytes | str] = {}
        self._waiting: dict[str, None] = {}
        self._inode = folder.stat().st_ino

    def put(self, files: dict[str, bytes | str], retries: int = 0) -> None:
        self._latest |= files
        self._waiting |= dict.fromkeys(files)
        if not (self.folder.is_dir() and self.folder.stat().st_ino == self._inode):
            self.failure = f"{self.folder} has been moved or deleted."
            return
        self.failure = ""
        for name in list(self._waiting):
            try:
                write_atomically(self.folder / name, self._latest[name], retries)
                del self._waiting[name]
            except UserError as error:
                self.failure = str(error)

    def close(self) -> str:
        """Try a last time. If the weights still wait, put the run among the user's own. Returns any warning."""
        self.put({}, retries=20)
        if self._waiting.keys() <= {CURVES}:
            return self.failure and f"{self.failure} The curves are safe in the checkpoint."
        with blame(f"{self.failure} Nor can the run be kept elsewhere"):
            rescue = unused_path(runs_folder(), f"{self.folder.name}-rescued")
            for name, content in self._latest.items():
                write_atomically(rescue / name, content)
        return f"{self.failure} The run is saved in {rescue} instead."
