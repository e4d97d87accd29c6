"""Takes wheel slip out of real odometry, by matching each scan to the last (point-to-line ICP; Censi, 2008)."""

import math

import numpy as np

from core.compiling import kernel
from core.geometry import wrap
from core.trigonometry import direction
from robot.model import Lidar

FARTHEST, SAME_SURFACE = 8.0, 0.12  # m
SPAN = 2  # beams on either side, over which a surface's direction is taken
TRUST = 2.0  # returns that odometry is worth. Along a bare corridor it has the last word.
NOISE = 0.002  # m; a smaller slip is taken for the matcher's own error
LONGEST_GAP = 0.6  # s between scans that are matched


@kernel
def _slip(
    before: np.ndarray, after: np.ndarray, first: float, spacing: float, x: float, y: float, turn: float, scale: float
) -> tuple[float, float]:
    """How far the lidar's move from one (beams, 2) set of points to the next differs from (x, y).

    The turn is fitted too, but odometry's is kept: a gyroscope does not slip.
    """
    slip_x = slip_y = slip_turn = 0.0
    for tolerance in (6 * scale, 3 * scale, 1.5 * scale, scale):
        cos, sin = math.cos(turn + slip_turn), math.sin(turn + slip_turn)
        xx = yy = tt = TRUST
        xy = xt = yt = 0.0
        pull_x, pull_y, pull_turn = -TRUST * slip_x, -TRUST * slip_y, -TRUST * slip_turn
        for j in range(len(after)):
            if math.isnan(after[j, 0]):
                continue
            ahead, aside = after[j, 0] * cos - after[j, 1] * sin, after[j, 0] * sin + after[j, 1] * cos
            px, py = x + slip_x + ahead, y + slip_y + aside
            i = int((wrap(direction(px, py) - first - math.pi) + math.pi) / spacing + 0.5)
            if not SPAN <= i < len(before) - SPAN:
                continue
            nx, ny = before[i + SPAN, 1] - before[i - SPAN, 1], before[i - SPAN, 0] - before[i + SPAN, 0]
            length, dx, dy = math.sqrt(nx * nx + ny * ny), before[i, 0] - px, before[i, 1] - py
            if not (
                0 < length < 2 * SAME_SURFACE + 0.1 * math.hypot(px, py)
                and dx * dx + dy * dy < (SAME_SURFACE + 2 * tolerance) ** 2
            ):
                continue
            nx, ny = nx / length, ny / length
            error, lever = dx * nx + dy * ny, ny * ahead - nx * aside
            weight = 1 / (1 + (error / tolerance) ** 2) ** 2
            xx, xy, yy = xx + weight * nx * nx, xy + weight * nx * ny, yy + weight * ny * ny
            xt, yt, tt = xt + weight * nx * lever, yt + weight * ny * lever, tt + weight * lever * lever
            pull_x, pull_y = pull_x + weight * error * nx, pull_y + weight * error * ny
            pull_turn += weight * error * lever
        xx, xy, yy = xx - xt * xt / tt, xy - xt * yt / tt, yy - yt * yt / tt  # eliminate the turn
        pull_x, pull_y, determinant = pull_x - xt * pull_turn / tt, pull_y - yt * pull_turn / tt, xx * yy - xy * xy
        dx, dy = (yy * pull_x - xy * pull_y) / determinant, (xx * pull_y - xy * pull_x) / determinant
        slip_x, slip_y, slip_turn = slip_x + dx, slip_y + dy, slip_turn + (pull_turn - xt * dx - yt * dy) / tt
    return slip_x, slip_y


class ScanMatcher:
    """Positions are complex numbers, in the odometry's frame.

    Attributes:
        offset: what to add to odometry's position.
        slip: m/s by which the robot is going faster than odometry says.
    """

    def __init__(self, lidar: Lidar) -> None:
        self.offset, self.slip, self._lidar = 0j, 0.0, lidar
        self._last: tuple[np.ndarray, complex, float, float] | None = None

    def update(self, ranges: np.ndarray, position: complex, heading: float, stamp: float) -> None:
        lidar, last = self._lidar, self._last
        if last and stamp == last[3]:
            return
        seen = np.where((lidar.min_range < ranges) & (ranges < min(FARTHEST, lidar.max_range)), ranges, np.nan)
        width = max(round(math.radians(1) / lidar.spacing), 1)  # averaging over a degree steadies the surfaces
        groups = (seen * np.exp(1j * lidar.angles))[: len(seen) // width * width].reshape(-1, width)
        points = np.where(np.abs(groups[:, 0] - groups[:, -1]) < SAME_SURFACE, groups.mean(axis=1), np.nan)
        eye, facing = position + complex(*lidar.pose[:2]) * np.exp(1j * heading), heading + lidar.pose[2]
        self._last, self.slip = (points.view(float).reshape(-1, 2), eye, facing, stamp), 0.0
        if not (last and 0 < stamp - last[3] < LONGEST_GAP and eye != last[1]):  # at rest, only people move
            return
        moved, first = (eye - last[1]) * np.exp(-1j * last[2]), lidar.angles[:width].mean()
        guess = (moved.real, moved.imag, facing - last[2])
        slip = complex(*_slip(last[0], self._last[0], first, width * lidar.spacing, *guess, 0.005 + lidar.noise))
        slip *= np.exp(1j * last[2]) * abs(slip) ** 2 / (abs(slip) ** 2 + NOISE**2)
        self.offset += slip
        self.slip = float((slip * np.exp(-1j * heading)).real / (stamp - last[3]))
