"""The window's memory over 20 minutes, with three runs training and Willow Garage on show with 30 walkers."""

from collections.abc import Iterator

from benchmarks.common import memory, show
from benchmarks.speed.staged import Play, perform, stage

MINUTES = 20


def script(play: Play) -> Iterator[None]:
    for algorithm in ("ppo", "a2c", "dqn"):
        yield from play.train(algorithm, 60 * MINUTES + 300)
    yield from play.willow(walkers=30)
    sizes = []
    for _ in range(MINUTES // 2):
        yield from play.wait(120)
        sizes.append(memory())
    show(("Minute", *(str(2 * i + 2) for i in range(len(sizes)))), [("MB", *sizes)])


def run() -> None:
    stage(__name__)


if __name__ == "__main__":
    perform(script)
