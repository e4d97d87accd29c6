"""quorumnav evaluate"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import Force, Json, RobotName, Seed


def evaluate(
    drivers: Annotated[list[str], Argument(metavar="DRIVER...", help="Agents, classical drivers, RULE:A,B,C or quorum.")],
    maps: Annotated[list[str], Option("--map", help="A map, or a folder of maps. Repeatable.")],
    episodes: Annotated[int | None, Option(help="For each driver and map.  [default: 100]")] = None,
    tasks: Annotated[Path | None, Option(help="A CSV of start_x,start_y,heading,goal_x,goal_y,goal_radius.")] = None,
    seed: Seed = 0,
    robot: RobotName = None,
    routes: Annotated[str, Option(help="pairs_random, pairs_in_order, all_random or all_in_order.")] = "pairs_random",
    new_goal: Annotated[bool, Option("--new-goal", help="Draw another goal on arrival, instead of ending.")] = False,
    no_guard: Annotated[bool, Option("--no-guard", help="Switch the collision guard off.")] = False,
    as_json: Json = False,
    trace: Annotated[Path | None, Option(help="Write every episode's path here, as JSON lines.")] = None,
    force: Force = False,
) -> None:
    """Measure drivers, all on the same episodes."""
    from ensemble.catalogue import load_driver
    from experiments import evaluation
    from simulator.errors import UserError
    from simulator.files import refuse_existing, write_atomically
    from simulator.formats import load_maps
    from simulator.formats.tasks import read_tasks, with_tasks

    if tasks and episodes:
        raise UserError("give --episodes or --tasks, not both.")
    if trace:
        refuse_existing(trace, force)
    loaded, worlds = [load_driver(name) for name in drivers], load_maps(maps)
    if tasks:
        rows = read_tasks(tasks)
        worlds, episodes, routes = [with_tasks(world, rows) for world in worlds], len(rows), "pairs_in_order"
    results = evaluation.evaluate(
        loaded, worlds, 100 if episodes is None else episodes, seed, robot, bool(trace), routes=routes, new_goal=new_goal, guard=not no_guard
    )
    if trace:
        write_atomically(trace, "".join(line for result in results for line in result.trace_lines()))
    print(json.dumps([result.summary() for result in results], indent=None if as_json else 1))
