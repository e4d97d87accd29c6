"""A method: the same training repeated with several seeds, each in a folder of its own."""

import os
from collections.abc import Hashable
from pathlib import Path

from agents.agent import CARD, AgentDriver, load_agent


def seed_folder(folder: Path, seed: int) -> Path:
    return folder / f"seed-{seed}"


def seeds_in(folder: Path) -> list[Path]:
    """The folders of a method's runs, in the order of their seeds. Any other path has none."""
    found = [] if os.path.exists(folder / CARD) or not os.path.isdir(folder) else folder.glob(f"seed-*/{CARD}")
    return sorted((card.parent for card in found), key=lambda run: (len(run.name), run.name))


def methods_in(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in sorted(folder.glob("*/")) if seeds_in(path)}


class Method(AgentDriver):
    """An evaluation drives each of its `runs`. Anywhere else the first one drives."""

    def __init__(self, folder: Path, name: str) -> None:
        self.runs = [AgentDriver(load_agent(run), f"{name}/{run.name}") for run in seeds_in(folder)]
        super().__init__(self.runs[0].agent, name)

    @property
    def signature(self) -> Hashable:
        return tuple(run.signature for run in self.runs)
