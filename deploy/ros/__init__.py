"""Joins a Navigator to ROS: to a recording, or to a live robot over ROS 1 or ROS 2."""
