"""Robot files of version 2, and making one from Nav2's parameters."""

import json

import msgspec
import numpy as np
import pytest

from core.errors import UserError
from core.settings import to_toml
from robot.model import BUNDLED_ROBOTS, load_robot
from robot.nav2 import import_nav2

LIDAR = "[lidar]\nbeams = 360\nfield_of_view = 360\nmax_range = 8\n"
DRIVE = "[drive]\nspeed = [-0.2, 1]\nturn_rate = 2\nacceleration = 1\nturn_acceleration = 3\n"
NAV2 = """
controller_server:
  ros__parameters:
    controller_frequency: 15.0
    FollowPath: {vx_max: 0.8, vx_min: -0.1}
local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.22
      footprint: "[ [0.3, 0.2], [0.3, -0.2], [-0.1, -0.2], [-0.1, 0.2] ]"
velocity_smoother:
  ros__parameters:
    max_velocity: [1.0, 0.0, 1.5]
    max_accel: [2.0, 0.0, 3.0]
    max_decel: [-1.2, 0.0, -3.0]
"""


@pytest.mark.parametrize("name", BUNDLED_ROBOTS)
def test_a_robot_reads_back_as_it_was_written(write, name):
    robot = load_robot(name)
    assert load_robot(write("again.toml", to_toml(robot))) == robot
    assert robot.version == (1 if name.startswith("turtlebot2") else 2)


def test_spread_actions_stop_reverse_and_keep_each_wheel_within_its_limit():
    speeds, turn_rates = np.array(load_robot("burger").actions).T
    assert (np.abs(speeds) + np.abs(turn_rates) * 0.08).max() == pytest.approx(0.22, abs=1e-4)
    assert (0, 0) in load_robot("burger").actions and speeds.min() < 0


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("", "radius of at least"),
        ("radius = 0.3\nfootprint = [[0.1, 0], [-0.1, 0.1], [-0.1, -0.1]]", "not both"),
        ("footprint = [[1, 1], [-1, -1], [1, -1], [-1, 1]]", "crosses itself"),
        ("footprint = [[1, 1], [2, 1], [2, 2]]", "must contain"),
        ("radius = 0.3\nactions = [[0, 1], [1.5, 0]]", "beyond the limits"),
        ("radius = 0.3\nversion = 3", "newer"),
    ],
)
def test_a_bad_robot_is_refused_by_its_cause(write, top, cause):
    with pytest.raises(UserError, match=cause):
        load_robot(write("robot.toml", f"{top}\ncontrol_rate = 10\n{DRIVE}{LIDAR}"))


def test_import_takes_the_strictest_limits_and_says_what_it_assumed(cli, write, tmp_path):
    status, out, _ = cli("robot", "import", write("params.yaml", NAV2), "--out", tmp_path / "mine.toml")
    robot = load_robot(tmp_path / "mine.toml")
    assert (status, robot.control_rate, robot.footprint[2]) == (0, 15, (-0.1, -0.2))
    assert msgspec.structs.astuple(robot.drive)[:4] == ((-0.1, 0.8), 1.5, 1.2, 3)
    assert "latency" in out and "lidar" in out and "not given" not in out
    assert "already exists" in cli("robot", "import", tmp_path / "params.yaml", "--out", tmp_path / "mine.toml")[2]
    robot, assumed = import_nav2(
        write(
            "bare.yaml",
            NAV2.replace('"[ [0.3, 0.2], [0.3, -0.2], [-0.1, -0.2], [-0.1, 0.2] ]"', '"[]"').partition("velocity_s")[0],
        )
    )
    assert robot.radius == 0.22 and "The acceleration is not given. Assumed 2.5 m/s²." in assumed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image: map.pgm", "not Nav2's"),
        (NAV2.replace("15.0", "fast"), "controller_frequency"),
        (NAV2.partition("local_")[0], "no costmap"),
    ],
)
def test_bad_parameters_are_refused_by_their_cause(write, text, cause):
    with pytest.raises(UserError, match=cause):
        import_nav2(write("params.yaml", text))


def test_info(cli):
    facts = json.loads(cli("robot", "info", "jackal", "--json")[1])
    assert facts["stopping_distance_m"] == pytest.approx(2 * (0.1 + 0.06) + 2**2 / (2 * 4))
    assert facts["narrowest_door_m"] == pytest.approx(0.416 + 2 * (0.025 + 0.02))
