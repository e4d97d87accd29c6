"""A driver as one PyTorch module, which runs the very policies and rules that drive."""

from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from agents.agent import AgentDriver
from agents.networks.modules import load_weights, make_policy
from ensemble import rules
from ensemble.ensemble import Ensemble
from robot.actions import blend, nearness
from robot.driver import Driver, continuous_actions, everyone
from robot.model import Robot

Outputs = dict[str, tuple[Tensor, str]]  # by name, with their meanings


class DriverGraph(nn.Module):
    """A driver as a module. Calling it with no arguments finds out its `inputs` and `outputs`."""

    def __init__(self, driver: Driver, robot: Robot) -> None:
        super().__init__()
        self.driver, self.robot, self.actions = driver, robot, len(robot.actions)
        self.agents = [member for member in everyone(driver) if isinstance(member, AgentDriver)]
        self.policies = nn.ModuleList(
            make_policy(one.agent.card.network.resized(self.actions), one.parts.network) for one in self.agents
        )
        for policy, one in zip(self.policies, self.agents, strict=True):
            load_weights(policy, one.agent.weights)
        self.inputs: dict[str, dict[str, Any]] = {}
        self.examples: list[Tensor] = []
        self.outputs: dict[str, dict[str, Any]] = {}

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        def read(stem: str, width: int, meaning: str, kind: str = "float32", **details: Any) -> Tensor:
            about = {"shape": ["batch", width], "type": kind, "meaning": meaning, **details}
            if about not in self.inputs.values():
                self.inputs[f"{stem}_{len(self.inputs)}" if stem in self.inputs else stem] = about
                self.examples.append(torch.full((2, width), 0.5).to(getattr(torch, kind)))
            return (given or self.examples)[list(self.inputs.values()).index(about)]

        more: Outputs = {}
        probabilities = self._decide(self.driver, read, more)
        outputs = {"probabilities": (probabilities, "Drive the most probable of the robot's actions.")} | more
        if not given:
            self.outputs = {
                name: {"shape": ["batch", values.shape[1]], "meaning": meaning}
                for name, (values, meaning) in outputs.items()
            }
        return tuple(values for values, _ in outputs.values())

    def _decide(self, driver: Driver, read: Any, more: Outputs) -> Tensor:
        if isinstance(driver, AgentDriver):
            return self._agent(driver, read, more)
        if isinstance(driver, Ensemble):
            return self._ensemble(driver, read, more)
        meaning = f"The probabilities of '{driver.name}', which is a program and not a network."
        ballot: Tensor = read("ballot", self.actions, meaning, driver=driver.name)
        return ballot

    def _agent(self, driver: AgentDriver, read: Any, more: Outputs) -> Tensor:
        card, meaning = driver.agent.card, "The encoder's output; docs/agents.md gives the layout."
        robot = self.robot if driver.any_robot else card.robot
        details = {"encoder": msgspec.to_builtins(card.observation), "layout": card.observation.layout(robot)}
        if card.plugin and card.plugin.observation:
            meaning, details = (
                "What your own function returns.",
                {"function": msgspec.to_builtins(card.plugin.observation)},
            )
        policy = self.policies[number := self.agents.index(driver)]
        seen = read("observation", card.network.resized(self.actions).inputs, meaning, **details)
        if card.network.memory:
            meaning = f"Zeros at an episode's start, and then the last call's next_memory_{number}."
            memory = read(f"memory_{number}", card.network.memory, meaning)
            logits, _, memory = policy(seen[None], memory, torch.ones_like(seen[None, :, 0]))
            more[f"next_memory_{number}"] = memory, f"What '{driver.name}' remembers for the next call."
        else:
            logits, _ = policy(seen)
        meaning = "`allowed`, less what would make the robot dither or stay stuck: the encoder's `allowed`."
        sensible = read("sensible", self.actions, meaning, "bool", tracks_movers=card.observation.movers)
        probabilities = torch.where(sensible, logits / driver.agent.temperature, -1e30).softmax(dim=1)
        if not card.network.continuous:
            return probabilities
        table, limits = torch.tensor(self.robot.actions), torch.tensor(continuous_actions(self.robot).limits.tolist())
        velocities = blend(probabilities, table)
        if driver is self.driver:
            more["velocities"] = velocities, "The exact m/s and rad/s, which no guard has checked."
        return torch.where(sensible, nearness(velocities, table, limits), -1e30).softmax(dim=1)

    def _ensemble(self, ensemble: Ensemble, read: Any, more: Outputs) -> Tensor:
        name, rule = ensemble.name, ensemble.rule
        allowed = read(
            "allowed", self.actions, "The guard's verdict on each action. At least one must be true.", "bool"
        )
        ballots = rules.usable(torch.stack([self._decide(member, read, more) for member in ensemble.members]), allowed)
        merits, weights = torch.tensor(ensemble.merits.tolist()), torch.tensor(ensemble.weights.tolist())
        poll = rules.Poll(ballots, None, merits, weights, xp=torch)
        if rule in rules.DRAWING or rule not in rules.STOCK_RULES:
            poll = poll._replace(uniforms=read("uniform", 1, f"A random number from 0 up to 1, for {name}.")[:, 0])
        if rule in rules.GATED:
            meaning = f"The members' weights, from the gate of {name}, which keeps a memory."
            poll = poll._replace(weights=read("weights", len(ensemble.members), meaning).T)
        if rule == "arbiter":
            meaning = f"The price of each action, from the critic of {name}, which keeps a memory."
            poll = poll._replace(prices=read("prices", self.actions, meaning))
        return torch.as_tensor(rules.RULES[rule](poll)).float()
