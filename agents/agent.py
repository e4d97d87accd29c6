"""A trained agent: what is saved, and the driver that it makes."""

import hashlib
import uuid
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from agents.networks.architecture import Architecture
from agents.networks.inference import make_inference
from agents.networks.migration import flat_weights, migrate_weights
from agents.networks.tensors import encode_tensors, load_tensors
from assets import ASSETS
from core.errors import UserError, blame, suggest
from core.files import user_folder, write_atomically
from core.names import refuse_ambiguous, split_bundled
from core.plugins import STOCK, Needs, Parts, find_parts, name_of
from core.settings import Settings, read_settings, to_toml
from robot.actions import blend
from robot.driver import Driver, continuous_actions, softmax, votes_near
from robot.model import Robot
from robot.perception.observations import make_encoder
from robot.perception.observations.encoder import Observation
from robot.readings import Readings

CARD, WEIGHTS = "agent.toml", "weights.safetensors"


class Card(Settings, frozen=True, kw_only=True):
    """The part of an agent that training does not change."""

    version: Literal[1, 2] = 2
    algorithm: str
    task: Literal["goal", "explore"] = "goal"
    robot: Robot
    observation: Observation
    network: Architecture
    plugin: Needs | None = None  # the parts of the user's own that it needs to drive

    def misfit(self, robot: Robot) -> str | None:
        """Why the agent cannot soundly drive a robot, if it cannot. One that scores prospects drives any."""
        return None if self.network.per_action else _misfit(self.robot, robot)


@dataclass(frozen=True, eq=False)
class Agent:
    """Immutable, so threads may share it.

    Attributes:
        weights: the policy's `state_dict`, as NumPy arrays.
        temperature: divides the logits to make probabilities.
        record: how it was trained and how it did in validation.
        identity: that of its run. It stays the same however the run is renamed, moved or trained on.
        born: when that run began, in seconds since 1970; 0 if it is not known.
        folder: where it was loaded from, or is being trained.
        parts: the user's own functions, if it was trained with them in this process.
    """

    card: Card
    weights: dict[str, np.ndarray]
    temperature: float = 1.0
    record: dict[str, Any] = field(default_factory=dict)
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)
    born: float = 0.0
    folder: Path | None = None
    parts: Parts = STOCK

    @cached_property
    def digest(self) -> str:
        """The same for the same weights."""
        return hashlib.sha256(b"".join(self.weights[name].tobytes() for name in sorted(self.weights))).hexdigest()

    @property
    def is_bundled(self) -> bool:
        return bool(self.folder and self.folder.parent == ASSETS / "agents")

    def files(self) -> dict[str, bytes | str]:
        """Everything that changes during a run is in the weights' file, so a kill cannot leave a mixture."""
        notes = {"temperature": self.temperature, "record": self.record, "identity": self.identity, "born": self.born}
        return {WEIGHTS: encode_tensors(self.weights, notes), CARD: to_toml(self.card)}

    def save(self, folder: Path) -> None:
        for name, content in self.files().items():
            write_atomically(folder / name, content)


def runs_folder() -> Path:
    """Where the window keeps the user's runs."""
    return user_folder() / "runs"


def agents_in(folder: Path) -> dict[str, Path]:
    return {card.parent.name: card.parent for card in sorted(folder.glob(f"*/{CARD}"))}


def bundled_agents() -> dict[str, Path]:
    return agents_in(ASSETS / "agents")


def load_agent(source: str | Path) -> Agent:
    """A bundled agent by name, one of the window's runs by name, or an agent's folder."""
    folder = Path(source).expanduser()
    if isinstance(source, str):
        insists, name = split_bundled(source)
        bundled, own = bundled_agents().get(name.lower()), agents_in(runs_folder()).get(name)
        rivals = [] if insists else [place for place in (folder, own) if place and (place / CARD).exists()]
        refuse_ambiguous(name, bool(bundled), rivals)
        folder = bundled or (rivals[0] if rivals else folder)
    if folder.name in (CARD, WEIGHTS):
        folder = folder.parent
    if not folder.is_dir():
        raise UserError(f"no agent or folder named '{source}'. {suggest(str(source), bundled_agents())}")
    if not (folder / CARD).exists():
        raise UserError(f"{folder}: there is no {CARD} here. Name a folder that `train` wrote.")
    with blame(folder / CARD):
        card = read_settings(folder / CARD, Card, newest=2)
        inputs = card.network.inputs if card.plugin and card.plugin.observation else card.observation.size(card.robot)
        if (card.network.inputs, card.network.actions) != (inputs, len(card.robot.actions)):
            raise UserError("the network does not fit the observation and the actions. Restore the file.")
    return read_weights(folder, card)


def read_weights(folder: Path, card: Card) -> Agent:
    weights, notes = load_tensors(folder / WEIGHTS)
    identity = notes.get("identity")
    if notes["version"] == 1:
        # Weights that were saved without an identity are their own, until a resumed run writes it down.
        identity = identity or hashlib.sha256(flat_weights(weights).tobytes()).hexdigest()[:32]
        with blame(folder / WEIGHTS):
            weights = migrate_weights(weights, card.network)
    place = folder if folder.parent == ASSETS / "agents" else folder.resolve()
    return Agent(card, weights, notes["temperature"], notes["record"], str(identity), notes.get("born", 0.0), place)


def _misfit(trained: Robot, given: Robot) -> str | None:
    """Why an agent trained on one robot cannot soundly drive another, if it cannot.

    Sectors are pooled by angle and ranges are capped, so any lidar that sees at least as much will do.
    """
    if given.actions != trained.actions:
        return "their actions differ"
    if given.control_rate != trained.control_rate:
        return f"it decides {trained.control_rate:g} times a second, not {given.control_rate:g}"
    if (given.drive, given.footprint, given.lidar.pose) != (trained.drive, trained.footprint, trained.lidar.pose):
        return "their drives, footprints or lidar mounts differ"
    if given.radius > 1.25 * trained.radius:
        return f"it knows the gaps that a radius of {trained.radius:g} m fits, not {given.radius:g} m"
    if given.lidar.field_of_view < trained.lidar.field_of_view:
        return f"it needs a lidar that covers {trained.lidar.field_of_view:g}°, not {given.lidar.field_of_view:g}°"
    if given.lidar.max_range < min(trained.lidar.max_range, 8.0):  # farther returns barely change the observation
        return f"it needs a lidar that reaches {min(trained.lidar.max_range, 8.0):g} m, not {given.lidar.max_range:g} m"
    return None


class AgentDriver(Driver):
    """Drives with an agent's encoder and policy. `parts` are the user's own, unless a loaded plug-in has them.

    Attributes:
        logits, values: (N, actions) and (N,), the policy's latest.
    """

    def __init__(self, agent: Agent, name: str, parts: Parts = STOCK) -> None:
        self.agent, self.name, self.task = agent, name, agent.card.task
        self.parts = find_parts(agent.card.plugin, parts if any(parts) else agent.parts, f"'{name}'")
        self._loaded: Agent | None = None

    @property
    def robot(self) -> Robot | None:
        return None if self.any_robot and self.agent.is_bundled else self.agent.card.robot

    @property
    def any_robot(self) -> bool:
        return self.agent.card.network.per_action

    @property
    def signature(self) -> Hashable:
        return self.agent.digest

    def adopt(self, agent: Agent) -> None:
        """Take later weights of the same run, keeping the episode's memory."""
        self.agent = agent

    def check_robot(self, robot: Robot) -> None:
        card = self.agent.card
        if reason := card.misfit(robot):
            raise UserError(
                f"'{self.name}' was trained on {card.robot.name} and cannot drive {robot.name}: {reason}. "
                "Train an agent on this robot."
            )

    def start(self, robot: Robot, count: int) -> None:
        self.check_robot(robot)
        card = self.agent.card
        network = card.network.resized(len(robot.actions))
        self.encoder = make_encoder(card.observation, robot, count, card.robot, self.parts.observation)
        if (size := self.encoder.observations.shape[1]) != network.inputs:
            raise UserError(
                f"'{self.name}' was trained on {card.network.inputs} numbers for each robot, but the observation "
                f"'{name_of(self.parts.observation)}' gives {size}."
            )
        self._policy = make_inference(network, self.parts.network, count)
        self._load()

    def _load(self) -> None:
        with blame(self.name):
            self._policy.load(self.agent.weights)
        self._loaded = self.agent

    def decide(self, readings: Readings) -> np.ndarray:
        if self._loaded is not self.agent:
            self._load()
        probabilities = np.empty(readings.allowed.shape, np.float32)
        if self.agent.card.network.memory:
            self._policy.memory[readings.fresh] = 0
        self.logits, self.values = self._policy(self.encoder.encode(readings), readings.active)
        softmax(self.logits, self.encoder.allowed, self.agent.temperature, probabilities)
        if not self.agent.card.network.continuous:
            return probabilities
        actions = continuous_actions(readings.robot)
        self.exact_velocities = actions.limited(blend(probabilities, actions.table))
        return votes_near(self.exact_velocities, actions, self.encoder.allowed)
