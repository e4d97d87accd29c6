"""The arbiter's critic: what it is shown, how it learns, and what it does for an ensemble."""

import math

import numpy as np
import pytest

from agents.networks.fast_path import FastInference
from core.task import Outcome
from ensemble.arbiter import experience, walker_features, wall_features
from ensemble.arbiter.action_features import SIZE, ActionFeatures
from ensemble.arbiter.critic import CLOSE_CALL, DELAY, NETWORK, Wait
from ensemble.arbiter.training import CriticLearner, train
from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble
from experiments.evaluation import evaluate
from experiments.interactive.live import LiveDrive
from robot.perception.mapping.guidance import GridPlanner
from robot.readings import NO_ACTION
from simulator.episodes import board, drive
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import load_map_sets
from tests.support.builders import AHEAD, ROBOT, SPIN_LEFT, Fixed, room, simulate, stage_walker, step, task

FRONT, LEFT, BEHIND = 0, 4, 8  # of a ring's sixteen directions


def prospects_of(readings):
    features = ActionFeatures(*readings.allowed.shape)
    features.describe(
        readings, readings.perceive(GridPlanner).guidance, readings.allowed, np.full(len(readings.scan), 300.0)
    )
    return features


def test_walls_are_measured_from_where_each_action_ends():
    features = prospects_of(simulate(room(regions=task(8, 9, 0, 9.5, 9))).readings)
    runs = 1 / (features.values[0, :, wall_features.RUNS : wall_features.ROOM] + 0.5) - 0.4 + ROBOT.radius
    assert runs[AHEAD, [FRONT, LEFT]] == pytest.approx([1.7, 1], abs=0.02)
    assert runs[SPIN_LEFT, FRONT] * math.sin(0.625) == pytest.approx(1 - ROBOT.radius * (1 - math.sin(0.625)), abs=0.05)
    assert features.gains[0, [AHEAD, SPIN_LEFT]] == pytest.approx([0.3, 0], abs=0.01)


def test_a_walker_is_described_as_it_will_stand_after_the_action():
    simulation = simulate(room(regions=task(5, 5, 0, 9, 5)), walkers=1)
    prospect = stage_walker(simulation, 5.3, 6.7, 0, -0.4, 4, prospects_of).values[0, AHEAD]
    # 1.5 m to the left, and coming straight on at 0.4 m/s.
    assert prospect[walker_features.NEAREST :][:7] == pytest.approx([0, 0.8, 0.8, 0, -0.8, 0.64, 0], abs=0.03)
    assert not prospect[walker_features.NEAREST + walker_features.DETAILS : walker_features.COMPANY].any()
    near, closing, _ = prospect[walker_features.CROWD : walker_features.NEAREST].reshape(3, -1)
    assert (near[LEFT], closing[LEFT], near[FRONT]) == pytest.approx((0.55, 0.44, 0), abs=0.03)
    assert prospect[walker_features.FORECAST : walker_features.CROWD].reshape(3, -1)[1].argmax() == LEFT
    assert prospect[wall_features.TRAFFIC : wall_features.SURROUNDINGS].reshape(2, -1)[1].argmax() == LEFT


def test_floor_grows_stale_out_of_sight_and_is_forgotten_with_the_episode():
    def unseen():
        values = prospects_of(simulation.readings).values[0, AHEAD, wall_features.UNSEEN : wall_features.TRAFFIC]
        return values.reshape(3, -1)[2, [FRONT, BEHIND]]

    simulation = simulate(room(regions=task(5, 5, 0, 9, 5)))
    assert unseen() == pytest.approx([0, 1.5])
    for _ in range(5):  # half a turn
        step(simulation, SPIN_LEFT)
        behind = unseen()[1]
    assert behind == pytest.approx(1.5 * (1 - 0.7**2), abs=0.01)
    simulation.reset(0)
    step(simulation, NO_ACTION)
    assert unseen() == pytest.approx([0, 1.5])


def test_waiting_counts_until_the_robot_passes_its_best_place():
    wait, serials = Wait(1, 1.0), [1, 1, 1, 1, 1, 1, 1, 1, 2]
    remaining = [9.0, 8.7, 8.7, 9.0, 20.0, 19.7, 19.4, 19.4, 30.0]  # it backs off, plans a detour, and returns
    waited = [wait.update(np.array([serial]), np.array([m]))[0] for serial, m in zip(serials, remaining, strict=True)]
    assert waited == pytest.approx([0, 0, 1, 2, 3, 4, 3.68, 4.68, 0])


def test_returns_by_hand(monkeypatch):
    monkeypatch.setattr(experience, "DISCOUNT", 0.5)
    monkeypatch.setattr(experience, "TRACE", 0.5)
    costs = np.array([[[0, 0.2, 1]] * 4, [[1, 1, 3], [1, 1, 3], [0, 0, 0], [0, 0, 0]]])
    outcomes = np.array([[Outcome.RUNNING] * 4, [Outcome.COLLISION, Outcome.COLLISION, Outcome.GOAL, Outcome.TIMEOUT]])
    strayed = np.array([[False, True, False, False], [False] * 4])
    returns = experience.trace_returns(costs, outcomes, np.full((2, 4, 3), (0.2, 0.4, 2.0)), strayed)
    assert returns[1] == pytest.approx(np.array([[1, 1, 3], [1, 1, 3], [0, 0, 0], [0.1, 0.2, 1]]))
    assert returns[0] == pytest.approx(
        np.array([[0.3, 0.48, 2.25], [0.1, 0.36, 2], [0.05, 0.28, 1.5], [0.075, 0.32, 1.75]])
    )


def test_the_student_learns_chances_from_weighted_lessons():
    kinds = np.arange(4000) % 4
    features = np.zeros((4000, SIZE), np.float32)
    features[kinds < 2, :20] = features[kinds >= 2, 20:40] = 1
    returns = np.array([[1, 1, 3], [0, 0.5, 1], [0, 0, 0], [0, 0, 0]])[kinds]
    learner = CriticLearner(4000)
    learner.remember(experience.Samples(features, returns, np.where(kinds == 1, 3.0, 1.0)))
    for rate in (3e-3, 3e-4):
        learner.fit(60, rate)
    outputs = FastInference(NETWORK, 4, flat=learner.flat())(features[:4])[0]
    chances = 1 / (1 + np.exp(-outputs[[0, 2], :DELAY]))
    assert chances == pytest.approx(np.array([[0.25, 0.625], [0, 0]]), abs=0.03)
    assert outputs[[0, 2], DELAY] == pytest.approx([1.5, 0], abs=0.1)


def test_a_short_training_foresees_close_calls_in_other_worlds():
    parameters = train(4, 7, lambda *_: None)
    layouts = experience.training_layouts(range(21, 25))
    samples = experience.Collector(load_driver("quorum"), parameters, layouts, ROBOT, 9).collect()
    scared = FastInference(NETWORK, len(samples.weights), flat=parameters)(samples.features)[0][:, CLOSE_CALL]
    close = samples.returns[:, CLOSE_CALL] > 0.3
    assert (scared[close, None] > scared[~close]).mean() > 0.75  # chance gives 0.5


def test_the_bundled_critic_overrules_a_member_that_would_crash():
    ensemble = Ensemble("arbiter", [Fixed("headlong", AHEAD)])
    simulation = simulate(room(regions=task(2, 5, 0, 9, 5)), walkers=1)
    board(ensemble, simulation)
    verdict = stage_walker(simulation, 2.95, 5, -0.6, 0, 4, ensemble.decide)[0]
    assert verdict.argmax() != AHEAD and ensemble.critic.expected[0, AHEAD, Outcome.COLLISION] > 0.2


def test_without_walkers_the_arbiter_is_the_gate():
    gate, arbiter = evaluate([load_driver(f"{rule}:ppo,mapper") for rule in ("gate", "arbiter")], ["trap"], 6)
    assert np.array_equal(gate.episodes.last["x"], arbiter.episodes.last["x"])


def test_the_quorum_collides_far_less_than_its_gate_in_a_dense_crowd():
    quorum = load_driver("quorum")
    gate = Ensemble("gate", quorum.members, fit=quorum.fit)
    results = evaluate([quorum, gate], ["office"], 128, walkers=20, faults=("blind",))
    ours, theirs = (result.metrics["collision"].sum() for result in results)
    assert 1.5 * ours < theirs and results[0].metrics["success"].sum() > results[1].metrics["success"].sum()


def test_an_episode_is_the_same_in_a_batch_alone_and_live():
    layout, rules = load_map_sets(["office"], ROBOT.radius)[0].layouts[0], Rules(walkers=8, max_steps=40)
    packed, quorum = PackedWorlds([layout], rules), load_driver("quorum")
    together, alone = (drive(quorum, packed, ROBOT, np.arange(count), 0).last[0] for count in (5, 1))
    live = LiveDrive(layout, ROBOT, quorum, rules)
    while not live.outcome:
        live.step()
    assert together["x"] == alone["x"] == pytest.approx(live.simulation.pose()[0])


def test_the_rule_and_the_members_may_change_in_mid_episode():
    layout = Layout(room(regions=task(2, 5, 0, 8, 5)), ROBOT.radius)
    live = LiveDrive(layout, ROBOT, load_driver("vote:ppo,a2c"), Rules(walkers=3))
    live.step()
    live.set_mode("arbiter")
    live.step()
    live.set_members([*live.ensemble.members, load_driver("mapper")])
    while not live.outcome:
        live.step()
    assert live.outcome == Outcome.GOAL and live.ensemble.critic.prices.any()
