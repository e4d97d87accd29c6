"""Whether every seed of every learner reaches 99% on RobLearn's three test maps.

The first seed trains for the learner's usual seconds, and the others for as many steps as that took.
"""

import sys

import quorumnav
from agents.training.plan import USUAL_SECONDS
from benchmarks.common import roblearn, scratch, show
from benchmarks.quality.learning import EPISODES, MAPS

SEEDS = range(100, 110)  # no setting was chosen on these


def run(algorithms: tuple[str, ...] = ("ppo", "a2c", "acktr", "dqn", "nes")) -> None:
    maps, rows = [roblearn(name) for name in MAPS], []
    for algorithm in algorithms:
        steps, worst = None, []
        for seed in SEEDS:
            with scratch() as folder:
                seconds = None if steps else USUAL_SECONDS[algorithm]
                agent = quorumnav.train(algorithm, folder, seconds=seconds, steps=steps, seed=seed)
                steps = steps or quorumnav.Run.reopen(folder).snapshot.steps
            worst.append(min(result.centre("success") for result in quorumnav.evaluate([agent], maps, EPISODES)))
        passed = f"{sum(share >= 0.99 for share in worst)} of {len(worst)}"
        rows.append((algorithm, f"{steps:,}", passed, " ".join(f"{100 * share:g}" for share in worst)))
        print(rows[-1], file=sys.stderr, flush=True)
    show(("Learner", "Steps", "Seeds at 99%", "Worst map by seed, %"), rows)
