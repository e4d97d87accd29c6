"""What really happens: motion, collisions, the lidar, walkers and faults."""
