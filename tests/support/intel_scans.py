"""Replays the Intel Research Lab's scans through a Navigator."""

import math

import numpy as np

from deploy.navigator import Navigator
from deploy.odometry import Odometry
from deploy.scans import Scan
from tests.support import reference


def replay_intel_scans(path, driver):
    """Returns how many scans there are, how many commands move forward, and how many sweep a return."""
    rows = np.array([line.split()[2:185] for line in path.read_text().splitlines() if line.startswith("FLASER")], float)
    navigator, angles, moving, contacts = Navigator(driver), np.radians(np.arange(-90, 90)), 0, 0
    for i, row in enumerate(rows):
        ranges = np.where(row[:180] > 80, np.inf, row[:180])
        goal = rows[min(i // 20 * 20 + 30, len(rows) - 1), 180:182]
        command = navigator.command(
            Scan(ranges, angles[0], math.radians(1), 0.02, 80, i), Odometry(*row[180:], i), tuple(goal), i
        )
        swept = reference.arc((0, 0, 0), command.linear, command.angular, np.linspace(0, navigator.robot.period, 100))
        returns = row[:180, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        moving += command.linear > 0
        contacts += (
            any(command[:2]) and np.linalg.norm(swept[:, None] - returns, axis=2).min() <= navigator.robot.radius
        )
    return len(rows), moving, int(contacts)
