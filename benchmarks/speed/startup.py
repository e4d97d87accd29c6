"""From a command to its first result."""

import os
import subprocess
import sys
import time

from benchmarks.common import COMMAND, ROOT, first_frame, measured, scratch, show, virtual_screen

# The real command, which exits as soon as its first update is done.
UNTIL_FIRST_UPDATE = """
import os, cli.app, agents.training.run
agents.training.run.Run._publish = lambda *_, **__: os._exit(0)
cli.app.main()
"""


def first_update(environment: dict[str, str]) -> float:
    with scratch() as folder:
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", UNTIL_FIRST_UPDATE, "train", "ppo", "--out", folder],
            check=True,
            env=environment,
            cwd=ROOT,
        )
        return time.perf_counter() - began


def run() -> None:
    rows = [("--help", sorted(measured([*COMMAND, "--help"])[0] for _ in range(5))[2])]
    with scratch() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        rows.append(("train's first update, first ever", first_update(environment)))
        rows.append(("train's first update, warm", sorted(first_update(environment) for _ in range(3))[1]))
    with scratch() as cache, virtual_screen() as (environment, lit):
        environment["NUMBA_CACHE_DIR"] = str(cache)
        rows.append(("the window's first frame", sorted(first_frame(COMMAND, environment, lit) for _ in range(3))[1]))
        rows += [
            (f"--screenshot, {when}", measured([*COMMAND, "--screenshot", cache / "a.png"], env=environment)[0])
            for when in ("first ever", "warm")
        ]
    show(("From the command to", "Seconds"), rows)
