"""People, as discs that walk between a world's haunts.

Once a control period each picks a velocity whose straight path touches no wall and no other
walker. For the robot it only veers a little and halves its pace, so it can and does walk into it.
"""

import math

import numpy as np

from simulator.kernels import tree
from simulator.kernels.chance import mix, uniform
from simulator.kernels.jit import helper, integer
from simulator.kernels.lanes import WIDTH
from simulator.kernels.paths import downhill, enter
from simulator.kernels.sweep import NEVER, along_arc, first_contact
from simulator.kernels.trig import cos_sin, direction

RADIUS = 0.22  # m
SLOWEST, FASTEST = 0.3, 0.8  # m/s
START_CLEARANCE = 1.5  # m from the robot
PERSONAL_SPACE = 1.2  # m between centres, within which a walker steers away
YIELD_TO_WALKER, YIELD_TO_ROBOT = 1.2, 0.7  # the push at contact, against 1 for the wish to go on
COMFORT = 0.6  # m between a walker and the robot
PATIENCE = 4  # periods held up before a walker goes somewhere else
_SWERVES = np.array([0.0, -0.5, 0.5, -1.1, 1.1, -1.7, 1.7])


@helper
def _next_haunt(world: np.void, key: int, counter: int) -> int:
    return int(world["first_haunt"] + mix(key, counter) % world["haunts"])


@helper
def scatter(
    me: np.void, world: np.void, crowd: np.ndarray, haunts: np.ndarray, spots: np.ndarray, fields: np.ndarray
) -> None:
    """Stand the walkers apart, away from the robot. One for whom there is no room stays out of the world."""
    grid, draw, me["walkers"] = world["walker_grid"], 0, 0
    for i in range(world["walkers"]):
        walker, key = crowd[i], mix(me["key"], -1000 - i)
        walker["x"] = walker["y"] = tree.FAR
        walker["vx"] = walker["vy"] = walker["blocked"] = 0
        walker["speed"] = SLOWEST + (FASTEST - SLOWEST) * uniform(key, integer(0))
        walker["haunt"] = _next_haunt(world, key, integer(1))
        for draw in range(2, 4000):
            tile = mix(key, draw) % (grid["rows"] * grid["columns"])
            if fields[haunts[walker["haunt"]] + tile] == math.inf:
                continue
            x, y = grid["left"] + spots[grid["at"] + tile, 0], grid["bottom"] + spots[grid["at"] + tile, 1]
            free = math.hypot(x - me["x"], y - me["y"]) > START_CLEARANCE
            for j in range(i):
                free &= math.hypot(x - crowd[j]["x"], y - crowd[j]["y"]) > 3 * RADIUS
            if free:
                walker["x"], walker["y"] = x, y
                me["walkers"] += 1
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
def plan(
    me: np.void, world: np.void, crowd: np.ndarray, seconds: float, haunts: np.ndarray, spots: np.ndarray,
    links: np.ndarray, fields: np.ndarray, blocks: np.ndarray, stack: np.ndarray,
) -> None:  # fmt: skip
    """Choose velocities for the next `seconds`. Those yet to choose count as standing, so standing is always safe."""
    grid, count = world["walker_grid"], world["walkers"]
    for i in range(count):
        crowd[i]["vx"] = crowd[i]["vy"] = 0
    for i in range(count):
        walker = crowd[i]
        if walker["x"] == tree.FAR:
            continue
        x, y, field_at = walker["x"] - grid["left"], walker["y"] - grid["bottom"], haunts[walker["haunt"]]
        tile, to_go = enter(spots, grid["at"], fields, field_at, grid["columns"], grid["tile_size"], x, y)
        if to_go < 0.6 or walker["blocked"] > PATIENCE:
            walker["haunt"], walker["blocked"] = (
                _next_haunt(world, mix(me["key"], -1000 - i), int(me["seconds"] * 1e3) + 5000),
                0,
            )
        angle = 2 * math.pi * uniform(me["key"], int(me["seconds"] * 1e3) + i)  # off the roadmap: cast about
        wish_x, wish_y = cos_sin(angle)
        if tile >= 0:
            onward = downhill(spots[grid["at"] :], links[grid["at"] :], grid["columns"], fields[field_at:], tile)
            target = grid["at"] + (onward if onward >= 0 else tile)
            gap = math.sqrt((spots[target, 0] - x) ** 2 + (spots[target, 1] - y) ** 2) + 1e-9
            wish_x, wish_y = (spots[target, 0] - x) / gap, (spots[target, 1] - y) / gap
        dx, dy = _push(walker["x"] - me["x"], walker["y"] - me["y"], YIELD_TO_ROBOT)
        for j in range(count):
            if j != i:
                away_x, away_y = _push(walker["x"] - crowd[j]["x"], walker["y"] - crowd[j]["y"], YIELD_TO_WALKER)
                dx, dy = dx + away_x, dy + away_y
        heading, speed = direction(wish_x + dx, wish_y + dy), walker["speed"]
        to_x, to_y = me["x"] - walker["x"], me["y"] - walker["y"]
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
                first_contact(blocks, world["root"], stack, x, y, heading + swerve, speed * seconds, 0.0, RADIUS)
                == NEVER
            ):
                walker["vx"], walker["vy"] = vx, vy
                break
        held_up = walker["vx"] * wish_x + walker["vy"] * wish_y < 0.3 * speed
        walker["blocked"] = walker["blocked"] + 1 if held_up else max(walker["blocked"] - 1, 0)


@helper
def first_touch(
    me: np.void, crowd: np.ndarray, count: int, radius: float, length: float, turn: float, seconds: float
) -> float:
    """The share of its arc after which the robot touches a walker, or NEVER.

    Time moves on by as much as cannot close the gap, so no contact is skipped.
    """
    first = NEVER
    for i in range(count):
        walker = crowd[i]
        closing, share = length + math.sqrt(walker["vx"] ** 2 + walker["vy"] ** 2) * seconds + 1e-12, 0.0
        x, y = me["x"], me["y"]
        while share <= 1 and share < first:
            dx, dy = walker["x"] + walker["vx"] * seconds * share - x, walker["y"] + walker["vy"] * seconds * share - y
            gap = math.sqrt(dx * dx + dy * dy) - radius - RADIUS
            if gap < 1e-5:
                first = share
            share += max(gap, 1e-5) / closing
            if share <= 1:
                x, y, _ = along_arc(me["x"], me["y"], me["heading"], length * share, turn * share)
    return first


@helper
def crowding(me: np.void, crowd: np.ndarray, count: int, radius: float) -> float:
    """The sum over the walkers of 1 at contact, falling as a square to 0 at a gap of COMFORT."""
    total = 0.0
    for i in range(count):
        gap = math.sqrt((crowd[i]["x"] - me["x"]) ** 2 + (crowd[i]["y"] - me["y"]) ** 2) - radius - RADIUS
        total += max(1 - gap / COMFORT, 0) ** 2
    return total


@helper
def walk(crowd: np.ndarray, count: int, seconds: float) -> None:
    for i in range(count):
        crowd[i]["x"] += crowd[i]["vx"] * seconds
        crowd[i]["y"] += crowd[i]["vy"] * seconds


@helper
def as_circles(crowd: np.ndarray, world: np.void, blocks: np.ndarray) -> int:
    """Write the walkers as blocks of the index, for the lidar. Returns how many blocks."""
    count = (world["walkers"] + WIDTH - 1) // WIDTH
    for i in range(count * WIDTH):
        present = i < world["walkers"]
        blocks[i // WIDTH, 0, i % WIDTH] = crowd[i]["x"] - world["left"] if present else tree.FAR
        blocks[i // WIDTH, 1, i % WIDTH] = crowd[i]["y"] - world["bottom"] if present else tree.FAR
        blocks[i // WIDTH, 2, i % WIDTH] = RADIUS
    return int(count)
