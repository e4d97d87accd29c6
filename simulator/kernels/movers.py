"""Finds walker-sized things in the scan, follows them by odometry, and predicts which actions meet them."""

import math

import numpy as np

from simulator.kernels.jit import helper, kernel
from simulator.kernels.records import record
from simulator.kernels.walkers import RADIUS

TRACK = record("x y vx vy pace", "sightings unseen_for")  # in the odometry frame; a free slot has no sightings
TRACKS = 16
NEAREST = 2  # movers described one by one
FARTHEST = 5.0  # m
EDGE = 0.17  # m; a larger jump between neighbouring bins parts two things
MATCH = 0.55  # m that a thing may lie from where it was expected
MOVING = 0.17  # m/s
PACE_MEMORY = 0.92  # so that a walker who slows down or pauses is not at once taken for a pillar
COAST = 3  # decisions for which an unseen mover is still expected
RISK_RANGE = 0.7  # m of predicted clearance at which risk falls to 0


@kernel
def bin_scan(ranges: np.ndarray, status: np.ndarray, beams: int, width: int, bins: np.ndarray) -> None:
    """The shortest of every `width` beams, which also heals most dropped ones."""
    for robot in range(len(status)):
        if status[robot]["active"]:
            for i in range(bins.shape[1]):
                shortest = ranges[robot, i * width]
                for beam in range(i * width + 1, min((i + 1) * width, beams)):
                    shortest = min(shortest, ranges[robot, beam])
                bins[robot, i] = shortest


@helper
def is_mover(track: np.void) -> bool:
    return bool(track["sightings"] > 1 and track["pace"] > MOVING)


@helper
def _sight(tracks: np.ndarray, x: float, y: float, period: float) -> None:
    """Credit a sighting to the nearest unseen track, or begin a new one."""
    best, best_gap, free = -1, MATCH * MATCH, -1
    for i in range(len(tracks)):
        gap = (tracks[i]["x"] - x) ** 2 + (tracks[i]["y"] - y) ** 2
        if not tracks[i]["sightings"]:
            free = i
        elif tracks[i]["unseen_for"] and gap < best_gap:
            best, best_gap = i, gap
    if best >= 0:
        track = tracks[best]
        gain = (1.0 if track["sightings"] == 1 else 0.75) / (period * track["unseen_for"])
        track["vx"] += gain * (x - track["x"])
        track["vy"] += gain * (y - track["y"])
        track["pace"] = max(
            math.sqrt(track["vx"] ** 2 + track["vy"] ** 2), PACE_MEMORY * track["pace"] * (track["sightings"] > 3)
        )
    elif free >= 0:
        track = tracks[free]
        track["vx"] = track["vy"] = track["pace"] = 0
    else:
        return
    track["x"], track["y"], track["unseen_for"] = x, y, 0
    track["sightings"] += 1


@helper
def _detect(bins: np.ndarray, angles: np.ndarray, now: np.void, tracks: np.ndarray, period: float) -> None:
    spacing, first, nearest = angles[1] - angles[0], 0, bins[0]
    for last in range(len(bins)):
        nearest = min(nearest, bins[last])
        if last + 1 < len(bins) and abs(bins[last + 1] - bins[last]) < EDGE:
            continue
        if nearest < FARTHEST:
            distance = nearest + RADIUS
            half = math.asin(RADIUS / distance)
            fill = (last + 1 - first) * spacing / (2 * half)  # 1 for a whole walker
            right_is_own = first > 0 and bins[first - 1] > bins[first]
            left_is_own = last + 1 < len(bins) and bins[last + 1] > bins[last]
            depth = max(bins[first], bins[last]) - nearest
            if (
                (0.75 if right_is_own and left_is_own else 0.5) < fill < 1.3
                and 0.05 < depth < 0.33
                and (right_is_own or left_is_own)
            ):
                from_right, from_left = angles[first] - spacing / 2 + half, angles[last] + spacing / 2 - half
                bearing = (
                    (from_right + from_left) / 2
                    if right_is_own and left_is_own
                    else from_right
                    if right_is_own
                    else from_left
                )
                angle = now["heading"] + bearing
                _sight(tracks, now["x"] + distance * math.cos(angle), now["y"] + distance * math.sin(angle), period)
        first, nearest = last + 1, bins[min(last + 1, len(bins) - 1)]


@helper
def _seek(bins: np.ndarray, angles: np.ndarray, now: np.void, tracks: np.ndarray, i: int, period: float) -> None:
    """Look for a mover where it is expected: next to a wall or another walker, its outline does not stand out."""
    dx, dy, spacing = tracks[i]["x"] - now["x"], tracks[i]["y"] - now["y"], angles[1] - angles[0]
    distance = max(math.sqrt(dx * dx + dy * dy), 2 * RADIUS)
    middle = ((math.atan2(dy, dx) - now["heading"] + math.pi) % (2 * math.pi) - math.pi - angles[0]) / spacing
    half = math.asin(RADIUS / distance) / spacing
    first, stop = max(int(middle - 1.5 * half), 0), min(int(middle + 1.5 * half) + 1, len(bins))
    nearest = math.inf
    for j in range(first, stop):
        nearest = min(nearest, bins[j])
    total = count = 0
    for j in range(first, stop):
        if bins[j] < nearest + RADIUS / 2:  # the near half of a walker's front is 1.7 radii wide
            total, count = total + j, count + 1
    if count and abs(nearest + RADIUS - distance) < 0.3 and 0.7 * half < count < 2.2 * half:
        angle = now["heading"] + angles[0] + total / count * spacing
        x, y = now["x"] + (nearest + RADIUS) * math.cos(angle), now["y"] + (nearest + RADIUS) * math.sin(angle)
        for j in range(len(tracks)):
            if (
                tracks[j]["sightings"]
                and not tracks[j]["unseen_for"]
                and math.hypot(tracks[j]["x"] - x, tracks[j]["y"] - y) < 1.5 * RADIUS
            ):
                return
        _sight(tracks, x, y, period)


@kernel
def follow(
    bins: np.ndarray, angles: np.ndarray, status: np.ndarray, serials: np.ndarray, period: float, radius: float,
    futures: np.ndarray, tracks: np.ndarray, risks: np.ndarray, nearest: np.ndarray,
) -> None:  # fmt: skip
    """Update each robot's tracks.

    Args:
        futures: (actions, T, 3) x, y and time along each action, in the robot's frame.
        risks: (N, 2, actions) out: from 0 for no threat to over 1 for contact, in this period and after it.
        nearest: (N, NEAREST, 4) out: the nearest movers' direction over distance, and velocity, in the robot's frame.
    """
    for robot in range(len(status)):
        now, own = status[robot], tracks[robot]
        if not now["active"]:
            continue
        for i in range(len(own)):
            track = own[i]
            if serials[robot] != now["serial"] or track["unseen_for"] >= (COAST if is_mover(track) else 1):
                track["sightings"] = 0
            track["x"] += track["vx"] * period
            track["y"] += track["vy"] * period
            track["unseen_for"] += 1
        serials[robot] = now["serial"]
        _detect(bins[robot], angles, now, own, period)
        for i in range(len(own)):
            if own[i]["unseen_for"] and own[i]["sightings"] > 2 and is_mover(own[i]):
                _seek(bins[robot], angles, now, own, i, period)

        for i in range(risks.shape[2]):
            risks[robot, 0, i] = risks[robot, 1, i] = 0
        for i in range(NEAREST * 4):
            nearest[robot, i // 4, i % 4] = 0
        cos, sin = math.cos(now["heading"]), math.sin(now["heading"])
        for i in range(len(own)):
            track = own[i]
            if not is_mover(track):
                continue
            dx, dy = track["x"] - now["x"], track["y"] - now["y"]
            x, y = dx * cos + dy * sin, dy * cos - dx * sin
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
