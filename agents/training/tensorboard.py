"""Copies a run's curves to TensorBoard."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.training.run import Snapshot
from core.errors import import_extra


def tensorboard_log(folder: Path) -> Callable[[Snapshot], None]:
    """A watcher for `Run.train`. After a resumption it writes the curves again from their start, replacing the old."""
    library = import_extra("tensorboardX", "research")
    writer: Any = None
    written = 0

    def log(now: Snapshot) -> None:
        nonlocal writer, written
        writer = writer or library.SummaryWriter(str(folder), purge_step=0)
        for point in now.curves[written:]:
            for name in point.keys() - {"steps"}:
                writer.add_scalar(name, point[name], point["steps"])
        written = len(now.curves)
        if not now.busy:
            writer.close()

    return log
