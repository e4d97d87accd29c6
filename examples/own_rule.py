"""An ensemble rule: `quorumnav evaluate cautious:ppo,dqn,mapper --map office --plugin examples/own_rule.py`."""

import numpy as np

import quorumnav


@quorumnav.rule
def cautious(poll: quorumnav.Poll) -> np.ndarray:
    """Each action is as good as its least keen member thinks."""
    least = poll.xp.amin(poll.ballots, axis=0)
    return least / least.sum(axis=1, keepdims=True)
