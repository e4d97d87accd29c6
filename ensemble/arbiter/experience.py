"""Gathers the experience that the arbiter's critic learns from, with the quorum itself at the wheel."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.task import Outcome
from ensemble.arbiter.action_features import SIZE
from ensemble.arbiter.critic import CLOSE_CALL, DELAY, Critic
from ensemble.ensemble import Ensemble
from robot.driver import choose
from robot.model import Robot
from robot.perception.mapping.guidance import GridPlanner
from robot.readings import Readings
from simulator.episodes import board
from simulator.packing import PackedWorlds
from simulator.physics import walkers
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.generators.suites import USUAL_RADIUS, suite_world
from simulator.worlds.layout import Layout
from simulator.worlds.world import Fault

ROBOTS, ROLLOUT, EPISODE_STEPS = 128, 48, 200
UNGUARDED = 8  # of the robots
EXPLORATION = 0.05  # the share of actions that are random
CAUTIONS = (40, 4000)  # each episode draws its own, so that one network serves from the first step to a long wait
DISCOUNT, TRACE = 0.93, 0.75
CLOSE = 0.3  # m of gap at which a close call begins
CRASH_DELAY = 3.0  # m, or crashing would be a way to be on time
# Collisions are rare, so the worlds have more walkers than the suites', and more of the faults that hide them.
MORE_WALKERS = 12
FAULTS: dict[tuple[Fault, ...], float] = {
    (): 0.3,
    ("blind",): 0.35,
    ("noise",): 0.22,
    ("dropped",): 0.05,
    ("slip",): 0.04,
    ("drift",): 0.04,
}


class Samples(NamedTuple):
    features: np.ndarray  # (B, SIZE) of the actions driven
    returns: np.ndarray  # (B, 3) what followed them
    weights: np.ndarray  # (B,) how many like it each stands for


def training_layouts(numbers: range) -> list[Layout]:
    """Training worlds: a building with walkers to every four small crowds."""
    rng, layouts = np.random.default_rng(numbers.start), []
    for number in numbers:
        world = (
            suite_world("crowds", "training", number) if number % 5 else suite_world("hard", "training", 4 * number + 3)
        )
        more, faults = (
            int(rng.integers(MORE_WALKERS + 1)),
            list(FAULTS)[rng.choice(len(FAULTS), p=list(FAULTS.values()))],
        )
        layouts.append(Layout(replace(world, walkers=world.walkers + more, faults=faults), USUAL_RADIUS, drawn_goals=4))
    return layouts


def trace_returns(costs: np.ndarray, outcomes: np.ndarray, expected: np.ndarray, strayed: np.ndarray) -> np.ndarray:
    """Watkins's Q(λ) (1989): returns that run on until a random action, where the critic's estimate takes over.

    Args:
        costs, outcomes: (T, N, 3) and (T, N), of each step. The two chances compound, and the delay adds up.
        expected, strayed: (T, N, 3) and (T, N), for the next step's best action, and whether another was driven.
    """
    returns, later = np.empty_like(costs), expected[-1]
    for t in reversed(range(len(costs))):
        runs_on = TRACE * (~strayed[t] & (outcomes[t] == Outcome.RUNNING))[:, None]
        future = DISCOUNT * (runs_on * later + (1 - runs_on) * expected[t])
        future *= np.isin(outcomes[t], (Outcome.RUNNING, Outcome.TIMEOUT))[:, None]
        future[:, :DELAY] *= 1 - costs[t, :, :DELAY]
        returns[t] = later = costs[t] + future
    return returns


class _AlwaysAlert(Critic):
    def alert(self, readings: Readings) -> np.ndarray:
        return readings.active


class Collector:
    """Drives `ensemble`'s members under a critic with the given `parameters`, which the caller keeps improving."""

    def __init__(
        self, ensemble: Ensemble, parameters: np.ndarray, layouts: Sequence[Layout], robot: Robot, seed: int
    ) -> None:
        self._driver, self._rng = Ensemble("arbiter", ensemble.members, fit=ensemble.fit), np.random.default_rng(seed)
        packed = PackedWorlds(layouts, Rules(reward="thesis", max_steps=EPISODE_STEPS))
        self._simulation = Simulation(packed, robot, ROBOTS, restarts=True)
        self._simulation.state["guarded"][:UNGUARDED] = False
        board(self._driver, self._simulation)
        self._critic = self._driver.critic = _AlwaysAlert(self._simulation.readings, GridPlanner, parameters)
        self._decide(self._simulation.reset(seed))
        self.outcomes = np.zeros(len(Outcome), np.int64)

    def _decide(self, readings: Readings) -> None:
        critic, rng = self._critic, self._rng
        drawn = np.exp(rng.uniform(math.log(CAUTIONS[0]), math.log(CAUTIONS[1]), ROBOTS))
        critic.caution = np.where(readings.status["fresh"], drawn, critic.caution)
        self._best = choose(self._driver.decide(readings), readings.allowed)
        at_random = choose(rng.random(readings.allowed.shape), readings.allowed)
        self._actions = np.where(rng.random(ROBOTS) < EXPLORATION, at_random, self._best)

    def _costs(self, gains: np.ndarray) -> np.ndarray:
        simulation, robot = self._simulation, self._simulation.robot
        crowd, crashed = simulation.walkers, simulation.outcomes == Outcome.COLLISION
        present = (
            np.arange(crowd.shape[1]) < simulation.packed.arrays.worlds["walkers"][simulation.state["world"], None]
        )
        distances = np.hypot(crowd["x"] - simulation.poses[:, :1], crowd["y"] - simulation.poses[:, 1:2])
        gaps = distances.min(axis=1, where=present, initial=np.inf) - robot.radius - walkers.RADIUS
        close_calls, delays = (1 - gaps / CLOSE).clip(0, 1) ** 2, robot.top_speed * robot.period - gains
        return np.where(crashed[:, None], (1, 1, CRASH_DELAY), np.column_stack([crashed, close_calls, delays]))

    def collect(self) -> Samples:
        """Drive ROLLOUT steps. Of those that were far from any danger, only a sample is kept."""
        simulation, critic, everyone, steps = self._simulation, self._critic, np.arange(ROBOTS), []
        features = np.empty((ROLLOUT, ROBOTS, SIZE), np.float32)
        for t in range(ROLLOUT):
            driven, real = (everyone, self._actions), simulation.running
            features[t], gains = critic.features.values[driven], critic.features.gains[driven]
            feared = critic.expected[driven][:, CLOSE_CALL]
            self._decide(simulation.step(self._actions))
            following = critic.expected[everyone, self._best], self._actions != self._best
            steps.append((real, feared, self._costs(gains), simulation.outcomes.copy(), *following))
        real, feared, costs, outcomes, expected, strayed = map(np.array, zip(*steps, strict=True))
        self.outcomes += np.bincount(outcomes.ravel(), minlength=len(self.outcomes))
        returns = trace_returns(costs, outcomes, expected, strayed)
        chances = np.minimum(0.2 + 8 * np.maximum(returns[..., CLOSE_CALL], feared), 1)
        kept = real & (self._rng.random(real.shape) < chances)
        return Samples(features[kept], returns[kept], 1 / chances[kept])
