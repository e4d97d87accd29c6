"""Plumbing with no robots in it."""
