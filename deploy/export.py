"""Writes an agent or an ensemble as one ONNX graph, with a description of its inputs."""

import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from agents.agent import AgentDriver
from core.errors import UserError, import_extra
from core.files import write_atomically
from ensemble import rules
from ensemble.ensemble import Ensemble
from robot.driver import Driver

MODEL, DESCRIPTION = "model.onnx", "model.json"
_FLOAT, _BOOL = 1, 9  # ONNX's element types


class _Graph:
    """Builds nodes. A string is a tensor's name, and anything else becomes a constant."""

    def __init__(self, actions: int) -> None:
        self.onnx, self.actions = import_extra("onnx", "export"), actions
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: dict[str, dict[str, Any]] = {}

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                array = np.asarray(operand)
                self.constants.append(
                    self.onnx.numpy_helper.from_array(
                        array.astype(np.float32 if array.dtype.kind == "f" else np.int64), f"c{len(self.constants)}"
                    )
                )
            names.append(operand if isinstance(operand, str) else self.constants[-1].name)
        self.nodes.append(self.onnx.helper.make_node(operator, names, [f"t{len(self.nodes)}"], **attributes))
        return f"t{len(self.nodes) - 1}"

    def input(self, stem: str, width: int, meaning: str, kind: str = "float32", **details: Any) -> str:
        """The input that has this meaning, which is added if it is new."""
        about = {"shape": ["batch", width], "type": kind, "meaning": meaning, **details}
        name = next((name for name, known in self.inputs.items() if known == about), None)
        name = name or (f"{stem}_{len(self.inputs)}" if stem in self.inputs else stem)
        self.inputs[name] = about
        return name

    def allowed(self) -> str:
        return self.input(
            "allowed", self.actions, "The guard's verdict on each action. At least one must be true.", "bool"
        )

    def total(self, tensor: str, axis: int, keep: bool = False) -> str:
        return self("ReduceSum", tensor, [axis], keepdims=int(keep))

    def shares(self, tensor: str, axis: int = 1) -> str:
        return self("Div", tensor, self.total(tensor, axis, keep=True))

    def number(self, flags: str) -> str:
        return self("Cast", flags, to=_FLOAT)


def _agent(graph: _Graph, driver: AgentDriver) -> str:
    card, network = driver.agent.card, driver.agent.card.network
    settings = msgspec.to_builtins(card.observation)
    x = graph.input(
        "observation",
        network.inputs,
        "The encoder's output; docs/agents.md gives the layout.",
        encoder=settings,
        layout=card.observation.layout(card.robot),
    )
    *hidden, head = network.layers(driver.agent.parameters)[: len(network.hidden) + 1]
    for layer in hidden:
        x = graph(network.activation.title(), graph("Gemm", x, layer[:-1], layer[-1]))
    preferences = graph(
        "Div", graph("Gemm", x, head[:-1, : graph.actions], head[-1, : graph.actions]), float(driver.agent.temperature)
    )
    meaning = "`allowed`, less a turn on the spot that would undo the last one: the encoder's `allowed`."
    sensible = graph.input("sensible", graph.actions, meaning, "bool", tracks_movers=card.observation.movers)
    return graph("Softmax", graph("Where", sensible, preferences, -1e30), axis=1)


def _ensemble(graph: _Graph, ensemble: Ensemble) -> str:
    """The rule of `ensemble.rules`, over (members, batch, actions) ballots."""
    count, rule, allowed = len(ensemble.members), ensemble.rule, graph.number(graph.allowed())
    ballots = graph("Concat", *(graph("Unsqueeze", _driver(graph, member), [0]) for member in ensemble.members), axis=0)
    ballots = graph.shares(graph("Mul", graph("Add", ballots, 1e-30), allowed), 2)
    if rule == "probability":
        return graph.shares(graph.total(ballots, 0))
    if rule == "rank":
        beaten = graph.total(
            graph("Sign", graph("Sub", graph("Unsqueeze", ballots, [3]), graph("Unsqueeze", ballots, [2]))), 3
        )
        points = graph("Add", graph("Add", beaten, float(graph.actions)), graph("Mul", ballots, 0.1 / count))
        return graph.shares(graph("Mul", graph.total(points, 0), allowed))
    if rule in ("product", "weighted", *rules.GATED):
        weights: Any = ensemble.weights[..., None] if rule == "weighted" else 1 / count
        if rule in rules.GATED:
            name = graph.input(
                "weights", count, f"The members' weights, from the gate of {ensemble.name}, which keeps a memory."
            )
            weights = graph("Unsqueeze", graph("Transpose", name), [2])
        logarithms = graph.total(graph("Mul", graph("Log", graph("Add", ballots, rules.FLOOR)), weights), 0)
        pooled = graph.shares(graph("Mul", graph("Exp", logarithms), allowed))
        if rule != "arbiter":
            return pooled
        meaning = f"The price of each action, from the critic of {ensemble.name}, which keeps a memory."
        scores = graph(
            "Sub", graph("Log", graph("Add", pooled, rules.LEAST)), graph.input("prices", graph.actions, meaning)
        )
        return graph("Softmax", graph("Where", graph.allowed(), scores, -1e30), axis=1)
    choices = graph("Hardmax", ballots, axis=2)
    votes = graph.total(choices, 0)
    if rule == "chair":
        senior = graph(
            "ReduceMax",
            graph("Mul", choices, rules.seniority(ensemble.merits)[:, None, None] / (100 * count)),
            axes=[0],
            keepdims=0,
        )
        return graph.shares(graph("Add", votes, senior))
    uniform = graph.input("uniform", 1, f"A random number from 0 up to 1, for {ensemble.name}.")
    if rule == "random":
        drawn = graph(
            "Equal", graph("Floor", graph("Mul", uniform, float(count))), np.arange(count, dtype=float)[:, None, None]
        )
        return graph.total(graph("Mul", choices, graph.number(drawn)), 0)
    tied = graph.number(graph("Equal", votes, graph("ReduceMax", votes, axes=[1])))
    passed = graph("Greater", graph("CumSum", tied, 1), graph("Mul", uniform, graph.total(tied, 1, keep=True)))
    return graph.shares(graph("Add", votes, graph("Mul", graph("Hardmax", graph.number(passed), axis=1), 1e-3)))


def _driver(graph: _Graph, driver: Driver) -> str:
    if isinstance(driver, AgentDriver):
        return _agent(graph, driver)
    if isinstance(driver, Ensemble):
        return _ensemble(graph, driver)
    return graph.input(
        "ballot",
        graph.actions,
        f"The probabilities of '{driver.name}', which is a program and not a network.",
        driver=driver.name,
    )


def export(driver: Driver, folder: Path) -> None:
    """Write MODEL and DESCRIPTION into `folder`."""
    if driver.robot is None:
        raise UserError(f"'{driver.name}' has no network to export. Name an agent, or an ensemble with one.")
    graph = _Graph(len(driver.robot.actions))
    helper = graph.onnx.helper
    graph.nodes.append(helper.make_node("Identity", [_driver(graph, driver)], ["probabilities"]))
    inputs = [
        helper.make_tensor_value_info(name, _BOOL if about["type"] == "bool" else _FLOAT, about["shape"])
        for name, about in graph.inputs.items()
    ]
    output = helper.make_tensor_value_info("probabilities", _FLOAT, ["batch", graph.actions])
    body = helper.make_graph(graph.nodes, "quorumnav", inputs, [output], graph.constants)
    model = helper.make_model(
        body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8, producer_name="QuorumNav"
    )
    graph.onnx.checker.check_model(model)
    description = {
        "version": 1,
        "driver": driver.name,
        "inputs": graph.inputs,
        "outputs": {
            "probabilities": {
                "shape": ["batch", graph.actions],
                "meaning": "Drive the most probable of the robot's actions.",
            }
        },
        "robot": msgspec.to_builtins(driver.robot),
    }
    write_atomically(folder / MODEL, model.SerializeToString())
    write_atomically(folder / DESCRIPTION, json.dumps(description, indent=1))
