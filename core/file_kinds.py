"""Recognises files that belong to other tools, or to another part of this one, so that a refusal can say so."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import UserError

_PLAN = "Export its plan as SVG or PNG, and open that."
_SLAM = "Save its map with ROS's map saver, and open that YAML file."
# What it is, the suffixes that it has, a pattern in its first lines, and what to do instead.
_KINDS = (
    ("Nav2's parameters", ".yaml .yml", r"ros__parameters",
     "A map is the YAML file that map_server loads, and `robot import` makes a robot from this one."),
    ("a rosbag's metadata", ".yaml .yml", r"rosbag2_bagfile_information", _SLAM),
    ("a Flatland world", ".yaml .yml", r"^layers\s*:", "Open the YAML file that one of its layers gives as its map."),
    ("an IR-SIM world", ".yaml .yml", r"^(world|obstacle)\s*:",
     "Open its obstacle_map picture with a scale, or draw it in the Editor."),
    ("an Open-RMF building", ".yaml .yml", r"^levels\s*:", "Open a level's drawing, with a scale."),
    ("a map", ".world .sdf", r"<(sdf|gazebo|world)\b", "Give it as --map."),
    ("a Stage world", ".world .inc", r"^\s*(include\s+\"|define\s|[a-z_]+\s*\(\s*($|[a-z_]+\s+[\"\[]))",
     "Open the picture that it gives as its bitmap, with a scale."),
    ("a Webots world", ".wbt", "", _SLAM),
    ("a recording or a SLAM session", ".bag .db3 .mcap .pbstream .posegraph", "", _SLAM),
    ("a point cloud or a mesh", ".pcd .ply .bt .stl .dae .obj", "",
     "Flatten it to a picture or a ROS map, and open that."),
    ("a CAD drawing", ".dxf .dwg .ifc .rvt .skp", "", _PLAN),
    ("a document", ".pdf .drawio .vsdx .sh3d", "", _PLAN),
    ("a URDF description", ".urdf .xacro", "", "Describe the robot in a TOML file."),
    ("RobLearn's list of nodes", ".node", "", "Open the .world file beside it."),
    ("a list of tasks", ".csv .tsv", "", "Give it as --tasks, beside a map."),
    ("a trained agent", ".toml", r"^\[network\]", "Give its folder as a driver."),
    ("a run's settings", ".toml", r"^algorithm\s*=", "Give it as --config."),
    ("an ensemble", ".toml", r"^rule\s*=", "Give it as a driver."),
    ("a robot", ".toml", r"^(\[lidar\]|control_rate\s*=)", "Give it as --robot."),
    ("a map", ".toml .yaml .yml", r"^(size\s*=|floors\s*=|image\s*:)", "Give it as --map."),
)  # fmt: skip


class ForeignFileError(UserError):
    """A file of a known kind, given where another kind is wanted."""


@contextmanager
def expecting(wanted: str, path: Path) -> Iterator[None]:
    """If reading `path` as `wanted` ("a map", "a robot") fails and it is something else, say what it is."""
    try:
        yield
    except ForeignFileError:
        raise
    except UserError:
        with path.open("rb") as stream:
            head = stream.read(2**16).decode("utf-8-sig", "replace").replace("\r", "")
        for kind, suffixes, pattern, cure in _KINDS:
            if path.suffix.lower() in suffixes.split() and re.search(pattern, head, re.MULTILINE | re.IGNORECASE):
                if kind != wanted:
                    raise ForeignFileError(f"this is {kind}, not {wanted}. {cure}") from None
                break
        raise
