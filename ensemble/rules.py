"""Combination rules, as pure functions.

Each gives (N, actions) probabilities whose largest is the action to drive. Rank and product
follow Wiering and van Hasselt (2008); the first three are Orellana's (2021).
A rule takes its functions from `poll.xp`, so the same lines drive with NumPy and are exported with PyTorch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from core.errors import UserError
from core.plugins import name_of

FLOOR = 0.01  # of a probability in the product, so that no one member has a veto
LEAST = 1e-4  # added to a probability whose logarithm is taken
type Array = Any  # NumPy's or PyTorch's


class Poll(NamedTuple):
    """What a rule decides from."""

    ballots: Array  # (members, N, actions) probabilities, above 0 exactly where an action is allowed
    uniforms: Array  # (N,) random numbers
    merits: Array  # (members,) how well each did alone; only their order matters
    weights: Array  # (members, 1 or N), which sum to 1 over the members
    prices: Array = 0.0  # (N, actions) what a critic expects each action to cost, in log-odds
    xp: Any = np  # the library of these arrays


Rule = Callable[[Poll], Array]
RULES: dict[str, Rule] = {}


def rule(function: Rule) -> Rule:
    """Make a function a rule, under its own name."""
    name = name_of(function).lower()
    if name in RULES and RULES[name].__module__ == __name__ and RULES[name] is not function:
        raise UserError(f"there is already a rule named '{name}'. Give yours another name.")
    RULES[name] = function
    return function


def usable(ballots: Array, allowed: Array) -> Array:
    """The ballots without the actions that the (N, actions) mask forbids."""
    return _shares(ballots.clip(1e-30, None) * allowed)


def _shares(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)


def _first_choices(poll: Poll) -> Array:
    """(members, N, actions) one-hot."""
    return (poll.ballots.argmax(axis=2)[..., None] == poll.xp.arange(poll.ballots.shape[2])) * 1.0


@rule
def random(poll: Poll) -> Array:
    """One member, drawn at random, decides."""
    drawn = poll.xp.floor(poll.uniforms * len(poll.ballots)) == poll.xp.arange(len(poll.ballots))[:, None]
    return (_first_choices(poll) * drawn[..., None]).sum(axis=0)


@rule
def vote(poll: Poll) -> Array:
    """The action with the most first choices wins. A tie is drawn at random."""
    votes = _first_choices(poll).sum(axis=0)
    tied = (votes == poll.xp.amax(votes, axis=1, keepdims=True)) * 1.0
    drawn = tied.cumsum(axis=1) == poll.xp.floor(poll.uniforms * tied.sum(axis=1))[:, None] + 1
    return _shares(votes + 1e-3 * tied * drawn)


@rule
def probability(poll: Poll) -> Array:
    """The action with the largest summed probability wins."""
    return _shares(poll.ballots.sum(axis=0))


@rule
def chair(poll: Poll) -> Array:
    """A vote in which a tie goes to the best of the tied members."""
    choices, merits, order = _first_choices(poll), poll.merits, poll.xp.arange(len(poll.merits))
    outranks = (merits[:, None] > merits) | ((merits[:, None] == merits) & (order[:, None] <= order))
    seniority = (outranks * 1.0).sum(axis=1)[:, None, None]
    return _shares(choices.sum(axis=0) + poll.xp.amax(choices * seniority, axis=0) / (100 * len(merits)))


@rule
def rank(poll: Poll) -> Array:
    """Each member ranks the actions, and the largest sum of ranks wins. Summed probability breaks a tie."""
    beaten = poll.xp.sign(poll.ballots[..., None] - poll.ballots[:, :, None]).sum(axis=3) + poll.ballots.shape[2]
    return _shares((beaten + 0.1 * poll.ballots / len(beaten)).sum(axis=0) * (poll.ballots[0] > 0))


def _geometric_mean(poll: Poll, weights: Array) -> Array:
    return _shares(poll.xp.exp((poll.xp.log(poll.ballots + FLOOR) * weights).sum(axis=0)) * (poll.ballots[0] > 0))


@rule
def product(poll: Poll) -> Array:
    """The largest product of probabilities wins: the action that no member objects to."""
    return _geometric_mean(poll, 1 / len(poll.ballots))


@rule
def weighted(poll: Poll) -> Array:
    """A product in which each member has a weight that was fitted on validation maps."""
    return _geometric_mean(poll, poll.weights[..., None])


@rule
def gate(poll: Poll) -> Array:
    """A product whose weights a small network sets at each step, by whom it has learned to trust where."""
    return weighted(poll)


@rule
def arbiter(poll: Poll) -> Array:
    """The gate's result, less the price that a critic puts on each action's chance of ending in a collision."""
    scores = poll.xp.where(poll.ballots[0] > 0, poll.xp.log(gate(poll) + LEAST) - poll.prices, -1e30)
    return _shares(poll.xp.exp(scores - poll.xp.amax(scores, axis=1, keepdims=True)))


STOCK_RULES = tuple(RULES)
THESIS_RULES = ("random", "vote", "probability")
GATED, DRAWING = ("gate", "arbiter"), ("random", "vote")
