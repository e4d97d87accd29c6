"""Runs the real window through a script, and records the time between its frames."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import pygame

from agents.training.plan import make_plan
from benchmarks.common import ROOT, WILLOW, data, virtual_screen
from desktop import app as app_module
from desktop.app import App
from desktop.launch import launch
from desktop.request import Request


class Play:
    """A script is a generator that is resumed once a frame."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.stamps: list[float] = []

    def wait(self, seconds: float) -> Iterator[None]:
        self.stamps, end = [], time.perf_counter() + seconds
        while time.perf_counter() < end:
            self.stamps.append(time.perf_counter())
            yield

    def until(self, condition: Callable[[], object]) -> Iterator[None]:
        while not condition():
            yield

    def press(self, name: str) -> Iterator[None]:
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(name), mod=0))
            yield

    def willow(self, walkers: int = 0) -> Iterator[None]:
        self.app.scene.change(map=data(WILLOW), walkers=walkers)
        yield from self.until(lambda: not any(job.label for job in self.app.shell.jobs.running))

    def train(self, algorithm: str, seconds: float) -> Iterator[None]:
        self.app.train.start(make_plan(algorithm, seconds=seconds), algorithm)
        self.app.watch.come_forward()
        yield from self.until(lambda: self.app.shell.library.runs[algorithm].snapshot.state == "training")


def perform(script: Callable[[Play], Iterator[None]]) -> None:
    class Scripted(App):
        steps: Iterator[None] | None = None

        def frame(self, *arguments: Any) -> None:
            super().frame(*arguments)
            self.steps = self.steps or script(Play(self))
            self.closing = next(self.steps, "done") == "done"
            assert not self.shell.faults

    app_module.App = Scripted
    launch(Request())


def stage(module: str) -> None:
    """Run a module that calls `perform`, in a process of its own on a virtual screen."""
    data(WILLOW)
    with virtual_screen() as (environment, _):
        subprocess.run([sys.executable, "-m", module], check=True, env=environment, cwd=ROOT)
