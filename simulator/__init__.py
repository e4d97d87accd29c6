"""Worlds, the lidar, the batched simulation and its Gymnasium environments."""

import gymnasium

gymnasium.register(
    "QuorumNav/Navigate-v0",
    entry_point="simulator.envs:NavigateEnv",
    vector_entry_point="simulator.envs:NavigateVectorEnv",
)
