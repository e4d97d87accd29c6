"""How long maps take to open, to generate and to refuse."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import COMMAND, WILLOW, data, measured, rate, scratch, show, timed
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.worlds.formats import load_map, native
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.layout import Layout
from tests.worlds.test_formats import LAUGHS

YAML = "image: {}.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n"


def large_map(folder: Path, side: int) -> Path:
    """Willow Garage at 5 cm a pixel, tiled, with corridors between the copies."""
    tile = np.pad(
        np.asarray(Image.open(data(WILLOW.replace("yaml", "pgm")))).repeat(2, 0).repeat(2, 1), 15, constant_values=254
    )
    Image.fromarray(np.tile(tile, (side // 1000, side // 1000))[:side, :side]).save(folder / f"{side}.pgm")
    (folder / f"{side}.yaml").write_text(YAML.format(side))
    return folder / f"{side}.yaml"


def ready(source: object, scale: float | None = None) -> PackedWorlds:
    """Read, indexed and given routes: all that driving needs."""
    return PackedWorlds([Layout(load_map(source, scale), 0.175)], Rules(reward="thesis"))


def run() -> None:
    with scratch() as folder:
        (folder / "willow.toml").write_text(native.to_text(load_map(data(WILLOW))))
        sources = {
            "ROS: Willow Garage": (data(WILLOW), None),
            "ROS: nav2's warehouse": (data("ros/nav2/warehouse.yaml"), None),
            "picture: aws_small_warehouse": (data("ros/aws_small_warehouse/map_rotated.png"), 0.05),
            "SVG: ha-floorplan": (data("svg/ha-floorplan/home.svg"), 0.09),
            "RobLearn: roblab": (data("roblearn/roblab.world"), None),
            "MovingAI: arena": (data("movingai/arena.map"), None),
            "TOML: Willow Garage": (folder / "willow.toml", None),
        }
        show(
            ("Ready to drive, from Python", "Seconds"),
            [(name, min(timed(lambda how=how: ready(*how))[0] for _ in range(2))) for name, how in sources.items()],
        )
        (folder / "bomb.svg").write_text(LAUGHS)
        (folder / "huge.pgm").write_bytes(b"P5 90000 90000 255\n")
        (folder / "cut.pgm").write_bytes(b"P5 4000 4000 255\n" + bytes(10**6))
        for name in ("huge", "cut"):
            (folder / f"{name}.yaml").write_text(YAML.format(name))
        cases = {
            "Willow Garage": data(WILLOW),
            "4,000 × 4,000 pixels": large_map(folder, 4000),
            "12,650 × 12,650 pixels": large_map(folder, 12_650),
        }
        cases |= {
            "an entity bomb": folder / "bomb.svg",
            "beyond the limit": folder / "huge.yaml",
            "a truncated image": folder / "cut.yaml",
        }
        show(
            ("`map info`, with start-up", "Seconds", "MB", "Status"),
            [(name, *measured([*COMMAND, "map", "info", path])) for name, path in cases.items()],
        )
    seeds = iter(range(10**6))
    show(
        ("Generated and ready to drive", "Maps/s"),
        [(name, rate(lambda name=name: ready(generate(name, next(seeds))), seconds=0.1)) for name in FAMILIES],
    )
