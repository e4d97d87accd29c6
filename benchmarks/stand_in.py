"""A Jackal in MuJoCo, to stand in for a real one. It shares no code with the simulator, and knows only `Navigator`.

It steers by skidding, its tyres slip, its commands arrive late, and its odometry drifts.
"""

import math
from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from deploy.navigator import Navigator, Odometry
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


def drive(
    navigator: Navigator, posts: np.ndarray, start: tuple[float, float, float], goal: tuple[float, float, float],
    seconds: float, seed: int,
) -> Drive:  # fmt: skip
    """Drive among (K, 3) posts until the robot is within `goal`'s radius, touches one, or runs out of time."""
    model, rng = _model(posts, start), np.random.default_rng(seed)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    is_post, gyro_bias = model.geom_group == 3, rng.uniform(-0.002, 0.002)
    believed, heading, trace = 0j, 0.0, []
    on_the_way: deque[tuple[float, list[float]]] = deque()
    navigator.reset()
    while data.time < seconds:
        trace.append((data.time, *data.qpos[:2]))
        if math.dist(data.qpos[:2], goal[:2]) < goal[2]:
            return _ended("goal", trace)
        # The base's filter fuses the wheels with a gyroscope, and localisation gives the goal to within centimetres.
        speed, turn_rate = data.qvel[6:].mean() * WHEEL_RADIUS, data.qvel[5] + gyro_bias
        facing = complex(*data.body("base").xmat[[0, 3]])
        to_goal = complex(*(goal[:2] - data.qpos[:2] + rng.normal(0, 0.02, 2))) * abs(facing) / facing
        target = believed + to_goal * np.exp(1j * heading)
        odometry = Odometry(believed.real, believed.imag, heading, data.time, speed, turn_rate)
        linear, angular, _ = navigator.command(_scan(model, data, rng), odometry, (target.real, target.imag), data.time)
        on_the_way.append((data.time + LATENCY, [(linear - angular * SKID * y) / WHEEL_RADIUS for _, y in WHEELS]))
        for _ in range(STEPS_BETWEEN_SCANS):
            if on_the_way and on_the_way[0][0] <= data.time:
                data.ctrl[:] = on_the_way.popleft()[1]
            mujoco.mj_step(model, data)
            if is_post[data.contact.geom].any():
                return _ended("collision", trace)
            heading += (data.qvel[5] + gyro_bias) * TIME_STEP
            believed += (
                data.qvel[6:].sum() / 4 * WHEEL_RADIUS * TIME_STEP * complex(math.cos(heading), math.sin(heading))
            )
    return _ended("timeout", trace)


def _ended(ending: str, trace: list[tuple[float, ...]]) -> Drive:
    return Drive(ending, np.array(trace)[:, 0], np.array(trace)[:, 1:])
