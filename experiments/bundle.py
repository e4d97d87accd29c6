"""Retrains the bundled agents: `python -m experiments.bundle [NAME]...`."""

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


def retrain(name: str, recipe: dict[str, Any], folder: Path = FOLDER) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        end = Run(make_plan(**recipe), Path(scratch)).train()
    if end.state != "finished" or end.agent is None:
        raise RuntimeError(f"{name}: {end.warning}")
    end.agent.save(folder / name)
    print(name, end.agent.record, f"{end.seconds:.0f} s", flush=True)


def main(names: list[str]) -> None:
    recipes = read_toml(FOLDER / "recipes.toml")
    for name in set(names) - set(recipes):
        sys.exit(f"No recipe named '{name}'. {suggest(name, recipes)}")
    with open_workers() as workers:
        workers.map(retrain, [(name, recipes[name]) for name in names or recipes])


if __name__ == "__main__":
    main(sys.argv[1:])
