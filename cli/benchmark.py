"""quorumnav benchmark"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from cli.options import ROBOT_HELP, Drivers, Json, NoGuard, Plugins, RobotName, Seed
from cli.progress import progress_bar

app = typer.Typer(help="Run a public benchmark under its own rules.", rich_markup_mode=None)
Episodes = Annotated[int, Option(min=1, max=20_000, help="For each driver and scene.")]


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


@app.command()
def crowds(
    drivers: Drivers,
    data: Annotated[Path, Option(help="A recording of pedestrians from ETH or UCY, or a folder of them.")] = Path(
        "people"
    ),
    robot: Annotated[str, Option(help=ROBOT_HELP)] = "kobuki",
    episodes: Episodes = 500,
    seed: Seed = 0,
    no_guard: NoGuard = False,
    as_json: Json = False,
    plugins: Plugins = None,
) -> None:
    """Errands of 8 m through recorded pedestrians, who ignore the robot."""
    from ensemble.catalogue import load_driver
    from experiments.crowds import benchmark, errands, load_scenes
    from experiments.evaluation import Trial, robot_for

    loaded, scenes = [load_driver(name) for name in drivers], load_scenes(data)
    chosen = robot_for(loaded, robot)

    def trials(guard: bool) -> list[Trial]:
        return [errands(name, scene, chosen, episodes, seed, guard) for name, scene in scenes.items()]

    with progress_bar("crowds") as show:
        rows = benchmark(loaded, trials, not no_guard, show)
    _print_crowds(rows, seed, as_json)


@app.command()
def crowdnav(
    drivers: Drivers,
    robot: RobotName = None,
    episodes: Episodes = 500,
    seed: Seed = 0,
    no_guard: NoGuard = False,
    as_json: Json = False,
    plugins: Plugins = None,
) -> None:
    """CrowdNav's circle of five people, from a lidar alone."""
    from ensemble.catalogue import load_driver
    from experiments import crowdnav as protocol
    from experiments.crowds import benchmark
    from experiments.evaluation import robot_for

    loaded = [load_driver(name) for name in drivers]
    chosen, cases = robot_for(loaded, robot or protocol.ROBOT), list(protocol.cases(episodes, seed))
    with progress_bar("crowdnav") as show:
        rows = benchmark(loaded, lambda guard: [protocol.circle(cases, chosen, seed, guard)], not no_guard, show)
    _print_crowds([*rows, protocol.orca_row(cases)], seed, as_json)
    if not as_json:
        print("orca is the paper's baseline: it is holonomic and knows everyone's state. The others have only a lidar.")


def _print_crowds(rows: list[dict[str, Any]], seed: int, as_json: bool) -> None:
    from experiments.crowds import table
    from experiments.reports.tables import plain_table

    first = rows[0]
    words = f"{first['robot']}, {first['episodes']} episodes, seed {seed}, guard {'on' if first['guard'] else 'off'}."
    print(json.dumps(rows) if as_json else "\n".join([*plain_table(table(rows)), "", f"{words} blind has no guard."]))
