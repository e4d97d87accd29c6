"""The work of a run: updates, validation and checkpoints, all in the calling thread."""

import math
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from agents import storage
from agents.agent import Agent, AgentDriver, Card, load_agent
from agents.learner import make_learner
from agents.monitor import MonitoredTask
from agents.settings import Plan
from agents.validation import Validator
from simulator.course import Course
from simulator.episodes import drive
from simulator.errors import UserError
from simulator.kernels.lanes import aligned_copy
from simulator.robot import load_robot
from simulator.simulation import Simulation

CURVE_POINTS = 200
LARGEST_SANE_NORM = 3e4


class DivergedError(Exception):
    """The weights or the loss have stopped being usable numbers."""


class Trainer:
    """Carries on from the checkpoint in `folder`, if there is one.

    Attributes:
        spins: whether the robot only spun in the latest validation.
    """

    def __init__(self, plan: Plan, folder: Path, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)  # the moments of dead units decay into them, which is many times slower
        # Freeing one large block makes glibc keep smaller ones, instead of faulting them in at every update.
        np.empty(30 * 2**20, np.uint8)
        self.plan, self.folder, self.robot = plan, folder, load_robot(plan.robot)
        tensors, self.progress = storage.load_checkpoint(folder)
        self._layouts = plan.layouts()
        seed = plan.seed + (self.progress.sittings << 41)
        self.learner = make_learner(plan.algorithm, plan.learner, self._make_task, seed % 2**50)
        self.card = Card(
            algorithm=plan.algorithm,
            task=plan.rules.task,
            robot=self.robot,
            observation=plan.observation,
            network=self.learner.network.architecture,
        )
        if tensors:
            self._restore(tensors)
        elif plan.start_from:
            self._inherit(load_agent(plan.start_from))
        self.progress.sittings += 1
        self.validator = Validator(plan, self._layouts)
        self.spins, self._temperature = False, 1.0
        self._metrics: list[dict[str, float]] = []
        self._steps_before = self.progress.steps
        self._validated_at = self.progress.steps if tensors else -1
        self._validations = plan.validations or int(np.clip(plan.steps / 1e6 + plan.seconds / 6, 8, 100))
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile and load every kernel on a throwaway learner, so that the run's clock counts only training."""
        settings = self.plan.learner
        tiny = {
            "robots": 2,
            "rollout": 4,
            "lookahead": 1,
            "replay": 100,
            "directions": 1,
            "episodes": 1,
            "episode_steps": 8,
        }
        settings = msgspec.structs.replace(
            settings, **{name: value for name, value in tiny.items() if hasattr(settings, name)}
        )
        rules = msgspec.structs.replace(self.plan.rules, max_steps=8)
        course = Course(self._layouts[:1], rules)
        make_learner(
            self.plan.algorithm,
            settings,
            lambda count, restarts: MonitoredTask(
                Simulation(course, self.robot, count, restarts), self.plan.observation
            ),
            0,
        ).update(0.0)
        drive(AgentDriver(self.latest(), "warm-up"), course, self.robot, np.arange(2), 0)

    def _make_task(self, count: int, restarts: bool) -> MonitoredTask:
        plan = self.plan
        rules = msgspec.structs.replace(plan.rules, max_steps=min(plan.rules.max_steps, plan.learner.episode_steps))
        simulation = Simulation(Course(self._layouts, rules), self.robot, count, restarts)
        if restarts and rules.guard:  # members of a population must all meet the same conditions
            simulation.set_guard(np.arange(count) >= count * plan.unguarded_share)
        self.task = MonitoredTask(simulation, plan.observation)
        return self.task

    def _restore(self, tensors: dict[str, np.ndarray]) -> None:
        state = self.learner.state
        if {name: tuple(value.shape) for name, value in state.items()} != {
            name: value.shape for name, value in tensors.items()
        }:
            raise UserError(
                f"{self.folder / storage.CHECKPOINT} does not fit {storage.PLAN}. Undo any edit to the plan."
            )
        for name, value in tensors.items():
            state[name].copy_(torch.from_numpy(value))

    def _inherit(self, agent: Agent) -> None:
        if (agent.card.network, agent.card.observation) != (self.card.network, self.card.observation):
            raise UserError(
                f"'{self.plan.start_from}' has another network or observation than this run. "
                f"Train it with {agent.card.algorithm}, and leave those settings alone."
            )
        self.learner.network.array[:] = agent.parameters

    @property
    def share(self) -> float:
        return self.progress.share_of(self.plan)

    def latest(self) -> Agent:
        """A copy of the network as it is now."""
        record = {"steps": self.progress.steps, "seconds": round(self.progress.seconds, 2), "seed": self.plan.seed}
        return Agent(self.card, aligned_copy([self.learner.network.array]), self._temperature, record)

    def update(self) -> None:
        """One update, and then whatever has fallen due. The run's clock counts all of it."""
        began, before = time.perf_counter(), self.share
        if self._validated_at < 0 and self.plan.start_from:
            self.validate()  # so that the result is never worse than the agent that it began as
        metrics = self.learner.update(before)
        weights = self.learner.network.flat
        if not (math.sqrt(weights @ weights) < LARGEST_SANE_NORM and all(map(math.isfinite, metrics.values()))):
            raise DivergedError
        self._metrics.append(metrics)
        self.progress.steps = self._steps_before + self.task.steps
        updated = time.perf_counter()
        self.progress.seconds += updated - began
        if int(self.share * self._validations) > int(before * self._validations):
            self.validate()
            self.progress.seconds += time.perf_counter() - updated
            if self.share == 1:
                self.validate()
        elif int(self.share * CURVE_POINTS) > int(before * CURVE_POINTS) or not self.progress.curves:
            self._add_point({})

    def validate(self) -> None:
        """Judge the network as it is now, and save it if it is the best yet."""
        if self._validated_at == self.progress.steps:
            return
        self._validated_at = self.progress.steps
        agent, verdict = self.validator.judge(self.latest())
        self.spins, self._temperature = verdict.spins, agent.temperature
        results = {"validation_success": verdict.success, "validation_collision": verdict.collision}
        self._add_point(results | {"validation_merit": verdict.merit})
        if verdict.merit >= self.progress.best_merit:
            self.progress.best_merit = verdict.merit
            replace(agent, record=agent.record | results).save(self.folder)
            self.checkpoint()

    def _add_point(self, results: dict[str, float]) -> None:
        measured = [metrics for metrics in self._metrics if metrics]
        means = {
            name: float(np.mean([metrics[name] for metrics in measured])) for name in ("loss", "entropy") if measured
        }
        clock = {"steps": self.progress.steps, "seconds": self.progress.seconds}
        self.progress.curves.append(clock | self.task.rates() | means | results)
        self._metrics = []

    def checkpoint(self) -> None:
        tensors = {name: value.numpy() for name, value in self.learner.state.items()}
        if not all(np.isfinite(value).all() for value in tensors.values()):
            raise DivergedError
        storage.save_checkpoint(self.folder, tensors, self.progress)
