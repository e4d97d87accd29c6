"""Model predictive path integral control (Williams et al., 2016), along the plan on the robot's own grid.

At each decision it perturbs its last sequence of commands, rolls each sample out, and takes their mean, weighted by
exp(-cost / temperature). It votes for the actions nearest to that sequence's first command.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from agents.classical.steering import Classical
from core.compiling import helper, integer, kernel
from core.randomness import mix, uniform
from core.simd import WIDTH, load, repeat
from core.simd import total as sum_of
from robot.clearance import clearance, roll
from robot.driver import softmax
from robot.model import Robot
from robot.motion import Motion, after_latency, glide
from robot.perception.mapping.guidance import GridPlanner
from robot.perception.people.forecast import (
    BELIEF,
    BLUR,
    RADIUS,
    SPREAD,
    STRAY,
    VX,
    VY,
    Doubt,
    X,
    Y,
    chance_of_touching,
    forecast_people,
    least_square,
    new_scratch,
    walls_without,
)
from robot.perception.people.tracks import People
from robot.perception.prospects import Scales, overspeed, scales_of, settled_heading, tightness
from robot.perception.recovery import Recovery
from robot.perception.route import Routes, heading_error, project
from robot.perception.surroundings import ALL, Surroundings
from robot.readings import Readings

SAMPLES, STEPS = 128, 8  # the first samples are the last sequence itself, and each action held and then driven straight
ONWARD, ONWARD_STRIDE = 3, 0.5  # steps of driving straight on, among people, and their seconds
STREAM = 7001  # of the readings' random numbers
CERTAINTY = 0.02  # the temperature of its vote


class Weights(NamedTuple):
    """Of each cost, against 1 for the progress along the route; then the sampler's own settings."""

    alignment: float
    heading: float
    clearance: float
    collision: float
    overspeed: float
    reversing: float
    people: float
    temperature: float
    speed_noise: float  # shares of the robot's limits
    turn_noise: float


class Crowd(NamedTuple):
    forecast: np.ndarray
    people: int
    doubt: Doubt


@helper
def _peril(crowd: Crowd, radius: float, before: Motion, after: Motion, begins: float, seconds: float) -> float:
    """Roughly the chance of touching someone while going from `before` to `after`, which `begins` so far ahead."""
    chance, forecast, row = repeat(0), crowd.forecast, crowd.forecast.shape[1]
    for i in range(0, crowd.people, WIDTH):
        vx, vy = load(forecast, VX * row + i), load(forecast, VY * row + i)
        x = load(forecast, X * row + i) + vx * begins - before.x
        y = load(forecast, Y * row + i) + vy * begins - before.y
        square = least_square(x, y, vx * seconds - (after.x - before.x), vy * seconds - (after.y - before.y))
        sigma = load(forecast, BLUR * row + i) + load(forecast, STRAY * row + i)
        sigma = sigma + load(forecast, SPREAD * row + i) * (begins + seconds / 2)
        touch = chance_of_touching(square, load(forecast, RADIUS * row + i) + radius, sigma, crowd.doubt)
        chance = chance + touch * load(forecast, BELIEF * row + i)
    return float(sum_of(chance))


@helper
def _cost(
    commands: np.ndarray, stride: float, motion: Motion, gap: float, points: np.ndarray, count: int, route: np.ndarray,
    crowd: Crowd, scales: Scales, weights: Weights,
) -> float:  # fmt: skip
    """The mean cost of the steps of (STEPS, 2) commands. A contact leaves the robot where it is."""
    total, along, left, least, margin = 0.0, 0.0, 0.0, gap, min(scales.margin, gap - 0.0005)
    for step in range(STEPS):
        speed, turn_rate, seconds = commands[step, 0], commands[step, 1], (step + 1) * stride
        before = motion
        if not left:
            motion, gap, least, left = roll(
                points, count, scales.body, scales.dynamics, motion, gap, speed, turn_rate, stride, margin
            )  # fmt: skip
        along, off = project(route, motion.x, motion.y, max(along, 0) + scales.top_speed * stride + scales.near)
        aim, heading = (
            max(along, 0) + 1.5 * scales.near + 0.2 * abs(motion.speed),
            settled_heading(motion, scales.dynamics),
        )
        total -= along / (scales.top_speed * stride * (STEPS + 1) / 2)
        total += weights.alignment * off / scales.lane
        total += weights.heading * heading_error(route, aim, motion.x, motion.y, heading)
        total += weights.clearance * tightness(least)
        total += weights.collision * (left > 0) * (1 - step / STEPS)
        total += weights.overspeed * overspeed(route, along, least, motion.speed, scales)
        total += weights.reversing * max(-speed, 0) / scales.top_speed
        begins = scales.dynamics.latency + seconds - stride
        chance = _peril(crowd, scales.body.radius, before, motion, begins, stride)
        total += weights.people * chance / (1 + seconds)
    for step in range(ONWARD * (crowd.people > 0)):  # people are met later than walls are
        before, seconds = motion, STEPS * stride + step * ONWARD_STRIDE
        motion = glide(motion, motion.speed * (not left), 0.0, ONWARD_STRIDE, scales.dynamics)
        chance = _peril(crowd, scales.body.radius, before, motion, scales.dynamics.latency + seconds, ONWARD_STRIDE)
        total += weights.people * chance * ONWARD_STRIDE / stride / (1 + seconds + ONWARD_STRIDE)
    return total / STEPS


@helper
def _perturb(plan: np.ndarray, key: int, bounds: np.ndarray, weights: Weights, out: np.ndarray) -> None:
    """Noise that wanders, since white noise cancels out before it moves a robot with inertia."""
    for axis in range(2):
        size, noise = (weights.turn_noise if axis else weights.speed_noise) * bounds[1, axis], 0.0
        for step in range(STEPS):
            fresh = uniform(key, 4 * step + 2 * axis) + uniform(key, 4 * step + 2 * axis + 1) - 1
            noise = 0.7 * noise + 0.7 * fresh if step else fresh
            out[step, axis] = min(max(plan[step, axis] + math.sqrt(6) * size * noise, bounds[0, axis]), bounds[1, axis])


@kernel
def _improve(
    status: np.ndarray, commands: np.ndarray, points: np.ndarray, counts: np.ndarray, routes: np.ndarray,
    tracks: np.ndarray, scales: Scales, weights: Weights, stride: float, actions: np.ndarray,
    bounds: np.ndarray, doubt: Doubt, forecast: np.ndarray, discs: np.ndarray, walls: np.ndarray,
    samples: np.ndarray, costs: np.ndarray, plans: np.ndarray,
) -> None:  # fmt: skip
    for robot in range(len(status)):
        reading, plan, near, count = status[robot], plans[robot], points[robot, ALL], counts[robot, ALL]
        if not reading["active"]:
            continue
        for i in range(2 * STEPS):  # move the plan on by a period
            step, axis, share = i // 2, i % 2, scales.dynamics.period / stride
            onward = plan[step, axis] + share * (plan[min(step + 1, STEPS - 1), axis] - plan[step, axis])
            plan[step, axis] = samples[0, step, axis] = 0 if reading["fresh"] else onward
        now = after_latency(reading, commands[robot], scales.dynamics)
        around = forecast_people(
            tracks[robot], reading, stride * STEPS, scales.top_speed * stride * STEPS, doubt, forecast
        )
        near, count = walls, walls_without(forecast, around, near, count, 0.0, discs, walls)
        seen = Crowd(forecast, around, doubt)
        gap = clearance(near, count, scales.body, now)
        least, total = math.inf, 0.0
        for k in range(len(samples)):
            if k > len(actions):
                _perturb(plan, mix(reading["key"], integer(STREAM + k)), bounds, weights, samples[k])
            costs[k] = _cost(samples[k], stride, now, gap, near, count, routes[robot], seen, scales, weights)
            least = min(least, costs[k])
        for k in range(len(samples)):
            costs[k] = math.exp((least - costs[k]) / weights.temperature)
            total += costs[k]
        for i in range(2 * STEPS):
            plan[i // 2, i % 2] = 0
            for k in range(len(samples)):
                plan[i // 2, i % 2] += samples[k, i // 2, i % 2] * costs[k] / total


class MPPI(Classical):
    """`plans` is each robot's (N, STEPS, 2) sequence of speeds and turn rates."""

    name = "mppi"
    SEARCH: ClassVar[dict[str, tuple[float, float]]] = {
        "alignment": (0.0, 1.0),
        "heading": (0.05, 1.0),
        "clearance": (0.0, 1.5),
        "collision": (0.5, 8.0),
        "overspeed": (0.0, 3.0),
        "reversing": (0.0, 2.0),
        "people": (1.0, 100.0),
        "temperature": (0.005, 0.1),
        "speed_noise": (0.05, 0.5),
        "turn_noise": (0.05, 0.5),
    }

    def start(self, robot: Robot, count: int) -> None:
        self._actions, scales = np.array(robot.actions, float), scales_of(robot)
        self.plans, self._routes, self._limits = np.zeros((count, STEPS, 2)), Routes(robot, count), scales[4:6]
        horizon = 1.3 + robot.top_speed / scales.dynamics.acceleration / 2 + robot.radius / robot.top_speed
        stride, samples = max(horizon / STEPS, robot.period), np.zeros((SAMPLES + len(self._actions), STEPS, 2))
        samples[1 : len(self._actions) + 1] = self._actions[:, None]
        samples[:, math.ceil(scales.hold / stride) :, 1] = 0
        weights = Weights(*(float(self.weights[name]) for name in Weights._fields))
        bounds = np.array([self._actions.min(axis=0), self._actions.max(axis=0)])
        scratch = (Doubt(), *new_scratch(), samples, np.zeros(len(samples)))
        self._arguments = (scales, weights, stride, self._actions, bounds, *scratch, self.plans)

    def decide(self, readings: Readings) -> np.ndarray:
        memory, tracks = readings.perceive(Surroundings).memory, readings.perceive(People).tracks
        routes = self._routes.follow(readings, readings.perceive(GridPlanner).waypoints)
        _improve(readings.status, readings.commands, memory.points, memory.counts, routes, tracks, *self._arguments)
        gaps = np.linalg.norm((self._actions - self.plans[:, :1]) / self._limits * (1, 2), axis=2)
        scores, probabilities = (-gaps - 1000 * ~readings.safe).astype(np.float32), np.empty(gaps.shape, np.float32)
        softmax(scores, readings.perceive(Recovery).sensible(readings), CERTAINTY, probabilities)
        return probabilities
