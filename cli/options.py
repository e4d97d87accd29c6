"""Options that several commands share."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MAP_HELP = "A bundled map, a generated one such as maze:7, or a map file."
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Force = Annotated[bool, Option("--force", help="Replace files that are in the way.")]
Seed = Annotated[int, Option(min=0, max=2**40, help="Decides every random draw.")]
ROBOT_HELP = "A bundled robot (turtlebot2, kobuki, jackal, turtlebot4, burger) or a robot's TOML file."
RobotName = Annotated[str | None, Option("--robot", help=ROBOT_HELP)]
NoGuard = Annotated[bool, Option("--no-guard", help="Switch the collision guard off.")]
Scale = Annotated[float | None, Option(help="Metres a pixel, cell or unit, for a map with no scale of its own.")]
Drivers = Annotated[list[str], Argument(metavar="DRIVER...", help="Agents, classical drivers, RULE:A,B,C or quorum.")]
TaskName = Annotated[str, Option(help="goal or explore.")]
Walkers = Annotated[int, Option(help="How many people walk about.")]
PEOPLE_HELP = "Their kind (realistic, strolling, hurried, heedless, slow) and settings, as in hurried,trolleys=0.2."
People = Annotated[str | None, Option("--people", metavar="KIND", help=PEOPLE_HELP)]
Played = Annotated[
    str | None, Option("--recording", metavar="FILE", help="Play these people's trajectories, in place of walkers.")
]
Faults = Annotated[list[str] | None, Option("--fault", help="dropped, blind, noise, slip or drift. Repeatable.")]
Device = Annotated[str, Option(help="Where PyTorch works out the gradients: cpu, cuda or mps.")]
RayAddress = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Join this running Ray cluster: auto or HOST:PORT.")
]


DriverName = Annotated[str, Option("--driver", help="An agent, a classical driver, RULE:A,B,C or quorum.")]
Waypoints = Annotated[
    list[str] | None,
    Option("--goal", metavar="X,Y[,RADIANS]", help="A goal in the odometry's frame. Repeat it for waypoints."),
]


def typed_command() -> str:
    return shlex.join(["quorumnav", *sys.argv[1:]])


def waypoints_of(goals: list[str] | None) -> list[list[float]] | None:
    from core.errors import UserError
    from simulator.worlds.formats.table import number

    for goal in goals or ():
        if goal.count(",") not in (1, 2):
            raise UserError(f"--goal is X,Y or X,Y,RADIANS with decimal points, not '{goal}'.")
    return [[number(part.strip(), "--goal") for part in goal.split(",")] for goal in goals] if goals else None


def _load_plugins(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        from ensemble.catalogue import load_plugin

        load_plugin(path)
    return paths


PLUGIN_HELP = "Run this file of your own network, reward, observation, drivers and rules. Repeatable."
Plugins = Annotated[list[Path] | None, Option("--plugin", metavar="FILE.py", callback=_load_plugins, help=PLUGIN_HELP)]
