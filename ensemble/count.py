"""The arithmetic of one robot's vote, and the reason for its result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.names import counted
from ensemble import rules
from ensemble.ensemble import Ensemble


class Count(NamedTuple):
    """One decision among A actions."""

    ballots: np.ndarray  # (members, A) probabilities
    allowed: np.ndarray  # (A,) false where the guard has a veto
    winner: int  # -1 if none is driven
    totals: np.ndarray  # (A,) what the rule makes of the ballots
    prices: np.ndarray  # (A,) the critic's, in log-odds
    result: np.ndarray  # (A,) the shares after those prices
    rule: str = ""
    solo: int = -1  # the member that drives alone

    @property
    def choices(self) -> list[int]:
        """Each member's favourite."""
        return [int(choice) for choice in np.where(self.allowed, self.ballots, -1).argmax(axis=1)]


def plain_count(ballots: np.ndarray, allowed: np.ndarray, winner: int) -> Count:
    """For a decision of which only the ballots are known."""
    return Count(ballots, allowed, winner, ballots.mean(axis=0), np.zeros(len(allowed)), ballots.mean(axis=0))


def count_of(ensemble: Ensemble, allowed: np.ndarray, winner: int, solo: int | None = None) -> Count:
    """The first robot's latest decision."""
    poll, result, rule = ensemble.poll, ensemble.verdict[0], ensemble.rule
    ballots = poll.ballots[:, 0]
    totals = rules.gate(poll)[0] if rule == "arbiter" else ballots.sum(axis=0) if rule == "probability" else result
    if rule in ("vote", "chair"):
        totals = np.bincount(ballots.argmax(axis=1), minlength=len(allowed))
    prices = np.broadcast_to(poll.prices, ensemble.verdict.shape)[0]
    return Count(ballots, allowed.copy(), winner, totals, prices, result, rule, -1 if solo is None else solo)


def reason(count: Count, names: Sequence[str]) -> str:
    """Why the winner won, in a sentence."""
    winner, totals, rule = count.winner, np.where(count.allowed, count.totals, -1), count.rule
    if winner < 0:
        return "Nothing is being driven."
    backers = [name for name, choice in zip(names, count.choices, strict=True) if choice == winner]
    if count.allowed.sum() == 1:
        return "The guard leaves only this action."
    if count.solo >= 0 or (len(names) == 1 and rule != "arbiter"):
        return f"{names[max(count.solo, 0)]} drives alone, and likes this action most."
    lead, second = totals[winner], np.delete(totals, winner).max()
    if rule == "random":
        return f"A member is drawn by lot. This is the choice of {' and '.join(backers)}."
    if rule in ("vote", "chair"):
        tie = "the lot" if rule == "vote" else "the best of the tied members"
        return f"It has {counted(int(lead), 'vote')} of {len(names)}" + (
            f", and {tie} broke the tie." if lead == second else "."
        )
    if rule == "probability":
        return f"It has the largest sum: {lead:.2f} against {second:.2f}."
    if rule == "arbiter" and lead < second:
        extra = count.prices[totals.argmax()] - count.prices[winner]
        return f"The members prefer another action, but the critic prices its risk {extra:.1f} higher."
    if not rule:
        return f"It is the first choice of {len(backers)} of the {len(names)} members."
    return f"It has the largest total: {lead:.0%} against {second:.0%}." + " The critic lets it pass." * (
        rule == "arbiter"
    )
