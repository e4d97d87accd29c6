"""The critic's input: a robot's situation, described from where each of its actions would leave it.

One network then serves every action, and what it learns from one carries over to the others. Numbers are scaled to
about 1, and the bundled weights depend on every such scale.
"""

import math

import numpy as np

from core.compiling import helper, kernel
from core.simd import WIDTH, aligned_copy, aligned_zeros
from ensemble.arbiter import walker_features, wall_features
from ensemble.arbiter.floor_memory import FloorMemory
from robot.perception.assumptions import STRIDE
from robot.perception.binning import BinnedScan
from robot.perception.collision_risk import CollisionRisk
from robot.perception.mapping.guidance import AIM_X, AIM_Y, NEAR_X, NEAR_Y, REMAINING
from robot.perception.prospects import BERTH, DOUBT
from robot.perception.tracking import TRACKS, Tracker
from robot.readings import Readings

REST, SIZE = walker_features.COMPANY, walker_features.COMPANY + 2 * WIDTH


@helper
def _blindness(bins: np.ndarray, directions: np.ndarray, max_range: float) -> tuple[float, float, float]:
    """How much of the scan has no return, where a seventh is 1, and the same as a vector towards that part."""
    lost = x = y = 0.0
    for i in range(len(bins)):
        if bins[i] >= max_range:
            lost, x, y = lost + 1, x + directions[i, 0], y + directions[i, 1]
    return 7 * lost / len(bins), 7 * x / len(bins), 7 * y / len(bins)


@kernel
def _describe(
    wanted: np.ndarray, cautions: np.ndarray, status: np.ndarray, safe: np.ndarray, bins: np.ndarray,
    directions: np.ndarray, noise: np.ndarray, max_range: float, tracks: np.ndarray, guidance: np.ndarray,
    walls: np.ndarray, forecasts: np.ndarray, counts: np.ndarray, dangers: np.ndarray, ends: np.ndarray,
    stamps: np.ndarray, clocks: np.ndarray, radius: float, period: float, patterns: np.ndarray, places: np.ndarray,
    walkers: np.ndarray, gains: np.ndarray, features: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        least, unsafe = math.inf, 0.0
        for action in range(len(ends)):
            least = min(least, dangers[robot, action], 1.0) if wanted[robot, action] else least
            unsafe += (not safe[robot, action]) / len(ends)
        if least == math.inf:
            continue
        reading, futures, plan = status[robot], forecasts[robot, : counts[robot]], guidance[robot]
        count = walker_features.sort_walkers(tracks[robot], reading, period, walkers)
        walker_features.predict_places(futures, places)
        blindness, to_aim = _blindness(bins[robot], directions, max_range), math.hypot(plan[AIM_X], plan[AIM_Y]) + 1e-6
        for action, end in enumerate(ends):
            if not wanted[robot, action]:
                continue
            out, danger = features[robot, action], min(float(dangers[robot, action]), 2.0)
            wall_features.describe_walls(walls[robot], end, radius, noise[robot], patterns, out)
            wall_features.describe_floor(stamps[robot], clocks[robot], reading, end, patterns, out)
            walker_features.describe_forecasts(futures, places, end, patterns, out)
            walker_features.describe_walkers(walkers[:count], tracks[robot], end, patterns, out)
            near_x, near_y, _ = walker_features.sighted_from(end, plan[NEAR_X], plan[NEAR_Y])
            aim_x, aim_y, aim_distance = walker_features.sighted_from(end, plan[AIM_X], plan[AIM_Y])
            rest = (
                near_x, near_y, aim_x, aim_y, min(aim_distance / 2, 2), 4 / (2 + plan[REMAINING]),
                2 * danger, 3 * math.sqrt(danger), math.log(danger + 1e-3) / 3 + 2, 3 * math.sqrt(least),
                min(40 * noise[robot], 3), *blindness, 5 * end[0], 2 * end[2], 1.0 - safe[robot, action], 2 * unsafe,
                count / 4, len(futures) / 3, math.log(cautions[robot] / 300) / 2,
            )  # fmt: skip
            for i in range(len(rest)):
                out[REST + i] = rest[i]
            gains[robot, action] = (plan[AIM_X] * end[0] + plan[AIM_Y] * end[1]) / to_aim


class ActionFeatures:
    """For `count` robots.

    Attributes:
        values: (N, actions, SIZE).
        gains: (N, actions) metres towards the farthest point of the plan that is in sight.
    """

    def __init__(self, count: int, actions: int) -> None:
        self.values, self.gains = aligned_zeros(count, actions, SIZE), np.zeros((count, actions), np.float32)
        scratch = (
            aligned_zeros(TRACKS, len(walker_features.FORECAST_TIMES), 2, WIDTH),
            np.zeros((TRACKS, walker_features.COLUMNS)),
        )
        self._arguments = (aligned_copy([wall_features.PATTERNS]), *scratch, self.gains, self.values)

    def describe(self, readings: Readings, guidance: np.ndarray, wanted: np.ndarray, cautions: np.ndarray) -> None:
        """Bring the (N, actions) `wanted` rows up to date, for a planner's `guidance`. Call once for each decision."""
        bins, collision_risk, traces = (
            readings.perceive(BinnedScan),
            readings.perceive(CollisionRisk),
            readings.perceive(FloorMemory),
        )
        status, tracks, robot = (
            readings.status,
            readings.perceive(Tracker).tracks,
            readings.robot,
        )
        _describe(
            wanted, cautions, status, readings.safe, bins.surface, bins.directions, bins.noise, bins.max_range, tracks,
            guidance, collision_risk.walls, collision_risk.forecasts, collision_risk.counts,
            collision_risk.dangers(BERTH, DOUBT), collision_risk.ends,
            traces.stamps, traces.clocks, float(robot.radius), STRIDE, *self._arguments,
        )  # fmt: skip
