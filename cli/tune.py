"""quorumnav tune"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import Plugins, RayAddress
from cli.progress import progress_bar


def tune(
    algorithm: Annotated[str, Argument(metavar="ALGO", help="A learner, or a classical driver.")],
    out: Annotated[Path, Option(help="The folder for the study. Repeat the command to resume or extend it.")],
    trials: Annotated[int, Option(min=1, help="How many the study should have in all.")] = 20,
    steps: Annotated[int, Option(min=1, help="The length of each trial.")] = 500_000,
    preset: Annotated[str, Option(help="default, hard, explore or thesis.")] = "default",
    config: Annotated[Path | None, Option(help="A TOML file of settings that override the preset's.")] = None,
    ray: RayAddress = None,
    plugins: Plugins = None,
) -> None:
    """Search for good settings, and write them where `train --config` can read them."""
    import msgspec

    from agents.classical import CLASSICAL
    from agents.training.plan import make_plan
    from core.plugins import loaded_parts, needs_of
    from experiments import tuning
    from experiments.workers import open_workers

    own = msgspec.to_builtins(needs_of(loaded_parts()))
    name = algorithm.lower()
    subject = name if name in CLASSICAL else make_plan(name, preset, config, steps=steps, plugin=own)
    with open_workers(ray) as workers, progress_bar("tune") as show:
        merit, path = tuning.tune(subject, out, trials, workers, show)
    print(f"The best trial's merit in validation is {merit:.3f}. Its settings are in {path}.")
