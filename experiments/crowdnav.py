"""CrowdNav's circle crossing (Chen et al., 2019): people who avoid each other by ORCA, and cannot see the robot."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from core.errors import import_extra
from core.task import Outcome
from experiments.crowds import ERRAND, open_ground
from experiments.evaluation import Trial
from robot.model import Drive, Lidar, Robot
from simulator.records import TAKE
from simulator.worlds.recordings import recording_of

PEOPLE, RADIUS, SPEED = 5, 0.3, 1.0  # the robot has the same radius and speed
CIRCLE, DISPLACEMENT, APART = ERRAND / 2, 0.5, 0.2  # m
STEP, TIME_LIMIT, HORIZON, BERTH = 0.25, 25.0, 5.0, 0.01
START = np.array([0.0, -CIRCLE])
ROBOT = Robot(
    version=2,
    name="CrowdNav's robot",
    radius=RADIUS,
    control_rate=10,
    drive=Drive(speed=(-SPEED, SPEED), turn_rate=4, acceleration=4, turn_acceleration=8, latency=0),
    lidar=Lidar(beams=720, field_of_view=360, min_range=0.05, max_range=20, noise=0.01),
)


def _starts(rng: np.random.Generator) -> np.ndarray:
    """(PEOPLE, 2), each clear of everyone else's start and of the opposite point, which is their goal."""
    taken = [START]
    while len(taken) <= PEOPLE:
        angle = rng.uniform(0, math.tau)
        start = CIRCLE * np.array([math.cos(angle), math.sin(angle)]) + rng.uniform(-DISPLACEMENT, DISPLACEMENT, 2)
        if np.hypot(*(np.vstack([taken, np.negative(taken)]) - start).T).min() >= 2 * RADIUS + APART:
            taken.append(start)
    return np.array(taken[1:])


def _orca(places: np.ndarray, velocities: np.ndarray, wishes: np.ndarray) -> np.ndarray:
    """(K, 2) the velocities that K agents choose, who each wish to be `wishes` farther on."""
    world = import_extra("pyrvo", "crowdnav").RVOSimulator(STEP, 10, 10, HORIZON, HORIZON, RADIUS + BERTH, SPEED)
    wishes = wishes / np.maximum(np.hypot(*wishes.T) / SPEED, 1)[:, None]
    for place, velocity, wish in zip(places.tolist(), velocities.tolist(), wishes.tolist(), strict=True):
        agent = world.add_agent(tuple(place))
        world.set_agent_velocity(agent, tuple(velocity))
        world.set_agent_pref_velocity(agent, tuple(wish))
    world.do_step()
    return np.array([(chosen.x, chosen.y) for chosen in map(world.get_agent_velocity, range(len(places)))])


def cases(count: int, seed: int = 0) -> Iterator[np.ndarray]:
    """For each case, (steps + 1, PEOPLE, 2) where everyone is."""
    for case in range(count):
        places, velocities = [_starts(np.random.default_rng([seed % 2**63, case]))], np.zeros((PEOPLE, 2))
        for _ in range(round(TIME_LIMIT / STEP)):
            velocities = _orca(places[-1], velocities, -places[0] - places[-1])
            places.append(places[-1] + STEP * velocities)
        yield np.array(places)


def circle(cases: Sequence[np.ndarray], robot: Robot, seed: int = 0, guard: bool = True) -> Trial:
    """The cases, as one recording in which they follow each other."""
    episodes = len(cases)
    takes = np.zeros(episodes, TAKE)
    takes["seconds"] = 2 * TIME_LIMIT * np.arange(episodes)
    trails = [
        np.column_stack([begins + STEP * np.arange(len(case)), case[:, person]])
        for begins, case in zip(takes["seconds"], cases, strict=True)
        for person in range(PEOPLE)
    ]
    played = recording_of(trails, RADIUS, leg_radius=0)._replace(takes=takes)
    return Trial(
        open_ground("circle", robot, RADIUS), robot, episodes, seed, played, guard=guard, time_limit=TIME_LIMIT
    )


def orca_robot(case: np.ndarray) -> tuple[Outcome, float]:
    """How the paper's baseline fares, and when. It is holonomic and knows the truth, and so checks the set-up."""
    place, velocity, walks = START, np.zeros(2), np.diff(case, axis=0, prepend=case[:1]) / STEP
    for step in range(len(case) - 1):
        wishes = np.vstack([-START - place, np.zeros((PEOPLE, 2))])
        velocity = _orca(np.vstack([place, case[step]]), np.vstack([velocity, walks[step]]), wishes)[0]
        offsets, closing = case[step] - place, walks[step + 1] - velocity
        nearest = (-(offsets * closing).sum(axis=1) / ((closing**2).sum(axis=1) + 1e-12)).clip(0, STEP)
        place = place + STEP * velocity
        if np.hypot(*(offsets + nearest[:, None] * closing).T).min() < 2 * RADIUS:
            return Outcome.COLLISION, (step + 1) * STEP
        if math.dist(place, -START) < RADIUS:
            return Outcome.GOAL, (step + 1) * STEP
    return Outcome.TIMEOUT, TIME_LIMIT


def orca_row(cases: Sequence[np.ndarray]) -> dict[str, Any]:
    outcomes, seconds = np.array([orca_robot(case) for case in cases]).T
    ends = {"success": Outcome.GOAL, "collision": Outcome.COLLISION, "timeout": Outcome.TIMEOUT}
    arrived = seconds[outcomes == Outcome.GOAL]
    row = {
        "driver": "orca",
        "map": "circle",
        "episodes": len(cases),
        "seconds": float(arrived.mean()) if len(arrived) else None,
    }
    return row | {name: float((outcomes == outcome).mean()) for name, outcome in ends.items()}
