"""The policy network, and how to run and store it."""
