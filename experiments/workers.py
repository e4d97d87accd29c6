"""Runs independent jobs in local processes, or on a Ray cluster."""

import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, NamedTuple

from core.errors import UserError, import_extra

START_RAY = "Start one with: ray start --head --disable-usage-stats"


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]  # takes a function and its arguments
    cores: int

    def map(
        self,
        function: Callable[..., Any],
        jobs: Sequence[tuple[Any, ...]],
        report: Callable[[float], None] = lambda share: None,
    ) -> list[Any]:
        """The result of each job's arguments, in order."""
        futures = [self.submit(function, *job) for job in jobs]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            report(done / len(futures))
        return [future.result() for future in futures]


def _live_only_with_parent() -> None:
    """A worker that outlived a killed command would hold its run's lock, and the run could not be resumed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def open_workers(ray_address: str | None = None) -> Iterator[Workers]:
    """One process for each core, or every core of the cluster at `ray_address`."""
    if ray_address:
        with _ray_workers(ray_address) as workers:
            yield workers
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    count = os.process_cpu_count() or 1
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _live_only_with_parent) as pool:
        try:
            yield Workers(pool.submit, count)
        except BaseException:  # runs checkpoint as they go, so there is nothing to wait for
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            raise


@contextmanager
def _ray_workers(address: str) -> Iterator[Workers]:
    address = (os.environ.get("RAY_ADDRESS") or address) if address == "auto" else address
    if not re.fullmatch(r"auto|(ray://)?[^/\s]+:\d+", address):  # for some others, such as "local", Ray would start one
        raise UserError(
            f"--ray joins a cluster that is running, so it takes auto or HOST:PORT, not '{address}'. {START_RAY}"
        )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray = import_extra("ray", "cluster")
    try:
        ray.init(address=address, log_to_driver=False, logging_level="error")
    except (ConnectionError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"cannot join a Ray cluster at '{address}': {cause} {START_RAY}") from None
    try:
        yield Workers(
            lambda function, *arguments: ray.remote(function).remote(*arguments).future(),
            int(ray.cluster_resources()["CPU"]),
        )
    finally:
        ray.shutdown()
