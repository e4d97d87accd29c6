"""What a live robot's messages travel over."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from deploy.ros.session import Kind


class Topics(NamedTuple):
    """An empty `goal` is RViz's usual one. With `stamped` None, the link finds out or takes the usual."""

    scan: str = "/scan"
    odometry: str = "/odom"
    velocity: str = "/cmd_vel"
    goal: str = ""
    stamped: bool | None = None
    plan: str = "/quorumnav/plan"
    status: str = "/quorumnav/status"


class Link(ABC):
    """Carries messages, and knows nothing of what they mean. `trouble` says why commands go nowhere, if they do."""

    trouble = ""

    @abstractmethod
    def receive(self) -> Iterable[tuple[Kind, Any]]:
        """What has come since the last call. It does not wait."""

    @abstractmethod
    def command(self, linear: float, angular: float, frame: str, stamp: float) -> None: ...

    @abstractmethod
    def report(self, status: str, plan: np.ndarray, frame: str, stamp: float) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
