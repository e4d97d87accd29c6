import msgspec
import numpy as np
import pytest
import torch

from agents.algorithms import learner_class
from agents.algorithms.dqn import action_values
from agents.training.plan import ALGORITHMS, make_plan
from tests.support.toy_tasks import Endless, Signs


def train(algorithm, task, updates, network=None, **changes):
    torch.set_num_threads(1)
    learner = learner_class(algorithm)(
        msgspec.structs.replace(make_plan(algorithm).learner, **changes), task, 0, network
    )
    for update in range(updates):
        learner.update(update / updates)
    return learner


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_learner_reads_the_signs(algorithm):
    logits, _ = train(algorithm, Signs, {"ppo": 30, "dqn": 400}.get(algorithm, 150)).policy(torch.eye(3))
    assert logits.argmax(dim=1).tolist() == [1, 2, 0]


@pytest.mark.parametrize("algorithm", ["a2c", "acktr"])
def test_separate_critics_learn_too(algorithm):
    logits, _ = train(algorithm, Signs, 150, critic="separate", activation="tanh").policy(torch.eye(3))
    assert logits.argmax(dim=1).tolist() == [1, 2, 0]


@pytest.mark.parametrize("algorithm", ["a2c", "ppo", "acktr", "dqn"])
def test_time_limits_are_bootstrapped(algorithm):
    """Taken as endings, they would give a value under 2.5."""
    changes = {"target_every": 5, "gap_weight": 0} if algorithm == "dqn" else {}
    logits, values = train(algorithm, Endless, 60 if algorithm == "ppo" else 400, discount=0.8, **changes).policy(
        torch.ones(1, 3)
    )
    value = action_values(logits, values)[0, 0] if algorithm == "dqn" else values
    assert value.item() == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_forbidden_actions_are_never_tried(algorithm):
    tried = []

    class Fenced(Signs):
        def step(self, actions):
            tried.append(actions[self.outcomes == 0])
            super().step(actions)

        def show(self):
            super().show()
            self.allowed[:, 1] = False

    train(algorithm, Fenced, 3)
    assert set(np.concatenate(tried)) == {0, 2}
