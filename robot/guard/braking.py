"""The guard of any robot. It drives each action in its head: the latency, one period, and braking to a stop."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from core.compiling import helper, integer, kernel
from core.simd import WIDTH, aligned_copy, lane, load, lowest_bit
from core.trigonometry import cos_sin
from robot.clearance import CREEP, HARD, Body, body_of, clearance, closing, margin_of, rim_speed, sway_of
from robot.footprint import convex_hull
from robot.model import Robot
from robot.motion import Dynamics, Motion, after_latency, dynamics_of, glide
from robot.perception.surroundings import NEAR, Memory, Surroundings, berth, seen_free
from robot.readings import Readings

# The margin grows with the way travelled, since the wheels never do quite as they are told.
SURE_WITHIN, DOUBT, MOST_DOUBT = 0.1, 0.06, 0.06  # m, m for each m, and m
SLIDE = 0.6  # s; each rad/s of turning adds this share to the speed that sways it
# Above this speed in m/s, an action must also be safe if the tyres give only this share of the turn, and these m/s².
SKIDS_ABOVE, SKID_TURN, SKID_BRAKING = 0.55, 0.6, 3.0
SPIN_OUT = 1.2  # m/s to lose, times rad/s. Braking hard in a sharp turn makes a quick base slide sideways.
FINEST, COARSEST, SHARPEST = 0.025, 0.15, 0.3  # between the poses that are checked: m, m and radians
UNSEEN = 0.03  # m; entering unseen floor is as bad as cutting the margin by this
LEADING = 0.25  # a point of the outline leads if this share of its motion is outwards


class Limits(NamedTuple):
    body: Body
    dynamics: Dynamics
    outline: np.ndarray  # (groups, 4, WIDTH) points round the body, and their outward normals
    margin: float
    sway: float


def _outline(robot: Robot) -> np.ndarray:
    """A narrow view leaves slivers of unseen floor, which would slip between sparse points."""
    count = WIDTH * (4 if robot.lidar.field_of_view < 180 else 1)
    if not robot.footprint:
        angles = np.arange(count) / count * math.tau
        normals = np.column_stack([np.cos(angles), np.sin(angles)])
        rows = np.hstack([normals * robot.radius, normals])
    else:
        corners, sides, parts = convex_hull(robot.footprint), body_of(robot).sides, []
        spacing = shapely.LinearRing(corners).length / (count - 5)
        for begin, end, side in zip(corners, np.roll(corners, -1, axis=0), sides, strict=True):
            along = np.linspace(begin, end, 1 + math.ceil(math.dist(begin, end) / spacing))
            parts += [(*point, *side[:2]) for point in along]
        rows = np.resize(parts, (-(-len(parts) // WIDTH) * WIDTH, 4))
    return aligned_copy([rows.reshape(-1, WIDTH, 4).transpose(0, 2, 1)]).reshape(-1, 4, WIDTH)


@helper
def _stays_on_seen_floor(
    memory: Memory, robot: int, reading: np.void, facing: tuple[float, float], limits: Limits, before: Motion,
    after: Motion,
) -> bool:  # fmt: skip
    turns = limits.body.lever > 0  # a disc's outline does not
    (cos, sin), turn = cos_sin(after.heading * turns), (after.heading - before.heading) * turns
    dx, dy, room = after.x - before.x, after.y - before.y, berth(memory, robot)
    for group in range(len(limits.outline)):
        at = group * 4 * WIDTH
        x, y = load(limits.outline, at), load(limits.outline, at + WIDTH)
        by_x, by_y = dx * cos + dy * sin - y * turn, dy * cos - dx * sin + x * turn
        outwards = by_x * load(limits.outline, at + 2 * WIDTH) + by_y * load(limits.outline, at + 3 * WIDTH)
        leading = (outwards > 1e-7) & (outwards * outwards > (by_x * by_x + by_y * by_y) * LEADING**2)
        x, y = x + load(limits.outline, at + 2 * WIDTH) * room, y + load(limits.outline, at + 3 * WIDTH) * room
        x, y = x * cos - y * sin + after.x, x * sin + y * cos + after.y
        while leading:
            i, leading = lowest_bit(leading), leading & (leading - 1)
            if not seen_free(memory, robot, reading, *facing, np.float64(lane(x, i)), np.float64(lane(y, i))):
                return False
    return True


@helper
def _shortfall(
    memory: Memory, robot: int, reading: np.void, facing: tuple[float, float], limits: Limits, motion: Motion,
    gap: float, speed: float, turn_rate: float, tolerated: float,
) -> float:  # fmt: skip
    """Metres by which an action cuts the margin, from a `motion` with a clearance of `gap`. It stops at `tolerated`.

    A robot that is inside the margin already may move, but no closer. Deep inside, that holds for each point on its
    own, or noise would let it creep into contact.
    """
    body, dynamics, points, count = limits.body, limits.dynamics, memory.points[robot, NEAR], memory.counts[robot, NEAR]
    swerve = abs(turn_rate)
    start, least = motion, min(limits.margin, gap - 0.001)
    holding, travel, worst, checked = dynamics.period, 0.0, 0.0, motion
    unchecked, needed = 0.0, least
    while worst <= tolerated:
        if holding > 1e-9:
            left = holding
        else:
            speed = turn_rate = 0.0
            left = max(abs(motion.speed) / dynamics.acceleration, abs(motion.turn_rate) / dynamics.turn_acceleration)
            if left < 1e-7 or not rim_speed(body, motion.speed, motion.turn_rate):
                break
        fastest = min(max(abs(speed), abs(motion.speed)), abs(motion.speed) + dynamics.acceleration * left)
        sharpest = min(
            max(abs(turn_rate), abs(motion.turn_rate)), abs(motion.turn_rate) + dynamics.turn_acceleration * left
        )
        rim = rim_speed(body, fastest, sharpest) + 1e-9
        seconds = min(left, min(max(gap - needed, FINEST), COARSEST) / rim, SHARPEST / (sharpest + 1e-9))
        before, motion, holding = motion, glide(motion, speed, turn_rate, seconds, dynamics), holding - seconds
        dx, dy = motion.x - before.x, motion.y - before.y
        moved = math.sqrt(dx * dx + dy * dy) + body.lever * abs(motion.heading - before.heading)
        travel, gap, unchecked = travel + moved, gap - moved, unchecked + moved
        needed = least + min(DOUBT * max(travel - SURE_WITHIN, 0), MOST_DOUBT)
        needed = max(needed, least + limits.sway * (abs(motion.speed) * (1 + SLIDE * abs(motion.turn_rate)) - CREEP))
        if gap < needed + COARSEST:  # until then `gap` is a bound that is good enough
            gap = clearance(points, count, body, motion)
        worst = max(worst, needed - gap)
        if gap < HARD * limits.margin:
            worst = max(worst, closing(points, count, body, start, motion, HARD * limits.margin) - 1e-6)
        if unchecked > COARSEST / 2:
            is_seen = _stays_on_seen_floor(memory, robot, reading, facing, limits, checked, motion)
            worst, checked, unchecked = max(worst, 0 if is_seen else UNSEEN), motion, 0.0
    if worst <= tolerated and unchecked:
        is_seen = _stays_on_seen_floor(memory, robot, reading, facing, limits, checked, motion)
        worst = max(worst, 0 if is_seen else UNSEEN)
    # Of two evils, the lesser is the one that stops sooner and straighter.
    return worst + (worst > 0) * (0.05 * travel + 0.002 * swerve)


@helper
def _skidding(limits: Limits, turn_rate: float) -> Limits:
    """Tyres that are turning have less grip left to brake with."""
    acceleration, turn_acceleration, latency, period = limits.dynamics
    dynamics = Dynamics(min(acceleration, SKID_BRAKING / (1 + 0.3 * turn_rate)), turn_acceleration, latency, period)
    return Limits(limits.body, dynamics, limits.outline, limits.margin, 0.0)


@kernel
def _judge(
    memory: Memory, status: np.ndarray, commands: np.ndarray, limits: Limits, actions: np.ndarray, safe: np.ndarray,
    permitted: np.ndarray,
) -> None:  # fmt: skip
    """`actions` is (1, actions, 2) velocities for every robot, or (N, actions, 2) for each."""
    for robot in range(len(status)):
        reading = status[robot]
        if not reading["active"]:
            continue
        facing, motion = cos_sin(reading["heading"]), after_latency(reading, commands[robot], limits.dynamics)
        gap = clearance(memory.points[robot, NEAR], memory.counts[robot, NEAR], limits.body, motion)
        least, best = math.inf, 0
        for action in range(actions.shape[1]):
            speed, turn_rate = actions[robot % len(actions), action, 0], actions[robot % len(actions), action, 1]
            swerves = limits.sway > 0 and (motion.speed - speed) * abs(turn_rate) > SPIN_OUT
            cut = UNSEEN * (swerves and limits.dynamics.acceleration > SKID_BRAKING / 2)
            for skids in range(1 + (limits.sway > 0 and motion.speed > SKIDS_ABOVE)):
                grip = SKID_TURN if skids else 1.0
                begin = Motion(motion.x, motion.y, motion.heading, motion.speed, motion.turn_rate * grip)
                model = _skidding(limits, max(abs(turn_rate), abs(motion.turn_rate))) if skids else limits
                case = (model, begin, gap, speed, turn_rate * grip, least)
                cut = cut if cut > least else max(cut, _shortfall(memory, integer(robot), reading, facing, *case))
            safe[robot, action] = permitted[robot, action] = cut == 0
            least, best = (cut, action) if cut < least else (least, best)
        permitted[robot, best] = True


class BrakingGuard:
    """Judges the actions of N robots.

    Attributes:
        permitted: (N, actions) the safe actions, or the least unsafe one if there are none.
    """

    def __init__(self, readings: Readings) -> None:
        robot = readings.robot
        self.permitted = np.ones_like(readings.safe)
        self._limits = Limits(body_of(robot), dynamics_of(robot), _outline(robot), margin_of(robot), sway_of(robot))
        self._actions = np.array([robot.actions], float)

    def judge(self, readings: Readings, guarded: np.ndarray, age: float = 0.0, hold: float = 0.0) -> None:
        """Set the readings' `safe`, and their `allowed` where the (N,) robots are `guarded`.

        On a real robot the readings are `age` seconds old, and an action may have to `hold` for more than a period.
        """
        _judge(*self._situation(readings, age, hold), self._actions, readings.safe, self.permitted)
        np.logical_or(self.permitted, ~guarded[:, None], out=readings.allowed)

    def finds_room(self, readings: Readings, velocities: np.ndarray, age: float = 0.0, hold: float = 0.0) -> np.ndarray:
        """(N,) whether each robot's own (N, 2) velocities are safe."""
        safe, permitted = np.zeros((2, len(velocities), 1), bool)
        _judge(*self._situation(readings, age, hold), np.array(velocities[:, None], float), safe, permitted)
        return np.asarray(safe[:, 0])

    def _situation(self, readings: Readings, age: float, hold: float) -> tuple[Memory, np.ndarray, np.ndarray, Limits]:
        memory, limits, commands = readings.perceive(Surroundings).memory, self._limits, readings.commands
        if age or hold:
            latency, period = float(limits.dynamics.latency + age), float(max(limits.dynamics.period, hold))
            limits = limits._replace(dynamics=limits.dynamics._replace(latency=latency, period=period))
            commands = commands - (0, 0, age)  # they still arrive when they would have
        return memory, readings.status, commands, limits
