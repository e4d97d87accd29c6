"""What a step pays."""

import numpy as np

from core.compiling import helper
from core.task import Outcome
from core.trigonometry import cos_sin
from robot.model import Robot

USUAL_SPEED, USUAL_PERIOD = 0.6, 0.5  # m/s and s of the robot that the rewards are sized for


def worths(robot: Robot, jerk_cost: float) -> dict[str, float]:
    """What scales the pay for a metre and a step, so that a second flat out pays the same on any real drive."""
    if not robot.drive:
        return {"metre_worth": 1.0, "step_worth": 1.0}
    return {
        "metre_worth": USUAL_SPEED / robot.top_speed,
        "step_worth": robot.period / USUAL_PERIOD,
        "speed_change_cost": jerk_cost / robot.top_speed,
        "turn_change_cost": jerk_cost / (robot.top_turn_rate or 1),
    }


@helper
def jerk_cost(speed_change: float, turn_change: float, rules: np.void) -> float:
    """For a change of command. A real drive slips and wears under a driver that is always changing its mind."""
    return float(rules["speed_change_cost"] * abs(speed_change) + rules["turn_change_cost"] * abs(turn_change))


@helper
def progress_reward(event: int, metres_gained: float, moved: float, crowding: float, rules: np.void) -> float:
    """The default reward, for `metres_gained` along the shortest path. A time limit is no event."""
    ending = rules["goal_reward"] * (event == Outcome.GOAL) - rules["collision_cost"] * (event == Outcome.COLLISION)
    metres = rules["progress_reward"] * metres_gained - rules["detour_cost"] * (moved - metres_gained)
    return float(
        rules["metre_worth"] * metres
        - rules["step_worth"] * (rules["step_cost"] + rules["crowding_cost"] * crowding)
        + ending
    )


@helper
def thesis_reward(event: int, gained: float, moved: float, old_bearing: float, bearing: float) -> float:
    """The reward of Orellana (2021). `gained` is in a straight line; bearings are in radians."""
    if event != Outcome.RUNNING:
        return 20.0 if event == Outcome.GOAL else -20.0
    approach = 6 * gained / moved if moved > 1e-9 else 0.0
    turned_towards = abs(old_bearing) - abs(bearing)
    return approach + 3 * cos_sin(bearing)[0] + turned_towards * (2 if turned_towards > 0 else 3)


@helper
def exploration_reward(outcome: int, square_metres: float, artifacts: int, rules: np.void) -> float:
    """For floor newly covered and artifacts newly found. Finishing is worth about as much as carrying on would be."""
    ending = 1.0 if outcome == Outcome.GOAL else -rules["collision_cost"] if outcome == Outcome.COLLISION else 0.0
    return float(0.1 * rules["metre_worth"] * square_metres + 0.2 * artifacts - 0.01 * rules["step_worth"] + ending)
