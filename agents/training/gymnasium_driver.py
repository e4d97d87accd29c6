"""A driver for a policy that another library trained on one of the Gymnasium environments."""

from abc import abstractmethod
from typing import Any

import numpy as np

from core.errors import UserError
from core.plugins import check_output
from robot.driver import Driver, continuous_actions, votes_near
from robot.model import Robot, load_robot
from robot.perception.observations import make_encoder
from robot.readings import Readings
from simulator.scenario import load_scenario


class GymnasiumDriver(Driver):
    """Shows `act` what the environment showed the policy. `settings` are those that `gymnasium.make` was given."""

    def __init__(self, continuous: bool = False, **settings: Any) -> None:
        self._own = settings.pop("observation") if callable(settings.get("observation")) else None
        drawn = {name: value for name, value in settings.items() if name not in ("map", "render_mode", "reward")}
        self._scenario, self._continuous = load_scenario(**drawn), continuous
        self._robot, self.task = load_robot(self._scenario.robot), self._scenario.rules.task

    @property
    def robot(self) -> Robot:
        return self._robot

    @abstractmethod
    def act(self, observations: np.ndarray) -> np.ndarray:
        """For (N, size) observations: (N, actions) probabilities, or the (N, 2) actions of `Continuous-v0`."""

    def start(self, robot: Robot, count: int) -> None:
        if robot != self._robot:
            raise UserError(f"'{self.name}' was trained on {self._robot.name} and cannot drive {robot.name}.")
        self._encoder = make_encoder(self._scenario.observation, robot, count, own=self._own)

    def decide(self, readings: Readings) -> np.ndarray:
        answer, allowed = self.act(self._encoder.encode(readings).copy()), self._encoder.allowed
        who = f"the driver '{self.name}'"
        if self._continuous:
            actions = continuous_actions(self._robot)
            scaled = check_output(who, "actions", answer, (len(allowed), 2), readings.active)
            self.exact_velocities = actions.velocities(np.nan_to_num(scaled))
            return votes_near(self.exact_velocities, actions, allowed)
        shares = (check_output(who, "probabilities", answer, allowed.shape, readings.active) + 1e-12) * allowed
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
