"""Retrains the bundled agents: `python -m experiments.bundle [NAME]...`. The thesis's must be named."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from agents.training.plan import make_plan
from agents.training.run import Run
from assets import ASSETS
from core.errors import suggest
from core.settings import read_toml
from experiments.workers import open_workers

FOLDER = ASSETS / "agents"


def retrain(name: str, recipe: dict[str, Any], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        end = Run(make_plan(**recipe), Path(scratch)).train()
    if end.state != "finished" or end.agent is None:
        raise RuntimeError(f"{name}: {end.warning}")
    end.agent.save(folder / name)
    print(name, end.agent.record, f"{end.seconds:.0f} s", flush=True)


def retrain_all(names: list[str], folder: Path = FOLDER) -> None:
    recipes = read_toml(FOLDER / "recipes.toml")
    for name in set(names) - set(recipes):
        sys.exit(f"No recipe named '{name}'. {suggest(name, recipes)}")
    usual = [name for name, recipe in recipes.items() if recipe["preset"] != "thesis"]
    with open_workers() as workers:
        workers.map(retrain, [(name, recipes[name], folder) for name in names or usual])


if __name__ == "__main__":
    retrain_all(sys.argv[1:])
