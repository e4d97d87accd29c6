"""quorumnav benchmark"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cli.options import ROBOT_HELP, Drivers, Json, NoGuard, Plugins, Seed
from cli.progress import progress_bar

app = typer.Typer(help="Run a public benchmark under its own rules.", rich_markup_mode=None)


@app.command()
def barn(
    drivers: Drivers,
    data: Annotated[Path, Option(help="The challenge's folder, jackal_helper/worlds/BARN.")] = Path("BARN"),
    robot: Annotated[str, Option(help=ROBOT_HELP)] = "jackal",
    runs: Annotated[int, Option(min=1, max=1000, help="In each world.")] = 10,
    seed: Seed = 0,
    no_guard: NoGuard = False,
    as_json: Json = False,
    plugins: Plugins = None,
) -> None:
    """The BARN challenge's test worlds, as one pooled score out of 0.5."""
    from ensemble.catalogue import load_driver
    from experiments import barn as protocol
    from experiments.evaluation import robot_for
    from experiments.reports.tables import plain_table

    loaded = [load_driver(name) for name in drivers]
    chosen = robot_for(loaded, robot)
    with progress_bar("barn") as show:
        rows = protocol.benchmark(loaded, protocol.load_courses(data), chosen, runs, seed, not no_guard, show)
    if as_json:
        print(json.dumps(rows))
        return
    print("\n".join(plain_table(protocol.table(rows))))
    print(f"\n{chosen.name}, {rows[0]['worlds']} worlds, seed {seed}, guard {'off' if no_guard else 'on'}.")
