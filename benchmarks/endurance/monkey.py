"""100,000 seeded random clicks, keys, drops and resizes, in twenty sittings."""

import gc
import os

from agents.training import validation
from benchmarks.common import scratch
from experiments.workers import open_workers
from simulator.worlds.generators import suites

SITTINGS, EVENTS = 20, 5000


def sitting(seed: int) -> int:
    gc.collect()  # the last sitting's app
    # Runs get few maps and brief validations, or most of the time would go in waiting for them to start and stop.
    suites.SUITE_SIZES.update(dict.fromkeys(suites.SUITE_SIZES, 12))
    validation.VALIDATION_MAPS, validation.pace = 8, lambda robot: 0.1
    with scratch() as folder:
        os.environ |= {"SDL_VIDEODRIVER": "dummy", "QUORUMNAV_HOME": str(folder / "home")}
        from tests.support.monkey import rampage
        from tests.support.user import User

        with User((1024, 640)) as user:
            return len(rampage(user, EVENTS, seed, folder))


def _count(share: float) -> None:
    print(f"{share * SITTINGS * EVENTS:,.0f}", end=" " if share < 1 else "\n", flush=True)


def run() -> None:
    with open_workers() as workers:
        screens = workers.map(sitting, [(seed,) for seed in range(1, SITTINGS + 1)], _count)
    print(
        f"{SITTINGS * EVENTS:,} events caused no error and no hang. Each sitting reached at least {min(screens)} "
        "screens."
    )
