"""One run on one core and on two, and whether each repeats exactly."""

import numpy as np

from agents.training.plan import make_plan
from agents.training.run import Run, Snapshot
from benchmarks.common import scratch, show

CASES = {
    "default": ("default", "turtlebot2", 300_000),
    "hard": ("hard", "turtlebot2", 60_000),
    "jackal": ("any", "jackal", 30_000),
}


def trained(preset: str, robot: str, steps: int, threads: int) -> Snapshot:
    plan = make_plan("ppo", preset, robot=robot, steps=steps, generated_maps=30, validations=1, validation_episodes=1)
    with scratch() as folder:
        return Run(plan, folder).train(threads)


def run() -> None:
    rows = []
    for name, case in CASES.items():
        # In turns, so that a change in the machine's speed meets both.
        rounds = [[trained(*case, threads) for threads in (1, 2)] for _ in range(3)]
        repeats = len({two.agent.digest for _, two in rounds}) == 1
        rates = np.array([[end.steps_per_second for end in pair] for pair in rounds])
        ratios = " / ".join(f"{two / one:.2f}" for one, two in rates)
        rows.append((name, *np.median(rates, axis=0).tolist(), ratios, "yes" if repeats else "no"))
    show(("PPO", "One core, steps/s", "Two cores", "Ratio, by round", "Repeats exactly"), rows)
