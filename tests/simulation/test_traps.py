import numpy as np
import pytest

from core.task import Outcome
from experiments.studies.trap_methods import CANDIDATES, learn
from simulator.traps.grid import MAPS, TrapGrid, load_grid
from simulator.traps.task import TrapTask


def test_transitions_and_rewards_match_the_specification():
    task = TrapTask(TrapGrid(".#. xSG ..."), 200_000, False)
    task.reset(1)
    task.step(np.full(200_000, 1))
    seen, counts = np.unique(
        np.column_stack([task.players["cell"], task.rewards, task.outcomes]), axis=0, return_counts=True
    )
    assert seen.tolist() == [[3, -100, Outcome.COLLISION], [4, -10, 0], [4, -5, 0], [5, 100, Outcome.GOAL], [7, -5, 0]]
    assert counts / 200_000 == pytest.approx([0.025, 0.025, 0.025, 0.9, 0.025], abs=0.002)


def test_the_step_limit_is_the_number_of_cells():
    task = TrapTask(TrapGrid("S#. ##G"), 1, False)
    task.reset(0)
    for _ in range(9):
        task.step(np.zeros(1, int))
    assert (task.outcomes[0], task.steps) == (Outcome.TIMEOUT, 6)


def test_value_iteration_by_hand():
    one_step = 0.9 * 100 + 0.075 * -10 + 0.025 * -5
    assert TrapGrid("SG").solve()[0] == pytest.approx(one_step * 1.1)


def test_the_exact_return_matches_play():
    grid = load_grid("scattered")
    optimum, policy = grid.solve()
    task, total = TrapTask(grid, 50_000, False), 0
    task.reset(0)
    for _ in range(grid.cells):
        task.step(policy[task.players["cell"]])
        total += task.rewards.mean()
    assert grid.expected_return(policy) == pytest.approx(optimum, abs=0.01)
    assert total == pytest.approx(optimum, abs=1)


def test_the_maps_have_the_papers_densities():
    assert [(MAPS[name].count("#"), MAPS[name].count("x")) for name in ("scattered", "ringed")] == [(10, 10)] * 2
    assert len({len(candidates) for candidates in CANDIDATES.values()}) == 1


@pytest.mark.parametrize("method", CANDIDATES)
def test_every_method_solves_a_small_grid(method):
    grid = TrapGrid("S.. .#. x.G")
    tries = enumerate(CANDIDATES[method] * 4)  # on so small a grid, most searches stall on a plateau
    policies = (next(learn(method, grid, candidate, seed, budget=150_000)).policy for seed, candidate in tries)
    assert any(grid.expected_return(policy) > grid.solve()[0] - 10 for policy in policies)
