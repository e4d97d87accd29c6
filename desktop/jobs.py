"""Work that happens off the window's thread."""

import contextlib
import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

SPARE_CORES = max((os.process_cpu_count() or 1) - 1, 1)


class CancelledError(Exception):
    """Raised inside a job that nobody wants any more."""


@dataclass(eq=False)
class Job:
    label: str
    done: Callable[[Any], object]
    future: Future[Any] = field(default_factory=Future)
    share: float | None = None  # progress from 0 to 1, if the job reports it
    cancelled: bool = False

    def report(self, share: float) -> None:
        """Called by the work as it goes."""
        self.share = share
        if self.cancelled:
            raise CancelledError


def _give_way() -> None:
    """Lower this thread's priority, so that the window stays smooth. Only Linux has one for each thread."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 5)


class Turns:
    """Lets threads work in the order in which they ask, and only so many at once that the window keeps a core."""

    def __init__(self, width: int = SPARE_CORES) -> None:
        self.width, self._changed, self._asked, self._ended = width, threading.Condition(), 0, 0

    def __enter__(self) -> None:
        with self._changed:
            ticket, self._asked = self._asked, self._asked + 1
            self._changed.wait_for(lambda: ticket < self._ended + self.width)

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._ended += 1
            self._changed.notify_all()


class Jobs:
    def __init__(self) -> None:
        self.running: list[Job] = []

    def start[T](
        self,
        label: str,
        work: Callable[[Job], T],
        done: Callable[[T], object] = lambda result: None,
        replaces: Job | None = None,
    ) -> Job:
        """Run `work` in a thread. `finish_one` later gives its result to `done`. A job with a label shows as busy."""
        if replaces:
            replaces.cancelled = True
        job = Job(label, done)

        def run() -> None:
            _give_way()
            try:
                job.future.set_result(work(job))
            except BaseException as error:
                # The frames would hold the work's arrays, in a cycle with the job.
                traceback.clear_frames(error.__traceback__)
                job.future.set_exception(error)

        self.running.append(job)
        threading.Thread(target=run, name=label or None).start()
        return job

    def finish_one(self) -> None:
        """Hand over a finished job's result, or raise its error, in the calling thread."""
        for job in self.running:
            if job.future.done():
                self.running.remove(job)
                if not job.cancelled:
                    job.done(job.future.result())
                return
