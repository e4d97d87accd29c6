"""Success on RobLearn's maps after training from scratch through the command line, on generated maps and one thread."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import COMMAND, measured, roblearn, scratch, show
from ensemble.catalogue import load_driver
from experiments.evaluation import evaluate

CASES = (
    ("ppo", 5, 5),
    ("ppo", 10, 3),
    ("a2c", 30, 3),
    ("acktr", 30, 3),
    ("dqn", 30, 3),
    ("nes", 120, 3),
    ("brs", 120, 1),
)  # seconds, seeds
MAPS, EPISODES = ("test", "diff_forms", "square"), 200


def run() -> None:
    maps, rows = [roblearn(name) for name in MAPS], []
    with scratch() as folder, ThreadPoolExecutor(2) as pool:
        runs = {
            (algorithm, seconds, seed): pool.submit(
                measured,
                [
                    *COMMAND,
                    "train",
                    algorithm,
                    "--seconds",
                    seconds,
                    "--seed",
                    seed,
                    "--out",
                    folder / f"{algorithm}{seconds}-{seed}",
                ],
            )
            for algorithm, seconds, seeds in reversed(CASES)
            for seed in range(seeds)
        }
        peaks = {case: job.result()[1] for case, job in runs.items()}
        for algorithm, seconds, seeds in CASES:
            drivers = [load_driver(folder / f"{algorithm}{seconds}-{seed}") for seed in range(seeds)]
            guarded, unguarded = (
                [r.metrics["success"].mean() for r in evaluate(drivers, maps, EPISODES, guard=guard)]
                for guard in (True, False)
            )
            cells = [" / ".join(f"{100 * share:g}" for share in guarded[i :: len(MAPS)]) for i in range(len(MAPS))]
            rows.append(
                (
                    algorithm,
                    seconds,
                    *cells,
                    f"{100 * sum(unguarded) / len(unguarded):.1f}",
                    max(peaks[algorithm, seconds, seed] for seed in range(seeds)),
                )
            )
    show(("Learner", "Seconds", *(f"{name}, % by seed" for name in MAPS), "Mean without the guard, %", "Peak MB"), rows)
