"""How long retraining the bundled agents takes. It leaves the bundled weights alone."""

from benchmarks.common import scratch, timed
from experiments.bundle import retrain_all


def run() -> None:
    with scratch() as folder:
        print(f"Retraining took {timed(lambda: retrain_all([], folder))[0] / 60:.0f} minutes.")
