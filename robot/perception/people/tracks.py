"""Follows people from scan to scan, each with a constant-velocity Kalman filter.

Shape cannot tell a leg from a post, so a track counts as a person once it has moved onto floor that was seen free, or
has left floor that now is. Where people are about, newcomers are heeded at once.
"""

import math

import numpy as np

from core.compiling import helper, integer, kernel, record
from core.geometry import relative
from core.simd import WIDTH, aligned_zeros, lowest_bit
from robot.perception.binning import BinnedScan, returns_from
from robot.perception.people.sightings import JUMP, SIGHTING, WIDEST_LEG, Scanner, find, sight_past
from robot.readings import Readings

# A track, in the odometry's frame. Both axes share the covariance of place and velocity: `pp`, `pv` and `vv`.
#   born_x, born_y  a point on its surface when it was first seen
#   unseen          seconds since it last was
#   missed          of those, the seconds for which its place has been in plain view
#   sightings       how many scans have shown it; 0 marks a free slot
#   pairs           how many of them showed two legs
#   arriving        the share of the latest scans that showed it on floor that had been free
#   stood           seconds for which it has been seen not to walk
#   claims, one, other  this scan's sightings of it
TRACK = record(
    "x y vx vy pp pv vv radius born_x born_y age unseen missed arriving stood",
    "sightings pairs claims one other",
    "has_moved heeded",
)
POSE = record("x y heading stamp", "serial")
TRACKS, SIGHTINGS = 96, 160
EARLIER, EVERY = 5, 0.18  # scans that are kept, and the seconds between them
RADIUS = 0.24  # m, at least: there is more of a person than their legs
LEGS_APART = 0.68  # m, at most
AGILITY = 0.17  # m²/s³ of white acceleration
FIRST_SPEED = 1.0  # m/s, the standard deviation of a newcomer's velocity
PAIR_ERROR, BODY_ERROR, LEG_ERROR = 0.035, 0.05, 0.3  # m, of a centre from two legs, from one wide piece, from a leg
STALE = 0.1  # s within which a scan repeats the errors of the last one
WALKING = 0.15  # m/s
KEPT_HIDDEN, KEPT_MISSED = 5.0, 0.45  # s
NEW_FOR, BUSY_FOR = 0.8, 20.0  # s
SURE_AFTER = 0.4  # s over which `arriving` is averaged
FURNITURE_AFTER = 10.0  # s of standing still


@helper
def is_walking(track: np.void) -> bool:
    return bool(track["heeded"] and track["has_moved"] and track["vx"] ** 2 + track["vy"] ** 2 > WALKING**2)


@helper
def _predict(track: np.void, seconds: float) -> None:
    track["x"] += track["vx"] * seconds
    track["y"] += track["vy"] * seconds
    track["pp"] += seconds * (2 * track["pv"] + seconds * (track["vv"] + AGILITY * seconds / 3))
    track["pv"] += seconds * (track["vv"] + AGILITY * seconds / 2)
    track["vv"] += seconds * AGILITY
    track["age"], track["unseen"], track["claims"] = track["age"] + seconds, track["unseen"] + seconds, 0


@helper
def _correct(track: np.void, x: float, y: float, error: float) -> None:
    place_gain, speed_gain = track["pp"] / (track["pp"] + error**2), track["pv"] / (track["pp"] + error**2)
    dx, dy = x - track["x"], y - track["y"]
    track["x"], track["y"] = track["x"] + place_gain * dx, track["y"] + place_gain * dy
    track["vx"], track["vy"] = track["vx"] + speed_gain * dx, track["vy"] + speed_gain * dy
    track["vv"] -= speed_gain * track["pv"]
    track["pp"], track["pv"] = track["pp"] * (1 - place_gain), track["pv"] * (1 - place_gain)


@helper
def _are_legs(one: np.void, other: np.void) -> bool:
    apart = (one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2
    return bool(max(one["width"], other["width"]) < WIDEST_LEG and apart < LEGS_APART**2)


@helper
def _mismatch(track: np.void, sighting: np.void, sightings: np.ndarray) -> float:
    """Twice the negative log-likelihood that a sighting is of a track, or inf if it cannot be."""
    if not track["sightings"] or track["claims"] == 2:
        return math.inf
    squared, variance = (sighting["x"] - track["x"]) ** 2 + (sighting["y"] - track["y"]) ** 2, track["pp"] + 0.025
    if squared > min(7 * variance, 1.0) or (track["claims"] and not _are_legs(sightings[track["one"]], sighting)):
        return math.inf
    return float(squared / variance + 2 * math.log(variance))


@helper
def _claim(track: np.void, sightings: np.ndarray, j: int) -> None:
    track["one"], track["other"] = track["one"] if track["claims"] else j, j
    track["claims"] += 1
    sightings[j]["taken"] = True


@helper
def _associate(tracks: np.ndarray, sightings: np.ndarray, suitors: np.ndarray, costs: np.ndarray) -> None:
    """In each round every free sighting asks its likeliest track, which accepts the likeliest that asks."""
    for _ in range(3):
        for i in range(len(tracks)):
            costs[i] = math.inf
        for j in range(len(sightings)):
            least, best = math.inf, 0
            for i in range(len(tracks) * (not sightings[j]["taken"])):
                cost = _mismatch(tracks[i], sightings[j], sightings)
                if cost < least:
                    least, best = cost, i
            if least < costs[best]:
                costs[best], suitors[best] = least, j
        for i in range(len(tracks)):
            if costs[i] < math.inf:
                _claim(tracks[i], sightings, suitors[i])


@helper
def _begin(tracks: np.ndarray, sightings: np.ndarray, j: int) -> None:
    """Start a track at a sighting, unless it is a stray piece of someone who has one."""
    sighting, free = sightings[j], -1
    for i in range(len(tracks)):
        if not tracks[i]["sightings"]:
            free = i if free < 0 else free
        elif (tracks[i]["x"] - sighting["x"]) ** 2 + (tracks[i]["y"] - sighting["y"]) ** 2 < (
            tracks[i]["radius"] + 0.08
        ) ** 2:
            return
    if free < 0:
        return
    track = tracks[free]
    track["x"], track["y"], track["born_x"], track["born_y"] = (
        sighting["x"],
        sighting["y"],
        sighting["near_x"],
        sighting["near_y"],
    )
    track["vx"] = track["vy"] = track["pv"] = track["age"] = track["stood"] = 0.0
    track["pp"], track["vv"], track["radius"], track["has_moved"] = 1.0, FIRST_SPEED**2, RADIUS, False
    track["sightings"], track["pairs"], track["arriving"], track["claims"] = 1, 0, 0, 0
    _claim(track, sightings, j)
    for k in range(len(sightings)):
        if track["claims"] == 1 and not sightings[k]["taken"] and _are_legs(sighting, sightings[k]):
            _claim(track, sightings, integer(k))


@helper
def _absorb(track: np.void, one: np.void, other: np.void, seconds: float) -> None:
    """Learn from this scan's sightings, which are the same one unless both legs show."""
    paired, is_wide = track["claims"] == 2, one["width"] > WIDEST_LEG
    error = PAIR_ERROR if paired else BODY_ERROR if is_wide and one["whole"] else LEG_ERROR
    error *= math.sqrt(min(max(STALE / (seconds + 1e-9), 1), 10))
    _correct(track, (one["x"] + other["x"]) / 2, (one["y"] + other["y"]) / 2, error)
    if one["whole"]:
        track["radius"] += 0.3 * (max(one["width"] / 2 + 0.02, RADIUS) - track["radius"])
    track["unseen"] = track["missed"] = 0.0
    track["sightings"], track["pairs"] = track["sightings"] + 1, track["pairs"] + paired
    track["arriving"] += min(seconds / SURE_AFTER, 0.5) * ((one["arrived"] or other["arrived"]) - track["arriving"])


@helper
def _review(track: np.void, ranges: np.ndarray, reading: np.void, scanner: Scanner, seconds: float) -> None:
    """Decide whether it has proved to move, and whether it is lost."""
    if track["unseen"]:
        track["missed"] += seconds * (sight_past(ranges, reading, scanner, track["x"], track["y"]) > RADIUS)
        kept = KEPT_HIDDEN if track["has_moved"] or track["pairs"] > 2 else min(track["age"] - track["unseen"], NEW_FOR)
        track["sightings"] *= track["unseen"] <= kept and track["missed"] < max(KEPT_MISSED, 1.5 * seconds)
    elif track["has_moved"]:
        track["stood"] = max(track["stood"] + (-2 * seconds if is_walking(track) else seconds), 0)
        if track["stood"] > FURNITURE_AFTER:
            track["has_moved"], track["stood"], track["born_x"], track["born_y"] = False, 0, track["x"], track["y"]
    elif track["vx"] ** 2 + track["vy"] ** 2 > WALKING**2:
        gone = math.hypot(track["x"] - track["born_x"], track["y"] - track["born_y"]) - track["radius"]
        has_left = gone > 0.3 and sight_past(ranges, reading, scanner, track["born_x"], track["born_y"]) > 2 * JUMP
        track["has_moved"] = (has_left and track["arriving"] > 0.05) or (gone > 0 and track["arriving"] > 0.55)


@kernel
def _follow(
    status: np.ndarray, sensed: np.ndarray, shortest: np.ndarray, free: np.ndarray, noise: np.ndarray, scanner: Scanner,
    earlier: np.ndarray, poses: np.ndarray, clocks: np.ndarray, busy_until: np.ndarray, sightings: np.ndarray,
    suitors: np.ndarray, costs: np.ndarray, everyone: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, tracks, scans, taken_at = status[robot], everyone[robot], earlier[robot], poses[robot]
        if not reading["active"]:
            continue
        anew = taken_at[0]["serial"] != reading["serial"]
        if anew:
            busy_until[robot] = -math.inf
            for track in tracks:
                track["sightings"] = 0
        seconds, clocks[robot] = reading["stamp"] - clocks[robot], reading["stamp"]
        busy, used = reading["stamp"] < busy_until[robot], 0
        kept = taken_at[: 0 if anew else EARLIER]
        found = sightings[: find(sensed[robot], reading, noise[robot], scanner, scans, kept, sightings)]
        for i in range(len(tracks)):
            if tracks[i]["sightings"]:
                _predict(tracks[i], seconds)
                used = i + 1
        _associate(tracks[:used], found, suitors, costs)
        for j in range(len(found)):
            if not found[j]["taken"] and (found[j]["arrived"] or (busy and found[j]["whole"])):
                _begin(tracks, found, integer(j))
        for track in tracks:
            if track["sightings"]:
                if track["claims"]:
                    _absorb(track, found[track["one"]], found[track["other"]], seconds)
                _review(track, shortest[robot], reading, scanner, seconds)
            is_new = track["arriving"] > (0.1 if busy else 0.65)
            track["heeded"] = track["sightings"] > 0 and (track["has_moved"] or is_new)
            if is_walking(track) and not track["unseen"]:
                busy_until[robot] = reading["stamp"] + BUSY_FOR
        _keep_scan(free[robot], reading, anew, scans, taken_at)


@helper
def _keep_scan(ranges: np.ndarray, reading: np.void, anew: bool, scans: np.ndarray, poses: np.ndarray) -> None:
    """Every so often the scan replaces the oldest that is kept. An episode's first replaces them all."""
    oldest, newest = 0, -math.inf
    for k in range(EARLIER):
        oldest, newest = k if poses[k]["stamp"] < poses[oldest]["stamp"] else oldest, max(newest, poses[k]["stamp"])
    for k in range(EARLIER):
        if anew or (k == oldest and reading["stamp"] - newest > EVERY):
            poses[k]["x"], poses[k]["y"], poses[k]["heading"] = reading["x"], reading["y"], reading["heading"]
            poses[k]["stamp"], poses[k]["serial"] = reading["stamp"], reading["serial"]
            for i in range(len(ranges)):
                scans[k, np.uint64(i)] = ranges[np.uint64(i)]


@helper
def _list_in_view(reading: np.void, tracks: np.ndarray, walking: np.bool_, discs: np.ndarray, count: int) -> int:
    """Add to `count` (K, 3) discs one round each person who walks, or who does not. Returns how many there are."""
    for track in tracks:
        if track["heeded"] and track["has_moved"] and not track["unseen"] and is_walking(track) == walking:
            discs[count, 0], discs[count, 1] = relative(track["x"], track["y"], reading)
            discs[count, 2], count = track["radius"] + 0.14, count + 1
    return count


@helper
def is_within(discs: np.ndarray, x: float, y: float) -> bool:
    """Whether a point lies in any of (K, 3) discs."""
    for i in range(len(discs)):
        if (discs[i, 0] - x) ** 2 + (discs[i, 1] - y) ** 2 < discs[i, 2] ** 2:
            return True
    return False


@kernel
def _mark_still(
    status: np.ndarray, everyone: np.ndarray, ranges: np.ndarray, rays: np.ndarray, discs: np.ndarray,
    counts: np.ndarray, still: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(ranges)):
        if not status[robot]["active"]:
            continue
        counts[robot] = _list_in_view(status[robot], everyone[robot], np.bool_(True), discs[robot], integer(0))
        people = _list_in_view(status[robot], everyone[robot], np.bool_(False), discs[robot], counts[robot])
        for i in range(ranges.shape[1]):
            still[robot, np.uint64(i)] = True
        for first in range(0, ranges.shape[1] * (people > 0), WIDTH):
            (x, y), moving = returns_from(ranges[robot], rays, first), 0
            for disc in discs[robot, :people]:
                moving |= (x - disc[0]) * (x - disc[0]) + (y - disc[1]) * (y - disc[1]) < disc[2] ** 2
            moving &= (1 << min(ranges.shape[1] - first, WIDTH)) - 1
            while moving:
                still[robot, first + lowest_bit(moving)], moving = False, moving & (moving - 1)


class People:
    """A percept.

    Attributes:
        tracks: (N, TRACKS) TRACK. Those that are `heeded` are taken for people.
        walking: (N, TRACKS, 3) discs in the robot's frame round those in view who walk. The first `counts` (N,) hold.
        still: (N, bins) which returns of `BinnedScan.surface` are on nobody, walking or standing.
    """

    def __init__(self, readings: Readings) -> None:
        count, bins = len(readings.status), readings.perceive(BinnedScan)
        self.tracks, poses = np.zeros((count, TRACKS), TRACK), np.zeros((count, EARLIER), POSE)
        self.walking, self.counts = np.zeros((count, TRACKS, 3)), np.zeros(count, np.int64)
        self.still, poses["serial"] = np.ones(bins.surface.shape, bool), -1
        x, y, _ = map(float, readings.robot.lidar.pose)
        self._scanner = Scanner(bins.angles, bins.rays, aligned_zeros(bins.rays.shape[1]), x, y, bins.max_range)
        scratch = (np.zeros(SIGHTINGS, SIGHTING), np.zeros(TRACKS, np.int64), np.zeros(TRACKS))
        earlier = np.zeros((count, EARLIER, len(bins.angles)), np.float32)
        self._memory = (earlier, poses, np.zeros(count), np.zeros(count), *scratch, self.tracks)

    def update(self, readings: Readings) -> None:
        bins = readings.perceive(BinnedScan)
        sensed, free = bins.sensed, bins.shortest
        if readings.measured is not None:
            sensed = aligned_zeros(*sensed.shape)
            sensed[:] = np.where(bins.least_of(readings.measured), bins.sensed, bins.max_range)
            free = free * (free < bins.max_range) if readings.loses_returns else free
        _follow(readings.status, sensed, bins.shortest, free, bins.noise, self._scanner, *self._memory)
        _mark_still(readings.status, self.tracks, bins.surface, bins.rays, self.walking, self.counts, self.still)
