"""Whether the inlined trigonometry pays: whole steps with it, and with the C library's in its place."""

import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np

from benchmarks.common import ROOT, scratch, show, timed
from simulator.gym.vector import NavigateVectorEnv

CASES = {"open_room": {}, "office, 10 walkers": {"walkers": 10}, "office, the hard preset": {"preset": "hard"}}


# This must run before anything imports a kernel.
WITH_LIBRARY = """
import math
from core import compiling, trigonometry
trigonometry.cos_sin = compiling.helper(lambda angle: (math.cos(angle), math.sin(angle)))
trigonometry.direction = compiling.helper(lambda x, y: math.atan2(y, x))
"""


def serve() -> None:
    """Time a short burst of whichever case is named on standard input."""
    every = {name: NavigateVectorEnv(128, name.partition(",")[0], **settings) for name, settings in CASES.items()}
    actions = np.random.default_rng(0).integers(9, size=(30, 128))
    for line in sys.stdin:
        (envs := every[line.strip()]).reset(seed=0)
        print(actions.size / timed(lambda envs=envs: [envs.step(row) for row in actions])[0], flush=True)


def run() -> None:
    """The two take turns, so that a change in the machine's speed meets both."""
    with ExitStack() as stack:
        servers = []
        for prelude in ("", WITH_LIBRARY):
            command = [sys.executable, "-c", f"{prelude}from {__name__} import serve; serve()"]
            environment = os.environ | {"NUMBA_CACHE_DIR": str(stack.enter_context(scratch()))}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            servers.append(stack.enter_context(subprocess.Popen(command, cwd=ROOT, env=environment, **pipes)))

        def burst(server: subprocess.Popen, name: str) -> float:
            print(name, file=server.stdin, flush=True)
            return float(server.stdout.readline())

        rates = {name: np.array([[burst(server, name) for server in servers] for _ in range(41)]) for name in CASES}
    rows = [(name, *np.median(pairs, axis=0), np.median(pairs[:, 0] / pairs[:, 1])) for name, pairs in rates.items()]
    show(("Steps/s", "Inlined", "The C library's", "Ratio"), rows)
