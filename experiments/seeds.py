"""Trains a method: one plan with several seeds, in a process for each core."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from agents.method import seed_folder
from agents.training import storage
from agents.training.opening import is_done, open_run
from agents.training.plan import Plan
from agents.training.run import Run
from core.errors import UserError
from core.files import holds_anything
from core.plugins import LOADED, explain, loaded_parts, run_file
from experiments.workers import Workers


class Ending(NamedTuple):
    """How one seed's run ended."""

    state: str
    steps: int
    seconds: float
    success: float | None  # of its best agent, in validation
    remarks: tuple[str, ...]


def plan_seeds(algorithm: str, folder: Path, count: int, resume: bool = False, **choices: Any) -> dict[Path, Plan]:
    """Each seed's folder and plan. `choices` are those of `open_run`, and its `seed` is the first."""
    begun = [plan.parent for plan in folder.glob(f"seed-*/{storage.PLAN}")]
    if resume and not begun:
        raise UserError(f"{folder}: there are no seeds here to resume. Start them without --resume.")
    if not resume and holds_anything(folder):
        cure = "Pass --resume to carry on with its seeds, or choose" if begun else "Choose"
        raise UserError(f"{folder}: the folder is not empty. {cure} another folder.")
    earliest = min(begun, key=lambda run: storage.load_plan(run).seed, default=folder)
    plan = open_run(algorithm, earliest, resume=resume, parts=loaded_parts(), **choices).plan
    return {
        seed_folder(folder.resolve(), seed): replace(plan, seed=seed) for seed in range(plan.seed, plan.seed + count)
    }


def train_run(plan: Plan, folder: Path, plugins: Sequence[Path] = (), threads: int = 1, device: str = "cpu") -> Ending:
    """Begin the run, or carry on with it. `plugins` are run first, since this may be a new process."""
    for path in set(plugins) - set(LOADED):
        run_file(path)
    is_begun = (folder / storage.PLAN).exists()
    run = Run.reopen(folder, plan.seconds, plan.steps) if is_begun else Run(plan, folder)
    end = run.snapshot if is_done(run) else run.train(threads, device=device)
    success = end.agent.record.get("validation_success") if end.agent else None
    return Ending(end.state, end.steps, end.seconds, success, tuple(filter(None, (*end.notices, end.warning))))


def _train_explaining(*arguments: Any) -> Ending:
    """Only the worker has the traceback that shows where a plug-in went wrong."""
    try:
        return train_run(*arguments)
    except Exception as error:
        if isinstance(error, UserError) or not (message := explain(error)):
            raise
        raise UserError(message) from None


def train_seeds(
    plans: dict[Path, Plan], workers: Workers, threads: int, device: str, report: Callable[[float], None]
) -> list[Ending]:
    jobs = [(plan, folder, [*LOADED], threads, device) for folder, plan in plans.items()]
    return workers.map(_train_explaining, jobs, report)
