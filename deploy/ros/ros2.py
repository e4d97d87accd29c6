"""ROS 2, spoken as plain DDS through cyclonedds, so that no ROS need be installed."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from core.errors import UserError, import_extra
from deploy.ros import dds_types as types
from deploy.ros.link import Link, Topics
from deploy.ros.session import Kind

_core, _domain, _topic, _pub, _sub, _builtin = (
    import_extra(f"cyclonedds.{name}", "ros") for name in ("core", "domain", "topic", "pub", "sub", "builtin")
)
_Policy, _BLOCKING = _core.Policy, 10**7  # ns
LATEST = _core.Qos(_Policy.Reliability.BestEffort, _Policy.History.KeepLast(1))
RECENT = _core.Qos(_Policy.Reliability.BestEffort, _Policy.History.KeepLast(100))
RELIABLE = _core.Qos(_Policy.Reliability.Reliable(_BLOCKING), _Policy.History.KeepLast(1))
LATCHED = _core.Qos(
    _Policy.Reliability.Reliable(_BLOCKING), _Policy.Durability.TransientLocal, _Policy.History.KeepLast(100)
)


class Node:
    """A participant, with ROS's names for topics. The domain is ROS_DOMAIN_ID's unless it is given."""

    def __init__(self, domain: int | None = None) -> None:
        number = str(domain if domain is not None else os.environ.get("ROS_DOMAIN_ID", "").strip() or 0)
        if not (number.isdecimal() and int(number) <= 232):
            raise UserError(f"the ROS domain must be a whole number from 0 to 232, not '{number}'.")
        try:
            self.participant = _domain.DomainParticipant(int(number))
        except _core.DDSException as error:
            raise UserError(
                f"cannot join ROS domain {number} ({error}). Check the network and CYCLONEDDS_URI."
            ) from None

    def _topic(self, name: str, kind: Any) -> Any:
        try:
            return _topic.Topic(self.participant, "rt/" + name.lstrip("/"), kind)
        except _core.DDSException:
            raise UserError(f"'{name}' cannot be the name of a topic.") from None

    def reader(self, name: str, kind: Any, qos: Any) -> Any:
        return _sub.DataReader(self.participant, self._topic(name, kind), qos)

    def writer(self, name: str, kind: Any, qos: Any = RELIABLE) -> Any:
        return _pub.DataWriter(self.participant, self._topic(name, kind), qos)


def taken(reader: Any) -> list[Any]:
    """A reader's new messages, without the notices of writers that have gone."""
    return [sample for sample in reader.take(100) if sample.sample_info.valid_data]


class Ros2(Link):
    def __init__(self, topics: Topics, domain: int | None) -> None:
        self._node, self._topics = Node(domain), topics
        self._readers: list[tuple[Kind, Any]] = [
            ("transforms", self._node.reader("/tf_static", types.TFMessage, LATCHED)),
            ("transforms", self._node.reader("/tf", types.TFMessage, RECENT)),
            ("odometry", self._node.reader(topics.odometry, types.Odometry, LATEST)),
            ("scan", self._node.reader(topics.scan, types.LaserScan, LATEST)),
            ("goal", self._node.reader(topics.goal or "/goal_pose", types.PoseStamped, RELIABLE)),
        ]
        self._plan, self._status = (
            self._node.writer(topics.plan, types.Path),
            self._node.writer(topics.status, types.String),
        )
        self._listeners = _builtin.BuiltinDataReader(self._node.participant, _builtin.BuiltinTopicDcpsSubscription)
        self._velocity: Any = None
        self._open_velocity(topics.stamped)

    def _open_velocity(self, stamped: bool | None) -> None:
        self._is_stamped, self.trouble = stamped, f"nothing listens to {self._topics.velocity}" * (stamped is None)
        if stamped is not None:
            self._velocity = self._node.writer(self._topics.velocity, types.TwistStamped if stamped else types.Twist)

    def receive(self) -> Iterator[tuple[Kind, Any]]:
        for listener in () if self._velocity else taken(self._listeners):
            is_base = listener.topic_name == "rt/" + self._topics.velocity.lstrip("/")
            if is_base and "Twist" in listener.type_name and not self._velocity:
                self._open_velocity("Stamped" in listener.type_name)
        for kind, reader in self._readers:
            for message in taken(reader):
                yield kind, message

    def command(self, linear: float, angular: float, frame: str, stamp: float) -> None:
        twist = types.Twist(types.Vector3(linear, 0, 0), types.Vector3(0, 0, angular))
        if self._velocity:
            self._velocity.write(types.TwistStamped(types.header(frame, stamp), twist) if self._is_stamped else twist)

    def report(self, status: str, plan: np.ndarray, frame: str, stamp: float) -> None:
        header, level = types.header(frame, stamp), types.Quaternion(0, 0, 0, 1)
        poses = [types.PoseStamped(header, types.Pose(types.Point(x, y, 0), level)) for x, y in plan.tolist()]
        self._plan.write(types.Path(header, poses))
        self._status.write(types.String(status))

    def close(self) -> None:
        """Dropping the last reference to an entity deletes it."""
        vars(self).clear()
