"""A run's folder: its plan, its checkpoint and its curves, beside its best agent."""

import csv
import io
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomli_w

from agents.settings import ALGORITHMS, Plan
from agents.tensors import load_tensors, save_tensors
from simulator.errors import UserError, blame
from simulator.files import write_atomically
from simulator.settings import convert, read_settings

PLAN, CHECKPOINT, CURVES = "run.toml", "checkpoint.safetensors", "curves.csv"
CURVE_COLUMNS = (
    "steps",
    "seconds",
    "success",
    "collision",
    "reward",
    "loss",
    "entropy",
    "validation_success",
    "validation_collision",
    "validation_merit",
)


class Progress(msgspec.Struct):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    sittings: int = 0  # each start or resumption draws new episodes
    best_merit: float = -1.0
    curves: list[dict[str, float]] = []

    def share_of(self, plan: Plan) -> float:
        """From 0 to 1."""
        return min(self.steps / plan.steps if plan.steps else self.seconds / plan.seconds, 1.0)


def plan_table(plan: Plan) -> dict[str, Any]:
    """A plan's settings, without those of the other algorithms."""
    return {
        key: value for key, value in msgspec.to_builtins(plan).items() if key == plan.algorithm or key not in ALGORITHMS
    }


def save_plan(folder: Path, plan: Plan) -> None:
    write_atomically(folder / PLAN, tomli_w.dumps(plan_table(plan)))


def load_plan(folder: Path) -> Plan:
    if not (folder / PLAN).exists():
        raise UserError(f"{folder}: there is no run here to resume. Start one without --resume.")
    with blame(folder / PLAN):
        plan = read_settings(folder / PLAN, Plan)
        if not (plan.seconds or plan.steps):
            raise UserError("the run has no length. Set seconds or steps.")
    return plan


def save_checkpoint(folder: Path, tensors: dict[str, np.ndarray], progress: Progress) -> None:
    save_tensors(folder / CHECKPOINT, tensors, msgspec.to_builtins(progress))
    text = io.StringIO()
    writer = csv.DictWriter(text, CURVE_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: round(value, 5) for name, value in row.items()} for row in progress.curves)
    write_atomically(folder / CURVES, text.getvalue())


def load_checkpoint(folder: Path) -> tuple[dict[str, np.ndarray], Progress]:
    """No tensors and no progress, if the run was stopped before its first checkpoint."""
    if not (folder / CHECKPOINT).exists():
        return {}, Progress()
    tensors, notes = load_tensors(folder / CHECKPOINT)
    return tensors, convert(notes, Progress)
