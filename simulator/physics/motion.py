"""Starting and moving one robot."""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import NEVER, along_arc, distance_driven, meet_circle
from core.randomness import mix, uniform
from core.task import Outcome
from core.trigonometry import cos_sin
from simulator.physics.collision import LONGEST_TURN, first_contact, in_sight, polygon_contact
from simulator.records import MapArrays, Stream

HEADINGS = 72  # that a polygon tries at its start, the drawn one first


@helper
def set_goal(state: np.void, regions: np.ndarray, region: int) -> None:
    goal = regions[region]
    state["goal_x"], state["goal_y"], state["goal_radius"] = goal["x"], goal["y"], goal["radius"]
    state["region"] = region
    state["to_go"] = math.inf


@helper
def draw_task(state: np.void, rules: np.void, corners: np.ndarray, maps: MapArrays, stack: np.ndarray) -> None:
    """Draw the world, start and goal of `state["episode"]`, which the seed and that number alone decide."""
    state["key"] = key = mix(mix(state["seed"], integer(0)), state["episode"])
    turn, count = state["episode"], len(maps.worlds)
    if rules["draws_worlds"]:
        turn = turn + mix(state["seed"], integer(1)) % count if rules["in_order"] else mix(key, integer(Stream.WORLD))
    state["world"] = state["next_world"] if state["next_world"] >= 0 else turn % count
    state["next_world"] = -1
    world = maps.worlds[state["world"]]
    pick = state["episode"] // count if rules["in_order"] else key
    route = maps.routes[world["first_route"] + pick % world["routes"]]
    start = maps.regions[route[0]]
    set_goal(state, maps.regions, integer(route[0 if rules["explores"] else 1]))
    if rules["explores"]:
        state["goal_radius"] = 0  # there is no goal; `region` stays the start, whose part is to be covered
    state["x"], state["y"] = start["x"], start["y"]
    state["heading"] = start["heading"] + start["heading_range"] * uniform(key, integer(Stream.HEADING))
    x, y = start["x"] - world["left"], start["y"] - world["bottom"]
    for attempt in range(16):
        angle = 2 * math.pi * uniform(key, Stream.START_JITTER - 2 * attempt)
        offset = start["jitter"] * math.sqrt(uniform(key, Stream.START_JITTER - 2 * attempt - 1))
        if first_contact(maps.blocks, world["root"], stack, x, y, angle, offset, 0.0, rules["radius"] + 0.02) == NEVER:
            state["x"] += offset * math.cos(angle)
            state["y"] += offset * math.sin(angle)
            break
    x, y = state["x"] - world["left"], state["y"] - world["bottom"]
    for attempt in range(HEADINGS * (len(corners) > 0 and start["heading_range"] > 0)):
        heading = state["heading"] + (attempt + 1) // 2 * (-1) ** attempt * 2 * math.pi / HEADINGS
        if polygon_contact(maps.blocks, world["root"], stack, x, y, heading, 0.0, 0.0, corners, rules["radius"]) > 1:
            state["heading"] = heading
            break
    state["seconds"] = state["driven"] = state["driven_to_goal"] = state["walkers_planned_until"] = 0.0
    state["score"] = state["total_reward"] = state["close_seconds"] = state["acceleration"] = state["jerk"] = 0.0
    state["least_gap"], state["ran_into"] = math.inf, False
    state["goals"] = state["steps"] = 0
    state["outcome"], state["hit_walker"] = Outcome.RUNNING, False


@helper
def drive_arc(
    state: np.void, world: np.void, radius: float, corners: np.ndarray, blocks: np.ndarray, stack: np.ndarray,
    length: float, turn: float,
) -> float:  # fmt: skip
    """Drive until the robot meets a wall or the goal, which sets its outcome. Returns the share of the arc driven.

    A disc has no `corners`.
    """
    if length == 0 and not len(corners):
        state["heading"] += turn
        return 1.0
    pieces, left, bottom = int(abs(turn) / LONGEST_TURN) + 1, world["left"], world["bottom"]
    piece, turn = length / pieces, turn / pieces
    for done in range(pieces):
        x, y, heading = state["x"], state["y"], state["heading"]
        course, metres = heading + math.pi * (piece < 0), abs(piece)
        if len(corners):
            crash = polygon_contact(
                blocks, world["root"], stack, x - left, y - bottom, heading, piece, turn, corners, radius
            )
        else:
            crash = first_contact(
                blocks, world["root"], stack, x - left, y - bottom, course, metres, turn / metres, radius
            )
            crash /= metres
        event, share = (Outcome.COLLISION, crash) if crash < NEVER else (Outcome.RUNNING, 1.0)
        state["x"], state["y"], state["heading"] = along_arc(x, y, heading, piece * share, turn * share)
        dx, dy, size = state["goal_x"] - x, state["goal_y"] - y, state["goal_radius"]
        if size > 0 and metres > 1e-12 and dx * dx + dy * dy <= (size + metres) * (size + metres):
            (cos, sin), k = cos_sin(course), turn / metres
            arrival = distance_driven(meet_circle(k, dx * cos + dy * sin, dy * cos - dx * sin, size * (1 - 1e-6)), k)
            if arrival <= share * metres:
                dx, dy = state["goal_x"] - state["x"], state["goal_y"] - state["y"]
                stays = crash == NEVER and dx * dx + dy * dy <= size * size  # if not, it stops at the edge
                until = share if stays else arrival / metres
                end_x, end_y, end_heading = along_arc(x, y, heading, piece * until, turn * until)
                ends = (end_x - left, end_y - bottom, state["goal_x"] - left, state["goal_y"] - bottom)
                if in_sight(blocks, world["root"], stack, *ends):  # a goal counts only from its own side of a wall
                    event, share = Outcome.GOAL, until
                    state["x"], state["y"], state["heading"] = end_x, end_y, end_heading
        if event != Outcome.RUNNING:
            state["outcome"] = event
            return (done + share) / pieces
    return 1.0
