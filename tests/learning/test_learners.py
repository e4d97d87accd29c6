import msgspec
import numpy as np
import pytest
import torch

from agents.algorithms import learner_class
from agents.algorithms.dqn import action_values
from agents.training.plan import ALGORITHMS, make_plan
from tests.support.toy_tasks import Endless, Recall, Signs, Targets


def train(algorithm, task, updates, network=None, device=(), **changes):
    torch.set_num_threads(1)
    learner = learner_class(algorithm)(
        msgspec.structs.replace(make_plan(algorithm).learner, **changes), task, 0, network, *device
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


@pytest.mark.parametrize("algorithm", ["a2c", "ppo", "acktr", "nes", "brs"])
def test_continuous_learners_find_actions_between_those_of_the_table(algorithm):
    gentle = {"temperature": 0.3} if algorithm in ("nes", "brs") else {}
    logits, _ = train(algorithm, Targets, 60 if algorithm == "ppo" else 200, **gentle).policy(torch.eye(3))
    means = (logits / gentle.get("temperature", 1)).softmax(dim=1).detach().numpy() @ Targets.scaled_table
    assert means == pytest.approx(Targets.wanted, abs=0.1)


def recalled(learner):
    """The share of cues that a greedy policy names, over two episodes of each robot."""
    task, actor, paid = Recall(300, True), learner.inference(300), 0
    task.reset(1)
    actor.load(learner.weights)
    for _ in range(7):
        logits, _ = actor(task.observations)
        actor.memory[task.outcomes != 0] = 0
        task.step(logits.argmax(axis=1))
        paid += task.rewards.mean() / 2
    return paid


@pytest.mark.parametrize(("algorithm", "updates"), [("a2c", 200), ("ppo", 25)])
def test_only_a_memory_recalls_the_cue(algorithm, updates):
    assert recalled(train(algorithm, Recall, updates, memory=16)) == 1
    assert recalled(train(algorithm, Recall, updates)) < 0.45


@pytest.mark.parametrize(("task", "memory"), [(Signs, 0), (Targets, 0), (Recall, 8), (Targets, 8)])
def test_learning_sees_the_very_policy_that_acted(task, memory):
    """Before any step of the optimiser, every probability ratio is 1. A rollout of 7 begins in mid-episode."""
    learner = train("ppo", task, 3, memory=memory, rollout=7)
    count, seen = learner.collect(), 0
    for batch in learner.rollout.minibatches(3, learner.device):
        distribution, values = learner.evaluate(batch)
        torch.testing.assert_close(distribution.log_prob(batch.actions), batch.log_probs, atol=1e-4, rtol=0)
        torch.testing.assert_close(values, batch.returns - batch.advantages, atol=1e-4, rtol=0)
        seen += len(values)
    assert seen == count


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("algorithm", ["a2c", "ppo", "acktr", "dqn"])
def test_a_gpu_learns_and_its_checkpoint_moves_both_ways(algorithm):
    learner = train(algorithm, Signs, {"ppo": 30, "dqn": 400}.get(algorithm, 150), device=["cuda"])
    for device in ("cpu", "cuda"):
        other = train(algorithm, Signs, 0, device=[device])
        other.restore(learner.state())
        other.update(0.99)
        assert other.policy(torch.eye(3, device=device))[0].argmax(dim=1).tolist() == [1, 2, 0]
        learner = other


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_learns_recurrent_and_continuous_policies():
    assert recalled(train("ppo", Recall, 25, device=["cuda"], memory=16)) == 1
    logits, _ = train("acktr", Targets, 200, device=["cuda"]).policy.cpu()(torch.eye(3))
    assert logits.softmax(dim=1).detach().numpy() @ Targets.scaled_table == pytest.approx(Targets.wanted, abs=0.1)
