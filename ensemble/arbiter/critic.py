"""Prices each action by what a network expects to follow it."""

from functools import cache

import numpy as np

from agents.networks.architecture import Architecture
from agents.networks.fast_path import FastInference
from agents.networks.tensors import load_tensors
from assets import ASSETS
from core.simd import aligned_copy
from ensemble.arbiter.action_features import SIZE, ActionFeatures
from robot.perception.mapping.guidance import REMAINING, GridPlanner
from robot.perception.tracking import Tracker
from robot.readings import Readings

BUNDLED = ASSETS / "ensembles" / "arbiter.safetensors"
# What it expects over the next few seconds: two chances, and the metres lost against driving flat out along the plan.
CRASH, CLOSE_CALL, DELAY = range(3)
NETWORK = Architecture(inputs=SIZE, actions=3, hidden=(256, 128, 64), activation="relu", critic="none")

# Chosen on validation maps. Prices are in the units of the members' log-odds.
CAUTION, LEAST_CAUTION = 5000.0, 80.0  # the price of a sure collision: at first, and after a long wait
PATIENCE = 10.0  # s of waiting in which caution falls by a factor of e
HASTE = 4.0  # the price of a metre's delay
CLOSE_CALLS = 4  # to one collision. Being commoner they are better learned, so they make up half of the risk.
REPLANNED = 1.0  # m; a plan whose length changes by more in one step is a new one
RELIEF = 0.92  # of the wait that is still felt after a stride of progress


@cache
def bundled_parameters() -> np.ndarray:
    return aligned_copy([load_tensors(BUNDLED)[0]["parameters"]])


class Wait:
    """Counts the seconds since each of `count` robots was last nearer to the end of its plan than ever."""

    def __init__(self, count: int, period: float) -> None:
        self._period = period
        self._serials = np.full(count, -1)
        self._record, self._remaining, self._waited = np.zeros((3, count))

    def update(self, serials: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """(N,) from the episodes' numbers and the plans' lengths."""
        going_on, change = serials == self._serials, remaining - self._remaining
        record = np.where(going_on, self._record + change * (np.abs(change) > REPLANNED), remaining)
        self._waited = going_on * np.where(
            remaining < record - 0.05, RELIEF * self._waited, self._waited + self._period
        )
        self._serials, self._remaining, self._record = serials.copy(), remaining.copy(), np.minimum(record, remaining)
        return self._waited


class Critic:
    """For robots that follow a plan on a kind of `planner`. It is idle until a robot has met a walker.

    Attributes:
        caution: CAUTION, or (N,) one for each robot.
        expected: (N, actions, 3) CRASH, CLOSE_CALL and DELAY, and 0 for an action that was not judged.
        prices: (N, actions) what `appraise` last gave.
    """

    def __init__(self, readings: Readings, planner: type[GridPlanner], parameters: np.ndarray) -> None:
        count, actions = readings.allowed.shape
        self.caution: float | np.ndarray = CAUTION
        self.features, self.expected = ActionFeatures(count, actions), np.zeros((count, actions, 3), np.float32)
        self.prices = np.zeros((count, actions))
        self._planner, self._wait = planner, Wait(count, readings.robot.period)
        self._network = FastInference(NETWORK, count * actions, flat=parameters)

    def alert(self, readings: Readings) -> np.ndarray:
        """(N,) whether there is anything to judge. One detection is not enough, since a corner can give one."""
        tracker = readings.perceive(Tracker)
        followed = (tracker.tracks["detections"] > 1) & (tracker.tracks["moving_for"] > 0)
        if not readings.robot.is_ideal:  # slip makes posts seem to move, but not for long
            return np.asarray(tracker.traffic > 0)
        return np.asarray((tracker.traffic > 0) | followed.any(axis=1))

    def risk(self, robot: int, action: int) -> float | None:
        """The chance of a collision in the seconds after an action, if it was judged."""
        return float(self.expected[robot, action, CRASH]) or None

    def appraise(self, readings: Readings) -> np.ndarray:
        """(N, actions) prices. Call once for each decision."""
        guidance = readings.perceive(self._planner).guidance
        waited = self._wait.update(readings.status["serial"], guidance[:, REMAINING])
        caution = LEAST_CAUTION + self.caution * np.exp(-waited / PATIENCE)
        wanted = readings.allowed & (readings.active & self.alert(readings))[:, None]
        self.features.describe(readings, guidance, wanted, caution)
        self.expected[:] = 0
        if wanted.any():
            outputs = self._network(self.features.values.reshape(-1, SIZE), wanted.ravel())[0][wanted.ravel()]
            outputs[:, :DELAY] = np.exp(-np.logaddexp(0, -outputs[:, :DELAY]))
            self.expected[wanted] = outputs
        collision, close_call, delay = self.expected.transpose(2, 0, 1)
        self.prices = caution[:, None] * (collision + close_call / CLOSE_CALLS) / 2 + HASTE * delay
        return self.prices
