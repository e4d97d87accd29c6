"""A generated world while it is being drawn."""

import math
from dataclasses import dataclass, field

import numpy as np

from core.geometry import rotation
from simulator.worlds.world import Bounds, corners


@dataclass
class Sketch:
    rng: np.random.Generator
    width: float
    height: float
    rings: list[np.ndarray] = field(default_factory=list)
    walls: list[tuple[float, ...]] = field(default_factory=list)
    circles: list[tuple[float, ...]] = field(default_factory=list)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def point(self) -> np.ndarray:
        return self.rng.random(2) * (self.width, self.height)

    def enclose(self) -> None:
        self.rings.append(corners(0, 0, self.width, self.height))

    def wall(self, x1: float, y1: float, x2: float, y2: float, thickness: float) -> None:
        """An upright or level wall, from its lower left end."""
        half = thickness / 2
        if half:
            self.rings.append(corners(x1 - half, y1 - half, x2 + half, y2 + half)[::-1])
        else:
            self.walls.append((x1, y1, x2, y2))

    def furnish(self, per_square_metre: float, area: Bounds | None = None, size: float = 1.0) -> None:
        """Scatter boxes, pillars, tables' legs, loose walls and U-shaped traps."""
        left, bottom, right, top = area or (0, 0, self.width, self.height)
        for _ in range(int(per_square_metre * (right - left) * (top - bottom) + self.rng.random())):
            kind, turn = self.rng.random(), rotation(self.between(0, 2 * math.pi))
            centre = np.array([self.between(left, right), self.between(bottom, top)])
            a, b = size * self.between(0.15, 1.0), size * self.between(0.15, 0.7)
            shape = corners(-a, -b, a, b) @ turn
            if kind < 0.3:
                self.rings.append((shape + centre)[::-1])
            elif kind < 0.5:
                self.circles.append((*centre, size * self.between(0.05, 0.7)))
            elif kind < 0.75:
                leg = self.between(0.015, 0.05)
                self.circles += [(*point, leg) for point in shape * 0.7 + centre]
            else:
                points = (shape * 2 + centre).tolist()
                self.walls += [(*points[i], *points[i + 1]) for i in range(self.rng.integers(1, 4))]
