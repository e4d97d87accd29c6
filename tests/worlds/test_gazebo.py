"""Gazebo worlds, and the BARN folder that is made of them."""

import json
import math

import numpy as np
import pytest

from core.errors import UserError
from experiments.barn import load_courses
from simulator.worlds.formats import load_map


def model(name, pose, shape, inner="0 0 0 0 0 0"):
    collision = f"<collision name='c'><pose>{inner}</pose><geometry>{shape}</geometry></collision>"
    return f"<model name='{name}'><pose>{pose}</pose><link name='link'>{collision}</link></model>"


def sdf(*parts):
    return f"<?xml version='1.0'?>\n<sdf version='1.6'><world name='default'>{''.join(parts)}</world></sdf>"


BOX, POST = "<box><size>2 1 1</size></box>", "<cylinder><radius>0.1</radius><length>1</length></cylinder>"
GROUND = model("ground", "0 0 0 0 0 0", "<plane/>")


def test_poses_compose_and_heights_decide(write):
    table, lamp = model("table", "8 0 0.7 0 0 0", "<box><size>1 1 0.05</size></box>"), model("lamp", "0 8 3 0 0 0", BOX)
    crate, post = model("crate", f"1 1 0.5 0 0 {math.pi / 2}", BOX, "2 0 0 0 0 0"), model("post", "4 4 0 0 0 0", POST)
    world = load_map(
        write("a.world", sdf(GROUND, crate, post, table, lamp, "<include><uri>model://sun</uri></include>"))
    )
    solid = [world.is_solid(*point) for point in ((1, 3.9), (1.4, 3), (1.6, 3), (1, 1))]
    assert (solid, world.circles.tolist(), len(world.low)) == ([True, True, False, False], [[4, 4, 0.1]], 1)
    assert world.bounds == pytest.approx((-4.5, -5.5, 13.5, 9.1)) and "included models (1)" in world.notes[0]


def test_a_saved_state_moves_and_scales_a_model(write):
    state = "<state><model name='post'><pose>2 3 0 0 0 0</pose><scale>2 2 1</scale></model></state>"
    assert load_map(write("a.sdf", sdf(model("post", "0 0 0 0 0 0", POST), state))).circles.tolist() == [[2, 3, 0.2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (sdf(GROUND, model("m", "0 0 0 0 0 0", "<mesh/>")), "only mesh shapes"),
        (sdf(model("crate", "0 0 0", BOX)), "the <pose> of crate needs 6 numbers"),
        (sdf(model("crate", "0 0 0 0 0 0", "<box><size>1 0 1</size></box>")), "above 0"),
        (sdf("<model>" * 30, "</model>" * 30), "nested"),
        ("<sdf><world>", "not valid XML"),
    ],
)
def test_a_bad_world_is_refused_by_its_cause(write, text, cause):
    with pytest.raises(UserError, match=cause):
        load_map(write("a.world", text))


def test_the_barn_benchmark_pools_the_test_worlds_that_are_there(cli, tmp_path):
    assert "path_files" in cli("benchmark", "barn", "dwa", "--data", tmp_path)[2]
    (tmp_path / "path_files").mkdir()
    for number in (0, 1, 6):
        posts = [model(f"p{i}", f"{x} {y} 0 0 0 0", POST) for i, (x, y) in enumerate([(-4.5, 0), (-2.3, 7), (0, 9.5)])]
        (tmp_path / f"world_{number}.world").write_text(sdf(*posts))
        np.save(tmp_path / f"path_files/path_{number}.npy", [[15.5, 0], [15.5, 20]])
    assert [course.optimal_time for course in load_courses(tmp_path)] == pytest.approx([5, 5])
    (row,) = json.loads(cli("benchmark", "barn", "mppi", "--data", tmp_path, "--runs", 2, "--json")[1])
    assert (row["worlds"], row["episodes"], row["score"], row["robot"]) == (2, 4, 0.5, "Jackal")
