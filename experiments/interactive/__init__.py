"""Episodes that a person watches, races or replays."""
