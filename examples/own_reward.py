"""A reward that keeps away from walls: `quorumnav train ppo --plugin examples/own_reward.py --out shy`."""

import numpy as np

import quorumnav

COMFORT = 0.4  # m


def reward(step: quorumnav.Step) -> np.ndarray:
    crowding = np.maximum(1 - step.clearance / COMFORT, 0)
    return 0.3 * step.progress - (0.04 + 0.1 * crowding) * step.seconds + 3 * step.reached - 4 * step.collided
