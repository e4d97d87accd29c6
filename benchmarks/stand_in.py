"""A Jackal in MuJoCo, to stand in for a real one. It shares no code with the simulator, and knows only `Navigator`.

It steers by skidding, its tyres slip, its commands arrive late, and its odometry drifts.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from deploy.navigator import Navigator
from deploy.odometry import Odometry
from deploy.scans import Scan

TIME_STEP, STEPS_BETWEEN_SCANS, LATENCY = 0.002, 25, 0.06
WHEEL_RADIUS, AXLE, HALF_TRACK = 0.098, 0.131, 0.188
SKID = 1.5  # the track for which wheel speeds are computed, as a multiple of the true one
WHEELS = [(ahead * AXLE, left * HALF_TRACK) for ahead in (1, -1) for left in (1, -1)]
ANGLES = np.radians(np.linspace(-135, 135, 720))
LIDAR_AT, NEAREST, FARTHEST, NOISE = np.array([0.055, 0, 0.2]), 0.1, 30.0, 0.01
POST_GROUP = np.array([0, 0, 0, 1, 0, 0], np.uint8)  # the rays see only group 3


class Drive(NamedTuple):
    ending: str  # "goal", "collision" or "timeout"
    stamps: np.ndarray
    places: np.ndarray  # (T, 2) where it truly was


def _model(posts: np.ndarray, start: tuple[float, float, float]) -> mujoco.MjModel:
    obstacles = [f'<geom type="cylinder" pos="{x} {y} 0.25" size="{r} 0.25" group="3"/>' for x, y, r in posts]
    wheels = "".join(
        f'<body pos="{x} {y} 0"><joint name="wheel{i}" axis="0 1 0" armature="0.01"/>'
        f'<geom type="cylinder" size="{WHEEL_RADIUS} 0.02" zaxis="0 1 0" mass="0.477"/></body>'
        for i, (x, y) in enumerate(WHEELS)
    )
    motors = "".join(f'<velocity joint="wheel{i}" kv="10" forcerange="-20 20"/>' for i in range(4))
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <compiler angle="radian"/>
          <option timestep="{TIME_STEP}" cone="elliptic" integrator="implicitfast"/>
          <default><geom friction="0.5"/></default>
          <worldbody>
            <geom type="plane" size="0 0 1"/>{"".join(obstacles)}
            <body name="base" pos="{start[0]} {start[1]} {WHEEL_RADIUS}" euler="0 0 {start[2]}">
              <freejoint/><geom type="box" pos="0 0 0.0575" size="0.21 0.155 0.092" mass="16.5"/>{wheels}
            </body>
          </worldbody>
          <actuator>{motors}</actuator>
        </mujoco>""")


def _scan(model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> Scan:
    turn, ranges = data.body("base").xmat.reshape(3, 3), np.empty(len(ANGLES))
    rays = np.column_stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]) @ turn.T
    origin, hit = data.qpos[:3] + turn @ LIDAR_AT, np.empty(len(ANGLES), np.int32)
    mujoco.mj_multiRay(
        model, data, origin, rays.ravel(), POST_GROUP, True, -1, hit, ranges, None, len(ANGLES), FARTHEST
    )
    ranges = np.where(ranges < 0, np.inf, ranges + rng.normal(0, NOISE, len(ANGLES)))
    return Scan(ranges, ANGLES[0], ANGLES[1] - ANGLES[0], NEAREST, FARTHEST, data.time)


class Jackal:
    """Among (K, 3) posts. Its odometry begins at the origin."""

    def __init__(self, posts: np.ndarray, start: tuple[float, float, float], seed: int) -> None:
        self.model, self.rng = _model(posts, start), np.random.default_rng(seed)
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)
        self._is_post, self._gyro_bias = self.model.geom_group == 3, self.rng.uniform(-0.002, 0.002)
        self._believed, self._heading = 0j, 0.0
        self._on_the_way: deque[tuple[float, list[float]]] = deque()

    def scan(self) -> Scan:
        return _scan(self.model, self.data, self.rng)

    def odometry(self) -> Odometry:
        """The base's filter fuses the wheels with a gyroscope."""
        speed, turn_rate = self.data.qvel[6:].mean() * WHEEL_RADIUS, self.data.qvel[5] + self._gyro_bias
        return Odometry(self._believed.real, self._believed.imag, self._heading, self.data.time, speed, turn_rate)

    def localisation(self) -> tuple[complex, complex]:
        """The shift and the turn that take the odometry's places to the world's, to within centimetres."""
        facing = complex(*self.data.body("base").xmat[[0, 3]])
        turn = facing / abs(facing) * np.exp(-1j * self._heading)
        return complex(*self.data.qpos[:2] - self.rng.normal(0, 0.02, 2)) - self._believed * turn, turn

    def command(self, linear: float, angular: float) -> None:
        wheels = [(linear - angular * SKID * y) / WHEEL_RADIUS for _, y in WHEELS]
        self._on_the_way.append((self.data.time + LATENCY, wheels))

    def advance(self, steps: int = STEPS_BETWEEN_SCANS) -> bool:
        """Returns whether it has touched a post."""
        data = self.data
        for _ in range(steps):
            while self._on_the_way and self._on_the_way[0][0] <= data.time:
                data.ctrl[:] = self._on_the_way.popleft()[1]
            mujoco.mj_step(self.model, data)
            if self._is_post[data.contact.geom].any():
                return True
            self._heading += (data.qvel[5] + self._gyro_bias) * TIME_STEP
            self._believed += cmath.rect(data.qvel[6:].sum() / 4 * WHEEL_RADIUS * TIME_STEP, self._heading)
        return False


def drive(
    navigator: Navigator, posts: np.ndarray, start: tuple[float, float, float], goal: tuple[float, float, float],
    seconds: float, seed: int,
) -> Drive:  # fmt: skip
    """Drive among (K, 3) posts until the robot is within `goal`'s radius, touches one, or runs out of time."""
    jackal, trace = Jackal(posts, start, seed), []
    navigator.reset()
    while (data := jackal.data).time < seconds:
        trace.append((data.time, *data.qpos[:2]))
        if math.dist(data.qpos[:2], goal[:2]) < goal[2]:
            return _ended("goal", trace)
        shift, turn = jackal.localisation()
        target = (complex(*goal[:2]) - shift) / turn
        jackal.command(*navigator.command(jackal.scan(), jackal.odometry(), (target.real, target.imag), data.time)[:2])
        if jackal.advance():
            return _ended("collision", trace)
    return _ended("timeout", trace)


def _ended(ending: str, trace: list[tuple[float, ...]]) -> Drive:
    return Drive(ending, np.array(trace)[:, 0], np.array(trace)[:, 1:])
