"""What a robot works out from its readings, and remembers.

Get a percept with `readings.perceive(People)`. It is updated once for each reading, however many members of an
ensemble ask.
"""
