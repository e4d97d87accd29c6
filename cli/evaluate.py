"""quorumnav evaluate"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cli.options import (
    Drivers,
    Faults,
    Force,
    Json,
    NoGuard,
    People,
    Played,
    Plugins,
    RobotName,
    Scale,
    Seed,
    TaskName,
    Walkers,
    typed_command,
)
from cli.progress import progress_bar

if TYPE_CHECKING:
    from experiments.comparison import Comparison
    from robot.driver import Driver


def evaluate(
    drivers: Drivers,
    maps: Annotated[
        list[str], Option("--map", help="A map, a folder of maps, or a suite such as hard:test. Repeatable.")
    ],
    episodes: Annotated[int | None, Option(help="For each driver and map.  [default: 100]")] = None,
    tasks: Annotated[
        Path | None, Option(help="A CSV of start_x,start_y,heading,goal_x,goal_y,goal_radius, or a MovingAI .scen.")
    ] = None,
    seed: Seed = 0,
    task: TaskName = "goal",
    walkers: Walkers = 0,
    people: People = None,
    recording: Played = None,
    faults: Faults = None,
    sabotage: Annotated[
        str | None, Option(metavar="MEMBER:KIND", help="Make a member of each ensemble random or adversarial.")
    ] = None,
    robot: RobotName = None,
    scale: Scale = None,
    routes: Annotated[str, Option(help="pairs_random, pairs_in_order, all_random or all_in_order.")] = "pairs_random",
    new_goal: Annotated[bool, Option("--new-goal", help="Draw another goal on arrival, instead of ending.")] = False,
    no_guard: NoGuard = False,
    no_camera: Annotated[bool, Option("--no-camera", help="Switch the depth camera off.")] = False,
    time_limit: Annotated[float | None, Option(help="Seconds for each episode.  [default: to fit the route]")] = None,
    with_map: Annotated[bool, Option("--with-map", help="Give drivers a map of the building.")] = False,
    prior_map: Annotated[str | None, Option(help="Give them this map instead, which may be out of date.")] = None,
    as_json: Json = False,
    trace: Annotated[Path | None, Option(help="Write every episode's path here, as JSON lines.")] = None,
    report: Annotated[Path | None, Option(help="Write a page, tables and figures into this folder.")] = None,
    force: Force = False,
    plugins: Plugins = None,
) -> None:
    """Compare drivers, all on the same episodes."""
    from core.errors import UserError
    from core.files import refuse_existing, write_atomically
    from ensemble.catalogue import load_driver
    from experiments.comparison import compare
    from experiments.evaluation import Trial, robot_for
    from experiments.threads import CORES
    from simulator.worlds.map_sets import load_map_sets, load_task_map_sets

    if tasks and episodes is not None:
        raise UserError("give --episodes or --tasks, not both.")
    if trace:
        refuse_existing(trace, force)
    if report:
        from experiments.reports.comparison import FILES, write_comparison

        for name in FILES:
            refuse_existing(report / name, force)
    loaded = [load_driver(name) for name in drivers]
    if sabotage:
        _sabotage(loaded, sabotage)
    chosen = robot_for(loaded, robot, task.lower())
    if tasks:
        map_sets, routes = load_task_map_sets(maps, tasks, chosen.girth, scale), "pairs_in_order"
    else:
        map_sets = [
            (map_set, 100 if episodes is None else episodes) for map_set in load_map_sets(maps, chosen.girth, scale)
        ]
    rules: dict[str, Any] = {
        "task": task.lower(),
        "walkers": walkers,
        "people": people,
        "recording": recording,
        "faults": [fault.lower() for fault in faults or ()],
        "routes": routes.lower(),
    }
    rules |= {"new_goal": new_goal, "guard": not no_guard, "camera": not no_camera}
    rules |= {"time_limit": time_limit, "prior_map": prior_map or with_map}
    trials = [Trial(map_set, chosen, count, seed, **rules) for map_set, count in map_sets]
    with progress_bar("evaluate") as show:
        comparison = compare(loaded, trials, bool(trace or report), show, CORES)
    if trace:
        write_atomically(trace, "".join(line for result in comparison.results for line in result.trace_lines()))
    if report:
        write_comparison(report, comparison, typed_command())
    print(json.dumps(comparison.summaries()) if as_json else _describe(comparison))
    for remark in comparison.remarks() if as_json else ():
        print(remark, file=sys.stderr)


def _sabotage(drivers: list[Driver], order: str) -> None:
    from core.errors import UserError, blame, suggest
    from core.settings import convert
    from ensemble.ensemble import Ensemble, Sabotage, SabotageKind

    member, _, kind = order.rpartition(":")
    ensembles = [driver for driver in drivers if isinstance(driver, Ensemble)]
    with blame("--sabotage"):
        if not ensembles:
            raise UserError("none of the drivers is an ensemble.")
        for ensemble in ensembles:
            names = [driver.name for driver in ensemble.members]
            if member not in names:
                raise UserError(f"give MEMBER:KIND, where MEMBER belongs to {ensemble.name}. {suggest(member, names)}")
            ensemble.sabotage = Sabotage(names.index(member), convert(kind.lower(), SabotageKind))  # type: ignore[arg-type]


def _describe(comparison: Comparison) -> str:
    from experiments import crowds
    from experiments.reports.tables import comparison_table, plain_table

    conditions = f"{comparison.conditions} {comparison.method}"
    lines = [*plain_table(comparison_table(comparison)), ""]
    if all("least_gap" in result.manners for result in comparison.results):
        lines += [*plain_table(crowds.table([*map(crowds.row_of, comparison.results)])), ""]
    return "\n".join([*lines, conditions, *comparison.sentences()])
