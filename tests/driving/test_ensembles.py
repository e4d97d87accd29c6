import numpy as np
import pytest

from agents.classical import CLASSICAL
from core.errors import UserError
from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble, Fit, Sabotage
from ensemble.gate import Trust
from ensemble.rules import RULES, Poll
from ensemble.saving import save_ensemble
from experiments.evaluation import evaluate
from experiments.selection import select, validation_trial
from simulator.episodes import board
from tests.support.builders import STORED_AGENT, Fixed, room, simulate, task

BALLOTS = np.array([[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.01, 0.44, 0.55]])


def winners(rule, ballots=BALLOTS, count=1, merits=(0, 0, 0), weights=(1 / 3,) * 3):
    uniforms = (np.arange(count) + 0.5) / count
    return RULES[rule](
        Poll(np.repeat(np.array(ballots)[:, None], count, 1), uniforms, np.array(merits), np.array(weights)[:, None])
    ).argmax(axis=1)


def test_the_rules_by_hand():
    assert [winners(rule)[0] for rule in ("vote", "chair", "probability", "rank", "product")] == [0, 0, 1, 0, 1]
    assert winners("rank", [[0.9, 0.06, 0.04], [0.1, 0.5, 0.4], [0.2, 0.3, 0.5]])[0] == 1  # ranks 5, 7 and 6
    assert winners("weighted", weights=(0.05, 0.05, 0.9))[0] == 2
    assert np.bincount(winners("random", count=30)).tolist() == [20, 0, 10]


def test_the_arbiter_by_hand():
    poll = Poll(np.array([[[0.79, 0.19, 0.0, 0.02]]]), np.zeros(1), np.zeros(1), np.ones((1, 1)))
    verdict = RULES["arbiter"](poll._replace(prices=np.array([[5000 + np.log(8), 5000, 0, 5000]])))
    assert verdict[0] == pytest.approx(np.array([0.1, 0.2, 0, 0.03]) / 0.33, abs=1e-3)


def test_ties():
    split = np.eye(3) * 0.7 + 0.1
    assert np.bincount(winners("vote", split, 30)).tolist() == [10, 10, 10]
    assert winners("chair", split, merits=(0.1, 0.9, 0.5))[0] == 1
    assert winners("chair", split)[0] == 0
    assert set(winners("vote", split[[0, 0, 1, 1, 2]], 30)) == {0, 1}


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_gives_probabilities_and_follows_a_unanimous_choice(rule):
    rng = np.random.default_rng(0)
    for members in (1, 2, 7):
        ballots = rng.dirichlet(np.ones(9), (members, 50))
        ballots[:, :, 3] += 1
        result = RULES[rule](Poll(ballots / 2, rng.random(50), rng.random(members), np.full((members, 1), 1 / members)))
        assert result.sum(axis=1) == pytest.approx(1) and (result >= 0).all() and (result.argmax(axis=1) == 3).all()


def decide(ensemble, pose=(5, 5, 0), times=1):
    simulation = simulate(room(regions=task(*pose, 1, 1)), 40)
    board(ensemble, simulation)
    for _ in range(times):
        verdict = ensemble.decide(simulation.readings)
        simulation.step(np.full(40, -1))
    return verdict.argmax(axis=1)


@pytest.mark.parametrize("rule", RULES)
def test_no_vote_goes_to_a_forbidden_action(rule):
    assert set(decide(Ensemble(rule, [Fixed("a", 4, 8), Fixed("b", 4, 8)]), (9.7, 5, 0))) == {8}


def test_sabotage():
    ensemble = Ensemble("vote", [Fixed("a", 4), Fixed("b", 4), Fixed("c", 4)])
    ensemble.sabotage = Sabotage(1, "random")
    assert set(decide(ensemble)) == {4} and len(set(ensemble.ballots[1].argmax(axis=1))) > 5
    ensemble.sabotage = Sabotage(0, "adversarial")
    assert set(decide(ensemble)) == {4} and not ensemble.ballots[0, :, 4].any()


def test_the_gate_trusts_by_situation():
    members, near_walls = [Fixed("a", 0), Fixed("b", 8)], Trust(situation=(-1, 0, 0, 9, 0, 0))
    ensemble = Ensemble("gate", members, fit=Fit({"b": near_walls}))
    assert (decide(ensemble)[0], decide(ensemble, (9.7, 5, 0))[0]) == (0, 8)


def test_names(tmp_path):
    assert [member.name for member in load_driver("Vote: ppo, DWA").members] == ["ppo", "dwa"]
    for name, words in (
        ("vot:ppo,a2c", "Did you mean 'vote'"),
        ("vote:ppo,ackt", "Did you mean 'acktr'"),
        ("vote:", "no members"),
        (f"vote:{STORED_AGENT},thesis-ppo", "small' .9 actions.*'thesis-ppo' .7 actions"),
    ):
        with pytest.raises(UserError, match=words):
            load_driver(name)
    (tmp_path / "loop.toml").write_text('rule = "vote"\nmembers = [{ driver = "./loop.toml" }]')
    with pytest.raises(UserError, match="nested"):
        load_driver(tmp_path / "loop.toml")


def test_selection_drops_a_useless_member_and_its_result_is_saved_whole(tmp_path):
    candidates = [Fixed("spinner", 0), load_driver("dwa"), load_driver("mapper")]
    found = select(candidates, validation_trial(candidates, ["trap", "office"], 12), size=2, generations=1)
    assert found.ensemble.members[0].name == "mapper" and found.merits["spinner"] == 0
    assert found.merits[found.ensemble.name] > 0.9
    chosen = Ensemble("gate", candidates[1:], fit=found.ensemble.fit)
    save_ensemble(chosen, tmp_path / "best.toml")
    first, again = evaluate([chosen, load_driver(tmp_path / "best.toml")], ["office"], 4)
    assert np.array_equal(first.episodes.last["x"], again.episodes.last["x"])


def test_selection_lets_a_lone_good_driver_lead():
    candidates = [Fixed("left", 0), Fixed("also left", 0), load_driver("dwa")]
    found = select(candidates, validation_trial(candidates, ["open_room"], 4), size=3, generations=0)
    assert found.merits["led by dwa"] > 0.9 and found.merits["led by left"] == 0
    assert found.ensemble.weights[:, 0] == pytest.approx([4 / 6, 1 / 6, 1 / 6], abs=1e-3)
    assert sum(name.endswith("sabotaged") for name in found.merits) == 3


def test_the_quorum_survives_the_sabotage_of_its_leader():
    quorum = load_driver("quorum")
    quorum.sabotage = Sabotage(int(quorum.weights.argmax()), "adversarial")
    assert evaluate([quorum], ["office"], 20)[0].metrics["success"].all()


@pytest.mark.parametrize("robot", ["turtlebot2", "burger"])
@pytest.mark.parametrize(
    ("name", "place"), [("dwa", "pillars"), ("bug", "trap"), ("mapper", "labyrinth"), ("planner", "labyrinth")]
)
def test_classical_drivers_arrive_even_without_the_guard(name, place, robot):
    (result,) = evaluate([CLASSICAL[name]()], [place], 20, robot=robot, guard=False)
    assert result.metrics["success"].mean() >= 0.85 and not result.metrics["collision"].any()


def test_the_planner_is_the_ceiling():
    planner, mapper = evaluate([load_driver("planner"), load_driver("mapper")], ["labyrinth"], 30)
    assert planner.metrics["spl"].mean() > max(mapper.metrics["spl"].mean(), 0.88)


@pytest.mark.parametrize("name", ["frontier", "explorer-ppo", "explorers"])
def test_explorers_cover_a_flat(name):
    (result,) = evaluate([load_driver(name)], ["apartment"], 4, task="explore")
    assert result.metrics["coverage"].min() > 0.95
    with pytest.raises(UserError, match="explores"):
        evaluate([load_driver(name)], ["apartment"], 1)
