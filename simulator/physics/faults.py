"""Sensor and wheel faults. A world's `faults` has a bit for each, in the order of `world.FAULTS`."""

import math

import numpy as np

from core.compiling import helper, integer
from core.randomness import mix, uniform
from core.simd import WIDTH, count_from, load, maximum, minimum, store, where
from simulator.records import StepStream, Stream

DROPPED, BLIND, NOISE, SLIP, DRIFT = 1, 2, 4, 8, 16
NOISE_OFFSETS = 1 << 14
DROP_ABOVE = 0.84  # standard deviations, which a fifth of the beams exceed
EXTRA_NOISE = 0.04  # m
BLIND_WIDTH, BLIND_NEAREST, BLIND_FARTHEST = math.radians(40), math.radians(50), math.radians(115)
MOST_SLIP = 0.2  # of a step's distance
MOST_DRIFT = math.radians(0.4)  # of heading, for each metre


@helper
def grip(faults: int, step_key: int) -> float:
    """The share of its arc that the robot really drives in this step."""
    return 1 - MOST_SLIP * uniform(step_key, integer(StepStream.SLIP)) if faults & SLIP else 1.0


@helper
def drift(faults: int, episode_key: int) -> float:
    """Radians a metre by which odometry turns away from the truth in this episode."""
    return MOST_DRIFT * (2 * uniform(episode_key, integer(Stream.DRIFT)) - 1) if faults & DRIFT else 0.0


@helper
def corrupt(
    ranges: np.ndarray, robot: int, faults: int, episode_key: int, step_key: int, lidar: np.void, normal: np.ndarray
) -> None:
    """Spoil a scan. A lost beam reads the maximum range, as one that hit nothing does."""
    side = 2 * uniform(episode_key, integer(Stream.BLIND_SECTOR)) - 1
    middle = math.copysign(BLIND_NEAREST + abs(side) * (BLIND_FARTHEST - BLIND_NEAREST), side)
    per_radian = lidar["beams_per_turn"] / (2 * math.pi)
    first = (middle - BLIND_WIDTH / 2 - lidar["first_angle"]) * per_radian
    stop = first + BLIND_WIDTH * per_radian * ((faults & BLIND) > 0)
    noise_at = mix(step_key, integer(StepStream.EXTRA_NOISE)) % NOISE_OFFSETS
    drops_at = mix(step_key, integer(StepStream.DROPPED_BEAMS)) % NOISE_OFFSETS
    noise, threshold = EXTRA_NOISE * ((faults & NOISE) > 0), DROP_ABOVE if faults & DROPPED else math.inf
    for beam in range(0, ranges.shape[1], WIDTH):
        clean, beams = load(ranges, robot * ranges.shape[1] + beam), count_from(beam)
        noisy = minimum(maximum(clean + load(normal, noise_at + beam) * noise, lidar["min_range"]), lidar["max_range"])
        lost = (
            (clean >= lidar["max_range"])
            | (load(normal, drops_at + beam) > threshold)
            | ((beams >= first) & (beams < stop))
        )
        store(ranges, robot * ranges.shape[1] + beam, where(lost, lidar["max_range"], noisy))
