"""Starting and moving one robot."""

import math

import numpy as np

from simulator.kernels.chance import mix, uniform
from simulator.kernels.jit import helper, integer
from simulator.kernels.rewards import COLLISION, GOAL, RUNNING
from simulator.kernels.sweep import (
    LONGEST_TURN,
    NEVER,
    along_arc,
    distance_driven,
    first_contact,
    in_sight,
    meet_circle,
)
from simulator.kernels.trig import cos_sin


@helper
def wrap(angle: float) -> float:
    return float(angle - 2 * math.pi * np.floor(angle / (2 * math.pi) + 0.5))


@helper
def set_goal(me: np.void, regions: np.ndarray, region: int) -> None:
    goal = regions[region]
    me["region"], me["goal_x"], me["goal_y"], me["goal_radius"] = region, goal["x"], goal["y"], goal["radius"]
    me["to_go"] = math.inf


@helper
def start(
    me: np.void, rules: np.void, worlds: np.ndarray, regions: np.ndarray, routes: np.ndarray, blocks: np.ndarray,
    stack: np.ndarray,
) -> None:  # fmt: skip
    """Begin episode `me["episode"]`, which the seed and that number alone decide."""
    me["key"] = key = mix(mix(me["seed"], integer(0)), me["episode"])
    turn = me["episode"]
    if rules["draws_worlds"]:
        turn = turn + mix(me["seed"], integer(1)) % len(worlds) if rules["in_order"] else mix(key, integer(-99))
    me["world"] = me["next_world"] if me["next_world"] >= 0 else turn % len(worlds)
    me["next_world"] = -1
    world = worlds[me["world"]]
    pick = me["episode"] // len(worlds) if rules["in_order"] else key
    route = world["first_route"] + pick % world["routes"]
    origin = regions[routes[route, 0]]
    set_goal(me, regions, integer(routes[route, 0 if rules["explores"] else 1]))
    if rules["explores"]:
        me["goal_radius"] = 0  # there is no goal; `region` stays the start, whose part is to be covered
    me["x"], me["y"] = origin["x"], origin["y"]
    me["heading"] = origin["heading"] + origin["heading_range"] * uniform(key, integer(-1))
    for attempt in range(16):
        angle = 2 * math.pi * uniform(key, -2 - 2 * attempt)
        offset = origin["jitter"] * math.sqrt(uniform(key, -3 - 2 * attempt))
        x, y = origin["x"] - world["left"], origin["y"] - world["bottom"]
        if first_contact(blocks, world["root"], stack, x, y, angle, offset, 0.0, rules["radius"] + 0.02) == NEVER:
            me["x"] += offset * math.cos(angle)
            me["y"] += offset * math.sin(angle)
            break
    me["seconds"] = me["driven"] = me["driven_to_goal"] = me["score"] = me["total_reward"] = me[
        "walkers_planned_until"
    ] = 0.0
    me["goals"] = me["steps"] = me["outcome"] = 0
    me["hit_walker"] = False


@helper
def move(
    me: np.void, world: np.void, radius: float, blocks: np.ndarray, stack: np.ndarray, length: float, turn: float
) -> tuple[int, float]:
    """Drive an arc until the robot meets a wall or the goal. Returns the event, and the share of the arc driven."""
    if length == 0:
        me["heading"] += turn
        return RUNNING, 1.0
    k, pieces = turn / length, int(abs(turn) / LONGEST_TURN) + 1
    piece = length / pieces
    for done in range(pieces):
        x, y, heading = me["x"], me["y"], me["heading"]
        crash = first_contact(
            blocks, world["root"], stack, x - world["left"], y - world["bottom"], heading, piece, k, radius
        )
        event, driven = (COLLISION, crash) if crash < NEVER else (RUNNING, piece)
        me["x"], me["y"], me["heading"] = along_arc(x, y, heading, driven, k * driven)
        dx, dy, size = me["goal_x"] - x, me["goal_y"] - y, me["goal_radius"]
        if size > 0 and dx * dx + dy * dy <= (size + piece) * (size + piece):
            cos, sin = cos_sin(heading)
            arrival = distance_driven(meet_circle(k, dx * cos + dy * sin, dy * cos - dx * sin, size * (1 - 1e-6)), k)
            if arrival <= driven:
                dx, dy = me["goal_x"] - me["x"], me["goal_y"] - me["y"]
                stays = crash == NEVER and dx * dx + dy * dy <= size * size  # if not, it stops at the edge
                until = driven if stays else arrival
                end_x, end_y, end_heading = along_arc(x, y, heading, until, k * until)
                left, bottom = world["left"], world["bottom"]
                if in_sight(  # a goal counts only from its own side of a wall
                    blocks,
                    world["root"],
                    stack,
                    end_x - left,
                    end_y - bottom,
                    me["goal_x"] - left,
                    me["goal_y"] - bottom,
                ):
                    event, driven = GOAL, until
                    me["x"], me["y"], me["heading"] = end_x, end_y, end_heading
        if event != RUNNING:
            return event, (done * piece + driven) / length
    return RUNNING, 1.0
