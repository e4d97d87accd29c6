"""Lets drivers drive in several trials at once. Kernels release the interpreter's lock, so threads are enough."""

import copy
import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from agents.agent import AgentDriver
from agents.classical import CLASSICAL
from agents.method import Method
from ensemble.ensemble import Ensemble
from ensemble.rules import STOCK_RULES
from robot.driver import Driver, everyone

CORES = os.process_cpu_count() or 1
MOST_THREADS = 8  # each holds a batch's charts, and more would mostly wait for the lock
_STOCK = {AgentDriver, Method, Ensemble, *CLASSICAL.values()}

type Report = Callable[[float], None]


def is_copyable(driver: Driver) -> bool:
    """Whether no part of it is the user's own code, which may be unsafe to copy or to call from several threads."""
    parts = [run for one in everyone(driver) for run in (one.runs if type(one) is Method else [one])]
    return all(
        type(one) in _STOCK
        and not (isinstance(one, AgentDriver) and any(one.parts))
        and not (isinstance(one, Ensemble) and one.rule not in STOCK_RULES)
        for one in parts
    )


def twin[D: Driver](driver: D) -> D:
    """A stock driver's copy. It shares the weights, and `start` gives it a memory of its own."""
    other = copy.copy(driver)
    other.members = [twin(member) for member in driver.members]
    if isinstance(other, Method):
        other.runs = [twin(run) for run in other.runs]
    return other


def in_threads[T](jobs: Sequence[Callable[[Report], T]], threads: int, report: Report) -> list[T]:
    """Each job's result, in order. A job reports its own share done, and `report` gets that of them all.

    If a job or `report` raises, or the user interrupts, the other jobs stop at their next report.
    """
    shares, errors = [0.0] * len(jobs), list[BaseException]()

    def run(number: int) -> T:
        def tick(share: float) -> None:
            if errors:
                raise CancelledError
            shares[number] = share
            report(sum(shares) / len(jobs))

        try:
            result, shares[number] = jobs[number](tick), 1.0
            return result
        except BaseException as error:
            errors.append(error)
            raise

    if threads <= 1:
        return [run(number) for number in range(len(jobs))]
    with ThreadPoolExecutor(min(threads, MOST_THREADS)) as pool:
        try:
            return list(pool.map(run, range(len(jobs))))
        except BaseException as error:
            errors.append(error)
    raise errors[0]
