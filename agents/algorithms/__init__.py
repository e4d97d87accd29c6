"""The learners, a file each. Importing this does not load PyTorch."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agents.algorithms.parts.learner import Learner


def learner_class(algorithm: str) -> Callable[..., Learner]:
    """The learner that `<algorithm>.py` defines, under its name in capitals."""
    learner: Callable[..., Learner] = getattr(importlib.import_module(f"{__name__}.{algorithm}"), algorithm.upper())
    return learner
