"""Moves a robot's walkers along a recording. Each person borrows a walker's record while they are about."""

import math

import numpy as np

from core.compiling import helper
from core.trigonometry import cos_sin
from simulator.physics.spatial_index import FAR
from simulator.records import MapArrays

INSTANT = 1e-6  # s, more than rounding


@helper
def _place(person: np.void, trails: np.ndarray, take: np.void, seconds: float) -> tuple[float, float]:
    """Where someone is in the map, so many seconds into an episode."""
    now = min(max(take["seconds"] + seconds, person["appears"]), person["leaves"])
    low, high = person["first"], person["stop"] - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if trails[middle, 0] <= now else (low, middle)
    share = (now - trails[low, 0]) / (trails[high, 0] - trails[low, 0])
    x = trails[low, 1] + share * (trails[high, 1] - trails[low, 1]) - take["x"]
    y = trails[low, 2] + share * (trails[high, 2] - trails[low, 2]) - take["y"]
    cos, sin = cos_sin(take["heading"])
    return x * cos + y * sin, y * cos - x * sin


@helper
def cue(state: np.void, crowd: np.ndarray, maps: MapArrays) -> None:
    """Take away those whose trails have ended, and bring on those whose trails have begun."""
    take = maps.takes[state["episode"] % len(maps.takes)]
    now = take["seconds"] + state["seconds"]
    for walker in crowd:
        if walker["x"] != FAR and maps.people[walker["person"]]["leaves"] < now - INSTANT:
            walker["x"] = walker["y"] = FAR
            walker["vx"] = walker["vy"] = 0
    while state["next_person"] < len(maps.people) and maps.people[state["next_person"]]["appears"] < now + INSTANT:
        person = maps.people[state["next_person"]]
        if person["leaves"] >= now - INSTANT:
            x, y = _place(person, maps.trails, take, state["seconds"])
            for walker in crowd:
                if walker["x"] == FAR and math.hypot(x - state["x"], y - state["y"]) >= take["left_out_within"]:
                    walker["x"], walker["y"], walker["person"] = x, y, state["next_person"]
                    walker["radius"], walker["leg_radius"] = person["radius"], person["leg_radius"]
                    walker["walked"], walker["facing"] = 0.37 * state["next_person"], state["next_person"]
                    state["walkers"] += 1
                    break
        state["next_person"] += 1


@helper
def rewind(state: np.void, crowd: np.ndarray, maps: MapArrays) -> None:
    state["walkers"] = state["next_person"] = 0
    for walker in crowd:
        walker["x"] = walker["y"] = FAR
        walker["vx"] = walker["vy"] = 0
    cue(state, crowd, maps)


@helper
def plan(state: np.void, crowd: np.ndarray, seconds: float, maps: MapArrays) -> None:
    """Set the velocities that lead to where everyone is after `seconds`."""
    take = maps.takes[state["episode"] % len(maps.takes)]
    for walker in crowd:
        if walker["x"] != FAR:
            x, y = _place(maps.people[walker["person"]], maps.trails, take, state["seconds"] + seconds)
            walker["vx"], walker["vy"] = (x - walker["x"]) / seconds, (y - walker["y"]) / seconds
