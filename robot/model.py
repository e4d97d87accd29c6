"""A robot: its disc, its actions and its lidar."""

import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from assets import ASSETS
from core.errors import UserError, blame, suggest
from core.file_kinds import expecting
from core.names import BUNDLED, printable, refuse_ambiguous, split_bundled
from core.settings import Settings, read_settings

BUNDLED_ROBOTS = {path.stem: path for path in sorted((ASSETS / "robots").glob("*.toml"))}
DEFAULT_ROBOT = BUNDLED + "turtlebot2"

Speed = Annotated[float, Meta(ge=0, le=100)]  # m/s; the guard cannot see behind, so no reversing
TurnRate = Annotated[float, Meta(ge=-100, le=100)]  # rad/s, anticlockwise


class Lidar(Settings, frozen=True, kw_only=True):
    """Degrees and metres. `noise` is the standard deviation of a range."""

    beams: Annotated[int, Meta(ge=8, le=16384)]
    field_of_view: Annotated[float, Meta(ge=10, le=360)]
    min_range: Annotated[float, Meta(ge=0)] = 0.0
    max_range: Annotated[float, Meta(gt=0, le=1000)]
    noise: Annotated[float, Meta(ge=0, le=1)] = 0.0

    @property
    def spacing(self) -> float:
        """Radians between beams. A full circle does not repeat its first beam."""
        gaps = self.beams if self.field_of_view == 360 else self.beams - 1
        return math.radians(self.field_of_view) / gaps

    @property
    def angles(self) -> np.ndarray:
        """(beams,) radians from straight ahead, rightmost first."""
        return np.arange(self.beams) * self.spacing - math.radians(self.field_of_view) / 2


class Camera(Settings, frozen=True, kw_only=True):
    """A forward depth camera, which also sees low obstacles. Degrees and metres; a view of 0 means none."""

    field_of_view: Annotated[float, Meta(ge=0, le=360)] = 0.0
    min_range: Annotated[float, Meta(ge=0)] = 0.2
    max_range: Annotated[float, Meta(gt=0, le=1000)] = 10.0


class Robot(Settings, frozen=True, kw_only=True):
    """A disc of `radius` metres that picks one of its `actions` `control_rate` times a second."""

    version: Literal[1] = 1
    name: str = "Robot"
    radius: Annotated[float, Meta(ge=0.01, le=5)]
    control_rate: Annotated[float, Meta(ge=0.01, le=1000)]
    actions: Annotated[tuple[tuple[Speed, TurnRate], ...], Meta(min_length=2, max_length=64)]
    lidar: Lidar
    camera: Camera = Camera()

    def __post_init__(self) -> None:
        if not self.top_speed:
            raise UserError("no action moves the robot. Give one a speed above 0.")
        if not self.lidar.min_range < self.lidar.max_range > self.radius:
            raise UserError("the lidar's max_range must exceed its min_range and the robot's radius.")

    @property
    def period(self) -> float:
        """Seconds between decisions."""
        return 1 / self.control_rate

    @property
    def top_speed(self) -> float:
        return max(speed for speed, _ in self.actions)

    @property
    def top_turn_rate(self) -> float:
        return max(abs(turn) for _, turn in self.actions)


def load_robot(robot: str | Path | Robot = DEFAULT_ROBOT) -> Robot:
    """A bundled robot by name, or a robot's TOML file."""
    if isinstance(robot, Robot):
        return robot
    insists, name = split_bundled(str(robot))
    bundled = BUNDLED_ROBOTS.get(name.lower()) if isinstance(robot, str) else None
    path = Path(name).expanduser()
    refuse_ambiguous(name, bool(bundled), [path] if path.is_file() and not insists else [])
    if not bundled and (insists or not name or not path.exists()):
        raise UserError(f"no robot or file named '{robot}'. {suggest(name, BUNDLED_ROBOTS)}")
    path = bundled or path
    with blame(path), expecting("a robot", path):
        return read_settings(path, Robot, name=printable(path.stem))
