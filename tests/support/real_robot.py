"""A plain robot with inertia and a flawed scanner, for driving a Navigator in closed loop."""

import math
from collections import deque
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

from deploy.navigator import with_brakes
from deploy.odometry import Odometry
from deploy.scans import Scan
from tests.support import reference
from tests.support.builders import room

CONVENTIONS = {"inf": math.inf, "0": 0.0, "NaN": math.nan, "over": None}
TICK = 0.025  # s


@dataclass
class Trip:
    """`flaw` changes each scan's ranges, given its angles and the trip; inf is no return. `black` returns nothing."""

    world: object
    pose: tuple
    goal: object
    convention: str = "inf"
    rate: float = 10
    beams: int = 360
    reach: tuple = (0.12, 8.0)
    flaw: object = lambda ranges, angles, trip: ranges
    black: object = None
    delay: object = lambda trip: 0.0  # until each scan arrives; inf drops it
    localise: object = lambda pose, trip: pose
    seconds: float = 0.0
    reasons: list = field(default_factory=list)
    path: list = field(default_factory=list)

    def scan(self, mount):
        angles = np.arange(self.beams) * math.tau / self.beams
        lidar = SimpleNamespace(pose=mount, angles=angles, min_range=0, max_range=math.inf)
        ranges = reference.scan(self.world, self.pose, lidar)
        if self.black:
            ranges[reference.scan(self.black, self.pose, lidar) < ranges - 1e-6] = math.inf
        ranges = self.flaw(ranges + self.rng.normal(0, 0.005, self.beams), angles, self)
        nothing = self.reach[1] + 0.01 if self.convention == "over" else CONVENTIONS[self.convention]
        ranges[(ranges < self.reach[0]) | (ranges > self.reach[1])] = nothing
        return Scan(ranges, 0, math.tau / self.beams, *self.reach, self.seconds)

    def drive(self, navigator, limit=60):
        """Until it has stood for a second with a final reason. Returns that, "collision" or "timeout"."""
        drive, self.rng, self.velocities = with_brakes(navigator.robot).drive, np.random.default_rng(0), np.zeros(2)
        on_the_way, commands, scan, stood = [], deque([(0, 0)] * round(drive.latency / TICK)), None, 0
        for tick in range(round(limit / TICK)):
            self.seconds = tick * TICK
            if tick % round(1 / self.rate / TICK) == 0:
                on_the_way.append((self.seconds + self.delay(self), self.scan(navigator.robot.lidar.pose)))
            arrived = [one for due, one in on_the_way if due <= self.seconds]
            on_the_way = [(due, one) for due, one in on_the_way if self.seconds < due < math.inf]
            for scan in arrived or [scan] * (self.seconds - (self.reasons or [(-1,)])[-1][0] > 0.2 - 1e-6):  # noqa: B020
                odometry = Odometry(*self.localise(self.pose, self), self.seconds)
                goal = self.goal(self) if callable(self.goal) else self.goal
                command = navigator.command(scan, odometry, goal, self.seconds)
                self.reasons.append((self.seconds, command.reason))
            commands.append(command[:2])
            most = np.array([drive.acceleration, drive.turn_acceleration]) * TICK
            self.velocities += np.clip(commands.popleft() - self.velocities, -most, most)
            (speed, turn_rate), heading = self.velocities.tolist(), self.pose[2]
            step = speed * TICK * np.exp(1j * (heading + turn_rate * TICK / 2))
            self.pose = (self.pose[0] + step.real, self.pose[1] + step.imag, heading + turn_rate * TICK)
            self.path.append(self.pose)
            if reference.clearance(self.black or self.world, [self.pose])[0] < navigator.robot.radius:
                return "collision"
            is_final = command.reason.startswith(("arrived", "blind", "the goal is out"))
            stood = (stood + TICK) * (is_final and not self.velocities.any())
            if stood > 1:
                return command.reason
        return "timeout"


HALL = room(14, 7, walls=[(5, 0, 5, 4.5)], circles=[(8, 4.5, 0.5)])
START, GOAL = (2, 2, 0), (11, 2)


def lose_some(ranges, angles, trip):
    return np.where(trip.rng.random(len(ranges)) < 0.03, np.inf, ranges)


def mask_posts(ranges, angles, trip):
    return np.where(np.abs(np.abs(np.degrees(angles) - 180) - 135) <= 1.5, np.inf, ranges)


def die(ranges, angles, trip):
    return ranges + (np.inf if trip.seconds > 2.5 else 0)


def in_bursts(trip):
    return math.inf if trip.rng.random() < 0.1 else 0.05 + -trip.seconds % 0.25


def jumping(pose, trip):
    return pose[0] + 0.6 * (trip.seconds // 3 % 2), pose[1] - 0.4 * (trip.seconds // 2 % 2), pose[2]


BOX, OPEN = (4, 3, 4.6, 4), room(8, 7)
ARRIVED, BLIND, UNREACHED = "arrived", "blind", "the goal is out of reach"
# Each situation: its robot, its trip, and how that must end.
SITUATIONS = {
    "a short scanner": ("kobuki", {"reach": (0.12, 3.5)}, ARRIVED),
    "3% of 250 beams lost": ("kobuki", {"beams": 250, "flaw": lose_some}, ARRIVED),
    "masked posts": ("kobuki", {"flaw": mask_posts}, ARRIVED),
    "a robot file without a drive": ("turtlebot2", {"beams": 250, "flaw": lose_some}, ARRIVED),
    "the scanner dies": ("kobuki", {"flaw": die}, BLIND),
    "a scanner turned 90°": ("turtlebot4", {"goal": (6.5, 3)}, ARRIVED),
    "a goal in a pillar": ("kobuki", {"goal": (8, 4.5)}, UNREACHED),
    "a goal outside": ("kobuki", {"world": OPEN, "goal": (10, 3)}, UNREACHED),
    "parked 5 mm from a wall": ("kobuki", {"pose": (0.18, 2, 0), "goal": (3, 3)}, ARRIVED),
    "a black box": (
        "kobuki", {"world": OPEN, "black": room(8, 7, boxes=[BOX]), "pose": (1, 3.5, 0), "goal": (7, 3.5)}, ARRIVED
    ),
    "a scanner that is blind within 0.45 m": ("kobuki", {"reach": (0.45, 8.0)}, ARRIVED),
    "late, dropped and bursty scans": ("kobuki", {"delay": in_bursts}, ARRIVED),
    "localisation that jumps": (
        "kobuki", {"localise": jumping, "goal": lambda trip: jumping((*GOAL, 0), trip)[:2]}, ARRIVED
    ),
}  # fmt: skip


def situation(name, **changes):
    """The robot's name, the trip, and how it must end."""
    robot, settings, ending = SITUATIONS[name]
    return robot, Trip(**{"world": HALL, "pose": START, "goal": GOAL} | settings | changes), ending
