"""Runs a policy without gradients, on NumPy arrays: how drivers and learners act.

Only the unedited stock `Policy` takes the fast path. It spares the window the wait for PyTorch, and gives a robot the
same result bit for bit whatever the batch size. Every other network runs its own `forward`.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from agents.networks.architecture import Architecture, Weights
from agents.networks.fast_path import FastInference

NetworkMaker = Callable[[int, int], Any]  # a user's own: (inputs, actions) to an nn.Module
# Of the `policy.py` that the fast path is tested equal to. If you change that file, leave this as it is.
STOCK_DIGEST = "49facfecba84eb7b"


class Inference(Protocol):
    memory: np.ndarray  # (N, width) what a recurrent policy carries to its next call. Zero a row to forget.

    def load(self, weights: Weights) -> None:
        """Copy these weights. For a population, each has a first axis of its members."""

    def __call__(self, observations: np.ndarray, active: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """(N, actions) logits and (N,) values, good until the next call. Rows that are not `active` may be stale."""


@cache
def policy_digest() -> str:
    source = Path(__file__).with_name("policy.py").read_bytes()
    return hashlib.sha256(b"".join(source.partition(b"\nclass ")[2].split())).hexdigest()[:16]


def is_stock(network: NetworkMaker | None) -> bool:
    """Whether the policy is the stock one, neither edited in its file nor patched while running."""
    if module := sys.modules.get(f"{__package__}.policy"):
        methods = (module.Policy.__init__, module.Policy.forward, module.perceptron)
        if any(getattr(method, "__globals__", None) is not vars(module) for method in methods):
            return False
    return network is None and policy_digest() == STOCK_DIGEST


def make_inference(architecture: Architecture, network: NetworkMaker | None, count: int, members: int = 0) -> Inference:
    """For up to `count` rows. In a population of `members`, each drives an equal run of the rows."""
    if is_stock(network) and not architecture.memory:
        return FastInference(architecture, count, members)
    from agents.networks.modules import ModuleInference, RecurrentInference  # PyTorch takes a second to load

    return (RecurrentInference if architecture.memory else ModuleInference)(architecture, network, count, members)
