"""Combination rules, as pure functions.

Each gives (N, actions) probabilities whose largest is the action to drive. Rank and product
follow Wiering and van Hasselt (2008); the first three are Orellana's (2021).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

FLOOR = 0.01  # of a probability in the product, so that no one member has a veto
LEAST = 1e-4  # added to a probability whose logarithm is taken


class Poll(NamedTuple):
    ballots: np.ndarray  # (members, N, actions) probabilities, above 0 exactly where an action is allowed
    uniforms: np.ndarray  # (N,) random numbers
    merits: np.ndarray  # (members,) how well each did alone; only their order matters
    weights: np.ndarray  # (members, 1 or N), which sum to 1 over the members
    prices: np.ndarray | float = 0.0  # (N, actions) what a critic expects each action to cost, in log-odds


def _first_choices(ballots: np.ndarray) -> np.ndarray:
    """(members, N, actions) one-hot."""
    return np.asarray(ballots.argmax(axis=2)[..., None] == np.arange(ballots.shape[2]))


def _shares(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def random(poll: Poll) -> np.ndarray:
    """One member, drawn at random, decides."""
    members = (poll.uniforms * len(poll.ballots)).astype(np.int64)
    return _shares(_first_choices(poll.ballots)[members, np.arange(len(members))])


def vote(poll: Poll) -> np.ndarray:
    """The action with the most first choices wins. A tie is drawn at random."""
    votes = _first_choices(poll.ballots).sum(axis=0)
    tied = votes == votes.max(axis=1, keepdims=True)
    drawn = (tied.cumsum(axis=1) > (poll.uniforms * tied.sum(axis=1))[:, None]).argmax(axis=1)
    return _shares(votes + 1e-3 * (drawn[:, None] == np.arange(votes.shape[1])))


def probability(poll: Poll) -> np.ndarray:
    """The action with the largest summed probability wins."""
    return _shares(poll.ballots.sum(axis=0))


def seniority(merits: np.ndarray) -> np.ndarray:
    """(members,) from 1 for the worst to M for the best. Among equals the first is senior."""
    return 1 + np.argsort(np.argsort(-merits, kind="stable")[::-1])


def chair(poll: Poll) -> np.ndarray:
    """A vote in which a tie goes to the best of the tied members."""
    choices = _first_choices(poll.ballots)
    return _shares(
        choices.sum(axis=0) + (choices * seniority(poll.merits)[:, None, None]).max(axis=0) / (100 * len(choices))
    )


def rank(poll: Poll) -> np.ndarray:
    """Each member ranks the actions, and the largest sum of ranks wins. Summed probability breaks a tie."""
    beaten = np.sign(poll.ballots[..., None] - poll.ballots[:, :, None]).sum(axis=3) + poll.ballots.shape[2]
    return _shares((beaten + 0.1 * poll.ballots / len(beaten)).sum(axis=0) * (poll.ballots[0] > 0))


def _geometric_mean(ballots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _shares(np.exp((np.log(ballots + FLOOR) * weights[..., None]).sum(axis=0)) * (ballots[0] > 0))


def product(poll: Poll) -> np.ndarray:
    """The largest product of probabilities wins: the action that no member objects to."""
    return _geometric_mean(poll.ballots, np.full((len(poll.ballots), 1), 1 / len(poll.ballots)))


def weighted(poll: Poll) -> np.ndarray:
    """A product in which each member has a weight that was fitted on validation maps."""
    return _geometric_mean(poll.ballots, poll.weights)


def gate(poll: Poll) -> np.ndarray:
    """A product whose weights a small network sets at each step, by whom it has learned to trust where."""
    return weighted(poll)


def arbiter(poll: Poll) -> np.ndarray:
    """The gate's result, less the price that a critic puts on each action's chance of ending in a collision."""
    scores = np.where(poll.ballots[0] > 0, np.log(gate(poll) + LEAST) - poll.prices, -np.inf)
    return _shares(np.exp(scores - scores.max(axis=1, keepdims=True)))


GATED = ("gate", "arbiter")
RULES: dict[str, Callable[[Poll], np.ndarray]] = {
    rule.__name__: rule for rule in (random, vote, probability, chair, rank, product, weighted, gate, arbiter)
}
