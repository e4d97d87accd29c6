"""Scores exploration: which floor has been seen from close by, and which artifacts have been found."""

import math

import numpy as np

from simulator.kernels.chance import mix
from simulator.kernels.jit import helper, kernel
from simulator.kernels.rewards import GOAL, RUNNING, exploration_reward
from simulator.kernels.trig import direction

SIGHT = 3.0  # m; floor counts as covered once it has been in the lidar's view from this close
ARTIFACTS = 5


@helper
def _hide_artifacts(me: np.void, grid: np.void, parts: np.ndarray, artifacts: np.ndarray) -> None:
    draw = 0
    for i in range(len(artifacts)):
        while True:
            draw += 1
            artifacts[i] = mix(me["key"], -10_000 - draw) % (grid["rows"] * grid["columns"])
            if parts[grid["at"] + artifacts[i]] == me["part"]:
                break


@kernel
def survey(
    settings: np.ndarray, state: np.ndarray, status: np.ndarray, rewards: np.ndarray, worlds: np.ndarray,
    regions: np.ndarray, spots: np.ndarray, parts: np.ndarray, sight_lines: np.ndarray, covered: np.ndarray,
    artifacts: np.ndarray,
) -> None:  # fmt: skip
    """Mark the tiles that each robot has just seen, and pay for them. Covering them all ends the episode.

    Only tiles that the robot can reach count. `sight_lines` are its scans before any fault spoilt them.
    """
    lidar = settings[0]["lidar"]
    for robot in range(len(state)):
        me, now = state[robot], status[robot]
        if not now["active"]:
            continue
        grid, start = worlds[me["world"]]["grid"], regions[me["region"]]
        if now["fresh"]:
            me["part"], me["tiles_covered"], me["artifacts_found"] = start["part"], 0, 0
            for tile in range(grid["rows"] * grid["columns"]):
                covered[robot, tile] = False
            _hide_artifacts(me, grid, parts, artifacts[robot])
        x, y, size, new = me["x"] - grid["left"], me["y"] - grid["bottom"], grid["tile_size"], 0
        for row in range(max(int((y - SIGHT) / size), 0), min(int((y + SIGHT) / size) + 1, grid["rows"])):
            for column in range(max(int((x - SIGHT) / size), 0), min(int((x + SIGHT) / size) + 1, grid["columns"])):
                tile = row * grid["columns"] + column
                if covered[robot, tile] or parts[grid["at"] + tile] != me["part"]:
                    continue
                dx, dy = spots[grid["at"] + tile, 0] - x, spots[grid["at"] + tile, 1] - y
                distance = math.sqrt(dx * dx + dy * dy)
                if distance <= SIGHT:
                    turns = (direction(dx, dy) - me["heading"] - lidar["first_angle"]) / (2 * math.pi) % 1
                    beam = int(turns * lidar["beams_per_turn"])
                    if distance < settings[0]["radius"] or (
                        beam < lidar["beams"] and sight_lines[robot, beam] > distance
                    ):
                        covered[robot, tile] = True
                        new += 1
        found = 0
        for tile in artifacts[robot]:
            found += covered[robot, tile]
        me["tiles_covered"] += new
        me["coverage"] = me["tiles_covered"] / start["part_tiles"]
        if not now["fresh"]:
            if me["tiles_covered"] == start["part_tiles"] and me["outcome"] == RUNNING:
                me["outcome"], me["goals"] = GOAL, 1
            rewards[robot] = exploration_reward(
                me["outcome"], new * size * size, found - me["artifacts_found"], settings[0]["collision_cost"]
            )
            me["total_reward"] += rewards[robot]
            me["score"] = me["total_reward"]
        me["artifacts_found"] = found
