"""Obstacle courses of close-set posts, grown by a cellular automaton, as Perille et al. (2020) describe."""

import math

import numpy as np
from scipy import ndimage

from simulator.worlds.world import Region, World, corners

POST, CELLS = 0.075, 30  # m of radius, and posts across the field
LEAD = 2.0  # m of open floor before and after the field
NARROWEST = 2.0  # posts between the way through and any obstacle, centre to centre, which it must exceed


def course(seed: int) -> World:
    """A lane of posts, 4.5 m wide and open at the far end, with a field of them between the start and the goal."""
    rng = np.random.default_rng(seed)
    while True:
        posts = rng.random((CELLS, CELLS)) < rng.uniform(0.15, 0.33)
        for _ in range(rng.integers(2, 5)):
            around = ndimage.convolve(posts.astype(int), np.ones((3, 3), int), mode="constant") - posts
            posts = (around >= 5) | (posts & (around > 1))
        posts[:, [0, -1]] = True
        parts, _ = ndimage.label(ndimage.distance_transform_edt(~posts) > NARROWEST + 0.5)
        if set(parts[0]) & set(parts[-1]) - {0}:
            break
    side = 2 * POST * CELLS
    centres = (np.argwhere(posts)[:, ::-1] + 0.5) * 2 * POST + (0, LEAD + 1)
    start = Region(side / 2, 1.0, 0.3, goal=False, heading=(math.pi / 2, math.pi / 2), exact=True)
    goal = Region(side / 2, side + 2 * LEAD + 2.5, 1.0, start=False)
    beside = np.arange(-1, (LEAD + 1) / (2 * POST) - 1)[:, None] * (0, 2 * POST) + (POST, POST * 3)
    behind = (np.arange(CELLS)[:, None] + 0.5) * (2 * POST, 0) + (0, POST)
    centres = np.vstack([centres, beside[1:-1], np.add(beside[1:-1], (side - 2 * POST, 0)), behind])
    circles = np.column_stack([centres, np.full(len(centres), POST)])
    return World(f"course:{seed}", (corners(-3, -3, side + 3, goal.y + 3),), circles=circles, regions=(start, goal))
