import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import quorumnav  # noqa: F401
from core.errors import UserError
from robot.perception.observations import make_encoder
from robot.perception.observations.encoder import Observation
from tests.support.builders import AHEAD, QUIET, SPIN_LEFT, SPIN_RIGHT, room, simulate, step, task

NAVIGATE = "QuorumNav/Navigate-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Navigate", "Thesis", "Explore", "TrapGrid"])
def test_the_contract(name):
    env = gymnasium.make(
        f"QuorumNav/{name}-v0", render_mode="rgb_array", **({} if name == "TrapGrid" else {"map": "pillars"})
    )
    check_env(env.unwrapped)
    env.reset(seed=0)
    picture = env.render()
    assert picture.shape == (480, 640, 3) and len(np.unique(picture)) > 10


@pytest.mark.parametrize("name", ["Navigate", "Thesis", "Explore"])
def test_the_single_environment_is_a_row_of_the_vector_one(name):
    one, many = (
        gymnasium.make(f"QuorumNav/{name}-v0", map="office"),
        gymnasium.make_vec(f"QuorumNav/{name}-v0", 3, map="office"),
    )
    assert np.array_equal(one.reset(seed=4)[0], many.reset(seed=4)[0][0])
    for action in (3, 3, 2):
        single, batch = one.step(action), many.step(np.full(3, action))
        assert np.array_equal(single[0], batch[0][0]) and single[1] == batch[1][0]
        assert many.observation_space.contains(batch[0])


def rollout(env, seed, steps=60):
    rng = np.random.default_rng(0)
    return np.array([env.reset(seed=seed)[0], *(env.step(rng.integers(9, size=env.num_envs))[0] for _ in range(steps))])


def test_a_seed_gives_the_same_episodes_whatever_ran_before_and_with_any_threads():
    env = gymnasium.make_vec(NAVIGATE, 7, map="maze:1", guard=False, walkers=2)
    first, other = rollout(env, 1), rollout(env, 2)
    assert np.array_equal(first, rollout(env, 1)) and not np.array_equal(first, other)
    assert np.array_equal(
        first, rollout(gymnasium.make_vec(NAVIGATE, 7, map="maze:1", guard=False, walkers=2, threads=3), 1)
    )


def test_a_finished_robot_restarts_on_its_next_step():
    env = gymnasium.make_vec(NAVIGATE, 2, map="open_room", max_steps=2)
    env.reset(seed=0)
    results = [env.step(np.zeros(2, int)) for _ in range(5)]
    assert [result[3][0] for result in results] == [False, True, False, False, True]
    assert not any(result[2].any() for result in results)
    assert results[2][1].tolist() == [0, 0]


def test_misuse_is_named():
    with pytest.raises(UserError, match="Did you mean 'walkers'"):
        gymnasium.make(NAVIGATE, map="office", walker=3)
    env = gymnasium.make_vec(NAVIGATE, 2, map="office")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(2, int))
    env.reset()
    for actions in ([0, 9], [-1, 0], [0.5, 1], [0]):
        with pytest.raises(UserError):
            env.step(np.array(actions))


def test_the_pooled_observation_by_hand():
    simulation, settings = simulate(room(regions=task(6, 5, 0, 6, 7))), Observation()
    encoder = make_encoder(settings, QUIET, 1)
    first = encoder.encode(simulation.readings)[0].copy()
    assert first[[29, 30]] == pytest.approx(1 / np.sqrt(4) - 0.75, abs=1e-4)
    assert first[60:63] == pytest.approx([1, 0, 0.5], abs=1e-6)
    assert not first[63:].any()
    for _ in range(5):
        step(simulation, AHEAD)
        later = encoder.encode(simulation.readings)[0]
    ahead, behind = later[82 + 12], later[82 + 12 + 6]  # the probes at 1.5 m
    assert (later[63 + AHEAD], ahead) == (1, 0) and behind > 0.2
    assert not encoder.encode(simulation.reset(0))[0, 81:].any()


def test_a_turn_on_the_spot_cannot_be_undone_at_once():
    simulation, encoder = simulate(room(regions=task(5, 5, 0, 1, 1))), make_encoder(Observation(), QUIET, 1)
    step(simulation, SPIN_LEFT)
    encoder.encode(simulation.readings)
    assert np.flatnonzero(~encoder.allowed[0]).tolist() == [SPIN_RIGHT]


def test_the_thesis_observation_by_hand():
    simulation, encoder = (
        simulate(room(regions=task(5, 5, 0, 9, 5.01))),
        make_encoder(Observation(kind="thesis"), QUIET, 1),
    )
    encoder.encode(simulation.readings)
    step(simulation, AHEAD)
    observation = encoder.encode(simulation.readings)[0]
    assert observation[540:4324:1081] * 20 == pytest.approx([5, 5, 5, 4.7], abs=1e-4)
    assert np.flatnonzero(observation[4324:]).tolist() == [64]


NAVIGATE, MAPS = "QuorumNav/Navigate-v0", ["open_room", "pillars", "trap"]


def test_the_seed_draws_the_map():
    env = gymnasium.make(NAVIGATE, map=MAPS).unwrapped
    drawn = [(env.reset(seed=seed), env.simulation.layout().world.name)[1] for seed in range(50)]
    assert min(map(drawn.count, MAPS)) > 8


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("vector", [False, True])
def test_a_copy_carries_on_as_the_original_does(clone, vector):
    settings = {"map": MAPS, "preset": "hard", "walkers": 3, "max_steps": 25}
    env = gymnasium.make_vec(NAVIGATE, 3, **settings) if vector else gymnasium.make(NAVIGATE, **settings)
    action = np.full(3, 4) if vector else 4
    env.reset(seed=1)
    env.step(action)
    futures = [[one.step(action)[:4] for _ in range(24)] for one in (clone(env), env)]
    assert data_equivalence(*futures, exact=True) and np.any([step[2] | step[3] for step in futures[0]])


def test_a_reset_mask_leaves_the_other_robots_as_they_were():
    envs, twins = (gymnasium.make_vec(NAVIGATE, 2, map=MAPS, preset="hard", walkers=3) for _ in range(2))
    for one in (envs, twins):
        one.reset(seed=3)
        before = one.step(np.array([4, 4]))[0]
    after = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    assert np.array_equal(after[1], before[1]) and not np.array_equal(after[0], before[0])
    assert np.array_equal(envs.step(np.array([4, 4]))[0][1], twins.step(np.array([4, 4]))[0][1])


def test_a_list_of_seeds_gives_each_robot_a_single_environments_episode():
    together = gymnasium.make_vec(NAVIGATE, 2, map=MAPS).reset(seed=[7, 11])[0]
    assert np.array_equal(together, [gymnasium.make(NAVIGATE, map=MAPS).reset(seed=seed)[0] for seed in (7, 11)])


def test_a_start_and_a_goal_are_honoured_and_other_options_refused():
    env = gymnasium.make(NAVIGATE, map=room())
    env.reset(options={"start": (1, 5, 0), "goal": (2, 5, 0.2)})
    assert [env.step(4)[2] for _ in range(3)] == [False, False, True]
    for options, words in (({"gaol": (1, 1)}, "Did you mean 'goal'"), ({"start": (-1, 5)}, "outside the map")):
        with pytest.raises(ValueError, match=words):
            env.reset(options=options)


def test_max_episode_steps_may_exceed_the_usual_limit():
    env = gymnasium.make(NAVIGATE, map="open_room", max_episode_steps=1500)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(1500)].index(True) == 1499


def test_masks_work_as_other_libraries_ask_for_them():
    from sb3_contrib import MaskablePPO

    env = gymnasium.make(NAVIGATE, map=room())
    _, info = env.reset(options={"start": (9.7, 5, 0), "goal": (2, 5)})
    assert not info["action_mask"][4]
    assert all(info["action_mask"][env.action_space.sample(info["action_mask"])] for _ in range(20))
    model = MaskablePPO("MlpPolicy", env, n_steps=64, seed=0).learn(64)
    assert model.rollout_buffer.action_masks.shape[-1] == 9
