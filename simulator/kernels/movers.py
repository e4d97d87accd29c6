"""Follows walkers from scan to scan."""

import math

import numpy as np

from simulator.kernels.bins import depth_behind, shows_surface
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.reckoning import relative
from simulator.kernels.records import record
from simulator.kernels.sightings import FARTHEST, from_silhouette, inspect, span
from simulator.kernels.trig import cos_sin
from simulator.kernels.walkers import FASTEST, RADIUS, SLOWEST

# In the reckoned frame. A free slot has no sightings. `restless` counts down while a mover stands still.
# `waver` is how far its velocity has lately changed between sightings, against its `pace`. One that is `missed` is not
# where it was expected, though the scan sees that place.
TRACK = record("x y vx vy pace waver", "sightings unseen_for restless", "missed")
TRACKS = 16
MOVING = 0.12  # m/s
RESTLESS = 10  # sightings for which a walker who pauses is not yet taken for a pillar
PACE_MEMORY = 0.97
WAVER_GAIN = 0.35
COAST = 8  # decisions for which an unseen mover is still expected
BUSY = 8  # sightings of movers that make a place busy
TRUSTED = 1.5  # m within which a walker is rarely overlooked


@helper
def is_mover(track: np.void) -> bool:
    return bool(track["sightings"] > 0 and track["restless"] > 0)


@helper
def _has_moved(sighting: np.void) -> bool:
    return bool(sighting["arrived"] * sighting["showing"] > 0.1 and sighting["arrived"] > 0.15)


@helper
def _mismatch(track: np.void, sighting: np.void, period: float) -> float:
    """How unlikely it is that a sighting is of an unseen track. Above 1 it is not."""
    if not (track["sightings"] and track["unseen_for"] and sighting["showing"]):
        return math.inf
    if not (sighting["round"] or _has_moved(sighting) or (is_mover(track) and sighting["stayed"] < 0.7)):
        return math.inf
    seconds, dx, dy = track["unseen_for"] * period, sighting["x"] - track["x"], sighting["y"] - track["y"]
    if math.hypot(dx + track["vx"] * seconds, dy + track["vy"] * seconds) > FASTEST * seconds + 0.12:
        return math.inf
    return math.hypot(dx, dy) / (0.9 + 0.2 * seconds) + 0.05 * seconds


@helper
def _continue(track: np.void, sighting: np.void, period: float) -> None:
    gain = (1.0 if sighting["round"] or track["sightings"] == 1 else 0.8) / (period * track["unseen_for"])
    surprise = gain * math.hypot(sighting["x"] - track["x"], sighting["y"] - track["y"])
    if track["sightings"] > 1:
        track["waver"] += WAVER_GAIN * (surprise / max(track["pace"], SLOWEST) - track["waver"])
    track["vx"] += gain * (sighting["x"] - track["x"])
    track["vy"] += gain * (sighting["y"] - track["y"])
    speed = math.hypot(track["vx"], track["vy"])
    track["pace"] = max(speed, PACE_MEMORY * track["pace"])
    moved = _has_moved(sighting) or (speed > MOVING and (sighting["stayed"] < 0.9 or is_mover(track)))
    track["restless"] = RESTLESS if moved else max(track["restless"] - 1, 0)
    track["x"], track["y"], track["unseen_for"] = sighting["x"], sighting["y"], 0
    track["sightings"] += 1


@helper
def _begin(track: np.void, sighting: np.void, now: np.void) -> None:
    """A disc that is half hidden is probably stepping out from behind what hides it."""
    dx, dy = sighting["x"] - now["x"], sighting["y"] - now["y"]
    across = _has_moved(sighting) * sighting["side"] * 0.6 / math.hypot(dx, dy)
    track["x"], track["y"], track["vx"], track["vy"] = sighting["x"], sighting["y"], -dy * across, dx * across
    track["sightings"], track["unseen_for"], track["pace"], track["waver"] = 1, 0, 0, 0.4
    track["restless"] = 2 * _has_moved(sighting)


@helper
def _assign(tracks: np.ndarray, found: np.ndarray, now: np.void, period: float) -> None:
    """Credit sightings to tracks, the best match first. Those left over begin tracks."""
    for _ in range(len(found)):
        best, best_track, best_sighting = 1.0, -1, -1
        for i in range(len(tracks)):
            for j in range(len(found) * (tracks[i]["sightings"] > 0)):
                mismatch = _mismatch(tracks[i], found[j], period)
                if mismatch < best:
                    best, best_track, best_sighting = mismatch, i, j
        if best_track < 0:
            break
        _continue(tracks[best_track], found[best_sighting], period)
        found[best_sighting]["showing"] = 0
    for sighting in found:
        if sighting["showing"] and (sighting["round"] or _has_moved(sighting)):
            for track in tracks:
                if not track["sightings"]:
                    _begin(track, sighting, now)
                    break


@helper
def _mark_still(
    scan: np.ndarray, before: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: float, now: np.void,
    then: np.void, tracks: np.ndarray, busy: bool, still: np.ndarray,
) -> None:  # fmt: skip
    """No return on a mover is still. In a busy place one must also have been in the last scan, unless it is near."""
    (x, y), (cos, sin) = relative(now["x"], now["y"], then), cos_sin(now["heading"] - then["heading"])
    for i in range(len(scan)):
        still[i] = not busy or scan[i] < TRUSTED
        if not still[i]:
            dx, dy = scan[i] * directions[i, 0], scan[i] * directions[i, 1]
            still[i] = shows_surface(before, angles, 0.03 + noise, x + dx * cos - dy * sin, y + dx * sin + dy * cos)
    for track in tracks:
        if is_mover(track) and not track["unseen_for"]:
            x, y = relative(track["x"], track["y"], now)
            first, stop = span(angles, x, y)
            for i in range(max(first - 3, 0), min(stop + 3, len(scan))):
                still[i] &= math.hypot(scan[i] * directions[i, 0] - x, scan[i] * directions[i, 1] - y) > RADIUS + 0.1


@kernel
def follow(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: np.ndarray, status: np.ndarray,
    max_range: float, period: float, last_bins: np.ndarray, last_status: np.ndarray, found: np.ndarray,
    tracks: np.ndarray, bustle: np.ndarray, still: np.ndarray,
) -> None:  # fmt: skip
    """Update each robot's (N, TRACKS) tracks. `found` is scratch space for sightings.

    Args:
        bustle: (N,) counts the episode's sightings of steady movers.
        still: (N, bins) out: the returns that may be taken for walls.
    """
    for robot in range(len(status)):
        now, then, own, scan, before = status[robot], last_status[robot], tracks[robot], bins[robot], last_bins[robot]
        if not now["active"]:
            continue
        anew = not then["active"] or then["serial"] != now["serial"]
        for i in range(len(before) * anew):
            before[i] = max_range
        for track in own:
            if anew or track["unseen_for"] >= (COAST if is_mover(track) else 1):
                track["sightings"] = 0
            track["x"] += track["vx"] * period
            track["y"] += track["vy"] * period
            track["unseen_for"] += 1
        count = integer(0)
        for i in range(-len(own), 2 * len(scan)):  # look where each mover is expected, then at each silhouette
            x = y = 0.0
            if i >= 0:
                x, y = from_silhouette(scan, angles, i >> 1, 2 * (i & 1) - 1)
            elif is_mover(own[i]):
                x, y = relative(own[i]["x"], own[i]["y"], now)
            if RADIUS * RADIUS < x * x + y * y < FARTHEST * FARTHEST:
                count = inspect(
                    scan, before, angles, directions, max_range, noise[robot], now, then, x, y, found, count
                )
        _assign(own, found[:count], now, period)
        for track in own:
            if track["sightings"] and track["unseen_for"]:  # it cannot be where the scan sees past it
                x, y = relative(track["x"], track["y"], now)
                track["missed"] |= depth_behind(scan, angles, max_range, x, y) > RADIUS
            else:
                track["missed"] = False
            bustle[robot] += is_mover(track) and track["sightings"] > 3 and not track["unseen_for"]
        bustle[robot] *= not anew
        _mark_still(scan, before, angles, directions, noise[robot], now, then, own, bustle[robot] > BUSY, still[robot])
        last_status[robot] = now
        for i in range(len(scan)):
            before[i] = scan[i]
