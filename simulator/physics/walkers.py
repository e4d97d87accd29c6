"""Walkers: discs that walk between a world's destinations.

Twice a second, or once a longer control period, each picks a velocity whose straight path touches no wall and no other
walker. For the robot it only veers a little and halves its pace, so it can and does walk into it.
"""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import NEVER
from core.randomness import mix, uniform
from core.trigonometry import cos_sin, direction
from simulator.physics import spatial_index
from simulator.physics.collision import first_contact
from simulator.records import MapArrays, Stream
from simulator.worlds.distance_fields import downhill, enter

RADIUS = 0.22  # m
SLOWEST, FASTEST = 0.3, 0.8  # m/s
START_CLEARANCE = 1.5  # m from the robot
PERSONAL_SPACE = 1.2  # m between centres, within which a walker steers away
YIELD_TO_WALKER, YIELD_TO_ROBOT = 1.2, 0.7  # the push at contact, against 1 for the wish to go on
PLAN_FOR = 0.5  # s
PATIENCE = 4  # plans held up before a walker goes somewhere else
_SWERVES = np.array([0.0, -0.5, 0.5, -1.1, 1.1, -1.7, 1.7])


@helper
def _next_destination(world: np.void, key: int, counter: int) -> int:
    return int(world["first_destination"] + mix(key, counter) % world["destinations"])


@helper
def scatter(state: np.void, crowd: np.ndarray, maps: MapArrays) -> None:
    """Stand the walkers apart, away from the robot. One for whom there is no room stays out of the world."""
    world, spots = maps.worlds[state["world"]], maps.spots
    grid, draw, state["walkers"] = world["walker_grid"], 0, 0
    for i in range(world["walkers"]):
        walker, key = crowd[i], mix(state["key"], Stream.WALKERS - i)
        walker["x"] = walker["y"] = spatial_index.FAR
        walker["vx"] = walker["vy"] = walker["blocked"] = 0
        walker["radius"] = RADIUS
        walker["speed"] = SLOWEST + (FASTEST - SLOWEST) * uniform(key, integer(0))
        walker["destination"] = _next_destination(world, key, integer(1))
        for draw in range(2, 4000):
            tile = mix(key, draw) % (grid["rows"] * grid["columns"])
            if maps.fields[maps.destinations[walker["destination"]] + tile] == math.inf:
                continue
            x, y = grid["left"] + spots[grid["at"] + tile, 0], grid["bottom"] + spots[grid["at"] + tile, 1]
            free = math.hypot(x - state["x"], y - state["y"]) > START_CLEARANCE
            for j in range(i):
                free &= math.hypot(x - crowd[j]["x"], y - crowd[j]["y"]) > 3 * RADIUS
            if free:
                walker["x"], walker["y"] = x, y
                state["walkers"] += 1
                break


@helper
def _push(dx: float, dy: float, strength: float) -> tuple[float, float]:
    """Away from something at offset (-dx, -dy), and a little to the right of it, so that two walkers pass."""
    if dx * dx + dy * dy > PERSONAL_SPACE * PERSONAL_SPACE:
        return 0.0, 0.0
    distance = math.sqrt(dx * dx + dy * dy) + 1e-9
    scale = strength * (PERSONAL_SPACE - distance) / (PERSONAL_SPACE - 2 * RADIUS) / distance
    return (dx - 0.5 * dy) * scale, (dy + 0.5 * dx) * scale


@helper
def _meets_another(crowd: np.ndarray, count: int, i: int, vx: float, vy: float, seconds: float) -> bool:
    for j in range(count):
        dx, dy = crowd[j]["x"] - crowd[i]["x"], crowd[j]["y"] - crowd[i]["y"]
        ux, uy = crowd[j]["vx"] - vx, crowd[j]["vy"] - vy
        if j != i and dx * ux + dy * uy < 0:
            t = min(-(dx * ux + dy * uy) / (ux * ux + uy * uy), seconds)
            if (dx + t * ux) * (dx + t * ux) + (dy + t * uy) * (dy + t * uy) < 4 * RADIUS * RADIUS:
                return True
    return False


@helper
def plan(state: np.void, crowd: np.ndarray, seconds: float, maps: MapArrays, stack: np.ndarray) -> None:
    """Choose velocities for the next `seconds`. Those yet to choose count as standing, so standing is always safe."""
    world, spots, fields = maps.worlds[state["world"]], maps.spots, maps.fields
    grid, count = world["walker_grid"], world["walkers"]
    for i in range(count):
        crowd[i]["vx"] = crowd[i]["vy"] = 0
    for i in range(count):
        walker = crowd[i]
        if walker["x"] == spatial_index.FAR:
            continue
        x, y, field_at = (
            walker["x"] - grid["left"],
            walker["y"] - grid["bottom"],
            maps.destinations[walker["destination"]],
        )
        tile, to_go = enter(spots, grid["at"], fields, field_at, grid["columns"], grid["tile_size"], x, y)
        if to_go < 0.6 or walker["blocked"] > PATIENCE:
            walker["destination"], walker["blocked"] = (
                _next_destination(world, mix(state["key"], Stream.WALKERS - i), int(state["seconds"] * 1e3) + 5000),
                0,
            )
        angle = 2 * math.pi * uniform(state["key"], int(state["seconds"] * 1e3) + i)  # off the roadmap: cast about
        wish_x, wish_y = cos_sin(angle)
        if tile >= 0:
            onward = downhill(spots[grid["at"] :], maps.links[grid["at"] :], grid["columns"], fields[field_at:], tile)
            target = grid["at"] + (onward if onward >= 0 else tile)
            gap = math.sqrt((spots[target, 0] - x) ** 2 + (spots[target, 1] - y) ** 2) + 1e-9
            wish_x, wish_y = (spots[target, 0] - x) / gap, (spots[target, 1] - y) / gap
        dx, dy = _push(walker["x"] - state["x"], walker["y"] - state["y"], YIELD_TO_ROBOT)
        for j in range(count):
            if j != i:
                away_x, away_y = _push(walker["x"] - crowd[j]["x"], walker["y"] - crowd[j]["y"], YIELD_TO_WALKER)
                dx, dy = dx + away_x, dy + away_y
        heading, speed = direction(wish_x + dx, wish_y + dy), walker["speed"]
        to_x, to_y = state["x"] - walker["x"], state["y"] - walker["y"]
        if (
            to_x * (wish_x + dx) + to_y * (wish_y + dy) > 0
            and to_x * to_x + to_y * to_y < PERSONAL_SPACE * PERSONAL_SPACE
        ):
            speed /= 2
        x, y = walker["x"] - world["left"], walker["y"] - world["bottom"]
        for swerve in _SWERVES:
            cos, sin = cos_sin(heading + swerve)
            vx, vy = speed * cos, speed * sin
            if not _meets_another(crowd, count, i, vx, vy, seconds) and (
                first_contact(maps.blocks, world["root"], stack, x, y, heading + swerve, speed * seconds, 0.0, RADIUS)
                == NEVER
            ):
                walker["vx"], walker["vy"] = vx, vy
                break
        held_up = walker["vx"] * wish_x + walker["vy"] * wish_y < 0.3 * speed
        walker["blocked"] = walker["blocked"] + 1 if held_up else max(walker["blocked"] - 1, 0)
