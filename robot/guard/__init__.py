"""The collision guard allows an action only if the robot can then stop inside space that it has seen free.

`braking` does that for any robot. For an ideal one that sees all that it sweeps, `by_scan` does it faster.
"""
