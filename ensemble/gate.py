"""Weights for an ensemble's members: fixed ones, and a gate that sets them from the situation."""

import numpy as np

from core.settings import Settings
from robot.perception.binning import BinnedScan
from robot.perception.people.summary import STRIDE, WalkerSummary
from robot.readings import Readings

SITUATION, CONDUCT = 6, 3  # how many features there are of each kind
MEMORY = 0.9  # how much of a member's record of agreement carries over from one stride to the next


class Trust(Settings, frozen=True, kw_only=True):
    """What was fitted for one member."""

    merit: float = 0.0  # its success alone
    weight: float = 0.0  # the logarithm of its fixed weight
    situation: tuple[float, ...] = (0.0,) * SITUATION  # the gate's coefficients for it


def softmax_members(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))


class Gate:
    """A linear layer from the situation, and from each member's conduct, to that member's weight.

    Args:
        situation: (members, N or 1, SITUATION) coefficients. Fitting gives each robot its own.
        conduct: (N or 1, CONDUCT) coefficients, shared by the members.
    """

    def __init__(self, situation: np.ndarray, conduct: np.ndarray, count: int) -> None:
        self.situation, self.conduct = situation, conduct
        self._record = np.zeros((len(situation), count))

    def weights(self, readings: Readings, ballots: np.ndarray) -> np.ndarray:
        """(members, N). Call once for each decision."""
        walkers, ranges, lidar = (
            readings.perceive(WalkerSummary),
            readings.perceive(BinnedScan).ranges,
            readings.robot.lidar,
        )
        situation = np.column_stack(
            [
                np.ones(len(ranges)),
                walkers.crowded,
                walkers.risks.max(axis=(1, 2)).clip(0, 1.5),
                1 - readings.safe.mean(axis=1),
                (ranges >= lidar.max_range).mean(axis=1) * 4,  # lost beams
                readings.status["goal_distance"].clip(max=20) / 20,
            ]
        )
        # How much the others like each member's choice, now and lately; and how sure of it the member is.
        others = (ballots.sum(axis=0) - ballots) / max(len(ballots) - 1, 1)
        agreement = np.take_along_axis(others, ballots.argmax(axis=2)[..., None], axis=2)[..., 0]
        kept = MEMORY ** (readings.robot.period / STRIDE)
        self._record = np.where(readings.fresh, agreement, kept * self._record + (1 - kept) * agreement)
        conduct = np.stack([agreement, self._record, ballots.max(axis=2)], axis=2)
        self.latest = softmax_members(
            (self.situation * situation).sum(axis=2) + 4 * (self.conduct * conduct).sum(axis=2)
        )
        return self.latest
