import json
import math

import numpy as np
import onnxruntime
import pytest
import torch

from agents.agent import AgentDriver
from agents.networks.modules import load_weights, make_policy
from core.errors import UserError
from core.task import Outcome
from deploy.export import export
from deploy.navigator import Navigator
from deploy.odometry import Odometry
from deploy.scans import Scan
from ensemble.catalogue import load_driver
from ensemble.rules import RULES
from robot.driver import everyone
from simulator.episodes import board
from simulator.worlds.formats import load_map
from tests.support import reference
from tests.support.builders import ROBOT, simulate
from tests.support.intel_scans import replay_intel_scans

HERE = Odometry(0, 0, 0, 0)


def run_exported(driver, tmp_path):
    """ONNX Runtime's probabilities and the driver's own, a few steps into some episodes."""
    export(driver, tmp_path)
    simulation = simulate(
        load_map("office"), 30, driver.robot or ROBOT, walkers=5, task="explore" if driver.explores else "goal"
    )
    board(driver, simulation)
    for _ in range(6):
        simulation.step(driver.decide(simulation.readings).argmax(axis=1))
    readings, feed = simulation.readings, {}
    own, agents = driver.decide(readings), [member for member in everyone(driver) if isinstance(member, AgentDriver)]
    for name, about in json.loads((tmp_path / "model.json").read_text())["inputs"].items():
        feed[name] = {
            "observation": lambda about=about: next(
                agent.encoder.observations
                for agent in agents
                if agent.encoder.settings.layout(simulation.robot) == about["layout"]
            ),
            "sensible": lambda: agents[0].encoder.allowed,
            "allowed": lambda: readings.allowed,
            "uniform": lambda: driver.draws(readings)[:, None],
            "weights": lambda: driver.gate.latest.T,
            "prices": lambda: driver.prices,
            "ballot": lambda about=about: driver.ballots[
                [member.name for member in driver.members].index(about["driver"])
            ],
        }[name.split("_")[0]]().astype(about["type"])
    going = simulation.running
    return onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)[0][going], own[going], going


@pytest.mark.parametrize("name", ["ppo", "dqn", "brs", "explorer-ppo", "thesis-acktr"])
def test_onnx_matches_pytorch(tmp_path, name):
    driver = load_driver(name)
    exported, own, going = run_exported(driver, tmp_path)
    network = make_policy(driver.agent.card.network)
    load_weights(network, driver.agent.weights)
    logits, _ = network(torch.from_numpy(driver.encoder.observations))
    logits = logits.masked_fill(~torch.from_numpy(driver.encoder.allowed), -np.inf)
    expected = (logits / driver.agent.temperature).softmax(dim=1).numpy(force=True)
    assert exported == pytest.approx(expected[going], abs=1e-4)
    assert exported == pytest.approx(own, abs=1e-4)


@pytest.mark.parametrize("name", ["quorum", *(f"{rule}:ppo,dqn,acktr,mapper" for rule in RULES)])
def test_exported_ensembles_match(tmp_path, name):
    exported, own, _ = run_exported(load_driver(name), tmp_path)
    alike = np.abs(exported - own).max(axis=1) < 1e-4
    assert alike.mean() >= (0.9 if name.startswith("rank") else 1)  # rounding can swap two ranks that all but tie


def test_what_cannot_be_exported_or_driven_says_why(tmp_path):
    with pytest.raises(UserError, match="no network"):
        export(load_driver("dwa"), tmp_path)
    with pytest.raises(UserError, match="needs the map"):
        Navigator("vote:ppo,planner")


def open_scan(ranges=None, count=360, span=math.tau, start=-math.pi, stamp=0.0):
    return Scan(np.full(count, 5.0) if ranges is None else ranges, start, span / count, 0.1, 12.0, stamp)


@pytest.mark.parametrize(("beams", "view", "direction"), [(1081, 270, 1), (360, 359, 1), (181, 180, -1), (90, 356, 1)])
def test_it_drives_a_simulated_robot_with_any_scanner(beams, view, direction):
    world, navigator = load_map("apartment"), Navigator("ppo", goal_radius=0.1)
    simulation = simulate(world, robot=ROBOT, seed=3, guard=False)

    class Scanner:
        pose = (0, 0, 0)
        angles, min_range, max_range = np.radians(np.linspace(-view / 2, view / 2, beams))[::direction], 0.05, 30

    for tick in range(4000):
        pose, now = simulation.poses[0], tick / 10
        scan = Scan(
            reference.scan(world, pose, Scanner),
            Scanner.angles[0],
            Scanner.angles[1] - Scanner.angles[0],
            0.05,
            30,
            now,
        )
        command = navigator.command(scan, Odometry(*pose, now), simulation.goal()[:2], now)
        simulation.velocities[:] = command[:2]
        simulation.drive(0.1)
        if not simulation.running[0]:
            break
    assert simulation.outcomes[0] == Outcome.GOAL


@pytest.mark.parametrize(
    ("scan", "odometry", "goal", "reason"),
    [
        (None, HERE, (3, 0), "no scan"),
        (open_scan([]), HERE, (3, 0), "no scan"),
        (open_scan(stamp=-1), HERE, (3, 0), "stale"),
        (open_scan(), HERE._replace(stamp=-1), (3, 0), "stale"),
        (open_scan(np.full(360, np.nan)), HERE, (3, 0), "no valid reading"),
        (open_scan(np.zeros(360)), HERE, (3, 0), "no valid reading"),
        (open_scan(np.where(np.arange(360) == 7, -np.inf, 5)), HERE, (3, 0), "too close"),
        (open_scan(), HERE._replace(x=math.nan), (3, 0), "finite"),
        (open_scan(), HERE, None, "no goal"),
        (open_scan(), HERE, (0.1, 0), "arrived"),
    ],
)
def test_it_stops(scan, odometry, goal, reason):
    command = Navigator("ppo").command(scan, odometry, goal, 0)
    assert command[:2] == (0, 0) and reason in command.reason


def test_it_never_drives_where_the_scan_does_not_reach():
    assert Navigator("ppo").command(open_scan(np.full(360, np.inf)), HERE, (3, 0), 0).linear > 0
    for scan in (
        open_scan(count=60, span=1.0, start=-0.5),
        open_scan(count=180, span=math.pi, start=math.pi / 2),
        open_scan(np.full(360, np.inf))._replace(range_max=0.2),
    ):
        assert Navigator("ppo").command(scan, HERE, (3, 0), 0).linear == 0


def test_a_new_obstacle_overrules_a_held_action():
    navigator = Navigator("ppo")
    assert navigator.command(open_scan(), HERE, (3, 0), 0).linear > 0
    assert (
        navigator.command(open_scan(np.where(np.arange(360) == 180, 0.25, 5), stamp=0.1), HERE, (3, 0), 0.1).linear == 0
    )


def test_real_scans_never_give_a_command_that_sweeps_a_return(data):
    scans, moving, contacts = replay_intel_scans(data / "scans/intel-corrected.log", "quorum")
    assert (scans, contacts) == (910, 0) and moving > 450
