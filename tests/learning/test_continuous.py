"""Continuous and recurrent agents, from training to the wheels."""

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import quorumnav
from agents.algorithms.parts.distributions import Gaussian
from agents.training.opening import resumed_plan
from agents.training.storage import load_checkpoint
from core.task import Outcome
from ensemble.ensemble import as_ensemble
from examples import sb3_driver
from experiments.evaluation import Trial
from robot.actions import ContinuousActions
from simulator.simulation import Simulation
from simulator.worlds.map_sets import load_map_sets

QUICK = {"maps": "open_room", "validation_episodes": 4, "validations": 1}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return quorumnav.train("ppo", folder, steps=12_000, continuous=True, recurrent=True, ppo={"robots": 32}, **QUICK)


def test_the_gaussian_agrees_with_pytorchs():
    means, actions, spread = torch.randn(5, 2), torch.randn(5, 2), torch.tensor([0.3, 1.7])
    ours, theirs = Gaussian(means, spread.log()), torch.distributions.Normal(means, spread)
    torch.testing.assert_close(ours.log_prob(actions), theirs.log_prob(actions).sum(1))
    torch.testing.assert_close(ours.mean_entropy(), theirs.entropy().sum(1).mean())


def test_one_is_the_limit():
    scaled = np.array([(1, 0), (-1, -1), (0, 0.5), (7, 0)])
    assert ContinuousActions(quorumnav.load_robot("turtlebot4")).velocities(scaled) == pytest.approx(
        np.array([(0.26, 0), (-0.26, -1), (0, 0.5), (0.26, 0)])
    )


@pytest.mark.parametrize("name", ["kobuki", "jackal", "burger"])
def test_any_action_is_one_that_the_drive_permits(name):
    robot, scaled = quorumnav.load_robot(name), np.random.default_rng(0).normal(size=(200, 2))
    assert all(robot.drive.permits(*pair) for pair in ContinuousActions(robot).velocities(scaled) * (1 - 1e-9))


def test_the_environment_drives_the_exact_velocities():
    env = gymnasium.make("QuorumNav/Continuous-v0", map="open_room").unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=0, options={"start": (3, 3, 0), "goal": (8, 6)})
    env.step(np.float32([0.1, 0]))
    assert env.simulation.pose() == pytest.approx((3 + 0.33 * 0.5, 3, 0))
    for wrong in (1, [0, np.nan], [0, 0, 0]):
        with pytest.raises(quorumnav.UserError, match="a speed and a turn rate"):
            env.step(wrong)


@pytest.mark.parametrize("robot", ["turtlebot2", "jackal"])
def test_the_guard_holds_for_any_velocities(robot):
    def crashes(guard):
        envs, rng = (
            gymnasium.make_vec("QuorumNav/Continuous-v0", 16, map="office", robot=robot, guard=guard),
            np.random.default_rng(0),
        )
        envs.reset(seed=0)
        wishes = np.repeat(rng.uniform((0, -0.6), (1, 0.6), (20, 16, 2)), 10, axis=0)
        return sum((envs.step(wish)[4]["outcome"] == Outcome.COLLISION).sum() for wish in wishes)

    assert crashes(True) == 0 and crashes(False) > 10


class Steady(quorumnav.ContinuousDriver):
    def steer(self, readings):
        return np.tile([0.57, 0.03], (len(readings.stamp), 1))


def test_a_continuous_driver_is_exact_alone_and_votes_in_company():
    def first_stride(driver):
        path = quorumnav.evaluate([driver], ["open_room"], 1, keep_paths=True, guard=False)[0].episodes.paths[0]
        return np.hypot(*(path[1] - path[0])[:2])

    assert first_stride(Steady()) == first_stride(as_ensemble(Steady())) == pytest.approx(0.285, abs=1e-4)
    assert first_stride(quorumnav.Ensemble("vote", [Steady(), Steady()])) == pytest.approx(0.3)


def test_the_navigator_sends_exact_velocities_only_while_they_are_safe():
    def command(room):
        scan = quorumnav.Scan(np.full(360, room), -np.pi, np.pi / 180, 0.05, 20, 0)
        return quorumnav.Navigator(Steady(), "turtlebot2").command(scan, quorumnav.Odometry(0, 0, 0, 0), (9, 0), 0)

    assert command(10)[:2] == pytest.approx((0.57, 0.03)) and command(0.3).linear < 0.5


def test_an_agent_forgets_between_episodes_and_resumes(agent):
    trial = Trial(load_map_sets(["open_room"], 0.175)[0], quorumnav.load_robot(), 4, max_steps=30)
    together, apart = (trial.run(quorumnav.load_driver(agent.agent.folder), batch=batch) for batch in (4, 1))
    assert together.episodes.last["x"] == pytest.approx(apart.episodes.last["x"], abs=1e-3)
    agent.decide(trial_readings := _readings(agent, trial))
    first = agent.logits.copy()
    agent.decide(trial_readings)
    assert np.array_equal(agent.logits, first)
    spread = load_checkpoint(agent.agent.folder)[0]["log_deviation"]
    assert not np.allclose(spread, np.log(0.4))
    assert quorumnav.Run.reopen(agent.agent.folder, steps=14_000).train().state == "finished"


def test_a_continuous_recurrent_run_resumes_with_its_preset_named(tmp_path):
    plan = quorumnav.make_plan("a2c", continuous=True, recurrent=True, steps=100)
    assert resumed_plan(tmp_path, plan, "a2c", "default") == plan


def _readings(driver, trial):
    driver.start(trial.robot, 2)
    return Simulation(trial.packed, trial.robot, 2).reset(0)


def test_the_export_gives_the_same_velocities_and_memory(agent, tmp_path):
    quorumnav.export(agent, tmp_path)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    simulation = gymnasium.make_vec("QuorumNav/Navigate-v0", 3, map="office").simulation
    readings, memory = simulation.reset(0), np.zeros((3, 32), np.float32)
    agent.start(simulation.robot, 3)
    for _ in range(4):
        votes = agent.decide(readings)
        given = {"observation": agent.encoder.observations, "sensible": agent.encoder.allowed, "memory_0": memory}
        theirs, velocities, memory = session.run(["probabilities", "velocities", "next_memory_0"], given)
        assert theirs == pytest.approx(votes, abs=1e-4) and velocities == pytest.approx(
            agent.exact_velocities, abs=1e-4
        )
        simulation.step(votes.argmax(axis=1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["dqn", "--continuous"], "cannot be continuous"), (["nes", "--recurrent"], "only a2c and ppo"),
     (["ppo", "--device", "abacus", "--map", "open_room"], "cannot use the device 'abacus'")],
)  # fmt: skip
def test_what_cannot_be_trained_is_refused(cli, tmp_path, arguments, cause):
    status, _, error = cli("train", *arguments, "--out", tmp_path / "run")
    assert status == 2 and cause in error and error.count("\n") == 1


def test_a_stable_baselines_model_drives_as_in_its_environment(tmp_path, monkeypatch, user):
    monkeypatch.chdir(tmp_path)
    sb3_driver.train(200)
    driver, env = sb3_driver.Sb3(), gymnasium.make("QuorumNav/Continuous-v0", map="open_room").unwrapped
    result = quorumnav.evaluate([driver], ["open_room"], 1, max_steps=20)[0]
    seen, _ = env.reset(seed=0)
    for _ in range(result.episodes.last["steps"][0]):
        seen, *_ = env.step(driver.model.predict(seen, deterministic=True)[0])
    assert env.simulation.pose()[0] == pytest.approx(result.episodes.last["x"][0], abs=1e-4)
    quorumnav.load_plugin(sb3_driver.__file__)
    user.pick("Robot", "turtlebot2")
    user.settle()
    user.pick("Members", "sb3")
    user.settle()
    assert user.app.scene.drive.ensemble.members[-1].name == "sb3"
