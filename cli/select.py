"""quorumnav select"""

from pathlib import Path
from typing import Annotated

from typer import Option

from cli.options import Drivers, Force, Plugins, Seed, TaskName
from cli.progress import progress_bar


def select(
    drivers: Drivers,
    out: Annotated[Path, Option(metavar="OUT.toml", help="The ensemble's file, which any command takes as a DRIVER.")],
    maps: Annotated[
        list[str] | None, Option("--map", help="Where to judge. Repeatable.  [default: hard:validation]")
    ] = None,
    size: Annotated[int, Option(min=2, help="How many members to choose.")] = 5,
    episodes: Annotated[int, Option(help="For each ensemble that is tried.")] = 200,
    generations: Annotated[int, Option(min=0, help="Of 128 episodes each, to fit the gate.")] = 8,
    task: TaskName = "goal",
    seed: Seed = 0,
    force: Force = False,
    plugins: Plugins = None,
) -> None:
    """Choose an ensemble's members, rule and weights on validation maps."""
    from core.errors import UserError
    from core.files import refuse_existing
    from ensemble.catalogue import load_driver
    from ensemble.saving import save_ensemble
    from experiments import selection

    if out.suffix.lower() != ".toml":
        raise UserError(f"{out}: the output's name must end in .toml.")
    refuse_existing(out, force)
    candidates = [load_driver(name) for name in drivers]
    with progress_bar("select") as show:
        trial = selection.validation_trial(candidates, maps or (), episodes, task.lower(), seed)
        found = selection.select(candidates, trial, size, generations, show)
    save_ensemble(found.ensemble, out)
    print(
        *(f"{merit:.4f}  {name}" for name, merit in found.merits.items()),
        f"Chose {found.ensemble.name}, and wrote {out}.",
        sep="\n",
    )
