"""Scores exploration: which floor has been seen from close by, and which artifacts have been found."""

import math

import numpy as np

from core.compiling import helper, kernel
from core.randomness import mix
from core.task import Outcome
from core.trigonometry import direction
from robot.perception.mapping.occupancy_grid import SIGHT
from simulator.records import MapArrays, Stream
from simulator.rewards import exploration_reward
from simulator.step import Truth, lidar_pose

ARTIFACTS = 5


@helper
def _hide_artifacts(state: np.void, grid: np.void, parts: np.ndarray, artifacts: np.ndarray) -> None:
    draw = 0
    for i in range(len(artifacts)):
        while True:
            draw += 1
            artifacts[i] = mix(state["key"], Stream.ARTIFACTS - draw) % (grid["rows"] * grid["columns"])
            if parts[grid["at"] + artifacts[i]] == state["part"]:
                break


@kernel
def survey(
    truth: Truth, maps: MapArrays, status: np.ndarray, parts: np.ndarray, sight_lines: np.ndarray,
    covered: np.ndarray, artifacts: np.ndarray,
) -> None:  # fmt: skip
    """Mark the tiles that each robot has just seen, and pay for them. Covering them all ends the episode.

    Only tiles that the robot can reach count. `sight_lines` are its scans before any fault spoilt them.
    """
    rules, states, rewards, spots = truth.rules[0], truth.states, truth.rewards, maps.spots
    lidar = rules["lidar"]
    for robot in range(len(states)):
        state, reading = states[robot], status[robot]
        if not reading["active"]:
            continue
        grid, start = maps.worlds[state["world"]]["grid"], maps.regions[state["region"]]
        if reading["fresh"]:
            state["part"], state["tiles_covered"], state["artifacts_found"] = start["part"], 0, 0
            for tile in range(grid["rows"] * grid["columns"]):
                covered[robot, tile] = False
            _hide_artifacts(state, grid, parts, artifacts[robot])
        x, y, facing = lidar_pose(state, rules)
        x, y, size, new = x - grid["left"], y - grid["bottom"], grid["tile_size"], 0
        for row in range(max(int((y - SIGHT) / size), 0), min(int((y + SIGHT) / size) + 1, grid["rows"])):
            for column in range(max(int((x - SIGHT) / size), 0), min(int((x + SIGHT) / size) + 1, grid["columns"])):
                tile = row * grid["columns"] + column
                if covered[robot, tile] or parts[grid["at"] + tile] != state["part"]:
                    continue
                dx, dy = spots[grid["at"] + tile, 0] - x, spots[grid["at"] + tile, 1] - y
                distance = math.sqrt(dx * dx + dy * dy)
                if distance <= SIGHT:
                    turns = (direction(dx, dy) - facing - lidar["first_angle"]) / (2 * math.pi) % 1
                    beam = int(turns * lidar["beams_per_turn"])
                    if distance < rules["radius"] or (beam < lidar["beams"] and sight_lines[robot, beam] > distance):
                        covered[robot, tile] = True
                        new += 1
        found = 0
        for tile in artifacts[robot]:
            found += covered[robot, tile]
        state["tiles_covered"] += new
        state["coverage"] = state["tiles_covered"] / start["part_tiles"]
        if not reading["fresh"]:
            if state["tiles_covered"] == start["part_tiles"] and state["outcome"] == Outcome.RUNNING:
                state["outcome"], state["goals"] = Outcome.GOAL, 1
            rewards[robot] = exploration_reward(
                state["outcome"], new * size * size, found - state["artifacts_found"], rules
            )
            state["total_reward"] += rewards[robot]
            state["score"] = state["total_reward"]
        state["artifacts_found"] = found
