"""The driver that asks its members and applies a rule."""

import zlib
from collections.abc import Sequence

import numpy as np

from ensemble.rules import RULES
from simulator.driver import Driver
from simulator.errors import UserError, suggest
from simulator.readings import Readings
from simulator.robot import Robot


class Ensemble(Driver):
    """Any drivers that share an action set. `rule` may be changed between decisions.

    Attributes:
        ballots: (members, N, actions) what each member said at the last decision.
    """

    def __init__(self, rule: str, members: Sequence[Driver], name: str = "") -> None:
        if rule not in RULES:
            raise UserError(f"no ensemble rule named '{rule}'. {suggest(rule, RULES)}")
        if not members:
            raise UserError(f"the ensemble has no members. Name some, as in {rule}:a2c,ppo,acktr.")
        made_for = [(member.name, member.robot) for member in members if member.robot]
        for other, robot in made_for[1:]:
            first, first_robot = made_for[0]
            if robot.actions != first_robot.actions:
                raise UserError(
                    f"'{first}' ({len(first_robot.actions)} actions, {first_robot.name}) and '{other}' "
                    f"({len(robot.actions)} actions, {robot.name}) have different actions, so they cannot share an ensemble."
                )
        self.rule, self.members = rule, list(members)
        self.name = name or f"{rule}:{','.join(member.name for member in members)}"
        self.ballots = np.empty((0, 0, 0), np.float32)

    @property
    def robot(self) -> Robot | None:
        return next((member.robot for member in self.members if member.robot), None)

    def with_members(self, members: Sequence[Driver]) -> "Ensemble":
        return Ensemble(self.rule, members)

    def start(self, robot: Robot, count: int) -> None:
        for member in self.members:
            member.start(robot, count)

    def decide(self, readings: Readings) -> np.ndarray:
        self.ballots = np.array([member.decide(readings) for member in self.members], np.float32)
        return self.combine(readings)

    def combine(self, readings: Readings) -> np.ndarray:
        """Apply the rule to `ballots`. No member's vote goes to an action that the guard forbids."""
        usable = (self.ballots + np.float32(1e-12)) * readings.allowed
        usable /= usable.sum(axis=2, keepdims=True)
        return RULES[self.rule](usable, readings.random(zlib.crc32(self.rule.encode())))


def as_ensemble(driver: Driver) -> Ensemble:
    """An ensemble as it is, and any other driver as an ensemble of one."""
    return driver if isinstance(driver, Ensemble) else Ensemble("probability", [driver], driver.name)
