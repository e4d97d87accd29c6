"""The latest of ROS's transforms, as a tree of frames."""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from deploy.odometry import Pose

MOST_FRAMES = 2000


def seconds_of(message: Any) -> float:
    """A message's stamp, from either ROS."""
    stamp = message.header.stamp
    return float(stamp.to_sec() if hasattr(stamp, "to_sec") else stamp.sec + stamp.nanosec / 1e9)


def frame_of(name: str) -> str:
    return name.lstrip("/")


def pose_of(place: Any, turn: Any) -> Pose:
    """From a point and a quaternion."""
    heading = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2)
    return Pose(float(place.x), float(place.y), heading)


class Frames:
    def __init__(self) -> None:
        self.links: dict[str, Any] = {}  # each child's TransformStamped

    def add(self, message: Any) -> None:
        """From a TFMessage."""
        for link in message.transforms:
            if len(self.links) < MOST_FRAMES or frame_of(link.child_frame_id) in self.links:
                self.links[frame_of(link.child_frame_id)] = link

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame]
        while line[-1] in self.links and (parent := frame_of(self.links[line[-1]].header.frame_id)) not in line:
            line.append(parent)
        return line

    def _up(self, children: list[str]) -> np.ndarray:
        whole = np.eye(4)
        for child in children:
            shift, turn = self.links[child].transform.translation, self.links[child].transform.rotation
            step, quaternion = np.eye(4), np.array([turn.x, turn.y, turn.z, turn.w])
            step[:3, 3] = shift.x, shift.y, shift.z
            step[:3, :3] = Rotation.from_quat(quaternion).as_matrix() if 0 < quaternion @ quaternion < 2 else np.nan
            whole = step @ whole
        return whole

    def find(self, frame: str, within: str) -> tuple[Pose, bool] | None:
        """One frame's pose in another, and whether it is upside down; None if no valid transforms join them."""
        ours, theirs = self._ancestry(frame), self._ancestry(within)
        if (shared := next((name for name in ours if name in theirs), None)) is None:
            return None
        up, down = self._up(ours[: ours.index(shared)]), self._up(theirs[: theirs.index(shared)])
        if not np.isfinite(up + down).all():
            return None
        whole = np.linalg.solve(down, up)
        return Pose(float(whole[0, 3]), float(whole[1, 3]), math.atan2(whole[1, 0], whole[0, 0])), bool(whole[2, 2] < 0)
