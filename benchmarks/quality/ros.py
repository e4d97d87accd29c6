"""`quorumnav drive` with the MuJoCo stand-in in another process, in real time, over each ROS."""

import math
import tempfile

import numpy as np

from benchmarks.common import show
from tests.support.ros_robot import MASTER, driven

GOALS = 20


def run() -> None:
    rows = []
    for version in (2, 1):
        if version == 1 and not MASTER.exists():
            print(f"Skipped ROS 1: there is no {MASTER}.")
            continue
        rng, bearing, reached = np.random.default_rng(0), math.pi, 0
        with tempfile.TemporaryDirectory() as folder, driven(version, folder) as (robot, _):
            for _ in range(GOALS):
                bearing += rng.uniform(2, math.tau - 2)
                reached += robot.reaches(3.2 * math.cos(bearing), 3.2 * math.sin(bearing), rng.uniform(-3, 3))
            contact = "yes" if robot.has_touched else "no"
            rows.append((f"ROS {version}", f"{reached} of {GOALS}", contact, f"{robot.seconds_to_stop():.2f}"))
    show(("quorum on jackal", "Goals", "Contact", "Seconds from the last scan to a stop"), rows)
