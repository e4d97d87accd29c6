"""Worlds, the lidar, the batched simulation and its Gymnasium environments."""

import gymnasium

for _name, _preset in {"Navigate": "default", "Thesis": "thesis", "Explore": "explore"}.items():
    gymnasium.register(
        f"QuorumNav/{_name}-v0",
        entry_point="simulator.gym.envs:NavigateEnv",
        vector_entry_point="simulator.gym.envs:NavigateVectorEnv",
        kwargs={"preset": _preset},
    )
gymnasium.register("QuorumNav/TrapGrid-v0", entry_point="simulator.traps.env:TrapGridEnv")
