"""Turns readings into a network's input."""

from robot.model import Robot
from robot.perception.observations.by_action import ProspectsEncoder
from robot.perception.observations.custom import CustomEncoder, ObservationFunction
from robot.perception.observations.encoder import Encoder, Observation
from robot.perception.observations.pooled import PooledEncoder
from robot.perception.observations.thesis import ThesisEncoder


def make_encoder(
    settings: Observation,
    robot: Robot,
    count: int,
    trained_on: Robot | None = None,
    own: ObservationFunction | None = None,
) -> Encoder:
    """`trained_on` is the robot whose lidar to imitate, if it is not `robot`. `own` is a user's function."""
    if own:
        return CustomEncoder(settings, robot, count, own)
    if settings.kind == "prospects":
        return ProspectsEncoder(settings, robot, count)
    kind = ThesisEncoder if settings.kind == "thesis" else PooledEncoder
    return kind(settings, robot, count, trained_on or robot)
