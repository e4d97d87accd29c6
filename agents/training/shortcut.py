"""Training in one call."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agents.agent import AgentDriver
from agents.networks.inference import NetworkMaker
from agents.training.opening import is_done, open_run
from core.errors import UserError
from core.plugins import Parts, find_parts, parts_of, run_file
from robot.perception.observations.custom import ObservationFunction
from simulator.own_reward import RewardFunction
from simulator.rules import Rules


def train(
    algorithm: str,
    out: str | Path,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    maps: str | Path | Sequence[str | Path] | None = None,
    preset: str | None = None,
    start_from: str | Path | None = None,
    resume: bool = False,
    network: NetworkMaker | None = None,
    reward: RewardFunction | str | None = None,
    observation: ObservationFunction | dict[str, Any] | None = None,
    plugin: str | Path | None = None,
    threads: int = 1,
    device: str = "cpu",
    **settings: Any,
) -> AgentDriver:
    """Train an agent in the folder `out`, and return its best weights as a driver.

    Args:
        settings: `config`, `robot`, any of the rules such as `walkers`, or any other key of a plan.
    """
    if seconds is not None and steps is not None:
        raise UserError("give seconds or steps, not both.")
    if not callable(reward):
        settings["reward"], reward = reward, None
    if not callable(observation):
        settings["observation"], observation = observation, None
    parts = Parts(network, reward, observation)
    if plugin:
        parts = Parts(*(ours or its for ours, its in zip(parts, parts_of(run_file(Path(plugin))), strict=True)))
    rules = {name: value for name in Rules.__struct_fields__ if (value := settings.pop(name, None)) is not None}
    sources = [maps] if isinstance(maps, str | Path) else maps
    settings |= {"seconds": seconds, "steps": steps, "seed": seed, "maps": sources and [*map(str, sources)]}
    settings["rules"] = settings.get("rules", {}) | rules
    run = open_run(algorithm, Path(out), preset, str(start_from or ""), resume, parts, **settings)
    end = run.snapshot if is_done(run) else run.train(threads, device=device)
    if end.warning:
        warnings.warn(end.warning, stacklevel=2)
    assert end.agent
    return AgentDriver(end.agent, str(out), find_parts(run.plan.plugin, parts, "this run")._replace(reward=None))
