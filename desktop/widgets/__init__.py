"""Immediate-mode widgets: a screen calls them every frame, and each returns what the user did."""
