"""Follows the edges between free and solid cells, in one byte a cell however large the grid."""

import numpy as np

from core.compiling import kernel

FREE, TRACED = 1, 2
# For each heading, anticlockwise from east: the step, and the cell ahead on the left of a grid corner.
_STEP_X, _STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
_LEFT_X, _LEFT_Y = np.array([0, -1, -1, 0]), np.array([0, 0, -1, -1])


@kernel
def follow_edges(grid: np.ndarray, bevel: float, points: np.ndarray, stops: np.ndarray) -> int:
    """Write each ring's corners into `points`, with the floor on its left, and its end into `stops`.

    `grid` is FREE or 0, with a border of 0. A corner is cut by `bevel` cells where it is one step
    of a slanted wall, or where two solid cells touch diagonally: those stay joined. Returns the
    number of rings.
    """
    count = rings = 0
    for row in range(1, grid.shape[0]):
        for column in range(1, grid.shape[1]):
            if grid[row, column] != FREE or grid[row - 1, column]:
                continue
            x, y, heading, run = column, row, 0, 0
            while True:
                if heading == 0:
                    grid[y, x] |= TRACED
                x, y, run = x + _STEP_X[heading], y + _STEP_Y[heading], run + 1
                right = (heading + 3) % 4
                left_free = grid[y + _LEFT_Y[heading], x + _LEFT_X[heading]] > 0
                right_free = grid[y + _LEFT_Y[right], x + _LEFT_X[right]] > 0
                if right_free or not left_free:
                    turned = right if left_free else (heading + 1) % 4
                    ahead_x, ahead_y, beside = x + _STEP_X[turned], y + _STEP_Y[turned], (turned + 3) % 4
                    carries_on = (
                        grid[ahead_y + _LEFT_Y[turned], ahead_x + _LEFT_X[turned]] > 0
                        and not (grid[ahead_y + _LEFT_Y[beside], ahead_x + _LEFT_X[beside]])
                    )
                    saddle = right_free and not left_free
                    cut = bevel if saddle or (bevel == 0.5 and (run == 1 or not carries_on)) else 0.0
                    if cut:
                        points[count, 0], points[count, 1] = x - cut * _STEP_X[heading], y - cut * _STEP_Y[heading]
                        count += 1
                    points[count, 0], points[count, 1] = x + cut * _STEP_X[turned], y + cut * _STEP_Y[turned]
                    count, heading, run = count + 1, turned, 0
                if x == column and y == row and heading == 0:
                    break
            stops[rings] = count
            rings += 1
    return rings
