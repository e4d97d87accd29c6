"""A map of the building that a robot is given beforehand. The world may differ from it."""

from typing import NamedTuple

import numpy as np


class PriorMap(NamedTuple):
    """An occupancy grid, kept as the (K, 2) centres of its occupied cells, in metres in the map's frame."""

    occupied: np.ndarray

    @classmethod
    def from_grid(cls, grid: np.ndarray, resolution: float, origin: tuple[float, float] = (0.0, 0.0)) -> PriorMap:
        """From (rows, columns) flags with row 0 at the bottom, as in ROS. `origin` is the lower left corner."""
        return cls((np.argwhere(grid)[:, ::-1] + 0.5) * resolution + origin)
