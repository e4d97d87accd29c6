"""The window's memory over 20 minutes, with three runs training and Willow Garage on show with 20 walkers."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.common import ROOT, WILLOW, data, memory, show, virtual_screen
from benchmarks.staged import Play, perform

MINUTES = 20


def script(play: Play) -> Iterator[None]:
    for algorithm in ("ppo", "a2c", "dqn"):
        yield from play.train(algorithm, 60 * MINUTES + 300)
    yield from play.willow(walkers=20)
    sizes = []
    for _ in range(MINUTES // 2):
        yield from play.wait(120)
        sizes.append(memory())
    show(("Minute", *(str(2 * i + 2) for i in range(len(sizes)))), [("MB", *sizes)])


def run() -> None:
    data(WILLOW)
    with virtual_screen() as (environment, _):
        subprocess.run([sys.executable, "-m", __name__], check=True, env=environment, cwd=ROOT)


if __name__ == "__main__":
    perform(script)
