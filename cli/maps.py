"""quorumnav map"""

import json
import math
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cli.options import MAP_HELP, Force, Json, RobotName, Scale

app = Typer(help="Inspect and convert maps.", rich_markup_mode=None)
MapName = Annotated[str, Argument(metavar="MAP", help=MAP_HELP)]


@app.command()
def info(map_name: MapName, scale: Scale = None, robot: RobotName = None, as_json: Json = False) -> None:
    """Describe a map, and check that its starts and goals can be used."""
    from robot.model import DEFAULT_ROBOT, load_robot
    from simulator.worlds.floor import Zone
    from simulator.worlds.formats import load_map
    from simulator.worlds.layout import Layout
    from simulator.worlds.roadmap import free_area

    world = load_map(map_name, scale)
    layout = Layout(world, load_robot(robot or DEFAULT_ROBOT).girth)
    routes = layout.routes(True)
    facts = {
        "name": world.name,
        "bounds": [round(edge, 6) for edge in world.bounds],
        "segments": len(world.segments),
        "circles": len(world.circles),
        "free_area_m2": round(free_area(world), 3),
        "cut_off_m2": round(layout.floor.cut_off, 1),
        "margin_m2": 0.0 if layout.floor.margin is None else round(layout.floor.area(Zone.MARGIN), 1),
        "starts": sum(region.start for region in layout.regions),
        "goals": sum(region.goal for region in layout.regions),
        "routes": len(routes),
    }
    notes = [*world.notes, *filter(None, [layout.floor.summary])]
    lines = [*(f"{name:<14}{value}" for name, value in facts.items()), *notes]
    print(json.dumps(facts | {"notes": notes}) if as_json else "\n".join(lines))


@app.command()
def scan(
    map_name: MapName,
    pose: Annotated[tuple[float, float, float], Option(metavar="X Y HEADING", help="In metres and radians.")],
    scale: Scale = None,
    robot: RobotName = None,
    as_json: Json = False,
) -> None:
    """Print the noise-free ranges from a pose, rightmost beam first."""
    import numpy as np

    from core.errors import UserError
    from robot.model import DEFAULT_ROBOT, load_robot
    from simulator.physics.scanner import ideal_scans
    from simulator.worlds.formats import load_map
    from simulator.worlds.layout import Layout

    if not all(map(math.isfinite, pose)):
        raise UserError(f"--pose must be three finite numbers, not {' '.join(map(str, pose))}.")
    world, chosen = load_map(map_name, scale), load_robot(robot or DEFAULT_ROBOT)
    if world.is_solid(*pose[:2]):
        raise UserError(
            f"{map_name}: ({pose[0]:g}, {pose[1]:g}) is in a wall or outside the map. Choose a pose on the floor."
        )
    ranges = ideal_scans(Layout(world, chosen.girth), chosen, np.array([pose]))[0].astype(float).round(5).tolist()
    rows = (
        f"{angle:8.2f} deg {metres:8.3f} m"
        for angle, metres in zip(np.degrees(chosen.lidar.angles), ranges, strict=True)
    )
    print(json.dumps(ranges) if as_json else "\n".join(rows))
    for note in world.notes:
        print(note, file=sys.stderr)


@app.command()
def convert(
    map_name: MapName,
    out: Annotated[Path, Argument(metavar="OUT.toml")],
    scale: Scale = None,
    robot: RobotName = None,
    force: Force = False,
) -> None:
    """Write a map in QuorumNav's own format, with starts and goals drawn if it has none."""
    from core.errors import UserError
    from core.files import refuse_existing, write_atomically
    from robot.model import DEFAULT_ROBOT, load_robot
    from simulator.worlds.formats import load_map, native
    from simulator.worlds.layout import Layout

    if out.suffix.lower() != ".toml":
        raise UserError(f"{out}: the output's name must end in .toml.")
    refuse_existing(out, force)
    layout = Layout(load_map(map_name, scale), load_robot(robot or DEFAULT_ROBOT).girth)
    write_atomically(out, native.to_text(layout.with_regions()))
    print(*layout.world.notes, *filter(None, [layout.floor.summary]), f"Wrote {out}.", sep="\n")
