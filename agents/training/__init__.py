"""A run: its plan, its loop, its validation and its files."""
