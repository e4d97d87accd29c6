"""Judges each action by the best manoeuvre through the tracked people that it leaves open.

A plan is the action for a moment, and then making off at an angle to the route, stopping or reversing, all within the
robot's limits. People are expected to keep their velocities, ever less surely, and not to give way.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import relative, wrap
from core.simd import WIDTH, aligned_zeros, load, maximum, minimum, repeat, sqrt, total
from core.trigonometry import cos_sin, direction
from robot.clearance import FAR, Body, body_of, clearance, margin_of, roll
from robot.model import Robot
from robot.motion import Dynamics, Motion, after_latency, dynamics_of
from robot.perception.people.tracks import TRACKS, People, is_within
from robot.perception.surroundings import ALL, CAPACITY, Surroundings
from robot.readings import Readings

STEPS, STRIDE, HELD = 10, 0.3, 1  # steps of a plan, s each, and how many of them the action lasts
X, Y, VX, VY, RADIUS, BLUR, SPREAD = range(7)  # rows of a forecast: in the robot's frame, then m, m and m/s
# Each manoeuvre's share of the top speed, where -1 is the fastest reverse, and its angle to the route.
_SWERVES = [(1, side * angle) for angle in (0.5, 1.1, 1.9) for side in (1, -1)]
MANOEUVRES = np.array([(1, 0), *_SWERVES, (0.5, 0), (0, 0), (-1, 0), (-1, 0.9), (-1, -0.9)])


class Care(NamedTuple):
    """Chosen on zara01, alone and laid over itself, and on `crowds:validation`."""

    blur: float = 0.1  # m: the standard deviation of where a tracked person is now
    spread: float = 0.03  # m/s by which that grows
    spread_by_speed: float = 0.08  # more for each m/s of theirs
    spread_by_doubt: float = 0.1  # and for each m/s of the filter's own standard deviation
    discount: float = 0.85  # a step, since the robot will know more by then
    haste: float = 0.15  # the cost of standing still throughout, against 1 for a sure collision at once
    patience: float = 6.0  # s without moving on, after which danger counts for half
    agility: float = 0.5  # the share of the top turn rate that a manoeuvre counts on


class Vehicle(NamedTuple):
    body: Body
    dynamics: Dynamics
    margin: float
    top_speed: float
    reverse_speed: float
    top_turn_rate: float


class Scene(NamedTuple):
    """What one robot plans among, in its own frame."""

    forecast: np.ndarray  # (7, TRACKS), padded to whole lanes
    people: int
    walls: np.ndarray  # as `clearance` takes them
    wall_count: int
    aim_x: float
    aim_y: float
    aim_is_goal: bool


@helper
def forecast_people(tracks: np.ndarray, reading: np.void, reach: float, care: Care, forecast: np.ndarray) -> int:
    """Fill `forecast` with those who may come within `reach` metres during a plan. Returns how many."""
    count, (cos, sin) = 0, cos_sin(reading["heading"])
    for track in tracks:
        if not track["heeded"]:
            continue
        (x, y), speed = relative(track["x"], track["y"], reading), math.sqrt(track["vx"] ** 2 + track["vy"] ** 2)
        vx, vy = track["vx"] * cos + track["vy"] * sin, track["vy"] * cos - track["vx"] * sin
        soonest = min(max(-(x * vx + y * vy) / (speed * speed + 1e-9), 0), STEPS * STRIDE)
        if math.hypot(x + vx * soonest, y + vy * soonest) < reach + 1:
            forecast[X, count], forecast[Y, count], forecast[VX, count], forecast[VY, count] = x, y, vx, vy
            spread = care.spread + care.spread_by_speed * speed + care.spread_by_doubt * math.sqrt(track["vv"])
            forecast[RADIUS, count], forecast[SPREAD, count] = track["radius"], spread
            forecast[BLUR, count], count = care.blur + spread * track["unseen"], count + 1
    for i in range(count, -(-count // WIDTH) * WIDTH):
        forecast[X, i], forecast[BLUR, i] = FAR, care.blur
    return count


@helper
def peril(
    forecast: np.ndarray, people: int, radius: float, before: Motion, after: Motion, begins: float, seconds: float
) -> float:
    """Roughly the chance of touching someone while going from `before` to `after`, which `begins` so far ahead."""
    chance, row = repeat(0), forecast.shape[1]
    for i in range(0, people, WIDTH):
        vx, vy = load(forecast, VX * row + i), load(forecast, VY * row + i)
        x, y = (
            load(forecast, X * row + i) + vx * begins - before.x,
            load(forecast, Y * row + i) + vy * begins - before.y,
        )
        by_x, by_y = vx * seconds - (after.x - before.x), vy * seconds - (after.y - before.y)
        closest = minimum(maximum((0 - x * by_x - y * by_y) / (by_x * by_x + by_y * by_y + 1e-9), 0.3), 1)
        x, y, contact = x + by_x * closest, y + by_y * closest, load(forecast, RADIUS * row + i) + radius
        sigma = load(forecast, BLUR * row + i) + load(forecast, SPREAD * row + i) * (begins + seconds / 2)
        gap = (sqrt(x * x + y * y) - contact) / sigma
        bell = 1 / (1 + maximum(gap + 0.5, 0) * maximum(gap + 0.5, 0) * 0.2)  # its cube is a bell with long tails
        chance = chance + (bell * bell * bell + maximum(0 - gap, 0) * 0.15) * (contact / (contact + sigma))
    return float(total(chance))


@helper
def _cost(
    scene: Scene, vehicle: Vehicle, care: Care, caution: float, motion: Motion, gap: float, speed: float,
    turn_rate: float, manoeuvre: int, bound: float,
) -> float:  # fmt: skip
    """Of an action and then a manoeuvre. It stops counting at `bound`."""
    cost, weight, blocked, margin = 0.0, caution, 0.0, min(vehicle.margin, gap - 0.0005)
    pace, angle, dynamics = MANOEUVRES[manoeuvre, 0], MANOEUVRES[manoeuvre, 1], vehicle.dynamics
    farthest = math.hypot(scene.aim_x - motion.x, scene.aim_y - motion.y)
    for step in range(STEPS):
        if step >= HELD:
            turning = motion.turn_rate * abs(motion.turn_rate) / (2 * dynamics.turn_acceleration)
            course = direction(scene.aim_x - motion.x, scene.aim_y - motion.y) + angle * (
                step < 0.7 * STEPS or pace < 0
            )
            error = wrap(course - motion.heading - turning)
            sharpest = care.agility * vehicle.top_turn_rate
            turn_rate = min(max(error / (1.5 * STRIDE), -sharpest), sharpest)
            speed = pace * (vehicle.top_speed * min(max(2.2 - abs(error), 0), 1) if pace > 0 else vehicle.reverse_speed)
        before = motion
        if not blocked:
            motion, gap, _, blocked = roll(
                scene.walls, scene.wall_count, vehicle.body, dynamics, motion, gap, speed, turn_rate, STRIDE, margin
            )  # fmt: skip
        begins = dynamics.latency + step * STRIDE
        cost += weight * peril(scene.forecast, scene.people, vehicle.body.radius, before, motion, begins, STRIDE)
        left = math.hypot(scene.aim_x - motion.x, scene.aim_y - motion.y)
        if cost >= bound or (scene.aim_is_goal and left < 0.25):
            break
        lost = left - max(farthest - vehicle.top_speed * STRIDE * (step + 1), 0)
        cost += care.haste * max(lost, 0) / (vehicle.top_speed * STRIDE * STEPS * (STEPS + 1) / 2)
        weight *= care.discount
    return cost


@helper
def walls_without(
    forecast: np.ndarray, people: int, points: np.ndarray, count: int, discs: np.ndarray, walls: np.ndarray
) -> int:
    """Copy the points that are not on anyone into `walls`. Returns how many."""
    for i in range(people):
        discs[i, 0], discs[i, 1], discs[i, 2] = forecast[X, i], forecast[Y, i], forecast[RADIUS, i] + 0.1
    kept = 0
    for i in range(count):
        if not is_within(discs[:people], points[0, i], points[1, i]):
            walls[0, kept], walls[1, kept], kept = points[0, i], points[1, i], kept + 1
    for i in range(kept, -(-kept // WIDTH) * WIDTH):
        walls[0, i] = walls[1, i] = FAR
    return kept


@helper
def _aim(waypoints: np.ndarray, metres: float) -> tuple[float, float]:
    """The point so far along (K, 2) waypoints, or the last of them."""
    x = y = 0.0
    for k in range(len(waypoints)):
        dx, dy = waypoints[k, 0] - x, waypoints[k, 1] - y
        length = math.sqrt(dx * dx + dy * dy) + 1e-9
        share = min(max(metres, 0) / length, 1)
        x, y, metres = x + share * dx, y + share * dy, metres - length
    return x, y


@kernel
def _judge(
    status: np.ndarray, commands: np.ndarray, wanted: np.ndarray, tracks: np.ndarray, points: np.ndarray,
    counts: np.ndarray, waypoints: np.ndarray, stalled: np.ndarray, vehicle: Vehicle, care: Care, actions: np.ndarray,
    forecast: np.ndarray, discs: np.ndarray, walls: np.ndarray, dangers: np.ndarray,
) -> None:  # fmt: skip
    way = vehicle.top_speed * STEPS * STRIDE
    for robot in range(len(status)):
        reading, out = status[robot], dangers[robot]
        for action in range(len(actions)):
            out[action] = 0
        people = forecast_people(tracks[robot], reading, way, care, forecast) if reading["active"] else 0
        if not people:
            continue
        count = walls_without(forecast, people, points[robot, ALL], counts[robot, ALL], discs, walls)
        (x, y), (cos, sin) = _aim(waypoints[robot], way), cos_sin(reading["goal_bearing"])
        goal_x, goal_y = reading["goal_distance"] * cos, reading["goal_distance"] * sin
        aim_is_goal = math.hypot(goal_x - x, goal_y - y) < 0.3
        scene = Scene(forecast, people, walls, count, x, y, aim_is_goal)
        now, caution = (
            after_latency(reading, commands[robot], vehicle.dynamics),
            1 / (1 + (stalled[robot] / care.patience) ** 2),
        )
        gap, least, best = clearance(walls, count, vehicle.body, now), math.inf, 0
        for action in range(len(actions)):
            bound, first = math.inf, best  # the last action's best manoeuvre is likely to set a tight bound
            for attempt in range(len(MANOEUVRES) * wanted[robot, action]):
                manoeuvre = integer((first + attempt) % len(MANOEUVRES))
                cost = _cost(
                    scene, vehicle, care, caution, now, gap, actions[action, 0], actions[action, 1], manoeuvre, bound
                )
                bound, best = (cost, manoeuvre) if cost < bound else (bound, best)
            out[action], least = bound, min(least, bound)
        for action in range(len(actions)):
            out[action] = max(out[action] - least, 0) if wanted[robot, action] else 0


def new_scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `forecast`, `discs` and `walls` that the helpers fill."""
    return aligned_zeros(7, TRACKS), np.zeros((TRACKS, 3)), aligned_zeros(2, CAPACITY)


class Foresight:
    """Works out what each action would cost N robots among the people whom they track."""

    care = Care()

    def __init__(self, robot: Robot, count: int) -> None:
        actions = np.array(robot.actions, float)
        limits = (float(robot.top_speed), max(-float(actions[:, 0].min()), 0.0), float(robot.top_turn_rate))
        vehicle = Vehicle(body_of(robot), dynamics_of(robot), margin_of(robot), *limits)
        self._dangers = np.zeros((count, len(actions)), np.float32)
        self._arguments: Any = (vehicle, self.care, actions, *new_scratch(), self._dangers)

    def dangers(self, readings: Readings, wanted: np.ndarray, waypoints: np.ndarray, stalled: np.ndarray) -> np.ndarray:
        """(N, actions) how much worse than the best each `wanted` action is; all 0 with nobody near."""
        memory, tracks = readings.perceive(Surroundings).memory, readings.perceive(People).tracks
        known = (readings.status, readings.commands, wanted, tracks, memory.points, memory.counts, waypoints, stalled)
        _judge(*known, *self._arguments)
        return self._dangers
