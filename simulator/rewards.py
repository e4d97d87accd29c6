"""What a step pays."""

import numpy as np

from core.compiling import helper
from core.task import Outcome
from core.trigonometry import cos_sin


@helper
def progress_reward(event: int, metres_gained: float, moved: float, crowding: float, rules: np.void) -> float:
    """The default reward, for `metres_gained` along the shortest path. A time limit is no event."""
    ending = 3.0 if event == Outcome.GOAL else -rules["collision_cost"] if event == Outcome.COLLISION else 0.0
    costs = 0.02 + rules["detour_cost"] * (moved - metres_gained) + rules["crowding_cost"] * crowding
    return float(0.3 * metres_gained - costs + ending)


@helper
def thesis_reward(event: int, gained: float, moved: float, old_bearing: float, bearing: float) -> float:
    """The reward of Orellana (2021). `gained` is in a straight line; bearings are in radians."""
    if event != Outcome.RUNNING:
        return 20.0 if event == Outcome.GOAL else -20.0
    approach = 6 * gained / moved if moved > 1e-9 else 0.0
    turned_towards = abs(old_bearing) - abs(bearing)
    return approach + 3 * cos_sin(bearing)[0] + turned_towards * (2 if turned_towards > 0 else 3)


@helper
def exploration_reward(outcome: int, square_metres: float, artifacts: int, collision_cost: float) -> float:
    """For floor newly covered and artifacts newly found. Finishing is worth about as much as carrying on would be."""
    ending = 1.0 if outcome == Outcome.GOAL else -collision_cost if outcome == Outcome.COLLISION else 0.0
    return 0.1 * square_metres + 0.2 * artifacts - 0.01 + ending
