"""Combination rules, as pure functions.

Each takes the members' (M, N, actions) probabilities and (N,) uniform random numbers, and gives
(N, actions) probabilities whose largest is the action to drive.
"""

from collections.abc import Callable

import numpy as np

Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _first_choices(probabilities: np.ndarray) -> np.ndarray:
    """(M, N, actions) one-hot."""
    return np.asarray(probabilities.argmax(axis=2)[..., None] == np.arange(probabilities.shape[2]))


def random(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """One member, drawn at random, decides."""
    members = (uniforms * len(probabilities)).astype(np.int64)
    return _first_choices(probabilities)[members, np.arange(len(uniforms))].astype(np.float32)


def vote(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The action with the most first choices wins; a tie is drawn at random."""
    votes = _first_choices(probabilities).sum(axis=0)
    tied = votes == votes.max(axis=1, keepdims=True)
    drawn = (tied.cumsum(axis=1) > (uniforms * tied.sum(axis=1))[:, None]).argmax(axis=1)
    return _shares(votes, drawn)


def _shares(votes: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Shares of the vote, with a hair's lead for (N,) `winners`."""
    weights = votes + 1e-3 * (winners[:, None] == np.arange(votes.shape[1]))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def probability(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The action with the largest summed probability wins."""
    return np.asarray(probabilities.mean(axis=0))


RULES: dict[str, Rule] = {"random": random, "vote": vote, "probability": probability}
