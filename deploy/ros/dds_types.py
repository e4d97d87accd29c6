"""ROS 2's messages as DDS knows them."""

from typing import Any

from core.errors import import_extra

_idl = import_extra("cyclonedds.idl", "ros")
_types = import_extra("cyclonedds.idl.types", "ros")
_REAL, _SINGLE, _many = _types.float64, _types.float32, _types.sequence


def _message(package: str, name: str, **fields: Any) -> Any:
    return _idl.make_idl_struct(name, f"{package}::msg::dds_::{name}_", fields)


Time = _message("builtin_interfaces", "Time", sec=_types.int32, nanosec=_types.uint32)
Header = _message("std_msgs", "Header", stamp=Time, frame_id=str)
String = _message("std_msgs", "String", data=str)
Vector3 = _message("geometry_msgs", "Vector3", x=_REAL, y=_REAL, z=_REAL)
Point = _message("geometry_msgs", "Point", x=_REAL, y=_REAL, z=_REAL)
Quaternion = _message("geometry_msgs", "Quaternion", x=_REAL, y=_REAL, z=_REAL, w=_REAL)
Pose = _message("geometry_msgs", "Pose", position=Point, orientation=Quaternion)
PoseStamped = _message("geometry_msgs", "PoseStamped", header=Header, pose=Pose)
PoseWithCovariance = _message("geometry_msgs", "PoseWithCovariance", pose=Pose, covariance=_types.array[_REAL, 36])
Twist = _message("geometry_msgs", "Twist", linear=Vector3, angular=Vector3)
TwistStamped = _message("geometry_msgs", "TwistStamped", header=Header, twist=Twist)
TwistWithCovariance = _message("geometry_msgs", "TwistWithCovariance", twist=Twist, covariance=_types.array[_REAL, 36])
Transform = _message("geometry_msgs", "Transform", translation=Vector3, rotation=Quaternion)
TransformStamped = _message("geometry_msgs", "TransformStamped", header=Header, child_frame_id=str, transform=Transform)
TFMessage = _message("tf2_msgs", "TFMessage", transforms=_many[TransformStamped])
Path = _message("nav_msgs", "Path", header=Header, poses=_many[PoseStamped])
Odometry = _message(
    "nav_msgs", "Odometry", header=Header, child_frame_id=str, pose=PoseWithCovariance, twist=TwistWithCovariance
)
LaserScan = _message(
    "sensor_msgs", "LaserScan", header=Header, angle_min=_SINGLE, angle_max=_SINGLE, angle_increment=_SINGLE,
    time_increment=_SINGLE, scan_time=_SINGLE, range_min=_SINGLE, range_max=_SINGLE, ranges=_many[_SINGLE],
    intensities=_many[_SINGLE],
)  # fmt: skip


def header(frame: str, stamp: float) -> Any:
    return Header(Time(*divmod(round(stamp * 1e9), 10**9)), frame)
