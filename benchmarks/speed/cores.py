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
        one, two, again = (trained(*case, threads) for threads in (1, 2, 2))
        repeats = all(np.array_equal(values, again.agent.weights[key]) for key, values in two.agent.weights.items())
        both = (two.steps_per_second + again.steps_per_second) / 2
        rows.append((name, one.steps_per_second, both, both / one.steps_per_second, "yes" if repeats else "no"))
    show(("PPO", "One core, steps/s", "Two cores", "Ratio", "Repeats exactly"), rows)
