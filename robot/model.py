"""A robot: its body, its drive, its actions and its sensors."""

import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr

from assets import ASSETS
from core.errors import UserError, blame, suggest
from core.file_kinds import expecting
from core.names import BUNDLED, printable, refuse_ambiguous, split_bundled
from core.settings import Settings, read_settings
from robot.footprint import Footprint, Girth, as_girth, check_footprint, girth_of

BUNDLED_ROBOTS = {path.stem: path for path in sorted((ASSETS / "robots").glob("*.toml"))}
DEFAULT_ROBOT = BUNDLED + "turtlebot2"

VERSION = 2

Speed = Annotated[float, Meta(ge=-100, le=100)]  # m/s
TurnRate = Annotated[float, Meta(ge=-100, le=100)]  # rad/s, anticlockwise
Limit = Annotated[float, Meta(ge=0.01, le=1000)]
Offset = Annotated[float, Meta(ge=-5, le=5)]
# Without a table of its own, a robot gets each share of its top speed with these shares of its turn rate, either way.
SPREAD = {1.0: (0.08, 0.25, 0.5), 0.6: (0.12, 0.3, 0.6), 0.3: (0.15, 0.45), 0.12: (0.1, 0.35), 0.0: (0.2, 0.8)}
LONGEST_TURN, SIDEWAYS = 1.5, 2.4  # its limits: radians in one period, and m/s² across, before tyres slide


class Lidar(Settings, frozen=True, kw_only=True):
    """Degrees and metres. `noise` is the standard deviation of a range, and `mount` is x, y and yaw on the robot."""

    beams: Annotated[int, Meta(ge=8, le=16384)]
    field_of_view: Annotated[float, Meta(ge=10, le=360)]
    min_range: Annotated[float, Meta(ge=0)] = 0.0
    max_range: Annotated[float, Meta(gt=0, le=1000)]
    noise: Annotated[float, Meta(ge=0, le=1)] = 0.0
    mount: tuple[Offset, Offset, Annotated[float, Meta(ge=-360, le=360)]] | None = None

    @property
    def pose(self) -> tuple[float, float, float]:
        """x, y and yaw in radians, in the robot's frame."""
        x, y, yaw = self.mount or (0, 0, 0)
        return float(x), float(y), math.radians(yaw)

    @property
    def spacing(self) -> float:
        """Radians between beams. A full circle does not repeat its first beam."""
        gaps = self.beams if self.field_of_view == 360 else self.beams - 1
        return math.radians(self.field_of_view) / gaps

    @property
    def angles(self) -> np.ndarray:
        """(beams,) radians from the lidar's own axis, rightmost first."""
        return np.arange(self.beams) * self.spacing - math.radians(self.field_of_view) / 2


class Camera(Settings, frozen=True, kw_only=True):
    """A forward depth camera, which also sees low obstacles. Degrees and metres; a view of 0 means none."""

    field_of_view: Annotated[float, Meta(ge=0, le=360)] = 0.0
    min_range: Annotated[float, Meta(ge=0)] = 0.2
    max_range: Annotated[float, Meta(gt=0, le=1000)] = 10.0


class Drive(Settings, frozen=True, kw_only=True):
    """The limits of the base, in metres, radians and seconds. The accelerations also limit braking."""

    speed: tuple[Annotated[float, Meta(ge=-100, le=0)], Annotated[float, Meta(gt=0, le=100)]]
    turn_rate: Annotated[float, Meta(ge=0.01, le=100)]
    acceleration: Limit
    turn_acceleration: Limit
    latency: Annotated[float, Meta(ge=0, le=2)] = 0.0  # from the scan to the wheels
    wheel_separation: Annotated[float, Meta(ge=0, le=10)] = 0.0  # if given, the top speed holds for either wheel

    def permits(self, speed: float, turn_rate: float) -> bool:
        rim = abs(speed) + abs(turn_rate) * self.wheel_separation / 2
        within = self.speed[0] <= speed <= self.speed[1] and abs(turn_rate) <= self.turn_rate
        return within and rim <= max(-self.speed[0], self.speed[1]) + 1e-3

    def spread(self, control_rate: float) -> tuple[tuple[float, float], ...]:
        """Actions over these limits, with stopping and, if it can, reversing."""
        top, sharpest = self.speed[1], min(self.turn_rate, LONGEST_TURN * control_rate)
        rows = {share * top: turns for share, turns in SPREAD.items()}
        if self.speed[0]:
            rows[max(self.speed[0], -max(0.15 * top, 0.12))] = (0.25,)
        actions = []
        for speed, turns in rows.items():
            scale = min(sharpest, SIDEWAYS / (abs(speed) * turns[-1] + 1e-9))
            for turn_rate in scale * np.array([*turns[::-1], 0, *np.negative(turns)]):
                slowing = top / max(abs(speed) + abs(turn_rate) * self.wheel_separation / 2, top)
                actions.append((math.trunc(speed * slowing * 1e4 + 1e-6) / 1e4, round(float(turn_rate * slowing), 4)))
        return tuple(actions)


class OdometryErrors(Settings, frozen=True, kw_only=True):
    """The most by which a robot misjudges its own motion. Each episode draws its own errors within these."""

    distance: Annotated[float, Meta(ge=0, le=0.5)] = 0.01  # a share of the distance driven
    turn: Annotated[float, Meta(ge=0, le=0.5)] = 0.005  # a share of the angle turned
    drift: Annotated[float, Meta(ge=0, le=30)] = 0.1  # degrees of heading for each metre
    localisation: Annotated[float, Meta(ge=0, le=2)] = 0.03  # m along each axis of the map, which moves the goal


class Robot(Settings, frozen=True, kw_only=True):
    """A disc or a polygon that picks one of its `actions` `control_rate` times a second.

    With a `footprint`, `radius` is that of the circle which it turns in. Without a `drive`, speeds change at once, and
    `odometry` is exact unless it is given.
    """

    version: Literal[1, 2] = 1
    name: str = "Robot"
    radius: Annotated[float, Meta(ge=0, le=5)] = 0.0
    footprint: Footprint | None = None
    control_rate: Annotated[float, Meta(ge=0.01, le=1000)]
    actions: Annotated[tuple[tuple[Speed, TurnRate], ...], Meta(max_length=64)] = ()
    drive: Drive | None = None
    odometry: OdometryErrors | None = None
    lidar: Lidar
    camera: Camera = Camera()

    def __post_init__(self) -> None:
        if self.footprint is not None:
            check_footprint(self.footprint)
            if self.radius and abs(self.radius - girth_of(self.footprint).turning) > 1e-6:
                raise UserError("give either a radius or a footprint, not both.")
            force_setattr(self, "radius", girth_of(self.footprint).turning)
        if self.radius < 0.01:
            raise UserError("give the robot a radius of at least 0.01 m, or a footprint.")
        if self.drive:
            force_setattr(self, "actions", self.actions or self.drive.spread(self.control_rate))
            force_setattr(self, "odometry", self.odometry or OdometryErrors())
        if len(self.actions) < 2:
            raise UserError("give at least two actions, or a [drive] table to spread them over.")
        for action in self.actions:
            if self.drive and not self.drive.permits(*action):
                raise UserError(f"the action {list(action)} is beyond the limits in [drive].")
        if self.top_speed <= 0:
            raise UserError("no action moves the robot. Give one a speed above 0.")
        if not self.lidar.min_range < self.lidar.max_range > self.radius:
            raise UserError("the lidar's max_range must exceed its min_range and the robot's radius.")
        if self.odometry or not self.is_ideal:
            force_setattr(self, "version", VERSION)

    @property
    def is_ideal(self) -> bool:
        """Whether it is a disc with its lidar at the centre, which changes speed at once and never reverses."""
        return not (self.footprint or self.drive or any(self.lidar.pose) or self.reverses)

    @property
    def reverses(self) -> bool:
        return min(self.actions)[0] < 0

    @property
    def girth(self) -> Girth:
        """A polygon that cannot reverse needs room to turn round wherever it goes."""
        return girth_of(self.footprint) if self.footprint and self.reverses else as_girth(self.radius)

    def in_camera(self, angles: np.ndarray) -> np.ndarray:
        """Whether the camera covers each of some angles of the lidar. It looks along the lidar's axis."""
        view = self.camera.field_of_view
        return np.asarray((np.abs(np.degrees(angles)) <= view / 2 + 1e-9) & (view > 0))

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
        return read_settings(path, Robot, VERSION, name=printable(path.stem))
