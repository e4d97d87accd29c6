import math

import numpy as np
import pytest

from core.errors import UserError
from core.task import Outcome
from robot.model import load_robot
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.recordings import load_recording
from tests.support.builders import QUIET, crossing, played, room, task, walker_positions


def among(*trails, robot=QUIET, **looks):
    """The robot stands at (10, 10), facing east."""
    layout = Layout(room(20, 20, regions=task(10, 10, 0, 19, 10)), robot.girth)
    simulation = Simulation(PackedWorlds([layout], Rules(guard=False), played(*trails, **looks)), robot, 1)
    simulation.reset(0)
    return simulation


def drive(simulation, seconds, speed=0.0):
    for _ in range(round(seconds / 0.1)):
        simulation.velocities[:] = speed, 0
        simulation.drive(0.1)
    return simulation.state[0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "frame;person;x;z;y;vx;vz;vy\n" + text.replace(" ", ";"),
        lambda text: "\n".join(reversed(text.replace(" ", ",").splitlines())),
    ],
)
def test_a_recording_tells_its_own_frame_rate_however_it_is_saved(tmp_path, saved):
    (path := tmp_path / "crowd.txt").write_text(saved(crossing(people=2, rate=15)), "utf-8", newline="")
    recording = load_recording(path)
    assert recording.people[["appears", "leaves"]].tolist() == [(0, 10), (0, 10)]
    assert recording.trails[[0, 1, -1]] == pytest.approx(np.array([(0, 0, 0), (0.4, 0.5, 0), (10, 12.5, 1)]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no trajectories"),
        ("1 1 0.5 0.5\n", "line 1 is not 8 numbers"),
        ("1 1 0 0 0 1 0 0\n2 1 nan 0 0 1 0 0\n", "line 2 is not 8 numbers"),
        ("1;1;0,5;0;0;1;0;0\n", "decimal points"),
        ("1 1 0 0 0 1 0 0\n1 1 2 0 0 1 0 0\n", "person 1 is in frame 1 twice"),
        ("1 1 0 0 0 0 0 0\n2 1 1 0 0 0 0 0\n", "length of a frame is unknown"),
    ],
)
def test_a_bad_recording_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "crowd.txt").write_text(text)
    with pytest.raises(UserError, match=f"crowd.txt.*{cause}"):
        load_recording(path)


def test_people_come_walk_and_go_and_nobody_appears_beside_the_robot():
    simulation = among([(0, 2, 2), (2, 4, 2)], [(1, 2, 5), (3, 2, 9), (5, 6, 9)], [(1, 11, 12), (9, 11, 18)])
    assert walker_positions(simulation) == pytest.approx(np.array([(2, 2)]))
    drive(simulation, 1.5)
    assert walker_positions(simulation) == pytest.approx(np.array([(3.5, 2), (2, 6)]))
    drive(simulation, 2.5)
    assert walker_positions(simulation) == pytest.approx(np.array([(4, 9)]))


def test_the_lidar_sees_two_legs_that_swing():
    simulation, apart = among([(0, 16, 10), (5, 11, 10)]), []
    for _ in range(13):
        drive(simulation, 0.1)
        _, right, left = simulation.walker_circles()[0]
        scan = simulation.readings.scan[0]
        assert scan.min() == pytest.approx(min(math.dist(leg[:2], (10, 10)) for leg in (right, left)) - 0.06, abs=0.004)
        assert scan[540] == pytest.approx(10)
        apart.append(right[0] - left[0])
    assert (min(apart), max(apart)) == pytest.approx((-0.4, 0.4), abs=0.02)


def test_results_say_who_hit_whom_and_how_near_the_robot_came():
    contact = QUIET.radius + 0.22
    passed = drive(among([(0, 5, 10.7), (10, 15, 10.7)]), 9)
    assert passed["least_gap"] == pytest.approx(0.7 - contact) and not passed["hit_walker"]
    assert passed["close_seconds"] == pytest.approx(2 * math.sqrt((contact + 0.5) ** 2 - 0.7**2), abs=0.1)
    was_hit = drive(among([(0, 5, 10), (10, 15, 10)]), 9, speed=0.2)
    assert (was_hit["outcome"], was_hit["ran_into"], was_hit["least_gap"]) == (Outcome.COLLISION, False, 0)
    ran = drive(among([(0, 14, 10), (20, 14, 10)]), 9, speed=0.5)
    assert ran["ran_into"] and ran["seconds"] == pytest.approx((4 - contact) / 0.5, abs=1e-3)


def test_jerk_sums_the_changes_of_acceleration():
    state = drive(among([(0, 1, 1), (9, 1, 2)], robot=load_robot("kobuki")), 3, speed=0.6)
    assert state["jerk"] == pytest.approx(0.6 + 0.6)
