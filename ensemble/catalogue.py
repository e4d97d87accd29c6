"""Finds a driver from the name that a user types."""

import re
from pathlib import Path

from agents.agent import AgentDriver, agents_in, bundled_agents, load_agent
from agents.classical import CLASSICAL
from ensemble.ensemble import Ensemble
from simulator.driver import Driver
from simulator.errors import UserError, suggest
from simulator.files import user_folder

QUORUM = "probability:a2c,ppo,acktr"


def runs_folder() -> Path:
    """Where the window keeps the user's runs."""
    return user_folder() / "runs"


def own_agents() -> dict[str, Path]:
    return agents_in(runs_folder())


def driver_names() -> list[str]:
    return list(dict.fromkeys(["quorum", *bundled_agents(), *CLASSICAL, *own_agents()]))


def load_driver(name: str) -> Driver:
    """A bundled agent, an agent's folder, one of the user's runs, RULE:A,B,C, or `quorum`."""
    name = name.strip()
    if name.lower() == "quorum":
        driver = load_driver(QUORUM)
        driver.name = "quorum"
        return driver
    if name.lower() in CLASSICAL:
        return CLASSICAL[name.lower()]()
    if name.lower() in bundled_agents() or (name and Path(name).expanduser().exists()):
        return AgentDriver(load_agent(name), name)
    if name in own_agents():
        return AgentDriver(load_agent(own_agents()[name]), name)
    if match := re.fullmatch(r"([A-Za-z_-]{2,}):(.*)", name):  # one letter would be a Windows drive
        return Ensemble(match[1].lower(), [load_driver(member) for member in match[2].split(",") if member.strip()], name)
    raise UserError(f"no driver or agent's folder named '{name}'. {suggest(name, driver_names())}")
