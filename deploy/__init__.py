"""Drivers off the simulator."""
