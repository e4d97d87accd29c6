"""A training job that can be paused, stopped, saved and resumed while other threads watch it."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from agents.agent import CARD, Agent, load_agent
from agents.training import storage
from agents.training.monitor import ShownEpisode
from agents.training.plan import Plan
from agents.training.provenance import with_maps_found
from core.errors import UserError
from core.files import claim, holds_anything
from core.plugins import STOCK, Parts

if TYPE_CHECKING:
    from agents.training.trainer import Trainer

State = Literal["starting", "training", "paused", "stopped", "finished", "diverged", "failed"]
PUBLISH_EVERY = 0.1  # s
CHECKPOINT_EVERY = 2.0  # s
SPINS = "The robot only spins or stands near its start. Train longer, or lower the learning rate."
DIVERGED = "Training diverged: the weights blew up. The last good weights are kept. Lower the learning rate."


@dataclass(frozen=True)
class Snapshot:
    """A run at one moment. Nothing in it changes afterwards."""

    state: State
    share: float = 0.0  # of the budget, from 0 to 1
    steps: int = 0
    seconds: float = 0.0
    curves: tuple[Mapping[str, float], ...] = ()
    agent: Agent | None = None  # the latest weights while it trains; the best ones afterwards
    episodes: tuple[ShownEpisode, ...] = ()
    warning: str = ""
    notices: tuple[str, ...] = ()  # what is worth knowing, though nothing is wrong

    @property
    def busy(self) -> bool:
        return self.state in ("starting", "training", "paused")

    @property
    def steps_per_second(self) -> float:
        return self.steps / self.seconds if self.seconds else 0.0

    @property
    def seconds_left(self) -> float:
        return self.seconds * (1 - self.share) / self.share if self.share else 0.0

    def latest(self, metric: str) -> float | None:
        return next((point[metric] for point in reversed(self.curves) if metric in point), None)


class Run:
    """`train` does the work. Any other thread may read `snapshot` and call `pause`, `save` or `stop`."""

    def __init__(self, plan: Plan, folder: Path, resuming: bool = False, parts: Parts = STOCK) -> None:
        """A new run. Its folder must not hold anything yet."""
        self.parts = parts
        self.plan, self.folder, self._resuming = plan, Path(folder), resuming
        self.snapshot = Snapshot("starting")
        self._unpaused, self._stopping, self._saving = threading.Event(), threading.Event(), threading.Event()
        self._unpaused.set()
        self._notices: tuple[str, ...] = ()
        self.turn: AbstractContextManager[object] = nullcontext()  # held during each update
        self._refuse_used_folder()

    @classmethod
    def reopen(cls, folder: Path, seconds: float | None = None, steps: int | None = None) -> Run:
        """The run in `folder`, ready to carry on. A new budget counts from the run's very start."""
        folder = Path(folder)
        plan = with_maps_found(folder, storage.load_plan(folder))
        if seconds or steps:
            plan = msgspec.structs.replace(plan, seconds=0.0 if steps else seconds, steps=steps or 0)
        run = cls(plan, folder, resuming=True)
        run.replan(plan)
        return run

    def replan(self, plan: Plan) -> None:
        """Give a reopened run another budget, or its maps at other places."""
        self.plan, agent = plan, None
        _, progress = storage.load_checkpoint(self.folder)
        with suppress(UserError):  # training mends or names whatever is wrong with the best agent
            agent = load_agent(self.folder) if (self.folder / CARD).exists() else None
        self._publish("finished" if progress.share_of(plan) == 1 and agent else "stopped", progress, agent=agent)

    def pause(self, paused: bool = True) -> None:
        (self._unpaused.clear if paused else self._unpaused.set)()

    def save(self) -> None:
        """Validate and checkpoint after the current update."""
        self._saving.set()

    def stop(self) -> None:
        self._stopping.set()

    def train(
        self, threads: int = 1, watch: Callable[[Snapshot], None] = lambda snapshot: None, device: str = "cpu"
    ) -> Snapshot:
        """Train until the budget is spent or `stop` is called. `watch` gets each new snapshot."""
        self.snapshot = replace(self.snapshot, state="starting", warning="")
        try:
            self._train(threads, watch, device)
        except BaseException as error:
            self.snapshot = replace(self.snapshot, state="failed", warning=str(error))
            raise
        finally:
            self._stopping.clear()
            self._unpaused.set()
        watch(self.snapshot)
        return self.snapshot

    def _train(self, threads: int, watch: Callable[[Snapshot], None], device: str) -> None:
        from agents.training.trainer import DivergedError, Trainer

        self.refuse_moved_folder()
        with claim(self.folder):
            self._refuse_used_folder()
            for partial in self.folder.glob(".*.partial"):  # left by a kill
                partial.unlink()
            trainer = Trainer(self.plan, self.folder, threads, self.parts, device)
            self._resuming, self._notices = True, tuple(trainer.notices)
            try:
                self._loop(trainer, watch)
                trainer.validate()
                trainer.checkpoint()
                state: State = "finished" if trainer.share == 1 else "stopped"
                episodes, warning = trainer.task.shown(), SPINS * trainer.spins
            except DivergedError:
                state, episodes, warning = "diverged", (), DIVERGED
            warning = f"{warning} {trainer.outbox.close()}".strip()
            self._publish(state, trainer.progress, agent=trainer.best, episodes=episodes, warning=warning)

    def refuse_moved_folder(self) -> None:
        if not self._resuming:
            return
        known, there = self.snapshot.agent, storage.load_checkpoint(self.folder)[1].identity
        if not (self.folder / storage.PLAN).exists() or (known and there and there != known.identity):
            raise UserError(
                f"the run is no longer in {self.folder}: it has been moved, renamed or deleted. "
                "Put it back, or open it where it is now."
            )

    def _loop(self, trainer: Trainer, watch: Callable[[Snapshot], None]) -> None:
        published, saved = 0.0, time.perf_counter()
        while trainer.share < 1 and not self._stopping.is_set():
            if training := self._unpaused.wait(0 if self.snapshot.state != "paused" else PUBLISH_EVERY):
                with self.turn:
                    trainer.update()
            state: State = "training" if training else "paused"
            now = time.perf_counter()
            if asked := self._saving.is_set():
                self._saving.clear()
                trainer.validate()
            if asked or (now > saved + CHECKPOINT_EVERY if training else self.snapshot.state != state):
                trainer.checkpoint()
                saved = now
            if self.snapshot.state != state or asked or (training and now > published + PUBLISH_EVERY):
                warning = SPINS * (trainer.spins and trainer.share > 0.3)
                if failure := trainer.outbox.failure:
                    warning = f"{failure} Training goes on, and it is tried again."
                self._publish(
                    state, trainer.progress, agent=trainer.latest(), episodes=trainer.task.shown(), warning=warning
                )
                watch(self.snapshot)
                published = now

    def _publish(self, state: State, progress: storage.Progress, **more: Any) -> None:
        more["notices"] = self._notices
        share = progress.share_of(self.plan)
        self.snapshot = Snapshot(state, share, progress.steps, progress.seconds, tuple(progress.curves), **more)

    def _refuse_used_folder(self) -> None:
        if not self._resuming and holds_anything(self.folder):
            cure = "Pass --resume to carry on with it, or choose" if (self.folder / storage.PLAN).exists() else "Choose"
            raise UserError(f"{self.folder}: the folder is not empty. {cure} another folder.")
