"""Named, seeded sets of generated worlds, each with training, validation and test parts that share no seed."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from msgspec import structs

from core.errors import UserError, suggest
from robot.footprint import Girth, as_girth
from simulator.worlds.generators.families import generate
from simulator.worlds.layout import Layout
from simulator.worlds.people import CROWDS, Crowd
from simulator.worlds.roadmap import free_area
from simulator.worlds.world import FAULTS, World

# The parts' seeds cannot meet each other, nor the small ones that users type.
PARTS = {"training": 1 << 40, "validation": 2 << 40, "test": 3 << 40}
SUITE_SIZES = {"mixed": 350, "hard": 200, "floors": 100, "crowds": 400, "scans": 60}
USUAL_RADIUS = 0.175  # m; the robot that generated doors and gaps are sized for
_MIX = ("clutter", "rooms", "maze", "cave", "clutter", "rooms", "corridors")
_FLOOR_FOR_EACH_WALKER = 22.0  # m²


def suite_world(suite: str, part: str, number: int, scale: float = 1.0) -> World:
    """`mixed` is small static maps. `floors` alternates those with buildings. `hard` cycles through
    a crowd, faulty sensors, a building, and a building with walkers and a fault. `crowds` is
    small maps with walkers, a third of them with a fault. `scans` is scanned office floors.
    """
    if part not in PARTS:
        raise UserError(f"'{suite}' has no part named '{part}'. {suggest(part, PARTS)}")
    seed = PARTS[part] + (list(SUITE_SIZES).index(suite) << 32) + number
    rng, kind = np.random.default_rng(seed), number % 4
    is_building = (suite == "hard" and kind >= 2) or (suite == "floors" and number % 2 == 1)
    family = "scanned" if suite == "scans" else "building" if is_building else _MIX[number % len(_MIX)]
    world = generate(family, seed, scale)
    walkers, faults = 0, 0
    if suite == "crowds" or (suite == "hard" and kind == 0):
        faults = int(suite == "crowds" and number % 3 == 0)
        walkers = int(np.clip(free_area(world, 10_000) / _FLOOR_FOR_EACH_WALKER, 3, 12))
    elif suite == "hard":
        walkers, faults = {1: (0, int(rng.integers(2, 5))), 2: (0, 0), 3: (20, 1)}[kind]
    chosen = tuple(FAULTS[i] for i in sorted(rng.choice(len(FAULTS), faults, replace=False)))
    people = _any_people(rng) if part == "training" and walkers else world.people
    return replace(world, name=f"{suite}:{part}:{number}", walkers=walkers, people=people, faults=chosen)


def _any_people(rng: np.random.Generator) -> Crowd:
    """One of the kinds, with its looks and manners drawn anew, so that agents learn people and not one crowd."""
    bodies, trolleys, heedless = (rng.random(3) ** 2 * (0.8, 0.2, 1)).round(2).tolist()
    kind = CROWDS[str(rng.choice(list(CROWDS)))]
    return structs.replace(kind, smallest=0.15, largest=0.3, bodies=bodies, trolleys=trolleys, heedless=heedless)


def suite_layout(suite: str, part: str, number: int, girth: Girth | float) -> Layout:
    """A world, scaled so that a robot of `girth` finds its doors as tight as the usual robot does."""
    passing, turning = as_girth(girth)
    return Layout(suite_world(suite, part, number, max(passing, turning / 1.3) / USUAL_RADIUS), girth, drawn_goals=4)


@lru_cache(maxsize=6)
def suite_layouts(suite: str, part: str, girth: Girth | float, count: int | None = None) -> tuple[Layout, ...]:
    return tuple(suite_layout(suite, part, i, girth) for i in range(count or SUITE_SIZES[suite]))
