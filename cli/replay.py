"""quorumnav replay"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import DriverName, Force, Json, Plugins, RobotName, Waypoints, waypoints_of
from cli.progress import progress_bar


def replay(
    bag: Annotated[Path, Argument(help="A ROS 1 .bag, or a ROS 2 recording's folder, .db3 or .mcap.")],
    driver: DriverName = "quorum",
    robot: RobotName = None,
    goal: Waypoints = None,
    scan: Annotated[str | None, Option(metavar="TOPIC", help="The laser scans.  [default: the raw ones]")] = None,
    odometry: Annotated[str | None, Option("--odom", metavar="TOPIC", help="[default: found by its type]")] = None,
    save_map: Annotated[Path | None, Option(metavar="FILE.yaml", help="Save the map that the robot draws.")] = None,
    as_json: Json = False,
    force: Force = False,
    plugins: Plugins = None,
) -> None:
    """Report a recording's scanner, and what a driver would have done. The goal is the last pose unless given."""
    from core.errors import UserError
    from core.files import refuse_existing
    from deploy.ros.replay import replay_bag, sentences
    from ensemble.catalogue import load_driver
    from robot.model import load_robot

    if save_map and save_map.suffix.lower() not in (".yaml", ".yml"):
        raise UserError(f"{save_map}: a map's name must end in .yaml.")
    for path in (save_map, save_map.with_suffix(".pgm")) if save_map else ():
        refuse_existing(path, force)
    chosen = load_driver(driver)
    body = load_robot(robot or chosen.robot or "bundled:kobuki")
    with progress_bar("replay") as show:
        played = replay_bag(bag, chosen, body, waypoints_of(goal), scan, odometry, report=show)
    if save_map:
        played.drawn.save(save_map)
    print(json.dumps(played.report, indent=1) if as_json else "\n".join(sentences(played.report)))
