"""A user's own network, reward, observation, driver and rule; and an edit to the stock policy."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import quorumnav
from agents.algorithms.parts.distributions import MaskedCategorical
from agents.networks import inference
from agents.networks.policy import Policy
from agents.training.plan import ALGORITHMS
from core.plugins import LOADED
from examples.convolution import ScanConvolution
from tests.learning.test_learners import train
from tests.support.builders import AHEAD, room
from tests.support.toy_tasks import Signs

pytestmark = pytest.mark.filterwarnings("ignore:The robot only spins")
ROOT = Path(__file__).parents[2]
SMALL = {"steps": 600, "generated_maps": 3, "validation_episodes": 4, "validations": 1}
PLUGIN = """
import numpy as np
import quorumnav
from torch import nn

class Tiny(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.layer = nn.Linear(inputs, actions + 1)

    def forward(self, x):
        return self.layer(x)[:, :-1], self.layer(x)[:, -1]

def observation(readings):
    return np.column_stack([readings.goal_bearing, readings.scan[:, ::100]])

def reward(step):
    return step.progress

class Straight(quorumnav.Driver):
    def decide(self, readings):
        return np.eye(9)[[4] * len(readings.scan)]

@quorumnav.rule
def first(poll):
    return poll.ballots[0]
"""


class Odd(nn.Module):
    """Layers that K-FAC cannot factor, that `vmap` cannot batch, and that are frozen or unused."""

    def __init__(self, inputs, actions):
        super().__init__()
        self.frozen = nn.Linear(inputs, 12).requires_grad_(False)
        self.filter, self.norm, self.unused = nn.Conv1d(1, 2, 3), nn.LayerNorm(20), nn.Linear(2, 2)
        self.head = nn.Linear(20 + inputs, actions + 1, bias=False)

    def forward(self, x):
        hidden = self.norm(self.filter(self.frozen(x)[:, None]).flatten(1)).relu()
        outputs = self.head(torch.cat([hidden * (0.2 if x.sum() >= 0 else 0), x], dim=1))
        return outputs[:, :-1], outputs[:, -1]


def edit_forward(monkeypatch):
    stock = Policy.forward
    monkeypatch.setattr(Policy, "forward", lambda self, x: (stock(self, x)[0].flip(1) * 300, stock(self, 2 * x)[1] + 1))


@pytest.mark.parametrize("edited", [False, True])
def test_acting_and_learning_agree_whatever_forward_does(monkeypatch, edited):
    if edited:
        edit_forward(monkeypatch)
    learner = train("ppo", Signs, 1)
    learner.collect()
    batch = learner.rollout.whole(learner.device)
    logits, values = learner.policy(batch.observations)
    log_probs = MaskedCategorical(logits, batch.action_masks).log_prob(batch.actions)
    torch.testing.assert_close(log_probs, batch.log_probs, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(values, batch.returns - batch.advantages, atol=1e-4, rtol=1e-4)


def test_driving_and_export_follow_an_edit_to_forward(monkeypatch, tmp_path):
    stock = quorumnav.evaluate([quorumnav.load_driver("ppo")], ["open_room"], 3, max_steps=60)[0]
    edit_forward(monkeypatch)
    driver = quorumnav.load_driver("ppo")
    edited = quorumnav.evaluate([driver], ["open_room"], 3, max_steps=60)[0]
    assert stock.summary()["success"] == 1 > edited.summary()["success"]
    quorumnav.export(driver, tmp_path)
    feed = {"observation": driver.encoder.observations, "sensible": np.ones((3, 9), bool)}
    (exported,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)
    assert exported.argmax(axis=1).tolist() == driver.logits.argmax(axis=1).tolist()


def test_an_edit_to_the_policys_file_switches_the_fast_path_off(tmp_path, monkeypatch):
    assert inference.is_stock(None), "policy.py has changed: if the fast path still equals it, update STOCK_DIGEST"
    source = (ROOT / "agents/networks/policy.py").read_text("utf-8")
    (tmp_path / "policy.py").write_text(
        source.replace("self.actor(observations)", "self.actor(-observations)"), "utf-8"
    )
    monkeypatch.setattr(inference, "__file__", str(tmp_path / "inference.py"))
    monkeypatch.setattr(inference, "policy_digest", inference.policy_digest.__wrapped__)
    assert not inference.is_stock(None)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_odd_network_learns_the_signs_under_every_learner(algorithm):
    more = {"directions": 16, "episodes": 3, "initial_scale": 0.3} if algorithm in ("nes", "brs") else {}
    logits, _ = train(algorithm, Signs, {"ppo": 30, "dqn": 800}.get(algorithm, 120), Odd, **more).policy(torch.eye(3))
    assert logits.argmax(dim=1).tolist() == [1, 2, 0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_own_network_trains_resumes_and_opens_only_when_it_is_named(tmp_path, algorithm):
    own = {"network": ScanConvolution, algorithm: {"episode_steps": 5}}
    quorumnav.train(algorithm, tmp_path, **SMALL, **own)
    driver = quorumnav.train(algorithm, tmp_path, steps=6000, resume=True, network=ScanConvolution)
    with pytest.raises(quorumnav.UserError, match=r"needs the network 'ScanConvolution' from convolution\.py"):
        quorumnav.load_driver(tmp_path)
    assert quorumnav.load_driver(tmp_path, network=ScanConvolution).signature == driver.signature


def test_an_own_reward_is_told_what_happened_and_is_what_is_paid():
    steps = []
    env = gymnasium.make("QuorumNav/Navigate-v0", map=room(), reward=lambda s: steps.append(s) or 7 * s.reached - 1.0)
    env.reset(options={"start": (1, 5, 0), "goal": (2, 5, 0.2)})
    assert [env.step(AHEAD)[1] for _ in range(3)] == [-1, -1, 6]
    first = steps[0]
    assert [first.progress, first.seconds, first.speed, first.collided] == pytest.approx([0.3, 0.5, 0.6, 0], abs=0.05)
    assert first.clearance == pytest.approx(1.3 * 2**0.5 - 0.175, abs=0.06)


def test_an_agent_learns_what_its_own_reward_asks(tmp_path):
    def features(readings):
        return np.ones((len(readings.scan), 2))

    settings = SMALL | {"steps": 20_000, "observation": features}
    left = quorumnav.train("a2c", tmp_path, reward=lambda step: step.turn_rate - 5 * step.speed, **settings)
    quorumnav.evaluate([left], ["open_room"], 1, max_steps=2)
    assert left.robot.actions[left.logits[0].argmax()] == max(left.robot.actions, key=lambda action: action[1])


def shaped(change):
    class Broken(ScanConvolution):
        def forward(self, x):
            return change(*super().forward(x))

    return Broken


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"network": shaped(lambda logits, values: logits)}, "'Broken' must return two tensors"),
        ({"network": shaped(lambda logits, values: (logits, values[:, None]))}, r"'Broken' returned values of shape"),
        ({"network": shaped(lambda logits, values: (logits * np.nan, values))}, "'Broken' returned NaN"),
        ({"network": max}, "'max' must make an nn.Module"),
        ({"reward": lambda step: 1.0}, r"reward '<lambda>' returned rewards of shape \(\)"),
        ({"reward": lambda step: step.progress * np.nan}, "reward '<lambda>' returned NaN"),
        ({"observation": lambda readings: readings.goal_bearing}, "observation '<lambda>' returned the shape"),
        ({"observation": lambda readings: readings.scan + np.inf}, "observation '<lambda>' returned NaN"),
    ],
)
def test_a_part_that_misbehaves_is_named(tmp_path, part, words):
    with pytest.raises(quorumnav.UserError, match=words):
        quorumnav.train("ppo", tmp_path, **SMALL, **part)


def test_a_driver_or_a_rule_that_misbehaves_is_named():
    class Short(quorumnav.Driver):
        name = "short"

        def decide(self, readings):
            return np.ones(9)

    def broken(poll):
        return poll.ballots[0] * np.nan

    for driver, words in (
        (Short(), "driver 'short'"),
        (quorumnav.Ensemble(broken, [quorumnav.load_driver("dwa")]), "rule 'broken'"),
    ):
        with pytest.raises(quorumnav.UserError, match=words):
            quorumnav.evaluate([driver], ["open_room"], 2)


def test_a_plugin_on_the_command_line(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine.py", PLUGIN + "open('ran', 'w').close()")
    write("small.toml", "generated_maps = 3\nvalidation_episodes = 4")
    status, _, said = cli(
        "train", "ppo", "--out", "run", "--steps", 500, "--config", "small.toml", "--plugin", "mine.py"
    )
    assert status == 0 and all(name in said for name in ("Tiny", "observation", "reward"))
    choose = ["select", "run", "straight", "--out", "team.toml", "--map", "open_room", "--episodes", 1]
    assert cli(*choose, "--generations", 0, "--plugin", "mine.py")[0] == 0
    Path("ran").unlink()
    LOADED.clear()
    for name in ("run", "team.toml"):
        status, _, said = cli("evaluate", name, "--map", "open_room")
        assert status == 2 and "--plugin mine.py" in said and not Path("ran").exists()
    assert "--plugin mine.py" in cli("train", "ppo", "--out", "run", "--resume", "--steps", 9000)[2]
    Path("mine.py").rename("renamed.py")
    drivers = ["run", "straight", "first:straight,run"]
    rows = json.loads(
        cli("evaluate", *drivers, "--map", "trap", "--episodes", 2, "--json", "--plugin", "renamed.py")[1]
    )
    assert [row["driver"] for row in rows] == drivers and rows[1]["score"] == rows[2]["score"]
    assert cli("export", "first:run,ppo", "--out", "onnx", "--plugin", "renamed.py")[0] == 0


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def reward(step):\n    return step.progres", "bad.py, line 2, in reward: AttributeError"),
        ("def reward(:", "bad.py"),
        ("def my_reward(step):\n    return step.progress", "Add `reward = my_reward`"),
        ("x = 1", "nothing to train with"),
    ],
)
def test_a_bad_plugin_gets_one_line(cli, write, tmp_path, source, words):
    status, _, said = cli(
        "train", "a2c", "--out", tmp_path / "run", "--map", "trap", "--plugin", write("bad.py", source)
    )
    assert status == 2 and words in said and said.count("\n") == 1


def test_a_rule_that_numpy_alone_can_run_is_not_exported_wrongly(tmp_path):
    def loudest(poll):
        return np.max(np.asarray(poll.ballots), axis=0)

    with pytest.raises(quorumnav.UserError, match=r"poll\.xp"):
        quorumnav.export(quorumnav.Ensemble(loudest, [quorumnav.load_driver("ppo")]), tmp_path)


def test_a_plugin_in_the_window(user, write):
    user.pick("Robot", "turtlebot2")
    user.settle()
    user.drop(write("mine.py", PLUGIN))
    assert not LOADED
    user.click("Run it")
    user.settle()
    user.pick("Driver", "straight")
    user.click("first")
    assert (user.app.scene.drive.ensemble.rule, user.app.scene.drive.ensemble.members[0].name) == ("first", "straight")
    user.press("2")
    user.fill("Time (s)", "0.2")
    user.click("Start training")
    user.settle()
    assert user.app.shell.library.driver("my-ppo").agent.card.network.inputs == 12


def test_the_api_loads_neither_pytorch_nor_pygame():
    code = "import sys, quorumnav; [getattr(quorumnav, n) for n in quorumnav.__all__]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not {"torch", "pygame"} & set(loaded.split())
