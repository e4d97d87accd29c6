"""The truth: worlds, physics, the batched simulation and its Gymnasium environments."""
