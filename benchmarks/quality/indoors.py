"""`kobuki` among generated people: across Willow Garage, and along a corridor with thin posts."""

from dataclasses import replace

import numpy as np

from benchmarks.common import WILLOW, data, show
from core.task import Outcome
from ensemble.catalogue import load_driver
from experiments.evaluation import Trial
from experiments.workers import open_workers
from robot.model import load_robot
from simulator.worlds.formats import load_map
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import MapSet
from simulator.worlds.recordings import Recording, recording_of
from simulator.worlds.world import Region, World, corners

EPISODES, PARTS = 500, 4
LENGTH, WIDTH = 16.0, 3.0
POSTS = [(x, 0.35 if x % 4 else WIDTH - 0.35, 0.03) for x in range(2, 16, 2)]


def oncoming(seconds: float = 3600, apart: float = 4.0) -> Recording:
    """Someone every few seconds, who walks down the corridor at 0.9 to 1.6 m/s, and does not give way."""
    rng, trails = np.random.default_rng(0), []
    for begins in np.cumsum(rng.uniform(0.5 * apart, 1.5 * apart, int(seconds / apart))):
        lanes, lasts = rng.uniform(0.7, WIDTH - 0.7, 2), LENGTH / rng.uniform(0.9, 1.6)
        trails.append(np.array([(begins, LENGTH, lanes[0]), (begins + lasts, 0, lanes[1])]))
    return recording_of(trails)


def endings(scene: str, numbers: np.ndarray) -> np.ndarray:
    robot = load_robot("kobuki")
    if scene == "corridor":
        ends = Region(1, WIDTH / 2, 0.3, goal=False, heading=(0, 0)), Region(LENGTH - 3, WIDTH / 2, 0.4, start=False)
        world = World(scene, (corners(0, 0, LENGTH, WIDTH),), circles=np.array(POSTS), regions=ends)
    else:
        world = replace(load_map(data(WILLOW)), regions=(), walkers=30)
    played = oncoming() if scene == "corridor" else None
    trial = Trial(MapSet(scene, (Layout(world, robot.girth),)), robot, numbers, played=played)
    return trial.run(load_driver("quorum")).episodes.last


def run() -> None:
    rows = []
    with open_workers() as workers:
        for scene in ("corridor", "Willow Garage, 30 people"):
            parts = np.array_split(np.arange(EPISODES), PARTS)
            last = np.concatenate(workers.map(endings, [(scene, numbers) for numbers in parts]))
            crashed, late = last["outcome"] == Outcome.COLLISION, last["outcome"] == Outcome.TIMEOUT
            kinds = (~crashed & ~late, last["ran_into"], last["hit_walker"] & ~last["ran_into"])
            rows.append((scene, *(f"{kind.mean():.1%}" for kind in (*kinds, crashed & ~last["hit_walker"], late))))
    show(("quorum on kobuki", "Success", "Ran into", "Was hit", "Touched a wall", "Time-outs"), rows)
