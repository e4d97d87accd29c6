import msgspec
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from core.errors import UserError
from core.task import Outcome
from robot.readings import NO_ACTION
from simulator.physics.walkers import RADIUS
from simulator.rules import Rules
from simulator.worlds.formats import load_map, native
from simulator.worlds.generators.families import generate
from simulator.worlds.people import CROWDS, Crowd, crowd_of, spelt
from tests.support import reference
from tests.support.builders import QUIET, SPIN_LEFT, room, simulate, step, task, walker_positions

HALL = room(30, 30, regions=task(15, 15, 0, 1, 1))


def history(world, seconds, count=1, **rules):
    """(moments, count, walkers) records, with the robot out of their way."""
    simulation, seen = simulate(world, count, **rules), []
    simulation.poses[:, :2] = -1e3
    for _ in range(round(seconds / QUIET.period)):
        step(simulation, NO_ACTION)
        seen.append(simulation.walkers.copy())
    return np.array(seen)


@pytest.mark.parametrize(("family", "people"), [("rooms", "realistic"), ("clutter", "slow"), ("corridors", "hurried")])
def test_walkers_clear_their_jams_and_touch_neither_walls_nor_each_other(family, people):
    world = generate(family, 2)
    seen = history(world, 120, walkers=8, people=people)[:, 0]
    places, radii = np.stack([seen["x"], seen["y"]], axis=2), seen["radius"][0]
    for now in places:
        assert (reference.clearance(world, now) >= np.minimum(radii, RADIUS) - 1e-4).all()
        assert (pdist(now) >= pdist(radii[:, None], lambda one, other: one[0] + other[0]) - 1e-6).all()
    strides = np.linalg.norm(np.diff(places, axis=0), axis=2)
    assert strides.max() <= CROWDS[people].fastest * QUIET.period + 1e-9
    assert (strides[120:].sum(axis=0) > 0.4 * 60 * seen["speed"][0]).all()


def test_the_realistic_mix_is_as_its_settings_say():
    seen = history(HALL, 30, 40, walkers=15)
    people, speeds = seen[0].ravel(), np.hypot(seen["vx"], seen["vy"])[4:]
    assert people["speed"].mean() == pytest.approx((0.5 + 1.3 + 2) / 3, abs=0.04)
    assert np.median(speeds) == pytest.approx(1.25, abs=0.15) and 1.8 < speeds.max() <= 2 + 1e-9
    assert 0.03 < (speeds < 0.05).mean() < 0.15
    shares = [people["has_trolley"].mean(), (people["leg_radius"] > 0).mean(), (people["courtesy"] == 0).mean()]
    assert shares == pytest.approx([0.05, 0.8, 0.1], abs=0.04)
    last = seen[-1]
    leaders, follows = np.take_along_axis(last, last["leader"], 1), last["leader"] != np.arange(15)
    assert follows.mean() == pytest.approx(0.23, abs=0.06)
    assert np.median(np.hypot(last["x"] - leaders["x"], last["y"] - leaders["y"])[follows]) < 1.2


def test_slow_discs_are_one_setting():
    seen = history(HALL, 10, 10, walkers=10, people="slow")
    assert set(seen["radius"].ravel()) == {0.22} and not (seen["leg_radius"].any() or seen["has_trolley"].any())
    assert seen["speed"].min() >= 0.3 and np.hypot(seen["vx"], seen["vy"]).max() <= 0.8 + 1e-9


def test_the_lidar_sees_legs_bodies_and_trolleys():
    simulation = simulate(room(regions=task(5, 5, 0, 1, 1)), walkers=18, people="bodies=0.3, trolleys=0.3")
    step(simulation, NO_ACTION)
    circles = simulation.walker_circles()
    kinds = {"body" if one[1, 2] == one[0, 2] else "legs" if one[1, 2] < 0.1 else "trolley" for one in circles}
    expected = reference.scan(room(circles=circles[:, 1:].reshape(-1, 3)), np.array([5, 5, 0]), QUIET.lidar)
    assert len(kinds) == 3 and (np.abs(simulation.readings.scan[0] - expected) > 0.002).sum() <= 2


def test_only_the_heedless_walk_into_a_standing_robot():
    hit = {}
    for share in (0, 1):
        simulation = simulate(room(6, 6), 200, walkers=6, task="explore", guard=False, people=f"heedless={share}")
        step(simulation, SPIN_LEFT, 40)
        hit[share] = simulation.outcomes == Outcome.COLLISION
    assert hit[0].sum() == 0 and 50 < hit[1].sum() < 200
    offsets = [walker_positions(simulation, i) - simulation.poses[i, :2] for i in range(200)]
    gaps = (np.linalg.norm(offsets, axis=2) - simulation.walkers["radius"] - QUIET.radius).min(axis=1)
    assert gaps[hit[1]] == pytest.approx(0, abs=1e-4) and gaps[~hit[1]].min() > 0


@pytest.mark.parametrize("typed", ["hurried, trolleys=0.2", " Trolleys = .2 ;HURRIED,"])
def test_people_are_read_as_they_are_typed(typed):
    assert crowd_of(typed) == msgspec.structs.replace(CROWDS["hurried"], trolleys=0.2)
    assert Rules(people=typed).people == spelt(crowd_of(typed)) == "hurried, trolleys=0.2"


@pytest.mark.parametrize(
    ("typed", "message"),
    [("huried", "Did you mean 'hurried'"), ("heedles=1", "Did you mean 'heedless'"), ("stops=-1", "stops"),
     ("typical=3", "must rise"), ("bodies=0.9,trolleys=0.2", "more than 1"), ("fastest=nan", "fastest")],
)  # fmt: skip
def test_impossible_people_are_refused_by_name(typed, message):
    with pytest.raises(UserError, match=message):
        crowd_of(typed)


def test_a_map_keeps_its_people_and_the_rules_may_replace_them(tmp_path):
    (path := tmp_path / "hall.toml").write_text("size = [9, 9]\nwalkers = 4\n[people]\nbodies = 0.95\n")
    path.write_text(native.to_text(load_map(path)))
    world = load_map(path)
    assert world.people == Crowd(bodies=0.95) and not simulate(world).walkers["leg_radius"].any()
    assert simulate(world, people="bodies=0, trolleys=0").walkers["leg_radius"].all()
