"""Makes a robot from the parameters that its owner already keeps for Nav2."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from core.documents import read_yaml
from core.errors import UserError, blame
from core.names import printable
from core.settings import convert, to_toml
from robot.model import VERSION, Robot

MAX_BYTES, MAX_VALUES = 2**18, 50_000  # the latter counts what an alias repeats
FASTEST_RATE = 50.0
SMOOTHER, CONTROLLER = "velocity_smoother", "controller_server"


def _sources(place: int, lists: str, numbers: str) -> list[tuple[str, str, int | None]]:
    """Nodes and parameters: the smoother's `lists`, with a `place` in each, and the controller's `numbers`."""
    return [*((SMOOTHER, key, place) for key in lists.split()), *((CONTROLLER, key, None) for key in numbers.split())]


# Where each figure may stand. The strictest that is given holds.
SOURCES = {
    "speed": _sources(0, "max_velocity", "vx_max max_vel_x desired_linear_vel v_linear_max"),
    "reverse speed": _sources(0, "min_velocity", "vx_min min_vel_x"),
    "turn rate": _sources(2, "max_velocity", "wz_max max_vel_theta v_angular_max"),
    "acceleration": _sources(0, "max_accel max_decel", "ax_max ax_min acc_lim_x decel_lim_x"),
    "turn acceleration": _sources(2, "max_accel max_decel", "az_max acc_lim_theta decel_lim_theta"),
    "control rate": _sources(0, "", "controller_frequency"),
}
# Nav2's own defaults, and their units.
DEFAULTS = {
    "speed": (0.5, "m/s"),
    "reverse speed": (0.0, "m/s"),
    "turn rate": (2.5, "rad/s"),
    "acceleration": (2.5, "m/s²"),
    "turn acceleration": (3.2, "rad/s²"),
    "control rate": (20.0, "Hz"),
}
LATENCY = 0.1
LIDAR = {"beams": 360, "field_of_view": 360, "min_range": 0.1, "max_range": 12, "noise": 0.01, "mount": [0, 0, 0]}
Parameter = tuple[tuple[str, ...], Any]  # the keys that lead to it, and its value


def import_nav2(path: Path) -> tuple[Robot, list[str]]:
    """The robot, and a sentence for each thing that had to be assumed."""
    with blame(path):
        parameters = list(_flatten(read_yaml(path, MAX_BYTES)))
        if not any("ros__parameters" in keys for keys, _ in parameters):
            raise UserError("these are not Nav2's parameters: no node has `ros__parameters`.")
        assumed, found = [], {}
        for figure, sources in SOURCES.items():
            given = [
                abs(_number(value, key, place))
                for node, key, place in sources
                for value in _values(parameters, node, key)
            ]
            given = [value for value in given if value or figure == "reverse speed"]
            default, unit = DEFAULTS[figure]
            found[figure] = min(given, default=default)
            assumed += [f"The {figure} is not given. Assumed {default:g} {unit}."] * (not given)
        if found["control rate"] > FASTEST_RATE:
            assumed.append(f"The control rate is lowered to {FASTEST_RATE:g} Hz.")
        drive = {
            "speed": [0 - found["reverse speed"], found["speed"]],
            "turn_rate": found["turn rate"],
            "acceleration": found["acceleration"],
            "turn_acceleration": found["turn acceleration"],
            "latency": LATENCY,
        }
        table = {"name": printable(path.stem), "control_rate": min(found["control rate"], FASTEST_RATE), "drive": drive}
        robot = convert(table | _body(parameters) | {"lidar": LIDAR}, Robot)
    if any(_number(value, "max_velocity", 1) for value in _values(parameters, SMOOTHER, "max_velocity")):
        assumed.append("It can drive sideways, but is taken for a differential drive.")
    return robot, [
        *assumed,
        f"The latency is not in Nav2's parameters. Assumed {LATENCY:g} s.",
        "Nor is the lidar. Assumed 360 beams over 360°, to 12 m, at the centre and facing ahead. Correct its mount.",
    ]


def robot_file(robot: Robot, assumed: list[str]) -> str:
    """A short TOML file to edit. It leaves out what follows from the rest."""
    derived = {"actions", "odometry", "camera", "radius" if robot.footprint else "footprint"}
    table = {key: value for key, value in msgspec.to_builtins(robot).items() if key not in derived}
    return "".join(f"# {line}\n" for line in assumed) + to_toml(table | {"version": VERSION}, Robot)


def _flatten(document: Any) -> Iterator[Parameter]:
    stack: list[Parameter] = [((), document)]
    for _ in range(MAX_VALUES):
        if not stack:
            return
        keys, value = stack.pop()
        if isinstance(value, dict) and len(keys) < 16:
            stack += [((*keys, *str(key).lower().replace(".", "/").split("/")), item) for key, item in value.items()]
        else:
            yield keys, value
    raise UserError(f"the file has more than {MAX_VALUES:,} values.")


def _values(parameters: list[Parameter], node: str, key: str) -> list[Any]:
    return [value for keys, value in parameters if keys[-1:] == (key,) and (node in keys or "**" in keys)]


def _number(value: Any, key: str, place: int | None = None) -> float:
    try:
        number = float(value if place is None else value[place] if isinstance(value, list) else "")
    except ValueError, TypeError, IndexError:
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f"{key} must be {'a number' if place is None else 'a list of three numbers'}.")
    return number


def _body(parameters: list[Parameter]) -> dict[str, Any]:
    """As in Nav2, a footprint overrules a radius."""
    for node in ("local_costmap", "global_costmap"):
        for text in _values(parameters, node, "footprint"):
            rows = text.replace("[", "").split("]") if isinstance(text, str) else text
            points = [row.replace(",", " ").split() if isinstance(row, str) else row for row in rows]
            if corners := [
                [_number(value, "each coordinate of footprint") for value in point] for point in points if point
            ]:
                return {"footprint": corners}
        for radius in _values(parameters, node, "robot_radius"):
            return {"radius": _number(radius, "robot_radius")}
    raise UserError("no costmap has a robot_radius or a footprint. Add one to local_costmap.")
