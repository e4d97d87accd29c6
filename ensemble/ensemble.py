"""The driver that asks its members and applies a rule."""

import zlib
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from core.errors import UserError, suggest
from core.plugins import check_output, name_of
from ensemble.gate import CONDUCT, Gate, Trust, softmax_members
from ensemble.rules import GATED, RULES, STOCK_RULES, Poll, Rule, usable
from ensemble.rules import rule as register
from robot.driver import Driver, ask, preferred_robot
from robot.model import Robot
from robot.perception.prospects import FrontierProspects, GoalProspects
from robot.perception.recovery import Recovery
from robot.readings import Readings

CAUTION = 600.0  # the price in log-odds of a sure collision, as the critic foresees it
IDEAL_CAUTION = 50.0  # for a robot without a [drive], which can stop at once and did better so on validation maps
WARINESS = 2.0  # that of top speed near people, when the members disagree wholly
SabotageKind = Literal["random", "adversarial"]


class Fit(NamedTuple):
    """What the `chair`, `weighted`, `gate` and `arbiter` rules know, by member's name. A stranger gets the average."""

    trust: dict[str, Trust]
    conduct: tuple[float, ...] = (0.0,) * CONDUCT


class Sabotage(NamedTuple):
    """One member is sure of a random action, or else of the allowed action that the others like least."""

    member: int
    kind: SabotageKind


class Ensemble(Driver):
    """Any drivers that share an action set. `rule` and `sabotage` may be changed between decisions.

    Attributes:
        ballots: (members, N, actions) what each member said at the last decision.
        weights: (members, 1 or N) of the `weighted` rule; `gate` has the `gate` rule's.
        disagreement: (N,) from 0 to 1, at the last decision. `slowing` is the part that the `arbiter` rule heeded.
        prices: (N, actions) what that rule took from each action's log-odds.
        poll, verdict: what the rule was given at the last decision, and its (N, actions) answer.
    """

    def __init__(self, rule: str | Rule, members: Sequence[Driver], name: str = "", fit: Fit | None = None) -> None:
        if callable(rule):
            rule = name_of(register(rule)).lower()
        if rule not in RULES:
            raise UserError(f"no ensemble rule named '{rule}'. {suggest(rule, RULES)}")
        if not members:
            raise UserError(f"the ensemble has no members. Name some, as in {rule}:a2c,ppo,acktr.")
        made_for = [(member.name, member.robot) for member in members if member.robot and not member.any_robot]
        for other, robot in made_for[1:]:
            first, first_robot = made_for[0]
            if robot.actions != first_robot.actions:
                raise UserError(
                    f"'{first}' ({len(first_robot.actions)} actions, {first_robot.name}) and '{other}' "
                    f"({len(robot.actions)} actions, {robot.name}) have different actions, so they cannot share an "
                    "ensemble."
                )
        self.rule, self.members, self.fit = rule, list(members), fit or Fit({})
        self.name = name or f"{rule}:{','.join(member.name for member in members)}"
        self.sabotage: Sabotage | None = None
        self.ballots = np.empty((0, 0, 0), np.float32)
        self.disagreement = self.slowing = np.zeros(1)
        self.trust = [self.fit.trust.get(member.name, Trust()) for member in members]
        self.merits = np.array([trust.merit for trust in self.trust])
        self.reset_weights(1)

    @property
    def robot(self) -> Robot | None:
        return preferred_robot(self.members)

    @property
    def any_robot(self) -> bool:
        return all(member.any_robot for member in self.members)

    @property
    def signature(self) -> Hashable:
        members = tuple(member.signature for member in self.members)
        return self.rule, self.sabotage, self.fit.conduct, repr(self.trust), members

    def with_members(self, members: Sequence[Driver]) -> Ensemble:
        return Ensemble(self.rule, members, fit=self.fit)

    def reset_weights(self, count: int) -> None:
        self.weights = softmax_members(np.array([[trust.weight] for trust in self.trust]))
        self.gate = Gate(np.array([[trust.situation] for trust in self.trust]), np.array([self.fit.conduct]), count)

    def start(self, robot: Robot, count: int) -> None:
        self.reset_weights(count)
        for member in self.members:
            member.start(robot, count)

    def decide(self, readings: Readings) -> np.ndarray:
        self.ask(readings)
        return self.combine(readings)

    def ask(self, readings: Readings) -> None:
        """Fill `ballots`."""
        self.ballots = np.array([ask(member, readings) for member in self.members], np.float32)
        if self.sabotage:
            self.ballots[self.sabotage.member] = sabotaged(self.ballots, self.sabotage, readings)

    def draws(self, readings: Readings) -> np.ndarray:
        """(N,) the rule's random numbers."""
        return readings.random(zlib.crc32(self.rule.encode()))

    def combine(self, readings: Readings) -> np.ndarray:
        """Apply the rule to `ballots`. No member's vote goes to an action that the guard forbids."""
        ballots = usable(self.ballots, readings.allowed)
        weights = self.gate.weights(readings, ballots) if self.rule in GATED else self.weights
        self.disagreement, self.slowing = (
            disagreement(ballots, weights, _motions(readings.robot)),
            np.zeros(ballots.shape[1]),
        )
        self.prices = prices = self._prices(readings, self.disagreement) if self.rule == "arbiter" else 0.0
        self.poll = Poll(ballots, self.draws(readings), self.merits, weights, prices)
        is_alone = len(self.members) == 1 and self.rule != "arbiter" and not self.sabotage
        self.exact_velocities = self.members[0].exact_velocities if is_alone else None
        verdict = RULES[self.rule](self.poll)
        if self.rule not in STOCK_RULES:
            verdict = check_output(
                f"the rule '{self.rule}'", "probabilities", verdict, ballots.shape[1:], readings.active
            )
        self.verdict = np.asarray(verdict, np.float32)
        return self.verdict

    def _prices(self, readings: Readings, warning: np.ndarray) -> np.ndarray:
        """The critic's, and among people a price on speed that rises with the (N,) `warning`."""
        dangers = (FrontierProspects if self.explores else GoalProspects).of(readings).dangers
        self.slowing = warning * readings.perceive(Recovery).crowded
        caution = CAUTION if readings.robot.drive else IDEAL_CAUTION
        return np.asarray(caution * dangers + WARINESS * self.slowing[:, None] * _motions(readings.robot)[:, 0].clip(0))


@lru_cache(maxsize=16)
def _motions(robot: Robot) -> np.ndarray:
    return np.asarray(np.array(robot.actions) / (robot.top_speed, robot.top_turn_rate or 1))


def disagreement(ballots: np.ndarray, weights: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """(N,) from 0 to 1: the spread of the members' mean `motions`, which are (actions, 2) shares of the limits."""
    wishes = (ballots[..., None] * motions).sum(axis=2)
    offsets = wishes - (wishes * weights[..., None]).sum(axis=0)
    return np.asarray((2 * np.sqrt((offsets**2).sum(axis=2)) * weights).sum(axis=0).clip(max=1))


def sabotaged(ballots: np.ndarray, sabotage: Sabotage, readings: Readings) -> np.ndarray:
    """(N, actions) the saboteur's ballot."""
    allowed = readings.allowed
    if sabotage.kind == "random":
        choice = (allowed.cumsum(axis=1) > (readings.random(1) * allowed.sum(axis=1))[:, None]).argmax(axis=1)
    else:
        liking = ballots.sum(axis=0) - ballots[sabotage.member] * (len(ballots) > 1)
        choice = np.where(allowed, liking, np.inf).argmin(axis=1)
    return np.asarray(choice[:, None] == np.arange(allowed.shape[1]), np.float32)


def as_ensemble(driver: Driver) -> Ensemble:
    """An ensemble as it is, and any other driver as an ensemble of one."""
    return driver if isinstance(driver, Ensemble) else Ensemble("probability", [driver], driver.name)
