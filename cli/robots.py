"""quorumnav robot"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cli.options import ROBOT_HELP, Force, Json

app = typer.Typer(help="Describe a robot, or make one from Nav2's parameters.", rich_markup_mode=None)


@app.command()
def info(robot: Annotated[str, Argument(help=ROBOT_HELP)], as_json: Json = False) -> None:
    """Give a robot's stopping distance, and the narrowest door that it can pass."""
    from robot.facts import facts_of
    from robot.model import load_robot

    facts = facts_of(load_robot(robot))
    print(json.dumps(facts) if as_json else "\n".join(f"{name:<21}{value}" for name, value in facts.items()))


@app.command("import")
def import_robot(
    params: Annotated[Path, Argument(help="Nav2's parameter file, such as nav2_params.yaml.")],
    out: Annotated[Path | None, Option(help="The robot file to write.  [default: standard output]")] = None,
    force: Force = False,
) -> None:
    """Make a robot file, and say what had to be assumed."""
    from core.files import refuse_existing, write_atomically
    from robot.nav2 import import_nav2, robot_file

    robot, assumed = import_nav2(params)
    if out is None:
        print(robot_file(robot, assumed), end="")
        return
    refuse_existing(out, force)
    write_atomically(out, robot_file(robot, assumed))
    print("\n".join([f"Wrote {out}.", *assumed]))
