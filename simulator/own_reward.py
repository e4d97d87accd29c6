"""A reward that a function of the user's own computes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.plugins import check_output, name_of
from core.task import Outcome
from simulator.simulation import Simulation


@dataclass(frozen=True)
class Step:
    """What one step did to N robots. Each attribute is an (N,) array."""

    progress: np.ndarray  # m gained along the shortest path to the goal
    reached: np.ndarray  # whether it arrived at a goal
    collided: np.ndarray
    timed_out: np.ndarray
    clearance: np.ndarray  # m from the robot's edge to the nearest return of its scan
    seconds: np.ndarray  # that the step took
    elapsed: np.ndarray  # seconds since the episode began
    speed: np.ndarray  # m/s
    turn_rate: np.ndarray  # rad/s
    goal_distance: np.ndarray  # m, in a straight line
    goal_bearing: np.ndarray  # radians to the left
    stock_reward: np.ndarray  # what QuorumNav's `progress` reward, or its reward for exploring, would pay


RewardFunction = Callable[[Step], Any]  # gives (N,) rewards


def pay(function: RewardFunction, simulation: Simulation, before: np.ndarray) -> None:
    """Replace the rewards of the step that began with the (N,) states `before`. A restart pays nothing."""
    state, stepped = simulation.state.copy(), before["outcome"] == Outcome.RUNNING
    step = Step(
        progress=state["progress"],
        reached=stepped & (state["goals"] > before["goals"]),
        collided=state["outcome"] == Outcome.COLLISION,
        timed_out=state["outcome"] == Outcome.TIMEOUT,
        clearance=np.maximum(simulation.readings.scan.min(axis=1) - simulation.robot.radius, 0),
        seconds=np.where(stepped, state["seconds"] - before["seconds"], simulation.robot.period),
        elapsed=state["seconds"],
        speed=simulation.velocities[:, 0].copy(),
        turn_rate=simulation.velocities[:, 1].copy(),
        goal_distance=state["goal_distance"],
        goal_bearing=state["goal_bearing"],
        stock_reward=simulation.rewards.copy(),
    )
    rewards = check_output(f"the reward '{name_of(function)}'", "rewards", function(step), stepped.shape, stepped)
    simulation.rewards[:] = np.where(stepped, rewards, 0)
    simulation.state["total_reward"][stepped] = (before["total_reward"] + simulation.rewards)[stepped]
