"""`Navigator` in closed loop in a real robot's troubles, with each way to say "no return", at three rates."""

from benchmarks.common import show
from deploy.navigator import Navigator
from experiments.workers import open_workers
from tests.support.real_robot import CONVENTIONS, SITUATIONS, situation

RATES = (5, 10, 40)


def ends_rightly(name: str, rate: int, convention: str) -> bool:
    robot, trip, ending = situation(name, rate=rate, convention=convention)
    return bool(trip.drive(Navigator("quorum", robot), 90).startswith(ending))


def run() -> None:
    jobs = [(name, rate, convention) for name in SITUATIONS for rate in RATES for convention in CONVENTIONS]
    with open_workers() as workers:
        right = dict(zip(jobs, workers.map(ends_rightly, jobs), strict=True))
    rows = [
        (name, ending, *(str(sum(right[name, rate, convention] for convention in CONVENTIONS)) for rate in RATES))
        for name, (_, _, ending) in SITUATIONS.items()
    ]
    show((f"Right, of {len(CONVENTIONS)} conventions", "Must end", *(f"{rate} Hz" for rate in RATES)), rows)
