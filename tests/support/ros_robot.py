"""The MuJoCo stand-in as a ROS robot in real time, with `quorumnav drive` in another process. All is on loopback."""

import cmath
import math
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from benchmarks import stand_in
from deploy.ros.ros1 import load_ros

MASTER = Path("/usr/bin/rosmaster")
LOOPBACK = """<CycloneDDS><Domain id="any"><General>
<Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces><AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>
</Domain></CycloneDDS>"""
FENCE = [(5 * math.cos(turn), 5 * math.sin(turn), 0.3) for turn in np.arange(48) / 48 * math.tau]
POSTS = np.array([*FENCE, (0, 0.1, 0.3), (1.5, 1.2, 0.1), (-1.3, -1.4, 0.15), (-1.4, 1.3, 0.05), (1.3, -1.5, 0.2)])


@contextmanager
def running(*command, **options):
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def network(version, folder):
    """An environment that keeps either ROS on loopback, with a master of its own for ROS 1."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    settings = {
        "CYCLONEDDS_URI": LOOPBACK, "ROS_DOMAIN_ID": str(40 + os.getpid() % 60), "ROS_HOME": str(folder),
        "ROS_MASTER_URI": f"http://127.0.0.1:{port}", "ROS_IP": "127.0.0.1", "ROS_HOSTNAME": "127.0.0.1",
    }  # fmt: skip
    with mock.patch.dict(os.environ, settings), ExitStack() as stack:
        if version == 1:
            master = stack.enter_context(running(MASTER, "--core", "-p", port, env=os.environ | {"PYTHONPATH": ""}))
            while not load_ros().rosgraph.is_master_online():
                assert master.poll() is None
                time.sleep(0.1)
        yield


def dds_ends(stamped):
    from deploy.ros import dds_types as types
    from deploy.ros import ros2

    node = ros2.Node()
    commands = node.reader("/cmd_vel", types.TwistStamped if stamped else types.Twist, ros2.RECENT)
    statuses = node.reader("/quorumnav/status", types.String, ros2.RELIABLE)
    return SimpleNamespace(
        types=types,
        header=types.header,
        scan=node.writer("/scan", types.LaserScan, ros2.LATEST).write,
        odometry=node.writer("/odom", types.Odometry).write,
        transforms=node.writer("/tf", types.TFMessage).write,
        fixed=node.writer("/tf_static", types.TFMessage, ros2.LATCHED).write,
        goal=node.writer("/goal_pose", types.PoseStamped).write,
        heard=lambda: [*ros2.taken(commands), *ros2.taken(statuses)],
    )


def rospy_ends(stamped):
    ros, inbox = load_ros(), []
    types = SimpleNamespace(**(vars(ros.geometry) | vars(ros.nav) | vars(ros.sensor) | vars(ros.tf2)))
    ros.rospy.init_node("stand_in", argv=[], disable_signals=True, disable_rosout=True)
    ros.rospy.Subscriber("/cmd_vel", types.TwistStamped if stamped else types.Twist, inbox.append, tcp_nodelay=True)
    ros.rospy.Subscriber("/quorumnav/status", ros.std.String, inbox.append)

    def writer(name, kind, latch=False):
        return ros.rospy.Publisher(name, kind, queue_size=2, latch=latch).publish

    return SimpleNamespace(
        types=types,
        header=lambda frame, stamp: ros.std.Header(0, ros.rospy.Time.from_sec(stamp), frame),
        scan=writer("/scan", types.LaserScan),
        odometry=writer("/odom", types.Odometry),
        transforms=writer("/tf", types.TFMessage),
        fixed=writer("/tf_static", types.TFMessage, latch=True),
        goal=writer("/move_base_simple/goal", types.PoseStamped),
        heard=lambda: [inbox.pop(0) for _ in range(len(inbox))],
    )


class RosRobot:
    """It has no time-out of its own. `commands` are (when heard, speed, turn rate)."""

    def __init__(self, version, stamped=False):
        self.ends, self.jackal = (rospy_ends, dds_ends)[version - 1](stamped), stand_in.Jackal(POSTS, (-3, 0, 0), 0)
        self.commands, self.status, self.has_touched, self.scans, self.scanned_at = [], "", False, True, 0.0
        self.ends.fixed(self._link("base_link", "laser", complex(stand_in.LIDAR_AT[0]), 0))

    def _turn(self, heading):
        return self.ends.types.Quaternion(0, 0, math.sin(heading / 2), math.cos(heading / 2))

    def _pose(self, x, y, heading):
        return self.ends.types.Pose(self.ends.types.Point(x, y, 0), self._turn(heading))

    def _link(self, parent, child, shift, heading):
        types, header = self.ends.types, self.ends.header(parent, self.jackal.data.time)
        transform = types.Transform(types.Vector3(shift.real, shift.imag, 0), self._turn(heading))
        return types.TFMessage([types.TransformStamped(header, child, transform)])

    def _publish(self):
        ends, types, odometry = self.ends, self.ends.types, self.jackal.odometry()
        shift, turn = self.jackal.localisation()
        ends.transforms(self._link("map", "odom", shift, cmath.phase(turn)))
        twist = types.Twist(types.Vector3(odometry.speed, 0, 0), types.Vector3(0, 0, odometry.turn_rate))
        pose = types.PoseWithCovariance(self._pose(*odometry[:3]), [0.0] * 36)
        header = ends.header("odom", odometry.stamp)
        ends.odometry(types.Odometry(header, "base_link", pose, types.TwistWithCovariance(twist, [0.0] * 36)))
        if self.scans:
            ranges, first, step, *limits, stamp = self.jackal.scan()
            header, self.scanned_at = ends.header("laser", stamp), time.monotonic()
            ends.scan(types.LaserScan(header, first, -first, step, 0, 0, *limits, ranges.tolist(), []))

    def run(self, seconds, until=lambda: False):
        """Returns whether `until` came true in that time."""
        began, tick = time.monotonic(), 0
        while time.monotonic() - began < seconds and not until():
            if tick % 5 == 0:
                self._publish()
            for message in self.ends.heard():
                if hasattr(message, "data"):
                    self.status = message.data
                    continue
                twist = getattr(message, "twist", message)
                self.commands.append((time.monotonic(), twist.linear.x, twist.angular.z))
                self.jackal.command(*self.commands[-1][1:])
            self.has_touched |= self.jackal.advance(5)
            tick += 1
            time.sleep(max(began + tick * 5 * stand_in.TIME_STEP - time.monotonic(), 0))
        return until()

    def send_to(self, x, y, heading):
        self.ends.goal(self.ends.types.PoseStamped(self.ends.header("map", 0), self._pose(x, y, heading)))

    def reaches(self, x, y, heading, seconds=40):
        """Whether it says that it has arrived, and has."""
        self.send_to(x, y, heading)
        self.run(5, lambda: self.status == "driving")
        said = self.run(seconds, lambda: self.status == "arrived")
        turn = complex(*self.jackal.data.body("base").xmat[[0, 3]]) * cmath.rect(1, -heading)
        return said and math.dist(self.jackal.data.qpos[:2], (x, y)) < 0.55 and abs(cmath.phase(turn)) < 0.4

    def set_off(self):
        self.send_to(*-self.jackal.data.qpos[:2], 0)
        assert self.run(20, lambda: self.commands and self.commands[-1][1] > 0.2), self.status

    def seconds_to_stop(self):
        """From its last scan, when the scanner is killed on the move."""
        self.set_off()
        self.scans = False
        self.run(3, lambda: "stale" in self.status and not any(self.commands[-1][1:]))
        moving = max(i for i, command in enumerate(self.commands) if any(command[1:]))
        self.scans = True
        return self.commands[moving + 1][0] - self.scanned_at


@contextmanager
def driven(version, folder, *options, stamped=False, program=(sys.executable, Path(__file__).parents[2] / "main.py")):
    """The robot and the driving process, once that is ready for a goal."""
    command = (*program, "drive", "--ros", version, "--robot", "jackal")
    with network(version, folder), running(*command, *options, stdout=subprocess.DEVNULL) as process:
        robot = RosRobot(version, stamped)
        robot.run(600, lambda: robot.status == "there is no goal" or process.poll() is not None)
        assert process.poll() is None
        robot.run(1)
        yield robot, process
