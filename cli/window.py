"""With no command: the window."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from cli.options import MAP_HELP, People, Played, Plugins, RobotName, Scale


def window(
    context: Context,
    map_name: Annotated[str | None, Option("--map", help=MAP_HELP)] = None,
    driver: Annotated[str | None, Option(help="An agent, a classical driver, RULE:A,B,C or quorum.")] = None,
    robot: RobotName = None,
    scale: Scale = None,
    walkers: Annotated[int | None, Option(min=0, max=200, help="How many people walk about.")] = None,
    people: People = None,
    recording: Played = None,
    screenshot: Annotated[Path | None, Option(help="Drive for a moment, save a picture here and exit.")] = None,
    plugins: Plugins = None,
) -> None:
    """Train robot navigators in seconds, watch them vote, and race them. With no command, open the window."""
    if context.invoked_subcommand is None:
        from desktop.launch import launch
        from desktop.request import Request

        launch(Request(map_name, driver, robot, screenshot, scale, walkers, people, recording))
