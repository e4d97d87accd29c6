"""Whole steps through the Gymnasium environments, beside the every-beam scan and IR-SIM."""

import itertools
import json
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from benchmarks.common import ROBLEARN, WILLOW, data, rate, roblearn, scratch, show
from benchmarks.speed import every_beam
from robot.model import load_robot
from simulator.physics.scanner import ideal_scans
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout
from simulator.worlds.world import World

ROBOT, ROBOTS = load_robot(), 256
UNTUNED = (
    "ros/nav2/warehouse.yaml",
    "ros/nav2/100by100_10.yaml",
    "ros/aws_small_house/map.yaml",
    "barn/world_150.world",
    "movingai/arena.map",
)


def vector_rate(
    world: World | None, count: int = ROBOTS, name: str = "Navigate", **settings: Any
) -> tuple[float, np.ndarray]:
    """Steps a second under random forward actions, and the poses that the robots end in."""
    env = gymnasium.make_vec(f"QuorumNav/{name}-v0", count, map=world, **settings)
    env.reset(seed=0)
    actions = itertools.cycle(np.random.default_rng(0).integers(1, env.single_action_space.n - 1, (97, count)))
    return rate(lambda: env.step(next(actions)), count), env.simulation.poses.copy()


def every_beam_rate(world: World, poses: np.ndarray) -> float:
    """The better of the batch sizes tried. It checks that the peer's scans are right."""
    angles, best = np.resize(ROBOT.lidar.angles, 1088), 0.0  # whole vectors, so that it has no scalar tail
    for count in (8, 64):
        arrays = [
            np.float32(array)
            for array in (
                world.segments,
                world.circles,
                poses[:count],
                np.cos(angles),
                np.sin(angles),
                np.zeros((count, 1088)),
            )
        ]
        best = max(best, rate(lambda arrays=arrays: every_beam.scan(*arrays), count, 0.1))
    assert (
        np.abs(arrays[-1][:, :1081] - ideal_scans(Layout(world, ROBOT.radius), ROBOT, poses[:64])) < 0.01
    ).mean() > 0.995
    return best


def single_rate(world: World) -> float:
    env, actions = (
        gymnasium.make("QuorumNav/Navigate-v0", map=world),
        itertools.cycle(np.random.default_rng(0).integers(1, 8, 997).tolist()),
    )
    env.reset(seed=0)
    return rate(lambda: any(env.step(next(actions))[2:4]) and env.reset())


def ir_sim_rate(world: World) -> float:
    import irsim

    left, bottom, right, top = world.bounds
    lidar = {
        "name": "lidar2d",
        "range_min": 0.06,
        "range_max": 20,
        "angle_range": 4.712389,
        "number": 1081,
        "noise": True,
        "std": 0.0133,
    }
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.175},
        "state": [*world.regions[0][:2], 0],
        "sensors": [lidar],
    }
    obstacles = [
        {"shape": {"name": "linestring", "vertices": ends}, "state": [0, 0, 0]}
        for ends in world.segments.reshape(-1, 2, 2).tolist()
    ]
    obstacles += [
        {"shape": {"name": "circle", "radius": radius}, "state": [x, y, 0]} for x, y, radius in world.circles.tolist()
    ]
    with scratch() as folder:
        area = {"width": right - left, "height": top - bottom, "offset": [left, bottom], "step_time": 0.5}
        (folder / "world.yaml").write_text(json.dumps({"world": area, "robot": [robot], "obstacle": obstacles}))
        env = irsim.make(str(folder / "world.yaml"), display=False, disable_all_plot=True, log_level="CRITICAL")
        return rate(lambda: (env.step(np.array([[0.05], [1.0]])), env.get_lidar_scan()), seconds=0.4)


def tenfold(world: World) -> World:
    """Ten copies side by side, each with routes of its own."""
    regions, size = Layout(world, ROBOT.radius).regions, np.subtract(world.bounds[2:], world.bounds[:2])
    shifts = [size * (i % 5, i // 5) for i in range(10)]
    moved = tuple(
        region._replace(x=region.x + dx, y=region.y + dy, pair=i)
        for i, (dx, dy) in enumerate(shifts)
        for region in regions[i : i + 5]
    )
    return replace(
        world, name="Willow × 10", rings=tuple(ring + shift for shift in shifts for ring in world.rings), regions=moved
    )


def memory_floor() -> float:
    """Microseconds to write one scan and read it once, which no lidar here can beat."""
    source, scans = np.ones(1088, np.float32), np.empty((ROBOTS, 1088), np.float32)
    return 1e6 / rate(lambda: (np.copyto(scans, source), scans.min()), ROBOTS)


def realistic(worlds: list[World]) -> list[tuple[Any, ...]]:
    """Geometric means. The peer's scan is always the Turtlebot's."""
    cases: dict[str, dict[str, Any]] = {
        "the default preset": {},
        "the hard preset, 10 people": {"preset": "hard", "walkers": 10, "count": 128},
        "jackal, with the pooled observation": {"robot": "jackal", "count": 128},
    }
    rows = []
    for name, settings in cases.items():
        stepped = ((world, *vector_rate(world, **settings)) for world in worlds)
        rates = [(ours, every_beam_rate(world, poses)) for world, ours, poses in stepped]
        ours, theirs = np.exp(np.log(rates).mean(axis=0)).tolist()
        rows.append((name, ours, theirs, ours / theirs))
    return rows


def run() -> None:
    print(f"\nWriting a scan and reading it once takes {memory_floor():.2f} µs.")
    willow = replace(load_map(data(WILLOW)), name="Willow Garage")
    worlds = [
        *(load_map(roblearn(name)) for name in ROBLEARN),
        willow,
        tenfold(willow),
        *(load_map(data(name)) for name in UNTUNED),
    ]
    rows = []
    for world in worlds:
        ours, poses = vector_rate(world)
        theirs = every_beam_rate(world, poses)
        rows.append((world.name, len(world.segments) + len(world.circles), ours, theirs, ours / theirs))
    rows.insert(
        6, ("geometric mean of the six", "", *np.exp(np.log([row[2:] for row in rows[:6]]).mean(axis=0)).tolist())
    )
    show(("Map", "Obstacles", "Vector env, steps/s", "Every beam, scans/s", "Ratio"), rows)

    show(("Over the six maps", "Steps/s", "Every beam, scans/s", "Ratio"), realistic(worlds[:6]))

    rows = [(world.name, single_rate(world), ir_sim_rate(world)) for world in (worlds[0], worlds[3], worlds[5])]
    show(("Map", "Single env, steps/s", "IR-SIM, steps/s", "Ratio"), [(*row, row[1] / row[2]) for row in rows])

    rows = [
        (world.name, *(vector_rate(world, 4096, threads=threads)[0] for threads in (1, 2)))
        for world in (worlds[3], willow)
    ]
    show(("Map, 4,096 robots", "One thread", "Two threads", "Ratio"), [(*row, row[2] / row[1]) for row in rows])

    variants = {
        "8 robots": {"count": 8},
        "20 walkers": {"walkers": 20},
        "all five faults": {"faults": ("dropped", "blind", "noise", "slip", "drift")},
        "the thesis's observation": {"name": "Thesis"},
        "the hard preset's tracker and chart": {"preset": "hard", "count": 128},
        "exploring": {"name": "Explore", "count": 128},
    }
    show(
        ("Steps/s with", "four_rooms", "Willow Garage"),
        [(name, *(vector_rate(w, **how)[0] for w in (worlds[3], willow))) for name, how in variants.items()],
    )
