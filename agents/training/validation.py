"""How a run judges its own checkpoints."""

from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import msgspec
import numpy as np

from agents.agent import Agent, AgentDriver
from agents.training.plan import Plan
from core.task import Outcome
from robot.driver import softmax
from robot.model import Robot, load_robot
from simulator.episodes import drive
from simulator.packing import PackedWorlds
from simulator.simulation import Simulation
from simulator.worlds.generators.suites import suite_layouts
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import suite_of

VALIDATION_MAPS = 64
VALIDATION_SEED = 2**50  # beyond any run's own seed
CONFIDENCE = 0.7  # the mean top probability of a trained actor-critic
ACTOR_CRITICS = ("a2c", "ppo", "acktr")


class Verdict(NamedTuple):
    success: float
    collision: float
    merit: float  # success, less a little for slowness; the best checkpoint has the most
    spins: bool  # nearly every episode runs out of time close to where it began

    @property
    def results(self) -> dict[str, float]:
        return {"validation_success": self.success, "validation_collision": self.collision}


def pace(robot: Robot) -> float:
    """Decisions that a robot gets for each second that the usual one gets. A real drive's depend on its speed."""
    return robot.control_rate * 1.2 * robot.radius / robot.top_speed if robot.drive else 2.0


def calibrate(logits: np.ndarray, allowed: np.ndarray) -> float:
    """The temperature at which (B, actions) values or scores are as confident as a policy is.

    Values differ by hundredths and evolved scores by tens, so raw softmaxes would be ignored by
    an ensemble, or would rule it.
    """
    probabilities, low, high = np.empty_like(logits), -12.0, 12.0
    for _ in range(16):
        middle = (low + high) / 2
        softmax(logits, allowed, float(np.exp(middle)), probabilities)
        low, high = (middle, high) if probabilities.max(axis=1).mean() > CONFIDENCE else (low, middle)
    return float(np.exp(low))


class Validator:
    """Drives the same episodes each time: on generated maps that no run trains on, and on a run's own maps."""

    def __init__(self, plan: Plan, training: tuple[Layout, ...]) -> None:
        self.robot = load_robot(plan.robot)
        suites = [suite_of(name) for name in plan.maps]
        layouts = suite_layouts(
            next((named[0] for named in suites if named), "mixed"), "validation", self.robot.girth, VALIDATION_MAPS
        )
        if not all(suites):
            own = training * max(len(layouts) // len(training), 1)
            if len(own) + len(layouts) > plan.validation_episodes:  # too many to visit all: take them from all over
                own = tuple(own[i] for i in np.random.default_rng(0).permutation(len(own)))
            layouts = tuple(layout for pair in zip(cycle(own), layouts) for layout in pair) + own[len(layouts) :]
        rules = plan.rules.capped(max(round((500 if plan.maps else 150) * pace(self.robot)), 1))
        self.packed = PackedWorlds(layouts, msgspec.structs.replace(rules, reward="thesis", new_goal=False))
        self.numbers = np.arange(plan.validation_episodes)

    def judge(self, agent: Agent) -> tuple[Agent, Verdict]:
        """The agent, with its temperature set if it needs one, and how it did."""
        driver = AgentDriver(agent, "validation")
        seen: list[tuple[np.ndarray, np.ndarray]] = []

        def sample_states(simulation: Simulation, _: np.ndarray) -> None:
            if simulation.state["steps"].max() % 8 == 0 and len(seen) < 8:
                running = simulation.running
                seen.append((driver.logits[running], driver.encoder.allowed[running]))

        calibrated = agent.card.algorithm not in ACTOR_CRITICS and not agent.card.network.continuous
        episodes = drive(
            driver, self.packed, self.robot, self.numbers, VALIDATION_SEED, watch=sample_states if calibrated else None
        )
        if calibrated:
            agent = replace(agent, temperature=calibrate(*map(np.concatenate, zip(*seen, strict=True))))
        first, last = episodes.first, episodes.last
        arrived = last["outcome"] == Outcome.GOAL
        strayed = np.hypot(last["x"] - first["x"], last["y"] - first["y"])
        stayed = (last["outcome"] == Outcome.TIMEOUT) & (
            strayed < 4 * self.robot.top_speed * self.robot.period + self.robot.radius
        )
        merit = (arrived * (1 - 0.5 * last["steps"] * self.robot.period / last["time_limit"])).mean()
        if self.packed.rules.task == "explore":  # success is the share covered, and a crash forfeits it
            arrived, merit = last["coverage"], (last["coverage"] * (last["outcome"] != Outcome.COLLISION)).mean()
        collision = float((last["outcome"] == Outcome.COLLISION).mean())
        return agent, Verdict(float(arrived.mean()), collision, float(merit), bool(stayed.mean() > 0.8))
