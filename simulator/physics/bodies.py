"""Walkers as things: how their legs swing, what a lidar sees of them, and when the robot touches them."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.geometry import NEVER, along_arc
from core.simd import WIDTH
from core.trigonometry import cos_sin, direction
from simulator.physics.collision import distance_to_polygon
from simulator.physics.spatial_index import FAR

COMFORT = 0.6  # m between a walker and the robot, within which the reward counts it as crowding
CLOSE = 0.5  # m, within which results count the time
CLOSING = 0.1  # m/s towards someone, above which the robot ran into them
STRIDE = 1.3  # m from one step of a foot to its next
SWING, STANCE = 0.2, 0.1  # m from the centre to a leg: ahead, at 1 m/s or more, and aside


@helper
def walk(crowd: np.ndarray, count: int, seconds: float) -> None:
    for i in range(count):
        walker = crowd[i]
        walker["x"] += walker["vx"] * seconds
        walker["y"] += walker["vy"] * seconds
        speed = math.sqrt(walker["vx"] ** 2 + walker["vy"] ** 2)
        if speed > 0.05:
            walker["walked"] += speed * seconds
            walker["facing"] = direction(walker["vx"], walker["vy"])


@helper
def _circle(walker: np.void, side: int) -> tuple[float, float, float]:
    """The left (1) or right (-1) leg, the front or back of a trolley, or else the body."""
    if walker["has_trolley"]:
        (cos, sin), ahead = cos_sin(walker["facing"]), side * 0.3 * walker["radius"]
        return walker["x"] + ahead * cos, walker["y"] + ahead * sin, 0.7 * walker["radius"]
    if not walker["leg_radius"]:
        return walker["x"], walker["y"], walker["radius"]
    pace, (cos, sin) = min(math.sqrt(walker["vx"] ** 2 + walker["vy"] ** 2), 1), cos_sin(walker["facing"])
    ahead, aside = side * SWING * pace * cos_sin(walker["walked"] * (math.tau / STRIDE))[1], side * STANCE
    return walker["x"] + ahead * cos - aside * sin, walker["y"] + ahead * sin + aside * cos, walker["leg_radius"]


@kernel
def outline(crowd: np.ndarray, out: np.ndarray) -> None:
    """Fill (K, 3, 3) `out` with the x, y and radius of each walker's body and then of its legs, if it shows any."""
    for i in range(len(crowd)):
        out[i, 0, 0], out[i, 0, 1], out[i, 0, 2] = crowd[i]["x"], crowd[i]["y"], crowd[i]["radius"]
        for leg in range(2):
            out[i, 1 + leg, 0], out[i, 1 + leg, 1], out[i, 1 + leg, 2] = _circle(crowd[i], 2 * leg - 1)


@helper
def as_circles(crowd: np.ndarray, world: np.void, blocks: np.ndarray) -> int:
    """Write what the lidar sees of the walkers as blocks of the index. Returns how many blocks."""
    at = 0
    for i in range(world["walkers"]):
        for leg in range((crowd[i]["x"] != FAR) * (2 if crowd[i]["leg_radius"] or crowd[i]["has_trolley"] else 1)):
            x, y, radius = _circle(crowd[i], 2 * leg - 1)
            block, place, at = at // WIDTH, at % WIDTH, at + 1
            blocks[block, 0, place], blocks[block, 1, place] = x - world["left"], y - world["bottom"]
            blocks[block, 2, place] = radius
    while at % WIDTH:
        blocks[at // WIDTH, 0, at % WIDTH] = blocks[at // WIDTH, 1, at % WIDTH] = FAR
        at += 1
    return at // WIDTH


@helper
def _gap(dx: float, dy: float, heading: float, radius: float, corners: np.ndarray, exact_within: float) -> float:
    """From the robot's outline to a point at (dx, dy) from its centre. A lower bound beyond `exact_within`."""
    gap = math.sqrt(dx * dx + dy * dy) - radius
    if len(corners) and gap < exact_within:
        cos, sin = cos_sin(heading)
        return distance_to_polygon(corners, dx * cos + dy * sin, dy * cos - dx * sin)
    return gap


@helper
def first_touch(
    state: np.void, crowd: np.ndarray, count: int, radius: float, corners: np.ndarray, length: float, turn: float,
    seconds: float,
) -> float:  # fmt: skip
    """The share of its arc after which the robot touches a walker, or NEVER.

    Time moves on by as much as cannot close the gap, so no contact is skipped.
    """
    first = NEVER
    for i in range(count):
        walker = crowd[i]
        closing = abs(length) + math.sqrt(walker["vx"] ** 2 + walker["vy"] ** 2) * seconds + 1e-12
        closing += abs(turn) * radius * (len(corners) > 0)
        x, y, heading, share = state["x"], state["y"], state["heading"], 0.0
        while share <= 1 and share < first:
            dx, dy = walker["x"] + walker["vx"] * seconds * share - x, walker["y"] + walker["vy"] * seconds * share - y
            gap = _gap(dx, dy, heading, radius, corners, radius + walker["radius"]) - walker["radius"]
            if gap < 1e-5:
                first = share
            share += max(gap, 1e-5) / closing
            if share <= 1:
                x, y, heading = along_arc(state["x"], state["y"], state["heading"], length * share, turn * share)
    return first


@helper
def note_nearest(
    state: np.void, crowd: np.ndarray, count: int, radius: float, corners: np.ndarray, seconds: float
) -> None:
    """After a step of `seconds`: the least gap so far, the time spent CLOSE, and who hit whom."""
    least, nearest = math.inf, 0
    for i in range(count):
        dx, dy, size = crowd[i]["x"] - state["x"], crowd[i]["y"] - state["y"], crowd[i]["radius"]
        gap = _gap(dx, dy, state["heading"], radius, corners, least + size) - size
        if crowd[i]["x"] != FAR and gap < least:
            least, nearest = gap, i
    state["least_gap"] = min(state["least_gap"], 0.0 if state["hit_walker"] else least)
    state["close_seconds"] += seconds * (least < CLOSE)
    if state["hit_walker"]:
        bearing = direction(crowd[nearest]["x"] - state["x"], crowd[nearest]["y"] - state["y"]) - state["heading"]
        state["ran_into"] = state["speed"] * cos_sin(bearing)[0] > CLOSING


@helper
def crowding(state: np.void, crowd: np.ndarray, count: int, radius: float) -> float:
    """The sum over the walkers of 1 at contact, falling as a square to 0 at a gap of COMFORT."""
    total = 0.0
    for i in range(count):
        distance = math.sqrt((crowd[i]["x"] - state["x"]) ** 2 + (crowd[i]["y"] - state["y"]) ** 2)
        total += max(1 - (distance - radius - crowd[i]["radius"]) / COMFORT, 0) ** 2
    return total
