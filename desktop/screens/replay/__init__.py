"""The Replay screen."""
