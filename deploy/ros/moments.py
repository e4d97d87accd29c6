"""What a real robot knew and chose at one moment, for showing; and the map that it has drawn, for keeping."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from core.errors import UserError
from core.files import write_atomically
from deploy.navigator import Command
from deploy.odometry import Pose
from deploy.ros.session import Session
from robot.model import Robot
from robot.perception.mapping.guidance import GridPlanner
from robot.perception.mapping.occupancy_grid import POINT, SEEN, SIDE
from robot.perception.people.tracks import People

FREE, UNKNOWN, OCCUPIED = 254, 205, 0  # the greys of ROS's map saver


class Moment(NamedTuple):
    """Places are in the navigator's own frame, in which the odometry's is `frame`."""

    seconds: float
    robot: Robot
    frame: Pose
    pose: Pose
    scan: np.ndarray  # (beams,) of `robot`'s lidar
    tracks: np.ndarray  # (K,) TRACK
    returns: np.ndarray  # (K, 2) its map
    plan: np.ndarray  # (K, 2)
    goal: tuple[float, float] | None
    ballots: np.ndarray  # (members, actions); zeros if nobody was asked
    allowed: np.ndarray
    action: int
    command: Command


def moment_of(session: Session, returns: np.ndarray | None = None) -> Moment | None:
    """None before the first scan. An earlier moment's `returns` can stand in for this one's."""
    if not ((navigator := session.navigator) and (planner := navigator.planner)):
        return None
    readings, errand, frame = navigator.readings, navigator.errand, navigator.senses.frame
    people, action = readings.perceive(People).tracks[0], int(readings.last_action[0])
    silent = np.zeros((len(session.driver.members), readings.allowed.shape[1]))
    return Moment(
        float(readings.stamp[0]),
        navigator.robot,
        frame,
        Pose(*readings.odometry[0].tolist()),
        readings.scan[0].astype(np.float16),
        people[people["heeded"]],
        planner.returns(0).astype(np.float32) if returns is None else returns,
        planner.plan(0).astype(np.float32) if errand or session.driver.explores else np.zeros((0, 2)),
        (frame @ Pose(*errand.waypoints[errand.number, :2]))[:2] if errand else None,
        (session.driver.ballots[:, 0] if action >= 0 else silent).astype(np.float16),
        readings.allowed[0].copy(),
        action,
        session.command,
    )


class DrawnMap(NamedTuple):
    greys: np.ndarray  # (rows, columns), with the top row first
    resolution: float
    origin: tuple[float, float]

    @classmethod
    def of(cls, planner: GridPlanner) -> DrawnMap:
        header = planner.headers[0]
        low_x, low_y = max(header["low_x"] - 1, 0), max(header["low_y"] - 1, 0)
        cells = planner.cells[0].reshape(SIDE, SIDE)[low_y : header["high_y"] + 2, low_x : header["high_x"] + 2]
        greys = np.where(cells & POINT, OCCUPIED, np.where(cells & SEEN, FREE, UNKNOWN))[::-1].astype(np.uint8)
        origin = float(header["left"] + low_x * planner.cell), float(header["bottom"] + low_y * planner.cell)
        return cls(greys, planner.cell, origin)

    def save(self, path: Path) -> None:
        """As a ROS map: `path`, which ends in .yaml, and a .pgm beside it."""
        if not (self.greys == FREE).any():
            raise UserError("the robot has seen no floor yet, so there is no map to save.")
        picture, image = io.BytesIO(), path.with_suffix(".pgm")
        Image.fromarray(self.greys).save(picture, "PPM")
        write_atomically(image, picture.getvalue())
        name, (x, y) = image.name.replace("'", "''"), self.origin
        lines = [f"image: '{name}'", f"resolution: {self.resolution:.6f}", f"origin: [{x:.4f}, {y:.4f}, 0]"]
        write_atomically(path, "\n".join([*lines, "negate: 0", "occupied_thresh: 0.65", "free_thresh: 0.196", ""]))
