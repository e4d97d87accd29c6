"""A run's weights at moments from the untrained network on, so that its learning can be shown."""

from dataclasses import replace
from pathlib import Path

from agents.agent import Agent
from agents.networks.tensors import DamagedError, encode_tensors, load_tensors, section

HISTORY = "history.safetensors"
SHARES = (0, 0.005, 0.015, 0.03, 0.06, 0.12, 0.25, 0.5, 0.75)  # of the budget; most is learned early
LARGEST = 20 * 2**20  # bytes of weights, above which only the first are kept


def is_due(history: tuple[Agent, ...], share: float) -> bool:
    if not history:
        return True
    is_small = sum(values.nbytes for values in history[0].weights.values()) <= LARGEST
    return len(history) < len(SHARES) and share >= SHARES[len(history)] and is_small


def history_files(history: tuple[Agent, ...]) -> dict[str, bytes | str]:
    tensors = {f"{i}/{name}": values for i, agent in enumerate(history) for name, values in agent.weights.items()}
    return {HISTORY: encode_tensors(tensors, {"moments": [(agent.temperature, agent.record) for agent in history]})}


def load_history(folder: Path, like: Agent) -> tuple[Agent, ...]:
    """Earlier forms of the run's agent. Nothing else needs the file, so a damaged one counts as none."""
    try:
        tensors, notes = load_tensors(folder / HISTORY) if (folder / HISTORY).exists() else ({}, {"moments": []})
    except DamagedError:
        return ()
    return tuple(
        replace(like, weights=section(tensors, str(i)), temperature=temperature, record=record)
        for i, (temperature, record) in enumerate(notes["moments"])
    )
