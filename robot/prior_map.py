"""A map of the building that a robot is given beforehand. The world may differ from it."""

from typing import NamedTuple

import numpy as np


class PriorMap(NamedTuple):
    """An occupancy grid, kept as the (K, 2) centres of its occupied cells, in metres in the map's frame.

    `keep_out` has those of the cells that the robot may not enter, whatever it sees, which are `resolution` wide.
    """

    occupied: np.ndarray
    keep_out: np.ndarray = np.zeros((0, 2))
    resolution: float = 0.05

    @classmethod
    def from_grid(
        cls, grid: np.ndarray, resolution: float, origin: tuple[float, float] = (0.0, 0.0),
        keep_out: np.ndarray | None = None,
    ) -> PriorMap:  # fmt: skip
        """From (rows, columns) flags with row 0 at the bottom, as in ROS. `origin` is the lower left corner."""
        cells = (np.argwhere(np.zeros((0, 0)) if flags is None else flags) for flags in (grid, keep_out))
        occupied, forbidden = (np.ascontiguousarray((at[:, ::-1] + 0.5) * resolution + origin) for at in cells)
        return cls(occupied, forbidden, float(resolution))

    @property
    def blocked(self) -> np.ndarray:
        """(K, 2) all that a plan must avoid."""
        return np.concatenate([self.occupied, self.keep_out])
