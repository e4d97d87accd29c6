"""Sums up the tracked movers for a network."""

import math

import numpy as np

from simulator.kernels.jit import kernel
from simulator.kernels.movers import TRACKS, is_mover
from simulator.kernels.reckoning import relative
from simulator.kernels.trig import direction
from simulator.kernels.walkers import RADIUS

NEAREST = 2  # movers described one by one
RISK_RANGE = 0.7  # m of predicted clearance at which risk falls to 0


@kernel
def describe(
    status: np.ndarray, tracks: np.ndarray, period: float, radius: float, futures: np.ndarray, risks: np.ndarray,
    nearest: np.ndarray,
) -> None:  # fmt: skip
    """Which actions meet a mover, and the nearest ones.

    Args:
        futures: (actions, T, 3) x, y and time along each action, in the robot's frame.
        risks: (N, 2, actions) out: from 0 for no threat to over 1 for contact, in this period and after it.
        nearest: (N, NEAREST, 4) out: the nearest movers' direction over distance, and velocity, in the robot's frame.
    """
    for robot in range(len(status)):
        now = status[robot]
        if not now["active"]:
            continue
        for i in range(risks.shape[2]):
            risks[robot, 0, i] = risks[robot, 1, i] = 0
        for i in range(NEAREST * 4):
            nearest[robot, i // 4, i % 4] = 0
        cos, sin = math.cos(now["heading"]), math.sin(now["heading"])
        for track in tracks[robot]:
            if not is_mover(track) or track["missed"] or track["unseen_for"] > 5:
                continue
            x, y = relative(track["x"], track["y"], now)
            vx, vy = track["vx"] * cos + track["vy"] * sin, track["vy"] * cos - track["vx"] * sin
            for action in range(len(futures)):
                for t in range(futures.shape[1]):
                    time = futures[action, t, 2]
                    gap = math.sqrt(
                        (x + vx * time - futures[action, t, 0]) ** 2 + (y + vy * time - futures[action, t, 1]) ** 2
                    )
                    later = int(time > period * 1.01)
                    risks[robot, later, action] = max(
                        risks[robot, later, action], 1 - (gap - radius - RADIUS) / RISK_RANGE
                    )
            square = max(x * x + y * y, 0.1)
            entry = (x / square, y / square, vx, vy)
            for slot in range(NEAREST):  # insert, nearest first
                held = nearest[robot, slot]
                if entry[0] ** 2 + entry[1] ** 2 > held[0] ** 2 + held[1] ** 2:
                    displaced = (np.float64(held[0]), np.float64(held[1]), np.float64(held[2]), np.float64(held[3]))
                    held[0], held[1], held[2], held[3] = entry
                    entry = displaced


@kernel
def look_round(status: np.ndarray, tracks: np.ndarray, out: np.ndarray) -> None:
    """(N, 3, directions) all round the robot: how near movers are, and their speeds towards it and to its left.

    Each mover is shared between the two directions that it lies between.
    """
    count = out.shape[2]
    for robot in range(len(status)):
        now = status[robot]
        for i in range(3 * count * now["active"]):
            out[robot, i // count, i % count] = 0
        for track in tracks[robot, : TRACKS * now["active"]]:
            if is_mover(track) and not track["missed"]:
                x, y = relative(track["x"], track["y"], now)
                dx, dy = track["x"] - now["x"], track["y"] - now["y"]
                distance = max(math.hypot(x, y), 2 * RADIUS)
                place, nearness = (direction(x, y) / (2 * math.pi) + 1) * count, max(1.5 / distance - 0.375, 0)
                for i, share in ((int(place), 1 - place % 1), (int(place) + 1, place % 1)):
                    weight = share * nearness
                    out[robot, 0, i % count] += weight
                    out[robot, 1, i % count] -= 2 * weight * (track["vx"] * dx + track["vy"] * dy) / distance
                    out[robot, 2, i % count] += 2 * weight * (track["vy"] * dx - track["vx"] * dy) / distance
