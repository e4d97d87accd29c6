"""Reads the weights and checkpoints of format version 1, which held flat vectors."""

import numpy as np

from agents.networks.architecture import Architecture
from core.errors import UserError

_MOMENTS = {"mean": "exp_avg", "square": "exp_avg_sq", "velocity": "velocity"}


def _named(architecture: Architecture, flat: np.ndarray) -> dict[str, np.ndarray]:
    if flat.shape != (architecture.size,):
        raise UserError("these weights are not those of the network that is described beside them.")
    return {name: view.copy() for name, view in architecture.views(flat).items()}


def flat_weights(tensors: dict[str, np.ndarray]) -> np.ndarray:
    return np.concatenate([tensors.get(f"layer{i}", np.empty(0)) for i in range(len(tensors))], axis=None)


def migrate_weights(tensors: dict[str, np.ndarray], architecture: Architecture) -> dict[str, np.ndarray]:
    return _named(architecture, flat_weights(tensors))


def migrate_checkpoint(tensors: dict[str, np.ndarray], architecture: Architecture) -> dict[str, np.ndarray]:
    """As `Learner.state` gives it."""
    state: dict[str, np.ndarray] = {}
    for old, new in (("parameters", "policy"), ("target", "target")):
        if old in tensors:
            state |= {f"{new}/{name}": values for name, values in _named(architecture, tensors[old]).items()}
    for old in _MOMENTS.keys() & tensors.keys():
        for name, values in _named(architecture, tensors[old]).items():
            state[f"optimiser/{name}/{_MOMENTS[old]}"] = values
            state[f"optimiser/{name}/step"] = np.array(tensors.get("count", 0), np.float32)
    if "moment0" in tensors:  # K-FAC's: the layers' inputs, with the observation's only once, then their outputs
        layers = list(architecture.shapes)
        inputs = [layer for layer in layers if layer != "critic.0"]
        for i, layer in enumerate(layers):
            first = inputs.index(layer) if layer in inputs else 0
            state[f"optimiser/{layer}.weight/input_moment"] = tensors[f"moment{first}"]
            state[f"optimiser/{layer}.weight/output_moment"] = tensors[f"moment{len(inputs) + i}"]
    return state
