"""ROS 1, through the rospy of an installed ROS."""

import importlib
import sys
from collections import deque
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from core.errors import UserError
from deploy.ros.link import Link, Topics
from deploy.ros.session import Kind

DEBIAN = "/usr/lib/python3/dist-packages"  # its ROS is plain Python, and so serves any version


def load_ros() -> Any:
    """rospy, rosgraph and the packages of messages."""
    sys.path += [DEBIAN] * (DEBIAN not in sys.path)
    names = {"rospy": "rospy", "rosgraph": "rosgraph"}
    names |= {name: f"{name}_msgs.msg" for name in ("geometry", "nav", "sensor", "std", "tf2")}
    try:
        return SimpleNamespace(**{short: importlib.import_module(name) for short, name in names.items()})
    except ImportError as error:
        raise UserError(
            f"ROS 1's {error.name} is not installed. Source your ROS's setup.bash, or on Debian install python3-rospy "
            "and python3-{geometry,nav,sensor,tf2}-msgs."
        ) from None


class Ros1(Link):
    def __init__(self, topics: Topics) -> None:
        self._ros = ros = load_ros()
        if not ros.rosgraph.is_master_online():
            raise UserError(
                f"no ROS master answers at {ros.rosgraph.get_master_uri()}. Start one, or set ROS_MASTER_URI."
            )
        if not ros.rospy.core.is_initialized():
            ros.rospy.init_node("quorumnav", argv=[], anonymous=True, disable_signals=True, disable_rosout=True)
        self._inbox, self._is_stamped = deque[tuple[Kind, Any]](maxlen=1000), bool(topics.stamped)
        sources = (
            ("transforms", "/tf_static", ros.tf2.TFMessage), ("transforms", "/tf", ros.tf2.TFMessage),
            ("odometry", topics.odometry, ros.nav.Odometry), ("scan", topics.scan, ros.sensor.LaserScan),
            ("goal", topics.goal or "/move_base_simple/goal", ros.geometry.PoseStamped),
        )  # fmt: skip
        twist = ros.geometry.TwistStamped if topics.stamped else ros.geometry.Twist
        sinks = ((topics.velocity, twist), (topics.plan, ros.nav.Path), (topics.status, ros.std.String))
        self._subscribers = [
            ros.rospy.Subscriber(name, form, self._hear, kind, buff_size=2**22, tcp_nodelay=True)
            for kind, name, form in sources
        ]
        self._velocity, self._plan, self._status = (
            ros.rospy.Publisher(name, form, queue_size=2, tcp_nodelay=True) for name, form in sinks
        )

    def _hear(self, message: Any, kind: Kind) -> None:
        self._inbox.append((kind, message))

    def receive(self) -> Iterator[tuple[Kind, Any]]:
        self.trouble = f"nothing listens to {self._velocity.name}" * (not self._velocity.get_num_connections())
        for _ in range(len(self._inbox)):
            yield self._inbox.popleft()

    def _header(self, frame: str, stamp: float) -> Any:
        return self._ros.std.Header(frame_id=frame, stamp=self._ros.rospy.Time.from_sec(max(stamp, 0)))

    def command(self, linear: float, angular: float, frame: str, stamp: float) -> None:
        geometry = self._ros.geometry
        twist = geometry.Twist(geometry.Vector3(linear, 0, 0), geometry.Vector3(0, 0, angular))
        self._velocity.publish(geometry.TwistStamped(self._header(frame, stamp), twist) if self._is_stamped else twist)

    def report(self, status: str, plan: np.ndarray, frame: str, stamp: float) -> None:
        geometry, header = self._ros.geometry, self._header(frame, stamp)
        poses = [geometry.Pose(geometry.Point(x, y, 0), geometry.Quaternion(0, 0, 0, 1)) for x, y in plan.tolist()]
        self._plan.publish(self._ros.nav.Path(header, [geometry.PoseStamped(header, pose) for pose in poses]))
        self._status.publish(status)

    def close(self) -> None:
        for end in (*self._subscribers, self._velocity, self._plan, self._status):
            end.unregister()
