"""What a robot is, and all that it can know. Nothing here imports the simulator."""
