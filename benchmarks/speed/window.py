"""The time between frames of the real window, on each screen and under load. 60 frames a second is 16.7 ms."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.common import show
from benchmarks.speed.staged import Play, perform, stage


def script(play: Play) -> Iterator[None]:
    app, rows = play.app, []

    def measure(title: str, seconds: float = 3, keep_awake: bool = False) -> Iterator[None]:
        for _ in play.wait(seconds):
            if keep_awake:
                next(play.press("f12"))
            yield
        gaps = 1000 * np.diff(play.stamps)
        rows.append((title, len(gaps) / seconds, float(np.percentile(gaps, 99)), float(gaps.max())))

    yield from measure("Watch")
    yield from play.press("space")
    yield from play.wait(1)
    began, used = time.perf_counter(), time.process_time()
    yield from play.wait(4)
    paused = (time.process_time() - used) / (time.perf_counter() - began)
    yield from play.press("space")
    for title, keys in (
        ("Replay", "y"),
        ("Compare", "3 return"),
        ("Race", "4"),
        ("Editor", "6 a"),
        ("Watch, exploring", "1 x"),
    ):
        for key in keys.split():
            yield from play.press(key)
        yield from play.until(lambda: not app.shell.jobs.running)
        yield from measure(title, keep_awake=True)
    yield from play.press("x")
    yield from play.until(lambda: not app.shell.jobs.running)
    yield from play.willow()
    yield from measure("Watch, Willow Garage", 5)
    yield from play.train("ppo", 300)
    yield from measure("The same, one run training", 10)
    app.train.come_forward()
    yield from measure("Train, one run", 10)
    for algorithm in ("a2c", "dqn"):
        yield from play.train(algorithm, 300)
    yield from play.willow(walkers=30)
    yield from measure("Willow Garage, 30 walkers, three runs training", 30)
    app.shell.library.stop_all()
    yield from play.until(lambda: not app.shell.jobs.running)
    yield from play.press("7")
    yield from play.press("return")
    yield from play.until(lambda: app.traps.curves.get("NES"))
    yield from measure("Traps, learning")
    show(("Screen", "Frames/s", "99% under, ms", "Longest, ms"), rows)
    print(f"\nA paused window uses {paused:.1%} of a core.")


def run() -> None:
    stage(__name__)


if __name__ == "__main__":
    perform(script)
