import numpy as np
import pytest
import torch

from agents.algorithms.acktr import Factor, natural_gradient, trust_scale
from agents.algorithms.dqn import action_values, double_values, epsilon_greedy, mark_down
from agents.algorithms.nes import centred_ranks
from agents.algorithms.parts.optimisers import Adam, RMSProp, clip_norm
from agents.algorithms.parts.replay_buffer import Replay
from agents.algorithms.parts.rollout import estimate_advantages
from agents.algorithms.ppo import clipped_objective
from agents.networks.matmul import add_product
from agents.networks.network import Network
from agents.networks.perceptron import Architecture, Perceptron, sample, softmax
from agents.training.validation import CONFIDENCE, calibrate
from core.simd import aligned_copy
from core.task import Outcome
from tests.support.toy_tasks import Endless


def network(hidden=(32, 20), activation="relu", critic="shared", inputs=7):
    made = Network(
        Architecture(inputs=inputs, actions=3, hidden=hidden, activation=activation, critic=critic), torch.Generator()
    )
    made.flat.normal_(0, 0.4, generator=torch.Generator().manual_seed(0))
    return made


@pytest.mark.parametrize("critic", ["shared", "separate"])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("hidden", [(), (5,), (64, 33)])
def test_the_kernel_matches_pytorch_and_ignores_the_batch(hidden, activation, critic):
    net, observations = (
        network(hidden, activation, critic),
        np.random.default_rng(0).normal(size=(11, 7)).astype(np.float32),
    )
    preferences, values = net(torch.from_numpy(observations))
    outputs = [
        Perceptron(net.architecture, net.array, 11, stack)(observations)
        for stack in range(len(net.architecture.stacks))
    ]
    assert outputs[0][:, :3] == pytest.approx(preferences.numpy(force=True), abs=2e-5)
    assert outputs[-1][:, -1] == pytest.approx(values.numpy(force=True), abs=2e-5)
    assert np.array_equal(Perceptron(net.architecture, net.array, 1)(observations[6:7])[0], outputs[0][6])


def test_each_member_of_a_population_drives_its_own_robots():
    net, observations = network(), np.ones((6, 7), np.float32)
    outputs = Perceptron(net.architecture, aligned_copy([net.array, 0 * net.array]), 6)(observations)
    assert (outputs[:3] == outputs[0]).all() and outputs[0].any() and not outputs[3:].any()


@pytest.mark.parametrize("transposed", [False, True])
def test_the_matrix_product(transposed):
    rng = np.random.default_rng(0)
    left, right, out = (rng.normal(size=shape).astype(np.float32) for shape in ((531, 70), (70, 64), (531, 64)))
    expected = out + left @ right
    add_product(np.asfortranarray(left) if transposed else left, right, out)
    assert out == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("hidden", "activation", "critic", "batch"),
    [((32, 20, 70), "relu", "shared", 9), ((40, 3), "tanh", "separate", 600), ((), "relu", "shared", 1)],
)
def test_the_fused_stack_has_pytorchs_gradients(monkeypatch, hidden, activation, critic, batch):
    net, gradients = network(hidden, activation, critic), []
    observations = torch.randn(batch, 7, generator=torch.Generator().manual_seed(0))
    torch.set_num_threads(1)
    for quick in (True, False):
        monkeypatch.setattr("agents.network.BEATS_BLAS", quick)
        preferences, values = net(observations)
        gradients.append(net.gradient(preferences.square().mean() + values.mean()))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_softmax_and_sampling_respect_the_mask():
    probabilities, actions = np.empty((1000, 3), np.float32), np.empty(1000, np.int64)
    softmax(
        np.tile(np.float32([0, 9, 2 * np.log(3)]), (1000, 1)),
        np.tile([True, False, True], (1000, 1)),
        2.0,
        probabilities,
    )
    sample(probabilities, np.linspace(0, 1, 1000), actions)
    assert probabilities[0] == pytest.approx([0.25, 0, 0.75])
    assert np.bincount(actions).tolist() == [250, 0, 750]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [(Outcome.RUNNING, [3.875, 3.5]), (Outcome.TIMEOUT, [3.0, 3.5]), (Outcome.COLLISION, [0.0, 3.5])],
)
def test_advantages_by_hand(ending, expected):
    out = np.zeros((2, 1), np.float32)
    rewards, values = np.float32([[1], [4.5]]), np.float32([[1], [6], [10]])
    estimate_advantages(rewards, values, np.int8([[Outcome.RUNNING], [ending], [Outcome.RUNNING]]), 0.5, 0.5, out)
    assert out[:, 0].tolist() == expected


def test_the_clipped_objective_by_hand():
    value = clipped_objective(torch.tensor([1.5, 0.5, 1.5, 0.5]), torch.tensor([1.0, 1.0, -1.0, -1.0]), 0.2)
    assert value.item() == pytest.approx((1.2 + 0.5 - 1.5 - 0.8) / 4)


def test_adam_matches_pytorchs():
    ours, theirs = torch.ones(5), torch.ones(5, requires_grad=True)
    adam, reference = Adam(ours), torch.optim.Adam([theirs], lr=0.1, eps=1e-5)
    for gradient in torch.randn(20, 5, generator=torch.Generator().manual_seed(0)) * 1e-3:
        theirs.grad = gradient.clone()
        reference.step()
        adam.step(gradient, 0.1)
    torch.testing.assert_close(ours, theirs.detach())


def test_rmsprop_starts_as_tensorflows_does():
    parameters = torch.zeros(1)
    RMSProp(parameters).step(torch.tensor([0.01]), 1.0)
    assert parameters.item() == pytest.approx(-0.01 / np.sqrt(0.99 + 1e-6 + 1e-5))


def test_norm_clipping():
    assert clip_norm(torch.tensor([3.0, 4.0]), 1).tolist() == pytest.approx([0.6, 0.8])
    assert clip_norm(torch.tensor([3.0, 4.0]), 9).tolist() == [3, 4]


@pytest.mark.parametrize("block", [5, 3])
def test_kfac_solves_the_kronecker_system(block):
    torch.manual_seed(0)
    inputs, deltas, gradient = torch.randn(50, 5), torch.randn(50, 3), torch.randn(5, 3)
    a, g = Factor(5, block), Factor(3, 3)
    for factor, samples in ((a, inputs), (g, deltas)):
        factor.observe(samples, 1.0)
        factor.decompose()
    same_block = (torch.arange(5)[:, None] // block) == (torch.arange(5) // block)
    fisher = torch.kron(inputs.T @ inputs / 50 * same_block, deltas.T @ deltas / 50) + 0.1 * torch.eye(15)
    torch.testing.assert_close(
        natural_gradient(gradient, a, g, 0.1).flatten(),
        torch.linalg.solve(fisher, gradient.flatten()),
        atol=1e-4,
        rtol=1e-4,
    )


def test_the_trust_region_by_hand():
    assert trust_scale(torch.tensor([2.0]), torch.tensor([2.0]), 0.5, 0.01) == pytest.approx(0.1)
    assert trust_scale(torch.tensor([0.01]), torch.tensor([0.01]), 0.5, 0.01) == 1


def test_dueling_and_double_values_by_hand():
    assert action_values(torch.tensor([[1.0, 2.0, 6.0]]), torch.tensor([10.0]), torch.tensor([0])).item() == 8
    online, target, value = np.float32([[9, 5, 0, 0]]), np.float32([[1, 2, 6, 10]]), np.ones(1, np.float32)
    double_values(online, target, np.array([[False, True, True]]), value)
    assert value[0] == 9


def test_a_worse_action_is_marked_down_by_its_gap_to_the_best_allowed_one():
    targets = np.ones(2, np.float32)
    mark_down(np.float32([[1, 3, 9, 0]] * 2), np.array([[True, True, False]] * 2), np.array([0, 1]), 0.25, targets)
    assert targets.tolist() == [0.5, 1]


def test_replayed_returns_stop_at_a_time_limit_and_still_bootstrap():
    task = Endless(1, True, limit=4)
    task.reset(0)
    replay = Replay(task, 100, 3, 0.5)
    for _ in range(250):
        replay.step(np.zeros(1, np.int64))
    batch = replay.sample(200, np.random.default_rng(0))
    assert set(zip(batch.returns.tolist(), batch.next_weights.tolist(), strict=True)) == {
        (1.75, 0.125),
        (1.5, 0.25),
        (1.0, 0.5),
    }


def test_ranks_are_centred_and_ties_are_shared():
    assert centred_ranks(torch.tensor([[9.0, 1.0], [1.0, 3.0]])).flatten().tolist() == pytest.approx(
        [0.5, -1 / 3, -1 / 3, 1 / 6]
    )
    assert not centred_ranks(torch.ones(2, 3)).any()


@pytest.mark.parametrize("scale", [0.01, 30])
def test_calibration_makes_any_scale_equally_confident(scale):
    values = (np.random.default_rng(0).normal(size=(300, 9)) * scale).astype(np.float32)
    allowed, probabilities = np.ones((300, 9), bool), np.empty_like(values)
    softmax(values, allowed, calibrate(values, allowed), probabilities)
    assert probabilities.max(axis=1).mean() == pytest.approx(CONFIDENCE, abs=0.005)


def test_epsilon_greedy_keeps_to_allowed_actions_and_draws_them_evenly():
    preferences, allowed = np.tile(np.float32([9, 1, 3, 2, 99]), (301, 1)), np.tile([False, True, True, True], (301, 1))
    actions = np.empty(301, np.int64)
    epsilon_greedy(preferences, allowed, np.arange(301) == 300, np.arange(0.5, 301) / 300, actions)
    assert np.bincount(actions[:300]).tolist() == [0, 100, 100, 100] and actions[300] == 2
