"""Recordings, and live robots on loopback."""

import json
import math
import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from deploy.ros import dds_types as types
from deploy.ros.frames import Frames
from deploy.ros.link import Link
from deploy.ros.live import Live
from deploy.ros.session import Session
from ensemble.catalogue import load_driver
from robot.model import load_robot
from simulator.worlds.formats import load_map
from tests.support import reference
from tests.support.builders import room
from tests.support.ros_robot import MASTER, driven, network

STORE, WORLD = get_typestore(Stores.LATEST), room(6, 4, boxes=[(4, 2.5, 5, 3.5)])
ANGLES, TURNED = np.radians(np.arange(360)), (0, 0, math.sqrt(0.5), math.sqrt(0.5))


def link(parent, child, x, turn, stamp=0):
    transform = types.Transform(types.Vector3(x, 0, 0), types.Quaternion(*turn))
    return types.TFMessage([types.TransformStamped(types.header(parent, stamp), child, transform)])


def messages(count=30):
    """(topic, message, stamp) of a robot that goes east from (1, 1), with its scanner turned 90°."""
    yield "/tf_static", link("base_link", "laser", 0.1, TURNED), 1
    for tick in range(count):
        lidar = SimpleNamespace(pose=(0.1, 0, math.pi / 2), angles=ANGLES, min_range=0, max_range=9)
        stamp, still = 1 + tick / 10, types.Twist(types.Vector3(0, 0, 0), types.Vector3(0, 0, 0))
        pose = types.Pose(types.Point(1 + tick / 20, 1, 0), types.Quaternion(0, 0, 0, 1))
        both = types.PoseWithCovariance(pose, [0.0] * 36), types.TwistWithCovariance(still, [0.0] * 36)
        yield "/odom", types.Odometry(types.header("odom", stamp), "base_link", *both), stamp
        ranges = reference.scan(WORLD, (1 + tick / 20, 1, 0), lidar).tolist()
        scan = types.LaserScan(types.header("laser", stamp), 0, ANGLES[-1], ANGLES[1], 0, 0, 0.1, 8, ranges, [])
        yield "/scan", scan, stamp


def record(path, without=""):
    """`path`'s name gives the format."""
    plugin = rosbag2.StoragePlugin.MCAP if path.name == "mcap" else rosbag2.StoragePlugin.SQLITE3
    is_old, connections = path.suffix == ".bag", {}
    with rosbag1.Writer(path) if is_old else rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:
        for topic, message, stamp in messages():
            kind = message.__idl_typename__.replace("::dds_", "").replace("::", "/").rstrip("_")
            if topic == without or (is_old and topic == "/tf_static"):
                continue
            if topic not in connections:
                store = get_typestore(Stores.ROS1_NOETIC) if is_old else STORE
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            raw = message.serialize()
            writer.write(connections[topic], round(stamp * 1e9), STORE.cdr_to_ros1(raw, kind) if is_old else raw)
    return path


@pytest.mark.parametrize("name", ["sqlite", "mcap"])
def test_a_recording_gives_its_mount_and_a_map_of_its_room(cli, tmp_path, name):
    status, out, _ = cli("replay", record(tmp_path / name), "--json", "--save-map", tmp_path / "seen.yaml")
    report, world = json.loads(out), load_map(tmp_path / "seen.yaml")
    assert (status, report["scans"], report["driving"], report["goal"]) == (0, 30, 1, [2.45, 1])
    assert report["mount"] == pytest.approx([0.1, 0, 90]) and report["scanner"]["rate"] == pytest.approx(10)
    assert world.bounds == pytest.approx((0, 0, 6, 4), abs=0.45)
    assert world.is_solid(4.5, 3) and not world.is_solid(3, 1)


def test_a_damaged_recording_and_one_without_a_scan_get_one_line(cli, tmp_path):
    whole = [
        record(tmp_path / "old.bag"),
        *record(tmp_path / "mcap").glob("*.mcap"),
        *record(tmp_path / "db").glob("*3"),
    ]
    for path in whole:
        assert cli("replay", path)[0] == 0
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for path, cause in {**dict.fromkeys(whole, "cut short"), record(tmp_path / "x", "/scan"): "no laser scan"}.items():
        status, _, error = cli("replay", path)
        assert status == 2 and cause in error and error.count("\n") == 1


@pytest.mark.parametrize(("name", "scans"), [("neato_ros1.bag", 196), ("neato_ros2", 181)])
def test_it_would_drive_on_real_recordings_of_a_cheap_scanner(cli, data, name, scans):
    report = json.loads(cli("replay", data / "bags" / name, "--json")[1])
    assert (report["scans"], report["scan_topic"]) == (scans, "/scan") and report["driving"] > 0.8


def test_the_dds_types_read_and_write_the_bytes_of_real_ros_2(data):
    seen = set()
    with AnyReader([data / "bags/neato_ros2"], default_typestore=STORE) as reader:
        for connection, _, raw in reader.messages():
            if kind := getattr(types, connection.msgtype.rpartition("/")[2], None):
                again = kind.deserialize(raw).serialize()
                clean = bytes(STORE.serialize_cdr(reader.deserialize(raw, connection.msgtype), connection.msgtype))
                assert again[: len(clean)] == clean  # the recorder leaves rubbish in the padding, and only there
                assert all(ours in (theirs, 0) for ours, theirs in zip(again[4:], raw[4:], strict=False))
                seen.add(kind.__name__)
    assert seen == {"LaserScan", "Odometry", "TFMessage", "Twist"}


def test_frames_compose_by_hand():
    frames = Frames()
    for one in (link("a", "b", 1, TURNED), link("/b", "c", 2, (1, 0, 0, 0)), link("a", "d", -1, (0, 0, 0, 1))):
        frames.add(one)
    pose, is_upside_down = frames.find("c", "d")
    assert pose == pytest.approx((2, 2, math.pi / 2)) and is_upside_down and frames.find("c", "x") is None


class Script(Link):
    """Gives the messages one by one, and then fails."""

    def __init__(self):
        self.sent, self._messages = [], messages(8)

    def receive(self):
        topic, message, _ = next(self._messages)
        return [({"/scan": "scan", "/odom": "odometry"}.get(topic, "transforms"), message)]

    def command(self, linear, angular, frame, stamp):
        self.sent.append(linear)

    def report(self, *_):
        self.has_reported = True

    def close(self):
        self.sent.append("closed")


@pytest.mark.parametrize(("goal", "may_move"), [([(5, 1)], True), ([(5, 1)], False), (None, True)])
def test_an_error_publishes_a_stop_and_nothing_moves_unasked(goal, may_move):
    session, script = Session(load_driver("ppo"), load_robot("kobuki")), Script()
    session.go_to(goal)
    with pytest.raises(StopIteration):
        Live(session, script, may_move).run(lambda live: True)
    assert script.has_reported and script.sent[-2:] == [0] * may_move + ["closed"]
    assert any(script.sent[:-1]) == bool(goal and may_move)


def one_errand(version, folder):
    with driven(version, folder, "--max-speed", 1, stamped=version == 2) as (robot, process):
        assert not robot.commands and robot.reaches(-1, -2.6, 1), robot.status
        robot.seconds_to_stop()
        robot.set_off()
        process.send_signal(signal.SIGINT)
        robot.run(15, lambda: process.poll() is not None)
        robot.run(0.5, lambda: False)  # its last commands may still be on their way
        return robot.has_touched, max(command[1] for command in robot.commands) <= 1, robot.commands[-1][1:]


@pytest.mark.parametrize("version", [1, 2])
def test_it_drives_the_stand_in_from_another_process_and_stops_it(tmp_path, version):
    if version == 1 and not MASTER.exists():
        pytest.skip("ROS 1 is not installed; Debian has python3-rosmaster, python3-rospy and the messages")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:  # rospy cannot be unloaded
        assert pool.submit(one_errand, version, tmp_path).result() == (False, True, (0, 0))


def test_the_window_plays_a_recording_and_opens_its_map(user, tmp_path):
    user.drop(record(tmp_path / "mcap"))
    user.until(lambda: not user.app.replay.playing)
    assert user.app.shell.tab == "Replay" and user.app.replay.seconds == pytest.approx(2.9)
    user.click("Save its map")
    user.settle()
    assert user.app.shell.tab == "Watch" and user.app.scene.drive.layout.world.name == "mcap"


def test_the_window_watches_then_drives_and_stops_a_live_robot(user, tmp_path):
    from tests.support.ros_robot import RosRobot

    def until(condition):
        assert robot.run(120, lambda: robot.run(0.05) or user.frames() or condition()), robot.status

    user.pick("Robot", "jackal")
    user.settle()
    with network(2, tmp_path):
        robot, screen = RosRobot(2), user.app.robot
        user.press("8", "Enter")
        until(lambda: screen.moment)
        user.frames(2)
        user.drag(*[user.pixel(screen.stage, 1, -2)] * 2)
        until(lambda: robot.status == "watching")
        assert not robot.commands
        user.click("Drive")
        user.drag(*[user.pixel(screen.stage, 1, -2)] * 2)
        until(lambda: robot.commands and robot.commands[-1][1] > 0.2)
        user.click("Stop")
        until(lambda: robot.status == "there is no goal" and robot.commands[-1][1:] == (0, 0))
        assert max(command[1] for command in robot.commands) <= 0.3
        user.click("Disconnect")
        user.settle()
