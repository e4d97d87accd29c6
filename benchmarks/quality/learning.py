"""Success on RobLearn's maps after training from scratch through the command line, on generated maps and one thread."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import COMMAND, ROOT, measured, roblearn, scratch, show
from ensemble.catalogue import load_driver
from experiments.evaluation import evaluate

# The algorithm, its seconds and seeds, and a plug-in among the examples.
CASES = (
    *(("ppo", 5, 5, ""), ("ppo", 60, 2, "convolution"), ("a2c", 30, 3, ""), ("acktr", 30, 3, ""), ("dqn", 30, 3, "")),
    *(("nes", 120, 2, ""), ("brs", 120, 1, "")),
)
MAPS, EPISODES = ("test", "diff_forms", "square"), 200


def run() -> None:
    maps, rows = [roblearn(name) for name in MAPS], []
    with scratch() as folder, ThreadPoolExecutor(2) as pool:
        peaks = {}
        for algorithm, seconds, seeds, example in reversed(CASES):
            plugin = ["--plugin", ROOT / "examples" / f"{example}.py"] * bool(example)
            for seed in range(seeds):
                out = folder / f"{algorithm}{example}-{seed}"
                arguments = ["train", algorithm, "--seconds", seconds, "--seed", seed, "--out", out, *plugin]
                peaks[out] = pool.submit(measured, [*COMMAND, *arguments])
        pool.shutdown()
        for algorithm, seconds, seeds, example in CASES:
            runs = [folder / f"{algorithm}{example}-{seed}" for seed in range(seeds)]
            drivers = [load_driver(out, plugin=example and ROOT / "examples" / f"{example}.py") for out in runs]
            guarded, unguarded = (
                [r.metrics["success"].mean() for r in evaluate(drivers, maps, EPISODES, guard=guard)]
                for guard in (True, False)
            )
            cells = [" / ".join(f"{100 * share:g}" for share in guarded[i :: len(MAPS)]) for i in range(len(MAPS))]
            unaided, peak = 100 * sum(unguarded) / len(unguarded), max(peaks[out].result()[1] for out in runs)
            rows.append((f"{algorithm} {example}".strip(), seconds, *cells, f"{unaided:.1f}", peak))
    show(("Learner", "Seconds", *(f"{name}, % by seed" for name in MAPS), "Mean without the guard, %", "Peak MB"), rows)
