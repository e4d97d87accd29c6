"""Robots drawn at random, to train and to test drivers that must suit any."""

import numpy as np

from robot.model import Drive, Lidar, Robot

# As with maps, each purpose has seeds of its own.
PARTS = ("training", "validation", "test")


def random_robot(part: str, number: int, fastest_rate: float = 20) -> Robot:
    """A disc or a box of 0.1 to 0.45 m, 0.2 to 2 m/s, 0.5 to 4 m/s², from 2 Hz up, with a lidar of 180° to 360°."""
    rng = np.random.default_rng([PARTS.index(part), number])

    def between(low: float, high: float) -> float:
        return round(float(rng.uniform(low, high)), 3)

    radius, slant, speed = between(0.1, 0.45), between(0.55, 0.8), between(0.2, 2)
    x, y = round(radius * float(np.cos(slant)), 3), round(radius * float(np.sin(slant)), 3)
    is_box, view = number % 2 == 1, float(rng.choice([180, 220, 270, 360]))
    drive = Drive(
        speed=(-between(0.1, speed) if rng.random() < 0.8 else 0.0, speed),
        turn_rate=between(1, 4),
        acceleration=between(0.5, 4),
        turn_acceleration=between(2, 8),
        latency=between(0, 0.15),
    )
    lidar = Lidar(
        beams=int(rng.choice([360, 540, 720, 1080])),
        field_of_view=view,
        min_range=0.05,
        max_range=between(6, 30),
        noise=between(0.003, 0.015),
        mount=(between(-0.2, 0.6) * x, between(-0.1, 0.1) * y, between(-180, 180) if view == 360 else 0.0),
    )
    return Robot(
        name=f"{part} robot {number}",
        radius=0.0 if is_box else radius,
        footprint=((x, y), (-x, y), (-x, -y), (x, -y)) if is_box else None,
        control_rate=round(between(2, fastest_rate)),
        drive=drive,
        lidar=lidar,
    )
