import numpy as np
import pytest
import torch

from agents.algorithms.dqn import action_values, targets_of
from agents.algorithms.nes import centred_ranks
from agents.algorithms.parts.distributions import MaskedCategorical
from agents.algorithms.parts.kfac import COLD_STEPS, KFAC, decompose, in_blocks, natural_gradient
from agents.algorithms.parts.replay_buffer import ReplayBuffer, Sample
from agents.algorithms.parts.rmsprop import TensorFlowRMSProp
from agents.algorithms.parts.rollout import estimate_advantages, sample
from agents.algorithms.ppo import clipped_objective
from agents.algorithms.settings import ACKTRSettings
from agents.networks.architecture import Architecture
from agents.networks.fast_path import FastInference
from agents.networks.modules import ModuleInference, make_policy
from agents.training.validation import CONFIDENCE, calibrate
from core.task import Outcome
from robot.driver import softmax
from tests.support.toy_tasks import Endless


def weights_of(module):
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def policy(hidden=(32, 20), activation="relu", critic="shared", inputs=7):
    made = make_policy(
        Architecture(inputs=inputs, actions=3, hidden=hidden, activation=activation, critic=critic), seed=0
    )
    for parameter in made.parameters():
        parameter.detach().normal_(0, 0.4)
    return made


@pytest.mark.parametrize("critic", ["shared", "separate", "none"])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("hidden", [(), (5,), (64, 33)])
def test_the_fast_path_equals_the_module_and_ignores_the_batch(hidden, activation, critic):
    module, observations = (
        policy(hidden, activation, critic),
        np.random.default_rng(0).normal(size=(11, 7)).astype("f4"),
    )
    (fast := FastInference(module.architecture, 11)).load(weights_of(module))
    logits, values = (part.copy() for part in fast(observations))
    for ours, theirs in zip((logits, values), module(torch.from_numpy(observations)), strict=True):
        assert ours == pytest.approx(theirs.numpy(force=True), abs=2e-5)
    assert np.array_equal(fast(observations[6:7])[0][0], logits[6])


def test_each_member_of_a_population_drives_its_own_robots_on_either_path():
    module, observations = policy(), np.ones((6, 7), np.float32)
    expected = np.vstack([module(torch.ones(3, 7))[0].numpy(force=True), np.zeros((3, 3))])
    for members in (FastInference(module.architecture, 6, 2), ModuleInference(module.architecture, None, 6, 2)):
        members.load({name: np.stack([values, 0 * values]) for name, values in weights_of(module).items()})
        assert members(observations)[0] == pytest.approx(expected, abs=2e-5)


def test_the_masked_distribution_is_pytorchs():
    logits, mask = torch.tensor([[1.0, 5, 2], [0, 1, 3]]), torch.tensor([[True, False, True], [True] * 3])
    ours, theirs = MaskedCategorical(logits, mask), torch.distributions.Categorical(logits=logits.where(mask, -np.inf))
    torch.testing.assert_close(ours.log_prob(torch.tensor([2, 1])), theirs.log_prob(torch.tensor([2, 1])))
    torch.testing.assert_close(ours.mean_entropy(), theirs.entropy().mean())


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


def test_rmsprop_starts_as_tensorflows_does():
    parameter = torch.zeros(1, requires_grad=True)
    parameter.grad = torch.tensor([0.01])
    TensorFlowRMSProp([parameter], 1.0).step()
    assert parameter.item() == pytest.approx(-0.01 / np.sqrt(0.99 + 1e-6 + 1e-5))


@pytest.mark.parametrize("block", [5, 3])
def test_kfac_solves_the_kronecker_system(block):
    torch.manual_seed(0)
    inputs, deltas, gradient = torch.randn(50, 5), torch.randn(50, 3), torch.randn(5, 3)
    a, g = in_blocks(inputs.T, block), in_blocks(deltas.T, 3)
    same_block = (torch.arange(5)[:, None] // block) == (torch.arange(5) // block)
    fisher = torch.kron(inputs.T @ inputs / 50 * same_block, deltas.T @ deltas / 50) + 0.1 * torch.eye(15)
    ours = natural_gradient(gradient, decompose(a @ a.mT / 50), decompose(g @ g.mT / 50), 0.1)
    torch.testing.assert_close(ours.flatten(), torch.linalg.solve(fisher, gradient.flatten()), atol=1e-4, rtol=1e-4)


def observed(module, observation, **settings):
    """K-FAC after 100,000 draws of an action and a value at one observation, where its factoring is exact."""
    kfac = KFAC(module, ACKTRSettings(**settings), module.parameters())
    with kfac.recording():
        logits, values = module(observation.expand(100_000, -1))
    actions = torch.distributions.Categorical(logits=logits)
    drawn = values.detach() + torch.randn(len(values))
    kfac.observe(actions.log_prob(actions.sample()) - (values - drawn).square() / 2)
    return kfac


def exact_fisher(module, layer, observation):
    """Σ π(a) ∇log π(a) ∇log π(a)ᵀ + ∇V ∇Vᵀ, over one layer's (inputs + 1, outputs) weights."""

    def outer(scalar):
        row = torch.column_stack(torch.autograd.grad(scalar, [layer.weight, layer.bias], retain_graph=True)).T.flatten()
        return torch.outer(row, row)

    logits, values = module(observation)
    return sum(log_prob.exp().detach() * outer(log_prob) for log_prob in logits.log_softmax(1)[0]) + outer(values[0])


def test_kfacs_curvature_is_the_exact_fisher_of_a_tiny_network():
    module, observation = policy((4,), "tanh", inputs=2), torch.tensor([[0.7, -1.2]])
    kfac = observed(module, observation)
    for layer in module.actor[::2]:
        state = kfac.state[layer.weight]
        ours = torch.kron(state["input_moment"][0], state["output_moment"][0])
        torch.testing.assert_close(ours, exact_fisher(module, layer, observation), atol=0.015, rtol=0.02)


def test_kfacs_step_reaches_the_edge_of_its_trust_region():
    module, observation = policy((), critic="shared", inputs=2), torch.tensor([[0.7, -1.2]])
    kfac = observed(module, observation, momentum=0, damping=1e-4, kl_limit=0.002)
    kfac.state[module.actor[0].weight]["step"] = torch.tensor(COLD_STEPS)
    before = module(observation)[0].log_softmax(1)
    before[0, 0].backward()
    kfac.step()
    kl = (before.exp() * (before - module(observation)[0].log_softmax(1))).sum()
    assert 2 * kl.item() == pytest.approx(0.002, rel=0.1)  # the limit is on the quadratic form, which is twice the KL


def test_dueling_values_and_double_targets_by_hand():
    assert action_values(torch.tensor([[1.0, 2.0, 6.0]]), torch.tensor([10.0])).tolist() == [[8, 9, 13]]
    masks, none = np.array([[False, True, True]]), np.zeros((1, 1))
    batch = Sample(
        none, np.array([[True, True, False]]), np.array([0]), np.float32([4]), none, masks, np.float32([0.5])
    )
    online, target = (
        (lambda _: (np.float32([[9, 5, 0]]), None)),
        (lambda _: (np.float32([[1, 2, 6]]), np.float32([10]))),
    )
    assert targets_of(batch, online, target, 0).tolist() == [4 + 0.5 * 9]
    assert targets_of(batch, online, target, 0.25).tolist() == [4 + 0.5 * 9 - 0.25 * (2 - 1)]


def test_replayed_returns_stop_at_a_time_limit_and_still_bootstrap():
    task = Endless(1, True, limit=4)
    task.reset(0)
    replay = ReplayBuffer(task, 100, 3, 0.5)
    for _ in range(250):
        replay.step(np.zeros(1, np.int64))
    batch = replay.sample(200, np.random.default_rng(0))
    assert set(zip(batch.returns.tolist(), batch.next_discounts.tolist(), strict=True)) == {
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
