"""Reads ROS 1 bags, and ROS 2's SQLite and MCAP, and finds the scan, the odometry and the transforms in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.errors import UserError, blame, import_extra, suggest
from deploy.ros.session import Kind

SUFFIXES = (".bag", ".db3", ".mcap")
METADATA = "metadata.yaml"
SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or path.name == METADATA or (path / METADATA).is_file()


@contextmanager
def _reading() -> Iterator[None]:
    """The readers, SQLite and the decompressors each have errors of their own for a damaged file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")[:120] or type(error).__name__
        raise UserError(
            f"this recording is cut short or damaged ({cause}). Copy it again, or mend it with ROS's reindex command."
        ) from None


class Bag:
    """An open recording.

    Attributes:
        scan_topic, odometry_topic: those that are read. The latter is empty if there is none.
        scans: how many there are.
    """

    def __init__(self, reader: Any, scan_topic: str | None, odometry_topic: str | None) -> None:
        self._reader, self.scan_topic = reader, self._choose(reader, SCAN, scan_topic, "scan")
        if not self.scan_topic:
            topics = ", ".join(sorted(reader.topics)[:8]) or "none"
            raise UserError(f"this recording has no laser scan ({SCAN}). Its topics are: {topics}.")
        self.odometry_topic = self._choose(reader, ODOMETRY, odometry_topic, "odom")
        self.scans: int = reader.topics[self.scan_topic].msgcount

    @staticmethod
    def _choose(reader: Any, kind: str, asked: str | None, usual: str) -> str:
        """What was asked for; or else the raw topic, which has the usual name or the shortest."""
        topics = [name for name, topic in reader.topics.items() if topic.msgtype == kind and topic.msgcount]
        if asked is None:
            return str(min(topics, key=lambda name: (name.rpartition("/")[2] != usual, len(name), name), default=""))
        if found := [name for name in topics if name.lstrip("/") == asked.lstrip("/")]:
            return str(found[0])
        raise UserError(f"there is no {kind} on '{asked}'. {suggest(asked, topics) if topics else 'Nor is there any.'}")

    def messages(self, *kinds: Kind) -> Iterator[tuple[Kind, Any, float]]:
        """In the order of recording, each with its kind and when it was recorded."""
        named: dict[str, Kind] = {self.odometry_topic: "odometry", self.scan_topic: "scan"}
        for connection in self._reader.connections:
            if connection.msgtype in TRANSFORMS:
                named[connection.topic] = "transforms"
        wanted = [connection for connection in self._reader.connections if named.get(connection.topic) in kinds]
        with _reading():
            for connection, nanoseconds, raw in self._reader.messages(wanted) if wanted else ():
                yield named[connection.topic], self._reader.deserialize(raw, connection.msgtype), nanoseconds / 1e9


@contextmanager
def open_bag(path: Path, scan_topic: str | None = None, odometry_topic: str | None = None) -> Iterator[Bag]:
    """A ROS 1 file; or a ROS 2 folder, or any file in it."""
    readers, types = import_extra("rosbags.highlevel", "ros"), import_extra("rosbags.typesys", "ros")
    with blame(path):
        if not is_bag(path.resolve(strict=True)):
            raise UserError(f"this is not a recording. Name a {', '.join(SUFFIXES)} file, or a folder with {METADATA}.")
        is_part = path.suffix.lower() != ".bag" and path.is_file() and (path.parent / METADATA).is_file()
        with _reading():
            reader = readers.AnyReader(
                [path.parent if is_part else path], default_typestore=types.get_typestore(types.Stores.LATEST)
            )
            reader.open()
        try:
            yield Bag(reader, scan_topic, odometry_topic)
        finally:
            reader.close()
