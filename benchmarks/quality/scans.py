"""How closely the lidar agrees with RobLearn's, and with a plain float64 reference."""

import numpy as np

from benchmarks.common import ROBLEARN, data, roblearn, show
from robot.model import load_robot
from simulator.physics.scanner import ideal_scans
from simulator.worlds.formats import load_map
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.layout import Layout
from tests.support import reference


def run() -> None:
    robot, rng, errors = (
        load_robot(),
        np.random.default_rng(0),
        {"random poses": [], "along axes, walls and through corners": []},
    )
    for family in FAMILIES:
        for seed in range(100, 105):
            world = generate(family, seed)
            poses = reference.free_poses(world, 6, rng)
            x, y = (world.segments[rng.integers(len(world.segments), size=6), :2] - poses[:, :2]).T
            on_axes = np.column_stack([poses[:, :2], np.pi / 2 * rng.integers(4, size=6)])
            aimed = np.column_stack([poses[:, :2], np.arctan2(y, x)])
            in_line = [
                (*point, np.arctan2(*(wall[2:] - wall[:2])[::-1]))
                for wall in world.walls[:6]
                if not world.is_solid(*(point := 1.5 * wall[:2] - 0.5 * wall[2:]))
                and reference.clearance(world, [point])[0] > 0.05
            ]
            for kind, chosen in zip(errors, (poses, np.vstack([on_axes, aimed, *in_line])), strict=True):
                errors[kind] += list(
                    ideal_scans(Layout(world, robot.radius), robot, chosen)
                    - [reference.scan(world, pose, robot.lidar) for pose in chosen]
                )
    rows = [
        (f"float64, {kind}", np.size(found), f"{(np.abs(found) < 0.01).mean():.4%}") for kind, found in errors.items()
    ]
    recorded = np.load(data("roblearn/scans.npz"))
    for name in ROBLEARN:
        found = (
            ideal_scans(Layout(load_map(roblearn(name)), robot.radius), robot, recorded[f"{name}_poses"])
            - recorded[f"{name}_ranges"]
        )
        rows.append((f"RobLearn, {name}", found.size, f"{(np.abs(found) < 0.01).mean():.4%}"))
    show(("Against", "Beams", "Within 1 cm"), rows)
