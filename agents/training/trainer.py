"""The work of a run: updates, validation and checkpoints, all in the calling thread."""

import math
import time
import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch

from agents.agent import WEIGHTS, Agent, AgentDriver, Card, bundled_agents, load_agent, read_weights
from agents.algorithms import learner_class
from agents.algorithms.settings import GradientSettings
from agents.networks.migration import migrate_checkpoint
from agents.networks.modules import find_device, load_weights
from agents.networks.tensors import DamagedError
from agents.training import storage
from agents.training.fleet import Fleet, rows_of
from agents.training.history import history_files, is_due, load_history
from agents.training.monitor import MonitoredTask
from agents.training.plan import Plan
from agents.training.provenance import PROVENANCE, MapRecord, Provenance, load_provenance, record_maps
from agents.training.validation import Validator, Verdict
from core.errors import UserError, blame
from core.files import unused_path
from core.names import BUNDLED
from core.plugins import Needs, Parts, find_parts, part_names
from core.settings import to_toml
from core.task import Task
from robot.model import Robot, load_robot
from robot.random_robots import random_robot
from simulator.episodes import drive
from simulator.packing import PackedWorlds
from simulator.simulation import Simulation
from simulator.worlds.generators.suites import suite_layout
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import layouts_of, load_map_sets

CURVE_POINTS = 200
FLEET_MAPS, FLEET_RATE = 24, 8  # maps for each robot of a fleet, and the most decisions a second that it makes
LARGEST_SANE_NORM = 3e4


class DivergedError(Exception):
    """The weights or the loss have stopped being usable numbers."""


class Trainer:
    """Carries on from the checkpoint in `folder`, if there is one.

    Attributes:
        best: the agent with the most merit so far.
        history: the agent as it was at some early moments.
        notices: what the user should know about how this sitting began.
        spins: whether the robot only spun in the latest validation.
    """

    def __init__(self, plan: Plan, folder: Path, threads: int, parts: Parts, device: str = "cpu") -> None:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)  # the moments of dead units decay into them, which is many times slower
        # Freeing one large block makes glibc keep smaller ones, instead of faulting them in at every update.
        np.empty(30 * 2**20, np.uint8)
        self.plan, self.folder, self.robot = plan, folder, load_robot(plan.robot)
        self.parts = find_parts(plan.plugin, parts, "this run")
        # A user's own functions may not be safe to call from several threads.
        self._stepping_threads = 1 if any(self.parts) else threads
        tensors, self.progress = storage.load_checkpoint(folder)
        self.notices = [f"Its {role} is your own, {name}." for role, name in part_names(plan.plugin).items()]
        earlier = load_provenance(folder)
        self._layouts, maps = self._load_maps(earlier)
        seed = plan.seed + (self.progress.sittings << 41)
        self._make_learner = partial(learner_class(plan.algorithm), network=self.parts.network)
        if isinstance(plan.learner, GradientSettings):
            self._make_learner = partial(self._make_learner, device=device)
        elif find_device(device).type != "cpu":
            self.notices.append(f"{plan.algorithm} has no gradients to work out, so it runs on the processor.")
        self.learner = self._make_learner(plan.learner, self._make_task, seed % 2**50)
        self._driving_parts = self.parts._replace(reward=None)
        self.card = Card(
            algorithm=plan.algorithm,
            task=plan.rules.task,
            robot=self.robot,
            observation=plan.observation,
            network=self.learner.architecture.resized(len(self.robot.actions)),
            plugin=_for_driving(plan.plugin),
        )
        best, parent = self._stored_best(bool(tensors)), earlier.parent
        self._identity = best.identity if best else self.progress.identity or uuid.uuid4().hex
        self._born = best.born if best else time.time()
        if tensors:
            self._restore(tensors)
        elif best:
            load_weights(self.learner.policy, best.weights)
            if self.progress.steps:
                self.notices.append("Its checkpoint is missing or damaged, so it carries on from its best weights.")
        elif plan.start_from:
            is_bundled = plan.start_from in bundled_agents()
            self._inherit(agent := load_agent(BUNDLED * is_bundled + plan.start_from))
            parent = agent.identity
        self.progress.sittings, self.progress.identity = self.progress.sittings + 1, self._identity
        self.validator = Validator(plan, self._layouts)
        self.spins, self._best_merit = False, -1.0
        self._temperature = getattr(plan.learner, "temperature", 1.0) if plan.continuous else 1.0
        self._trained = [parameter.detach() for parameter in self.learner.parameters.values()]
        self._metrics: list[dict[str, float]] = []
        self._steps_before = self.progress.steps
        self._validated_at = self.progress.steps if best else -1
        self._validations = plan.validations or int(np.clip(plan.steps / 1e6 + plan.seconds / 6, 8, 100))
        self._warm_up()
        self.notices += filter(None, [self.task.simulation.packed.walkers_missing(self.task.simulation.state)])

        self.outbox = storage.Outbox(folder)
        about = to_toml(storage.plan_table(plan), Plan), to_toml(Provenance(parent=parent, maps=maps))
        self.outbox.put(dict(zip((storage.PLAN, PROVENANCE), about, strict=True)), retries=20)
        if self.outbox.failure:
            raise UserError(self.outbox.failure)
        self.history = load_history(folder, self.latest())
        if best:  # a stored merit may be from other maps, or from another release's simulator
            self._keep_if_best(*self.validator.judge(replace(best, parts=self._driving_parts)))
        else:
            self.best = self.latest()
            self.outbox.put(self.best.files())

    def _load_maps(self, earlier: Provenance) -> tuple[tuple[Layout, ...], tuple[MapRecord, ...]]:
        plan, map_sets = self.plan, {}
        for name, source in zip(plan.maps, plan.sources, strict=True):
            if Path(name).is_absolute() and not Path(name).exists() and (self.folder / storage.PLAN).exists():
                raise UserError(f"the run's map {name} is gone. Put it back, or resume with --map and its new place.")
            map_sets[name] = load_map_sets([source], self.robot.girth, plan.scale or None)
        records = record_maps(self.folder, map_sets)
        for record in records:
            if (old := earlier.of(record.source)) and old.fingerprint != record.fingerprint:
                self.notices.append(f"{record.source} has changed, so the best weights are judged again on it.")
        every = [map_set for found in map_sets.values() for map_set in found]
        self.notices += [remark for map_set in every for remark in map_set.remarks()]
        return layouts_of(every) or plan.layouts(), records

    def _stored_best(self, has_checkpoint: bool) -> Agent | None:
        try:
            return read_weights(self.folder, self.card) if (self.folder / WEIGHTS).exists() else None
        except DamagedError:
            if not has_checkpoint:
                raise
        kept = (self.folder / WEIGHTS).rename(unused_path(self.folder, WEIGHTS, ".damaged"))
        self.notices.append(f"Its best weights were damaged, and are set aside as {kept.name}.")
        return None

    def _warm_up(self) -> None:
        """Compile and load every kernel on a throwaway learner, so that the run's clock counts only training."""
        settings = self.plan.learner
        tiny = dict(robots=2, rollout=4, lookahead=1, replay=100, directions=1, episodes=1, episode_steps=8)  # noqa: C408
        settings = msgspec.structs.replace(settings, **{key: tiny[key] for key in tiny if hasattr(settings, key)})
        packed = PackedWorlds(self._layouts[:1], self.plan.rules.capped(8))

        def make_task(count: int, restarts: bool) -> MonitoredTask:
            return self._monitored(Simulation(packed, self.robot, count, restarts))

        self._make_learner(settings, make_task, self.plan.seed).update(0.0)
        drive(AgentDriver(self.latest(), "warm-up"), packed, self.robot, np.arange(2), 0)

    def _monitored(self, simulation: Simulation) -> MonitoredTask:
        return MonitoredTask(simulation, self.plan.observation, self.parts, self.plan.continuous)

    def _make_task(self, count: int, restarts: bool) -> Task:
        plan = self.plan
        rules = plan.rules.capped(plan.learner.episode_steps)
        if self.parts.reward:  # it is told the progress
            rules = msgspec.structs.replace(rules, reward="progress")
        turns = [max(plan.fleet // 2, 1)] + [1] * plan.fleet if plan.fleet else [1] * self._stepping_threads
        rows = rows_of(turns, count)
        own, self._tasks = PackedWorlds(self._layouts, rules), []
        for number, share in enumerate(map(len, rows)):
            robot, packed = self.robot, own
            if plan.fleet and number:
                robot = random_robot("training", 64 * plan.seed + number, FLEET_RATE)
                packed = PackedWorlds(self._fleet_layouts(robot, number), rules)
            simulation = Simulation(packed, robot, share, restarts)
            if restarts and rules.guard:  # members of a population must all meet the same conditions
                simulation.set_guard(np.arange(share) >= share * plan.unguarded_share)
            self._tasks.append(self._monitored(simulation))
        self.task = self._tasks[0]
        if plan.fleet and not self.task.per_action:
            raise UserError("a fleet needs the observation 'prospects'. Use the preset 'any', or leave the fleet out.")
        return Fleet(self._tasks, rows, self._stepping_threads) if len(turns) > 1 else self.task

    def _fleet_layouts(self, robot: Robot, number: int) -> tuple[Layout, ...]:
        """Generated maps of the robot's own size, a third of them with walkers."""
        suites, numbers = ("mixed", "mixed", "crowds"), range(number * FLEET_MAPS, (number + 1) * FLEET_MAPS)
        return tuple(suite_layout(suites[i % 3], "training", i, robot.girth) for i in numbers)

    def _restore(self, tensors: dict[str, np.ndarray]) -> None:
        with blame(f"{self.folder / storage.CHECKPOINT} does not fit {storage.PLAN}"):
            is_flat = "parameters" in tensors
            self.learner.restore(migrate_checkpoint(tensors, self.learner.architecture) if is_flat else tensors)

    def _inherit(self, agent: Agent) -> None:
        kinds = [
            (
                msgspec.structs.replace(card.network.resized(1), continuous=False),
                card.observation,
                part_names(card.plugin),
            )
            for card in (agent.card, self.card)
        ]
        if kinds[0] != kinds[1]:
            raise UserError(
                f"'{self.plan.start_from}' has another network or observation than this run. "
                f"Train it with {agent.card.algorithm}, and leave those settings alone."
            )
        with blame(self.plan.start_from):
            load_weights(self.learner.policy, agent.weights)

    @property
    def share(self) -> float:
        return self.progress.share_of(self.plan)

    def latest(self) -> Agent:
        """A copy of the network as it is now."""
        record = {"steps": self.progress.steps, "seconds": round(self.progress.seconds, 2), "seed": self.plan.seed}
        weights = {name: values.copy() for name, values in self.learner.weights.items()}
        about = (self._temperature, record, self._identity, self._born, self.folder, self._driving_parts)
        return Agent(self.card, weights, *about)

    def update(self) -> None:
        """One update, and then whatever has fallen due. The run's clock counts all of it."""
        began, before = time.perf_counter(), self.share
        if self._validated_at < 0 and (self.plan.start_from or self._steps_before):
            self.validate()  # so that the result is never worse than the agent that it began as
        if is_due(self.history, before):
            self.history += (self.latest(),)
            self.outbox.put(history_files(self.history))
        metrics = self.learner.update(before)
        squares = sum(float(np.vdot(values, values)) for values in (part.cpu().numpy() for part in self._trained))
        if not (math.sqrt(squares) < LARGEST_SANE_NORM and all(map(math.isfinite, metrics.values()))):
            raise DivergedError
        self._metrics.append(metrics)
        self.progress.steps = self._steps_before + sum(task.steps for task in self._tasks)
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
        self._add_point(verdict.results | {"validation_merit": verdict.merit})
        if self._keep_if_best(agent, verdict):
            self.checkpoint()

    def _keep_if_best(self, agent: Agent, verdict: Verdict) -> bool:
        if is_best := verdict.merit >= self._best_merit:
            self.best, self._best_merit = replace(agent, record=agent.record | verdict.results), verdict.merit
            self.outbox.put(self.best.files())
        return is_best

    def _add_point(self, results: dict[str, float]) -> None:
        measured = [metrics for metrics in self._metrics if metrics]
        means = {name: float(np.mean([metrics[name] for metrics in measured])) for name in next(iter(measured), ())}
        clock = {"steps": self.progress.steps, "seconds": self.progress.seconds}
        self.progress.curves.append(clock | self.task.rates() | means | results)
        self._metrics = []

    def checkpoint(self) -> None:
        tensors = self.learner.state()
        if not all(np.isfinite(value).all() for value in tensors.values()):
            raise DivergedError
        self.outbox.put(storage.checkpoint_files(tensors, self.progress))


def _for_driving(needs: Needs | None) -> Needs | None:
    """A reward is needed only to train."""
    return msgspec.structs.replace(needs, reward=None) if needs and (needs.network or needs.observation) else None
