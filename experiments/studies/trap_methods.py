"""The six ways of learning the trap grid, each with the same budget and as many candidate settings."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from agents.algorithms.q_learning import QLearning
from agents.algorithms.settings import BRSSettings, DQNSettings, NESSettings
from simulator.traps.grid import GOAL_REWARD, TRAP_REWARD, TrapGrid
from simulator.traps.task import TrapTask

BUDGET = 600_000  # moves
FIRST_TUNING_SEED = 1_000_000
DISCOUNT = 0.99
REWARD_RANGE = GOAL_REWARD - TRAP_REWARD
Candidate = dict[str, Any]


def _candidates(**choices: tuple[float, ...]) -> list[Candidate]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


# A greedy policy ignores the scale of its weights, so the noise is fixed and the rate is searched against it.
_BRS = _candidates(learning_rate=(0.001, 0.003, 0.01, 0.03), directions=(16, 48))
_NES = _candidates(learning_rate=(0.03, 0.1, 0.3, 1.0), directions=(16, 48))
CANDIDATES = {
    "BRS": _BRS,
    "BRS-norm": _BRS,
    "NES": _NES,
    "NES-norm": _NES,
    "DQN": _candidates(learning_rate=(1.0, 2.0, 4.0, 8.0), lookahead=(1, 3)),
    "Q-learning": _candidates(rate=(0.01, 0.03, 0.1, 0.3), discount=(0.95, DISCOUNT)),
}
# What the window uses: the study's choices on the `scattered` map.
SHOWN = {method: CANDIDATES[method][i] for method, i in zip(CANDIDATES, (1, 5, 0, 3, 2, 2), strict=True)}


class Moment(NamedTuple):
    steps: int
    policy: np.ndarray  # (cells,) the greedy actions; for a policy that samples, (cells, actions) probabilities


def learn(
    method: str, grid: TrapGrid, candidate: Candidate, seed: int, moments: int = 1, budget: int = BUDGET
) -> Iterator[Moment]:
    """Train, giving the policy at `moments` even points of the budget."""
    task, update, policy = _build(method, grid, candidate, seed)
    for moment in range(1, moments + 1):
        while task.steps < budget * moment / moments:
            update(task.steps / budget)
        yield Moment(task.steps, policy())


def final_returns(marks: str, method: str, candidate: Candidate, seeds: range, budget: int) -> np.ndarray:
    """The exact expected return of each seed's final policy, on the grid with these marks."""
    grid = TrapGrid(marks)
    return np.array(
        [grid.expected_return(next(learn(method, grid, candidate, seed, budget=budget)).policy) for seed in seeds]
    )


def _build(
    method: str, grid: TrapGrid, candidate: Candidate, seed: int
) -> tuple[Any, Callable[[float], object], Callable[[], np.ndarray]]:
    if method == "Q-learning":
        table = QLearning(TrapTask(grid, 256, True), seed=seed, **candidate)
        return table.task, table.update, lambda: table.values.argmax(axis=1)
    import torch
    from scipy.special import softmax

    from agents.algorithms import learner_class

    torch.set_num_threads(1)
    algorithm, _, norm = method.lower().partition("-")
    # With no hidden layer a network is a table, as Q-learning's is. Its first weights are about 0.001.
    search: dict[str, Any] = {
        "hidden": (),
        "noise": 0.1,
        "episodes": 2,
        "initial_scale": REWARD_RANGE if norm else 1.0,
        **candidate,
    }
    deep: dict[str, Any] = {
        "hidden": (),
        "robots": 256,
        "rollout": 10,
        "batch": 256,
        "target_every": 5,
        "exploration": 0.5,
        **candidate,
    }
    settings = DQNSettings(discount=DISCOUNT, replay=50_000, gap_weight=0, **deep) if algorithm == "dqn" else (
        NESSettings(weight_decay=0.005, **search) if algorithm == "nes" else BRSSettings(**search)
    )  # fmt: skip
    learner = learner_class(algorithm)(settings, lambda count, restarts: TrapTask(grid, count, restarts), seed, None)
    actor, cells = learner.inference(grid.cells), np.eye(grid.cells, dtype=np.float32)

    def policy() -> np.ndarray:
        actor.load(learner.weights)
        scores, _ = actor(cells)
        return np.asarray(softmax(scores, axis=1) if candidate.get("sampled") else scores.argmax(axis=1))

    return learner.task, learner.update, policy
