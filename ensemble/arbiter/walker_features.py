"""Walkers, as they will stand to a pose near the robot: their forecasts, their tracks, and the nearest in full."""

import math

import numpy as np

from core.compiling import helper, integer
from core.geometry import relative
from core.simd import WIDTH, load, maximum, repeat, sqrt, store
from core.trigonometry import cos_sin
from ensemble.arbiter.wall_features import RING, SURROUNDINGS, turned
from robot.perception.prediction import STRIDES, WEIGHT, X, Y, pace_share
from robot.perception.tracking import is_walker

FORECAST, CROWD, NEAREST, COMPANY = (SURROUNDINGS + WIDTH * i for i in (0, 3, 6, 9))  # where each begins; the end
FORECAST_TIMES, FORECAST_RINGS = (1, 3, 5), (0.25, 0.6, 1.1)  # periods, and m
LISTED, DETAILS = 4, 12  # walkers described one by one, and the numbers for each
RANK, NUMBER, AT_X, AT_Y, VX, VY, COLUMNS = range(7)  # of a sorted walker


@helper
def predict_places(forecasts: np.ndarray, places: np.ndarray) -> None:
    """Fill (walkers, times, 2, WIDTH) `places` with where the futures are at FORECAST_TIMES."""
    for walker in range(len(forecasts)):
        forecast = forecasts[walker]
        x, y, step = load(forecast, X * WIDTH), load(forecast, Y * WIDTH), 0
        for time, until in enumerate(FORECAST_TIMES):
            while step < until:
                stride_x = load(forecast, (STRIDES + 2 * step) * WIDTH)
                stride_y = load(forecast, (STRIDES + 2 * step + 1) * WIDTH)
                share = pace_share(x, y, stride_x, stride_y)
                x, y, step = x + stride_x * share, y + stride_y * share, step + 1
            store(places[walker, time], 0, x)
            store(places[walker, time], WIDTH, y)


@helper
def describe_forecasts(
    forecasts: np.ndarray, places: np.ndarray, pose: np.ndarray, patterns: np.ndarray, out: np.ndarray
) -> None:
    """FORECAST: how much of the futures lies near each point of a ring, which is wider for later times."""
    along_x, along_y = turned(patterns, integer(RING), pose[2])
    for time, size in enumerate(FORECAST_RINGS):
        x, y, found, scale = along_x * size + pose[0], along_y * size + pose[1], repeat(0), (0.65 + 0.1 * time) ** -2
        for walker in range(len(forecasts)):
            for i in range(WIDTH):
                dx, dy = x - places[walker, time, 0, i], y - places[walker, time, 1, i]
                share = maximum(1 - (dx * dx + dy * dy) * scale, 0)
                found = found + share * share * forecasts[walker, WEIGHT, i]
        store(out, FORECAST + time * WIDTH, sqrt(found) * 2)


@helper
def sort_walkers(tracks: np.ndarray, reading: np.void, period: float, walkers: np.ndarray) -> int:
    """Fill (TRACKS, COLUMNS) `walkers` in the robot's frame, a period on, nearest first. Returns how many.

    One that is not where it was expected is put halfway back to where it was last seen.
    """
    count, (cos, sin) = 0, cos_sin(reading["heading"])
    for number, track in enumerate(tracks):
        if is_walker(track) or (track["detections"] == 1 and not track["unseen_for"]):
            seconds = -period * track["unseen_for"] / 2 if track["missed"] else period
            x, y = relative(track["x"] + track["vx"] * seconds, track["y"] + track["vy"] * seconds, reading)
            rank, at = math.hypot(x, y) + 0.1 * track["unseen_for"] + track["missed"], count
            while at and walkers[at - 1, RANK] > rank:
                for i in range(COLUMNS):
                    walkers[at, i] = walkers[at - 1, i]
                at -= 1
            vx, vy = track["vx"] * cos + track["vy"] * sin, track["vy"] * cos - track["vx"] * sin
            for i, value in enumerate((rank, float(number), x, y, vx, vy)):
                walkers[at, i] = value
            count += 1
    return count


@helper
def sighted_from(pose: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """A point's direction, as a unit vector in the frame of `pose`, and its distance."""
    (cos, sin), dx, dy = cos_sin(pose[2]), x - pose[0], y - pose[1]
    distance = math.sqrt(dx * dx + dy * dy) + 1e-6
    return (dx * cos + dy * sin) / distance, (dy * cos - dx * sin) / distance, distance


@helper
def describe_walkers(
    walkers: np.ndarray, tracks: np.ndarray, pose: np.ndarray, patterns: np.ndarray, out: np.ndarray
) -> None:
    """CROWD: rings of how near they are, and their speeds towards the pose and across. NEAREST: DETAILS of each."""
    cos, sin = cos_sin(pose[2])
    near = closing = passing = repeat(0)
    for i in range(LISTED * DETAILS):
        out[NEAREST + i] = 0
    for i, walker in enumerate(walkers):
        track, (x, y, distance) = tracks[int(walker[NUMBER])], sighted_from(pose, walker[AT_X], walker[AT_Y])
        vx, vy = walker[VX] * cos + walker[VY] * sin, walker[VY] * cos - walker[VX] * sin
        nearness, towards, across = 1.2 / max(distance, 0.4), -2 * (vx * x + vy * y), 2 * (vy * x - vx * y)
        share = maximum((load(patterns, 0) * x + load(patterns, WIDTH) * y - 0.75) * 4, 0)
        share = share * (max(nearness - 0.25, 0) * (0.3 if track["missed"] else 1))
        near, closing, passing = near + share, closing + share * towards, passing + share * across
        details = (
            x * nearness, y * nearness, nearness, 2 * vx, 2 * vy, towards * nearness, across * nearness,
            2 * track["pace"], min(track["erratic"], 2.0), track["unseen_for"] / 4, 1.0 * track["missed"],
            1 / track["detections"],
        )  # fmt: skip
        for j in range(DETAILS * (i < LISTED)):
            out[NEAREST + i * DETAILS + j] = details[j]
    for i, values in enumerate((near, closing, passing)):
        store(out, CROWD + i * WIDTH, values)
