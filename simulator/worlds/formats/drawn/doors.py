"""Finds the quarter circles that plans draw for a door's swing, and rubs them out with their leaves."""

import math
from collections.abc import Iterator

import numpy as np

NARROWEST, WIDEST = 0.5, 1.35  # m; a leaf's length
SWEEP = math.radians(65)  # the least that a swing turns through
PEN = 0.06  # m; a thicker curve or leaf is a wall
COARSEST = 0.06  # m a pixel, beyond which a swing has no shape
_STEP = 0.04  # m between the places on an outline that are tried


def open_swings(free: np.ndarray, cell: float, outlines: tuple[np.ndarray, ...]) -> int:
    """Clear the swings from (rows, columns) `free`, whose traced `outlines` are given. Returns how many."""
    if cell > COARSEST:
        return 0
    plan, opened = _Plan(free, cell), 0
    for ring in outlines:
        for hinge, radius, bearing in _arcs(ring, plan):
            opened += plan.open_swing(hinge, radius, bearing)
    return opened


def _arcs(ring: np.ndarray, plan: _Plan) -> Iterator[tuple[np.ndarray, float, float]]:
    """The centre, radius and middle bearing of stretches of an outline that curve round the floor as a swing does."""
    closed = np.vstack([ring, ring[0]])
    along = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    if along[-1] < 2 * NARROWEST * SWEEP or len(ring) < 5:
        return
    outline = closed @ (1, 1j)
    for length in SWEEP * np.geomspace(WIDEST, NARROWEST, 8):
        starts = np.arange(0, along[-1], _STEP)
        first, middle, last = (
            np.interp((starts + share * length) % along[-1], along, outline) for share in (0, 0.5, 1)
        )
        bend = np.angle((last - middle) * np.conj(middle - first))  # half of the sweep, for a true arc
        starts = starts[(bend > 0.42 * SWEEP) & (bend < 0.6 * SWEEP)]
        points = np.interp((starts[:, None] + np.linspace(0, length, 15)) % along[-1], along, outline)
        centres = _circle_centres(points)
        distances = np.abs(points - centres[:, None])
        radii = distances.mean(axis=1)
        error = np.abs(distances - radii[:, None]).max(axis=1, initial=0)
        for i in np.argsort(error)[: np.count_nonzero(error < 0.008 + 0.6 * plan.cell)]:
            if 0.9 * NARROWEST < radii[i] < 1.05 * WIDEST:
                yield centres[i], float(radii[i]), float(np.angle(points[i, 7] - centres[i]))


def _circle_centres(points: np.ndarray) -> np.ndarray:
    """(N,) the centres of Kåsa's least-squares circles through (N, K) complex points."""
    mean = points.mean(axis=1)
    z = points - mean[:, None]
    spread, skew, pull = (np.abs(z) ** 2).sum(axis=1), (z**2).sum(axis=1), (z * np.abs(z) ** 2).sum(axis=1)
    return np.asarray(mean + (spread * pull - skew * np.conj(pull)) / (spread**2 - np.abs(skew) ** 2 + 1e-18))


class _Plan:
    """A grid that is probed and erased at complex points, in metres."""

    def __init__(self, free: np.ndarray, cell: float) -> None:
        self.free, self.cell = free, cell
        self.reach = max(PEN, 1.5 * cell) + cell  # a stroke lies within this of where it is expected
        self._across = np.arange(-self.reach, self.reach, cell / 2)

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = self.free.shape
        return (points.imag / self.cell).astype(int).clip(0, rows - 1), (points.real / self.cell).astype(int).clip(
            0, columns - 1
        )

    def _probe(self, points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Across each of (K,) points: the (K, M) section, whether it has ink, and whether that is a thin stroke."""
        sections = points[:, None] + normals[:, None] * self._across
        ink = ~self.free[self._cells(sections)]
        inked, width = ink.any(axis=1), ink.sum(axis=1) * self.cell / 2
        return sections, inked, inked & ~ink[:, 0] & ~ink[:, -1] & (width <= self.reach)

    def open_swing(self, hinge: np.ndarray, radius: float, bearing: float) -> bool:
        """Erase the swing about `hinge`, if that is what the arc is."""
        turn = self.cell / 2 / (radius + self.reach)
        angles = bearing + np.arange(-1.6, 1.6, turn)
        rays = np.exp(1j * angles)
        band, inked, thin = self._probe(hinge + radius * rays, rays)
        if thin[np.abs(angles - bearing) < SWEEP / 2].mean() < 0.6:
            return False
        # The arc ends where its thin stroke does, give or take a crossing line.
        breaks = np.flatnonzero(np.convolve(thin, np.ones(int(0.12 / turn) + 1), "same") == 0)
        low = breaks[breaks < len(angles) // 2].max(initial=0)
        high = breaks[breaks > len(angles) // 2].min(initial=len(angles) - 1)
        low, high = np.flatnonzero(thin[low:high])[[0, -1]] + low
        if not 0.85 * SWEEP < angles[high] - angles[low] < 2.0:  # a round table or a bay window goes on
            return False
        sector = hinge + np.linspace(0.3, 0.85, 8)[:, None] * radius * rays[low : high : (high - low) // 8][1:-1]
        around = hinge + np.arange(0, 0.2, self.cell / 2)[:, None] * np.exp(1j * np.linspace(0, 2 * math.pi, 48))
        if self.free[self._cells(sector)].mean() < 0.6 or self.free[self._cells(around)].all():
            return False  # a swing is mostly empty, and hangs on something
        sides = [self._side(hinge, radius, angles[end], way) for end, way in ((low, -1), (high, 1))]
        kinds = [kind for kind, _ in sides]
        if "open" not in kinds and "leaf" not in kinds:
            return False  # a quarter round in a corner, such as a shower
        self.free[self._cells(band[low : high + 1][thin[low : high + 1] | ~inked[low : high + 1]])] = True
        self.free[self._cells(band[low : high + 1][int(0.15 / turn) : -int(0.15 / turn)])] = True
        for kind, strip in sides:
            if kind == "leaf" or (kind == "line" and "open" not in kinds):  # the latter is the door's threshold
                self.free[self._cells(strip)] = True
        return True

    def _side(self, hinge: np.ndarray, radius: float, angle: float, way: int) -> tuple[str, np.ndarray]:
        """What joins the hinge to one end of the arc: `open` floor, a `leaf`, a `line` that goes on, or a `wall`."""
        steps = np.arange(self.reach, radius + 0.3, self.cell / 2)
        shaft, beyond = (steps > 0.25 * radius) & (steps < 0.8 * radius), steps > radius + 0.18
        rays = np.exp(1j * (angle + way * np.linspace(-0.03, 0.15, 7)))
        probes = [self._probe(hinge + steps * ray, np.full(len(steps), 1j * ray)) for ray in rays]
        sections, inked, thin = max(probes, key=lambda probe: probe[2][shaft].mean())
        if thin[shaft].mean() > 0.8:
            if inked[beyond].mean() > 0.5:
                return "line", sections[thin & (steps < radius)]
            return "leaf", sections[(steps < radius + self.reach) & (thin | (steps > 0.8 * radius))]
        return "open" if min(probe[1][shaft].mean() for probe in probes) < 0.3 else "wall", sections
