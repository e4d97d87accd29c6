"""Writes an agent or an ensemble as one ONNX graph, by tracing the policies and rules that drive."""

import json
import logging
import warnings
from pathlib import Path

import msgspec

from agents.agent import AgentDriver
from core.errors import UserError, import_extra
from core.files import write_atomically
from robot.driver import Driver, everyone
from robot.model import DEFAULT_ROBOT, Robot, load_robot

MODEL, DESCRIPTION = "model.onnx", "model.json"
NOT_INCLUDED = {
    "inputs": "Each input is worked out by a program that is not in the graph: from the scan, the robot's own map and "
    "plan, its tracks of people, and the memory of the gate and the critic.",
    "guard": "Nothing in the graph checks for collisions. The guard's verdicts are an input.",
    "navigator": "Nor does it judge beams with no return, stop on stale data, ramp commands or arrive.",
    "instead": "To drive with all of these, use `quorumnav drive`, or quorumnav.Navigator from Python.",
}


def export(driver: Driver, folder: str | Path, robot: str | Path | Robot | None = None) -> None:
    """Write MODEL and DESCRIPTION into `folder`, for the actions of `robot`, or else of the driver's own."""
    if not any(isinstance(member, AgentDriver) for member in everyone(driver)):
        raise UserError(f"'{driver.name}' has no network to export. Name an agent, or an ensemble with one.")
    robot = load_robot(robot or driver.robot or DEFAULT_ROBOT)
    for member in everyone(driver):
        if isinstance(member, AgentDriver):
            member.check_robot(robot)
    import_extra("onnxscript", "export")
    import torch  # slow to load

    from deploy.graph import DriverGraph

    graph = DriverGraph(driver, robot).eval().requires_grad_(False)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that are missing
    try:
        with warnings.catch_warnings(action="ignore"):
            graph()
            batch = torch.export.Dim("batch")
            program = torch.export.export(
                graph, (*graph.examples,), dynamic_shapes={"given": ({0: batch},) * len(graph.inputs)}
            )
            model = torch.onnx.export(
                program, input_names=[*graph.inputs], output_names=[*graph.outputs], verbose=False
            )
    except (RuntimeError, TypeError, AttributeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"'{driver.name}' cannot be exported: {cause} A rule must take its functions from poll.xp, not NumPy."
        ) from error
    assert model
    description = {"version": 1, "driver": driver.name, "inputs": graph.inputs, "outputs": graph.outputs}
    description["not_included"] = NOT_INCLUDED
    write_atomically(Path(folder, MODEL), model.model_proto.SerializeToString())
    write_atomically(
        Path(folder, DESCRIPTION), json.dumps(description | {"robot": msgspec.to_builtins(robot)}, indent=1)
    )
