"""The robot's own occupancy grid, and the path that it plans on it."""
