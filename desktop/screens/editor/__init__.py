"""The Editor screen."""
