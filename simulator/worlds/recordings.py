"""Recorded trajectories of people, which the simulator can play as a crowd."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import UserError, blame
from core.files import read_text
from simulator.records import PERSON, TAKE
from simulator.worlds.world import World

RADIUS, LEG_RADIUS = 0.22, 0.06  # m
LEFT_OUT_WITHIN = 2.5  # m; anyone who would appear so near to the robot does not appear
COLUMNS = "frame, person, x, z, y and the three velocities"
MAX_HOURS, MAX_METRES = 24, 1e8
TAKES = 997  # moments at which episodes may begin


class Recording(NamedTuple):
    """People who walk as they once did, whatever the robot does."""

    people: np.ndarray  # (P,) PERSON, in the order of their appearance
    trails: np.ndarray  # (M, 3) seconds, x and y, one person's after another's
    takes: np.ndarray  # (K,) TAKE. Episode i plays take i modulo K.

    def count_at(self, seconds: np.ndarray) -> np.ndarray:
        """How many people are about at each of these times."""
        appeared = np.searchsorted(self.people["appears"], seconds, side="right")
        return np.asarray(appeared - np.searchsorted(np.sort(self.people["leaves"]), seconds))


def recording_of(trails: Sequence[np.ndarray], radius: float = RADIUS, leg_radius: float = LEG_RADIUS) -> Recording:
    """From each person's (T, 3) seconds, x and y. Episodes begin wherever someone is about, in the trails' own frame.

    Without a `leg_radius` the lidar sees whole discs.
    """
    trails = sorted(trails, key=lambda trail: trail[0, 0])
    people, sizes, points = np.zeros(len(trails), PERSON), [len(trail) for trail in trails], np.vstack(trails)
    people["stop"], people["radius"], people["leg_radius"] = np.cumsum(sizes), radius, leg_radius
    people["first"] = people["stop"] - sizes
    people["appears"], people["leaves"] = points[people["first"], 0], points[people["stop"] - 1, 0]
    takes = np.zeros(TAKES, TAKE)
    takes["seconds"], takes["left_out_within"] = np.random.default_rng(0).choice(points[:, 0], TAKES), LEFT_OUT_WITHIN
    return Recording(people, np.ascontiguousarray(points), takes)  # any other order would compile the step again


def load_recording(path: Path | str) -> Recording:
    """A table as the ETH and UCY data sets have it. Its velocities tell how long a frame is."""
    with blame(Path(path)):
        table = _read_table(read_text(Path(path)))
        table = table[np.lexsort((table[:, 0], table[:, 1]))]
        frames, places, same = table[:, 0], table[:, [2, 4]], np.diff(table[:, 1]) == 0
        if (twice := same & (np.diff(frames) == 0)).any():
            frame, person = table[twice.argmax(), :2]
            raise UserError(f"person {person:g} is in frame {frame:g} twice.")
        speeds, steps = np.hypot(*table[:-1, [5, 7]].T), np.hypot(*np.diff(places, axis=0).T)
        if not (walking := same & (speeds > 0.1) & (steps > 0)).any():
            raise UserError("nobody in it has a velocity, so the length of a frame is unknown.")
        rate = np.median(speeds[walking] * np.diff(frames)[walking] / steps[walking])
        seconds = (frames - frames.min()) / (round(rate) if abs(rate - round(rate)) < 0.02 * rate else rate)
        if seconds.max() > MAX_HOURS * 3600:
            raise UserError(f"it lasts more than {MAX_HOURS} hours. Cut it shorter.")
        trails = np.split(np.column_stack([seconds, places]), np.flatnonzero(~same) + 1)
        return recording_of([trail for trail in trails if len(trail) > 1])


def ground_under(recording: Recording, name: str) -> World:
    """An empty rectangle round all the trails."""
    (left, bottom), (right, top) = recording.trails[:, 1:].min(axis=0) - 1, recording.trails[:, 1:].max(axis=0) + 1
    return World(name, (np.array([(left, bottom), (right, bottom), (right, top), (left, top)]),))


def _read_table(text: str) -> np.ndarray:
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (cells := re.findall(r"[^\s,;\"]+", line)):
            continue
        try:
            row = [float(cell) for cell in cells]
        except ValueError:
            if not rows and not re.match(r"[-+.\d]+$", cells[0]):  # a title
                continue
            row = []
        if len(row) != 8 or not all(abs(value) < MAX_METRES for value in row):
            raise UserError(f"line {number} is not 8 numbers with decimal points: {COLUMNS}.")
        rows.append(row)
    if len(rows) < 2:
        raise UserError(f"there are no trajectories in it. Each row gives {COLUMNS}.")
    return np.array(rows)
