"""Tracking: matches each scan's detections to the walkers seen before, and estimates their velocities.

`reading` and `last_reading` are STATUS records, at this scan and at the last one that was searched. Scans are
searched once a STRIDE, since walkers move too little in less to stand out from the noise. In between, tracks coast.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel, record
from core.geometry import relative
from core.trigonometry import cos_sin
from robot.perception.assumptions import FASTEST, SLOWEST, STRIDE, WALKER_RADIUS
from robot.perception.binning import BinnedScan, depth_behind, shows_surface
from robot.perception.detection import DETECTION, FARTHEST, from_silhouette, inspect, span
from robot.readings import Readings

# A track, in the odometry's frame:
#   pace        its highest recent speed
#   erratic     how much its velocity has lately changed between detections, as a share of `pace`
#   detections  how many it has had; 0 marks a free slot
#   unseen_for  strides since the last
#   moving_for  above 0 for a walker; it counts down while the thing stands still
#   missed      the scan sees the place where it was expected, and it is not there
TRACK = record("x y vx vy pace erratic", "detections unseen_for moving_for", "missed")
TRACKS = 16
MOVING = 0.12  # m/s
PAUSE = 10  # detections for which a walker who pauses is not yet taken for a pillar
PACE_MEMORY = 0.97
ERRATIC_GAIN = 0.35
COAST = 8  # strides for which an unseen walker is still expected
BUSY = 8  # detections of walkers that make a place busy
TRUSTED = 1.5  # m within which a walker is rarely overlooked


@helper
def is_walker(track: np.void) -> bool:
    return bool(track["detections"] > 0 and track["moving_for"] > 0)


@helper
def _has_moved(detection: np.void) -> bool:
    return bool(detection["arrived"] * detection["showing"] > 0.1 and detection["arrived"] > 0.15)


@helper
def _mismatch(track: np.void, detection: np.void, period: float) -> float:
    """How unlikely it is that a detection is of an unseen track. Above 1 it is not."""
    if not (track["detections"] and track["unseen_for"] and detection["showing"]):
        return math.inf
    if not (detection["round"] or _has_moved(detection) or (is_walker(track) and detection["stayed"] < 0.7)):
        return math.inf
    seconds, dx, dy = track["unseen_for"] * period, detection["x"] - track["x"], detection["y"] - track["y"]
    if math.hypot(dx + track["vx"] * seconds, dy + track["vy"] * seconds) > FASTEST * seconds + 0.12:
        return math.inf
    return math.hypot(dx, dy) / (0.9 + 0.2 * seconds) + 0.05 * seconds


@helper
def _continue(track: np.void, detection: np.void, period: float) -> None:
    gain = (1.0 if detection["round"] or track["detections"] == 1 else 0.8) / (period * track["unseen_for"])
    surprise = gain * math.hypot(detection["x"] - track["x"], detection["y"] - track["y"])
    if track["detections"] > 1:
        track["erratic"] += ERRATIC_GAIN * (surprise / max(track["pace"], SLOWEST) - track["erratic"])
    track["vx"] += gain * (detection["x"] - track["x"])
    track["vy"] += gain * (detection["y"] - track["y"])
    speed = math.hypot(track["vx"], track["vy"])
    track["pace"] = max(speed, PACE_MEMORY * track["pace"])
    moved = _has_moved(detection) or (speed > MOVING and (detection["stayed"] < 0.9 or is_walker(track)))
    track["moving_for"] = PAUSE if moved else max(track["moving_for"] - 1, 0)
    track["x"], track["y"], track["unseen_for"] = detection["x"], detection["y"], 0
    track["detections"] += 1


@helper
def _begin(track: np.void, detection: np.void, reading: np.void) -> None:
    """A disc that is half hidden is probably stepping out from behind what hides it."""
    dx, dy = detection["x"] - reading["x"], detection["y"] - reading["y"]
    across = _has_moved(detection) * detection["side"] * 0.6 / math.hypot(dx, dy)
    track["x"], track["y"], track["vx"], track["vy"] = detection["x"], detection["y"], -dy * across, dx * across
    track["detections"], track["unseen_for"], track["pace"], track["erratic"] = 1, 0, 0, 0.4
    track["moving_for"] = 2 * _has_moved(detection)


@helper
def _assign(tracks: np.ndarray, found: np.ndarray, reading: np.void, period: float) -> None:
    """Credit detections to tracks, the best match first. Those left over begin tracks."""
    for _ in range(len(found)):
        best, best_track, best_detection = 1.0, -1, -1
        for i in range(len(tracks)):
            for j in range(len(found) * (tracks[i]["detections"] > 0)):
                mismatch = _mismatch(tracks[i], found[j], period)
                if mismatch < best:
                    best, best_track, best_detection = mismatch, i, j
        if best_track < 0:
            break
        _continue(tracks[best_track], found[best_detection], period)
        found[best_detection]["showing"] = 0
    for detection in found:
        if detection["showing"] and (detection["round"] or _has_moved(detection)):
            for track in tracks:
                if not track["detections"]:
                    _begin(track, detection, reading)
                    break


@helper
def _mark_still(
    scan: np.ndarray, before: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: float, reading: np.void,
    last_reading: np.void, tracks: np.ndarray, busy: bool, still: np.ndarray,
) -> None:  # fmt: skip
    """No return on a walker is still. In a busy place one must also have been in the last scan, unless it is near."""
    (x, y), (cos, sin) = (
        relative(reading["x"], reading["y"], last_reading),
        cos_sin(reading["heading"] - last_reading["heading"]),
    )
    for i in range(len(scan)):
        still[i] = not busy or scan[i] < TRUSTED
        if not still[i]:
            dx, dy = scan[i] * directions[i, 0], scan[i] * directions[i, 1]
            still[i] = shows_surface(before, angles, 0.03 + noise, x + dx * cos - dy * sin, y + dx * sin + dy * cos)
    for track in tracks:
        if is_walker(track) and not track["unseen_for"]:
            x, y = relative(track["x"], track["y"], reading)
            first, stop = span(angles, x, y)
            for i in range(max(first - 3, 0), min(stop + 3, len(scan))):
                still[i] &= (
                    math.hypot(scan[i] * directions[i, 0] - x, scan[i] * directions[i, 1] - y) > WALKER_RADIUS + 0.1
                )


@kernel
def follow(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: np.ndarray, status: np.ndarray,
    max_range: float, clocks: np.ndarray, last_bins: np.ndarray, last_status: np.ndarray, found: np.ndarray,
    tracks: np.ndarray, traffic: np.ndarray, still: np.ndarray,
) -> None:  # fmt: skip
    """Update each robot's (N, TRACKS) tracks. `found` is scratch space for detections.

    Args:
        clocks: (N,) the stamp up to which the tracks have been moved on.
        traffic: (N,) counts the episode's detections of steady walkers.
        still: (N, bins) out: the returns that may be taken for walls.
    """
    for robot in range(len(status)):
        reading, last_reading = status[robot], last_status[robot]
        own, scan, before = tracks[robot], bins[robot], last_bins[robot]
        if not reading["active"]:
            continue
        anew = not last_reading["active"] or last_reading["serial"] != reading["serial"]
        for track in own:
            track["x"] += track["vx"] * (reading["stamp"] - clocks[robot])
            track["y"] += track["vy"] * (reading["stamp"] - clocks[robot])
        clocks[robot], period = reading["stamp"], reading["stamp"] - last_reading["stamp"]
        if not anew and period < 0.9 * STRIDE:
            busy = traffic[robot] > BUSY
            _mark_still(scan, before, angles, directions, noise[robot], reading, last_reading, own, busy, still[robot])
            continue
        for i in range(len(before) * anew):
            before[i] = max_range
        for track in own:
            if anew or track["unseen_for"] >= (COAST if is_walker(track) else 1):
                track["detections"] = 0
            track["unseen_for"] += 1
        count = integer(0)
        # Candidates: first where each track is expected (negative i), then each bin as a right or a left edge.
        for i in range(-len(own), 2 * len(scan)):
            x = y = 0.0
            if i >= 0:
                x, y = from_silhouette(scan, angles, i // 2, 1 if i % 2 else -1)
            elif is_walker(own[i]):
                x, y = relative(own[i]["x"], own[i]["y"], reading)
            if WALKER_RADIUS * WALKER_RADIUS < x * x + y * y < FARTHEST * FARTHEST:
                count = inspect(
                    scan, before, angles, directions, max_range, noise[robot], reading, last_reading, x, y, found, count
                )
        _assign(own, found[:count], reading, period)
        for track in own:
            if track["detections"] and track["unseen_for"]:  # it cannot be where the scan sees past it
                x, y = relative(track["x"], track["y"], reading)
                track["missed"] |= depth_behind(scan, angles, max_range, x, y) > WALKER_RADIUS
            else:
                track["missed"] = False
            traffic[robot] += is_walker(track) and track["detections"] > 3 and not track["unseen_for"]
        traffic[robot] *= not anew
        busy = traffic[robot] > BUSY
        _mark_still(scan, before, angles, directions, noise[robot], reading, last_reading, own, busy, still[robot])
        last_status[robot] = reading
        for i in range(len(scan)):
            before[i] = scan[i]


class Tracker:
    """The walkers near each robot.

    Attributes:
        tracks: (N, TRACKS) TRACK records.
        traffic, still: as in `follow`.
    """

    def __init__(self, readings: Readings) -> None:
        count, last_scan = len(readings.status), np.zeros_like(readings.perceive(BinnedScan).surface)
        self.tracks = np.zeros((count, TRACKS), TRACK)
        self.traffic, self.still = np.zeros(count, np.int64), np.zeros(last_scan.shape, bool)
        last_status, found = np.zeros_like(readings.status), np.zeros(32, DETECTION)
        self._memory = (np.zeros(count), last_scan, last_status, found, self.tracks, self.traffic, self.still)

    def update(self, readings: Readings) -> None:
        bins, status = readings.perceive(BinnedScan), readings.status
        follow(bins.surface, bins.angles, bins.directions, bins.noise, status, bins.max_range, *self._memory)
