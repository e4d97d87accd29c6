"""Walkers: people who go between a world's destinations, as its `Crowd` says.

A few times a second each forms a wish: along the way, abreast of their companion, and sidestepping whoever they would
otherwise meet. Each then takes the velocity nearest to it whose straight path touches no wall and no other walker.
"""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import NEVER
from core.randomness import mix, uniform
from core.trigonometry import cos_sin, direction
from simulator.physics.collision import first_contact
from simulator.physics.spatial_index import FAR
from simulator.records import MapArrays, Stream
from simulator.worlds.distance_fields import downhill, enter

RADIUS = 0.22  # m, the most that anyone keeps from a wall: the wide turn their shoulders
TROLLEY = 1.6  # times as wide as a body
START_CLEARANCE = 1.5  # m from the robot
PLAN_FOR, REACTION, FORESEEN = 0.2, 0.45, 2.5  # s between plans, to take up a wish, and to a meeting that is dodged
BERTH, ABREAST = 0.25, 0.65  # m between strangers' bodies, and between companions' centres
LONGEST_STOP, PATIENCE = 8.0, 2.0  # s; the latter is how long a walker is held up before going somewhere else
PERSONAL_SPACE = 1.2  # m from the robot, within which one who heads for it and notices it slows down
LARGEST_GROUP = 3
_SWERVES = np.array([(0, 1), (-0.45, 0.9), (0.45, 0.9), (-1.0, 0.6), (1.0, 0.6), (-1.6, 0.4), (1.6, 0.4)])  # and paces


@helper
def _draw(key: int, counter: int) -> float:
    return uniform(key, integer(counter))


@helper
def _head_somewhere(walker: np.void, world: np.void, key: int) -> None:
    if walker["stops"]:
        walker["destination"] = (
            walker["first_stop"] + (walker["destination"] + 1 - walker["first_stop"]) % walker["stops"]
        )
    else:
        walker["destination"] = world["first_destination"] + int(_draw(key, 0) * world["destinations"])
    walker["blocked"] = 0.0


@helper
def _draw_person(walker: np.void, kind: np.void, key: int) -> None:
    """Speeds have a triangular distribution."""
    span, below = kind["fastest"] - kind["slowest"], kind["typical"] - kind["slowest"]
    rank, looks = _draw(key, 1) * span, _draw(key, 2)
    slow, fast = kind["slowest"] + math.sqrt(rank * below), kind["fastest"] - math.sqrt((span - rank) * (span - below))
    walker["speed"], walker["has_trolley"] = slow if rank < below else fast, looks < kind["trolleys"]
    walker["radius"] = kind["smallest"] + (kind["largest"] - kind["smallest"]) * _draw(key, 3)
    walker["leg_radius"] = (
        walker["radius"] * (0.2 + 0.15 * _draw(key, 4)) * (looks >= kind["trolleys"] + kind["bodies"])
    )
    walker["radius"] *= TROLLEY if walker["has_trolley"] else 1
    walker["courtesy"] = kind["courtesy"] * (_draw(key, 5) >= kind["heedless"])
    walker["walked"], walker["facing"] = _draw(key, 6), math.tau * _draw(key, 7)
    walker["resting"] = LONGEST_STOP * _draw(key, 8) * (_draw(key, 9) < kind["stops"] * LONGEST_STOP / 120)


@helper
def _find_room(state: np.void, crowd: np.ndarray, i: int, maps: MapArrays, key: int) -> bool:
    """Stand a walker apart from the others, near their leader or the start of their walk if they can be."""
    walker, grid, spots = crowd[i], maps.worlds[state["world"]]["walker_grid"], maps.spots
    tiles, leader = grid["rows"] * grid["columns"], crowd[walker["leader"]]
    near_x, near_y = leader["x"], leader["y"]
    if walker["stops"]:
        walk = maps.walks[maps.worlds[state["world"]]["first_walk"] + i]
        near_x, near_y = walk["x"], walk["y"]
    for draw in range(20, 4000):
        tile = mix(key, draw) % tiles
        if (walker["leader"] != i or walker["stops"]) and draw < 60:
            column = (near_x - grid["left"] + 2 * _draw(key, -draw) - 1) / grid["tile_size"]
            row = (near_y - grid["bottom"] + 2 * _draw(key, draw) - 1) / grid["tile_size"]
            tile = (int(row) * grid["columns"] + int(column)) % tiles
        if maps.fields[maps.destinations[walker["destination"]] + tile] == math.inf:
            continue
        x, y = grid["left"] + spots[grid["at"] + tile, 0], grid["bottom"] + spots[grid["at"] + tile, 1]
        free = math.hypot(x - state["x"], y - state["y"]) > START_CLEARANCE
        for j in range(i):
            free &= math.hypot(x - crowd[j]["x"], y - crowd[j]["y"]) > walker["radius"] + crowd[j]["radius"] + 0.15
        if free:
            walker["x"], walker["y"] = x, y
            return True
    return False


@helper
def scatter(state: np.void, crowd: np.ndarray, maps: MapArrays) -> None:
    """Draw the walkers, away from the robot. One for whom there is no room stays out of the world."""
    world, leader, state["walkers"] = maps.worlds[state["world"]], 0, 0
    for i in range(world["walkers"]):
        walker, key = crowd[i], mix(state["key"], Stream.WALKERS - i)
        walker["x"] = walker["y"] = FAR
        walker["vx"] = walker["vy"] = 0
        _draw_person(walker, world["crowd"], key)
        walker["stops"] = 0
        if i < world["walks"]:
            walk = maps.walks[world["first_walk"] + i]
            walker["first_stop"] = walker["destination"] = walk["first_stop"]
            walker["stops"] = walk["stops"]
        _head_somewhere(walker, world, key)
        joins = i - leader < LARGEST_GROUP and crowd[leader]["x"] != FAR and _draw(key, 10) < world["crowd"]["grouped"]
        joins &= leader >= world["walks"]
        walker["leader"] = leader = leader if joins else i
        walker["speed"], walker["destination"] = crowd[leader]["speed"], crowd[leader]["destination"]
        state["walkers"] += _find_room(state, crowd, integer(i), maps, key)


@helper
def _way(walker: np.void, world: np.void, maps: MapArrays, key: int) -> tuple[float, float]:
    """The direction to a walker's destination. On arrival, or when held up, they choose another."""
    grid, field_at = world["walker_grid"], maps.destinations[walker["destination"]]
    x, y, spots = walker["x"] - grid["left"], walker["y"] - grid["bottom"], maps.spots[grid["at"] :]
    tile, to_go = enter(maps.spots, grid["at"], maps.fields, field_at, grid["columns"], grid["tile_size"], x, y)
    if to_go < 0.6 or walker["blocked"] > PATIENCE:
        _head_somewhere(walker, world, key)
    if tile < 0:  # off the roadmap: cast about
        return cos_sin(math.tau * _draw(key, 1))
    onward = downhill(spots, maps.links[grid["at"] :], grid["columns"], maps.fields[field_at:], tile)
    dx, dy = spots[onward if onward >= 0 else tile, 0] - x, spots[onward if onward >= 0 else tile, 1] - y
    return dx / (math.sqrt(dx * dx + dy * dy) + 1e-9), dy / (math.sqrt(dx * dx + dy * dy) + 1e-9)


@helper
def _meeting(dx: float, dy: float, ux: float, uy: float, seconds: float) -> tuple[float, float, float]:
    """For someone at (dx, dy) who moves by (ux, uy) a second: when they are nearest in that time, and where."""
    when = min(max(-(dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-12), 0), seconds)
    return when, dx + when * ux, dy + when * uy


@helper
def _sidestep(dx: float, dy: float, ux: float, uy: float, apart: float) -> tuple[float, float]:
    """The change of velocity that passes them `apart`. Met head on, a walker keeps right."""
    when, x, y = _meeting(dx, dy, ux, uy, FORESEEN)
    if not when or x * x + y * y > apart * apart:
        return 0.0, 0.0
    shortfall, x, y = apart - math.sqrt(x * x + y * y), x + 0.05 * uy, y - 0.05 * ux
    scale = -shortfall / (when + REACTION) / (math.sqrt(x * x + y * y) + 1e-9)
    return 2 * scale * x, 2 * scale * y


@helper
def _keep_company(walker: np.void, leader: np.void, side: float) -> tuple[float, float]:
    """The change of velocity that brings a walker abreast of their leader."""
    cos, sin = cos_sin(leader["facing"])
    dx, dy = leader["x"] - side * ABREAST * sin - walker["x"], leader["y"] + side * ABREAST * cos - walker["y"]
    pull = min(0.3 * walker["speed"] / (math.sqrt(dx * dx + dy * dy) + 1e-9), 0.8) * (dx * dx + dy * dy < 9)
    return pull * dx, pull * dy


@helper
def _wish(state: np.void, radius: float, crowd: np.ndarray, i: int, seconds: float, maps: MapArrays) -> None:
    world, walker, leader = maps.worlds[state["world"]], crowd[i], crowd[crowd[i]["leader"]]
    kind, key = world["crowd"], mix(mix(state["key"], Stream.WALKERS - i), int(state["seconds"] * 1e3) + 5000)
    walker["resting"] -= seconds
    if walker["leader"] != i:
        walker["resting"] = leader["resting"]
        if walker["blocked"] <= 0:
            walker["destination"] = leader["destination"]
    elif walker["resting"] <= 0 and _draw(key, 2) < kind["stops"] * seconds / 60:
        walker["resting"] = LONGEST_STOP * _draw(key, 3)
    elif not walker["stops"] and _draw(key, 4) < kind["turns"] * seconds / 60:
        _head_somewhere(walker, world, key)
    walker["way_x"], walker["way_y"] = _way(walker, world, maps, key)
    speed = walker["speed"] * (walker["resting"] <= 0)
    vx, vy = speed * walker["way_x"], speed * walker["way_y"]
    by_x, by_y = _keep_company(walker, leader, 2.0 * (i % 2) - 1) if walker["leader"] != i else (0.0, 0.0)
    for j in range(world["walkers"]):
        other = crowd[j]
        dx, dy = other["x"] - walker["x"], other["y"] - walker["y"]
        if dx * vx + dy * vy > 0 and dx * dx + dy * dy < 25:
            apart = walker["radius"] + other["radius"] + BERTH * (other["leader"] != walker["leader"])
            x, y = _sidestep(dx, dy, other["vx"] - vx, other["vy"] - vy, apart)
            by_x, by_y = by_x + x / 2, by_y + y / 2
    dx, dy, (cos, sin) = state["x"] - walker["x"], state["y"] - walker["y"], cos_sin(state["heading"])
    if dx * vx + dy * vy > 0:
        x, y = _sidestep(
            dx, dy, state["speed"] * cos - vx, state["speed"] * sin - vy, walker["radius"] + radius + BERTH
        )
        by_x, by_y = by_x + walker["courtesy"] * x, by_y + walker["courtesy"] * y
        speed *= 0.5 if walker["courtesy"] and dx * dx + dy * dy < PERSONAL_SPACE**2 else 1
    vx, vy, taken = vx + by_x, vy + by_y, min(seconds / REACTION, 1)
    scale = min(min(1.15 * speed, kind["fastest"]) / (math.sqrt(vx * vx + vy * vy) + 1e-9), 1)
    walker["wish_x"] = walker["vx"] + taken * (scale * vx - walker["vx"])
    walker["wish_y"] = walker["vy"] + taken * (scale * vy - walker["vy"])


@helper
def _meets_someone(
    state: np.void, radius: float, crowd: np.ndarray, i: int, vx: float, vy: float, seconds: float
) -> bool:
    walker = crowd[i]
    for j in range(len(crowd)):
        other = crowd[j]
        dx, dy = other["x"] - walker["x"], other["y"] - walker["y"]
        if j != i and dx * (other["vx"] - vx) + dy * (other["vy"] - vy) < 0:
            _, x, y = _meeting(dx, dy, other["vx"] - vx, other["vy"] - vy, seconds)
            if x * x + y * y < (walker["radius"] + other["radius"]) ** 2:
                return True
    dx, dy, (cos, sin) = state["x"] - walker["x"], state["y"] - walker["y"], cos_sin(state["heading"])
    if walker["courtesy"] < 1 or dx * vx + dy * vy <= 0:
        return False
    _, x, y = _meeting(dx, dy, state["speed"] * cos - vx, state["speed"] * sin - vy, seconds + REACTION)
    return bool(x * x + y * y < (walker["radius"] + radius + 0.05) ** 2)


@helper
def plan(state: np.void, radius: float, crowd: np.ndarray, seconds: float, maps: MapArrays, stack: np.ndarray) -> None:
    """Choose velocities for the next `seconds`. Those yet to choose count as standing, so standing is always safe."""
    world = maps.worlds[state["world"]]
    crowd = crowd[: world["walkers"]]
    for i in range(len(crowd)):
        if crowd[i]["x"] != FAR:
            _wish(state, radius, crowd, integer(i), seconds, maps)
    for walker in crowd:
        walker["vx"] = walker["vy"] = 0
    for i in range(len(crowd)):
        walker = crowd[i]
        if walker["x"] == FAR:
            continue
        x, y, size = walker["x"] - world["left"], walker["y"] - world["bottom"], min(walker["radius"], RADIUS)
        wish = math.sqrt(walker["wish_x"] ** 2 + walker["wish_y"] ** 2)
        heading = direction(walker["wish_x"], walker["wish_y"])
        for k in range(len(_SWERVES) * (wish > 0.02)):
            angle, speed = heading + _SWERVES[k, 0], wish * _SWERVES[k, 1]
            cos, sin = cos_sin(angle)
            if not _meets_someone(state, radius, crowd, integer(i), speed * cos, speed * sin, seconds) and (
                first_contact(maps.blocks, world["root"], stack, x, y, angle, speed * seconds, 0.0, size) == NEVER
            ):
                walker["vx"], walker["vy"] = speed * cos, speed * sin
                break
        onward = walker["vx"] * walker["way_x"] + walker["vy"] * walker["way_y"]
        held_up = onward < 0.25 * walker["speed"] and walker["resting"] <= 0
        walker["blocked"] = max(walker["blocked"] + (seconds if held_up else -seconds), 0)
