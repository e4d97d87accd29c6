"""The one interface behind which agents, ensembles, planners and people all drive."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from core.compiling import kernel
from core.errors import UserError
from core.plugins import check_output
from robot.actions import ContinuousActions
from robot.model import Robot
from robot.readings import Readings


class Driver(ABC):
    """Readings in, a probability for each action out. The most probable allowed action is driven.

    A driver holds the memory of the robots that it is driving, so each simulation needs its own.
    """

    name: str = "driver"
    members: Sequence[Driver] = ()
    privileged = False  # whether it needs what no real robot has: the true map and pose
    task: str | None = None  # "goal" or "explore", if it can do only one
    # A continuous driver's (N, 2) m/s and rad/s at its latest decision. They are driven if the guard finds room.
    exact_velocities: np.ndarray | None = None

    @property
    def robot(self) -> Robot | None:
        """The robot that this driver was made for, if it matters."""
        return None

    @property
    def any_robot(self) -> bool:
        """Whether it can drive others too."""
        return self.robot is None

    @property
    def signature(self) -> Hashable:
        """Equal for two drivers that drive alike, whatever they are called."""
        return type(self), self.name

    @property
    def explores(self) -> bool:
        return any(driver.task == "explore" for driver in everyone(self))

    def check_task(self, task: str) -> None:
        for driver in everyone(self):
            if driver.task not in (None, task):
                skill, others = (
                    ("explores", "ppo or quorum")
                    if driver.task == "explore"
                    else ("needs a goal", "frontier or explorer-ppo")
                )
                raise UserError(f"'{driver.name}' {skill}, so it cannot do the task '{task}'. Try {others}.")

    def start(self, robot: Robot, count: int) -> None:  # noqa: B027
        """Get ready to drive `count` robots. Raises UserError if they do not suit this driver."""

    @abstractmethod
    def decide(self, readings: Readings) -> np.ndarray:
        """(N, actions) probabilities. Forget a robot's past where `readings.status["fresh"]`."""


class ContinuousDriver(Driver):
    """Gives any velocities within the robot's limits. In an ensemble it votes for the actions near them."""

    @abstractmethod
    def steer(self, readings: Readings) -> np.ndarray:
        """(N, 2) m/s and rad/s."""

    def decide(self, readings: Readings) -> np.ndarray:
        who, shape = f"the driver '{self.name}'", readings.velocities.shape
        wished = check_output(who, "velocities", self.steer(readings), shape, readings.active)
        actions = continuous_actions(readings.robot)
        self.exact_velocities = actions.limited(np.nan_to_num(wished).astype(float))
        return votes_near(self.exact_velocities, actions, readings.allowed)


continuous_actions = lru_cache(maxsize=16)(ContinuousActions)


def votes_near(velocities: np.ndarray, actions: ContinuousActions, allowed: np.ndarray) -> np.ndarray:
    """(N, actions) probabilities, highest for the allowed action that is most like each robot's velocities."""
    votes = np.empty(allowed.shape, np.float32)
    softmax(actions.nearness(velocities), allowed, 1.0, votes)
    return votes


def everyone(driver: Driver) -> Iterator[Driver]:
    """A driver, its members, and theirs."""
    yield driver
    for member in driver.members:
        yield from everyone(member)


def preferred_robot(drivers: Sequence[Driver]) -> Robot | None:
    """The robot that one of them needs; or else the one that the user trained one of them for."""
    needed = [driver.robot for driver in drivers if not driver.any_robot]
    return next(filter(None, [*needed, *(driver.robot for driver in drivers)]), None)


def choose(probabilities: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """(..., N) the most probable allowed action of each robot."""
    return np.asarray(np.where(allowed, probabilities, -np.inf).argmax(axis=-1))


@kernel
def softmax(logits: np.ndarray, allowed: np.ndarray, temperature: float, out: np.ndarray) -> None:
    """(N, actions) probabilities, 0 where not allowed."""
    for robot in range(len(out)):
        top, total = np.float32(-np.inf), np.float32(0)
        for action in range(out.shape[1]):
            top = max(top, logits[robot, action]) if allowed[robot, action] else top
        for action in range(out.shape[1]):
            exponent = max((logits[robot, action] - top) / np.float32(temperature), np.float32(-60))
            out[robot, action] = math.exp(exponent) if allowed[robot, action] else 0
            total += out[robot, action]
        for action in range(out.shape[1]):
            out[robot, action] /= total


def ask(driver: Driver, readings: Readings) -> np.ndarray:
    """`driver.decide`, with a clear message if a user's own gives something else than it should."""
    answer = driver.decide(readings)
    if type(answer) is np.ndarray and answer.shape == readings.allowed.shape and math.isfinite(answer.sum()):
        return answer
    return check_output(f"the driver '{driver.name}'", "probabilities", answer, readings.allowed.shape, readings.active)
