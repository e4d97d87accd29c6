"""QuorumNav's public API; docs/api.md describes every name.

Importing it registers the Gymnasium environments. The names are loaded when one is first used.
"""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from quorumnav._api import *

__all__ = [
    "AgentDriver", "Command", "Comparison", "ContinuousDriver", "Driver", "Ensemble", "GymnasiumDriver", "Navigator",
    "Odometry", "Outcome", "Plan", "Poll",
    "PriorMap", "Readings", "Region", "Result", "Robot", "Run", "Scan", "Snapshot", "Step", "UserError", "World",
    "evaluate", "export", "load_driver", "load_map", "load_plugin", "load_prior_map", "load_robot", "make_plan", "rule",
    "save_ensemble", "train",
]  # fmt: skip

for _name, _settings in (
    ("Navigate", {"preset": "default"}),
    ("Continuous", {"preset": "default", "continuous": True}),
    ("Thesis", {"preset": "thesis"}),
    ("Explore", {"preset": "explore"}),
):
    gymnasium.register(
        f"QuorumNav/{_name}-v0",
        entry_point="simulator.gym.single:NavigateEnv",
        vector_entry_point="simulator.gym.vector:NavigateVectorEnv",
        kwargs=dict[str, Any](_settings),
    )
gymnasium.register("QuorumNav/TrapGrid-v0", entry_point="simulator.traps.env:TrapGridEnv")

if not TYPE_CHECKING:  # or a checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'quorumnav' has no attribute '{name}'")

        from quorumnav import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return __all__
