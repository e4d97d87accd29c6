"""Finds a driver from the name that a user types, and saves ensembles under names of their own."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from agents.agent import AgentDriver, agents_in, bundled_agents, load_agent
from agents.classical import CLASSICAL
from assets import ASSETS
from ensemble.ensemble import Ensemble, Fit
from ensemble.gate import CONDUCT, SITUATION, Trust
from simulator.driver import Driver
from simulator.errors import UserError, blame, suggest
from simulator.files import user_folder, write_atomically
from simulator.settings import Settings, read_settings, to_toml

BUNDLED_ENSEMBLES = ASSETS / "ensembles"
MAX_NESTING = 8


class _Member(Trust, frozen=True, kw_only=True):
    driver: str


class _EnsembleFile(Settings, frozen=True, kw_only=True):
    version: Literal[1] = 1
    rule: str
    conduct: Annotated[tuple[float, ...], Meta(min_length=CONDUCT, max_length=CONDUCT)] = (0.0,) * CONDUCT
    members: Annotated[tuple[_Member, ...], Meta(max_length=64)]


def runs_folder() -> Path:
    """Where the window keeps the user's runs."""
    return user_folder() / "runs"


def ensembles_folder() -> Path:
    return user_folder() / "ensembles"


def saved_ensembles() -> dict[str, Path]:
    """The bundled ones, then the user's."""
    bundled, own = (
        {path.stem: path for path in sorted(folder.glob("*.toml"))}
        for folder in (BUNDLED_ENSEMBLES, ensembles_folder())
    )
    return bundled | own | bundled


def driver_names() -> list[str]:
    return list(dict.fromkeys([*saved_ensembles(), *bundled_agents(), *CLASSICAL, *agents_in(runs_folder())]))


def load_driver(name: str | Path, _depth: int = 0) -> Driver:
    """A bundled agent or ensemble, a classical driver, an agent's folder, an ensemble's file, or RULE:A,B,C."""
    name = str(name).strip()
    if _depth > MAX_NESTING:
        raise UserError(f"ensembles are nested more than {MAX_NESTING} deep. Does one include itself?")
    if name.lower() in CLASSICAL:
        return CLASSICAL[name.lower()]()
    if name.lower() in bundled_agents():
        return AgentDriver(load_agent(name), name.lower())
    ensembles, own, path = saved_ensembles(), agents_in(runs_folder()), Path(os.path.expanduser(name))
    if saved := ensembles.get(name) or ensembles.get(name.lower()):
        return _read_ensemble(saved, name, _depth)
    if os.path.isfile(path) and path.suffix.lower() == ".toml" and path.name != "agent.toml":
        return _read_ensemble(path, name, _depth)
    if name and (os.path.exists(path) or name in own):
        return AgentDriver(load_agent(path if path.exists() else own[name]), name)
    if match := re.fullmatch(r"([A-Za-z_-]{2,}):(.*)", name):  # one letter would be a Windows drive
        members = [load_driver(member, _depth + 1) for member in match[2].split(",") if member.strip()]
        return Ensemble(match[1].lower(), members, name, _fit_of(_read_file(BUNDLED_ENSEMBLES / "quorum.toml")))
    raise UserError(f"no driver or agent's folder named '{name}'. {suggest(name, driver_names())}")


def _read_file(path: Path) -> _EnsembleFile:
    with blame(path):
        file = read_settings(path, _EnsembleFile)
        if any(len(member.situation) != SITUATION for member in file.members):
            raise UserError(f"each member's situation needs {SITUATION} numbers.")
    return file


def _fit_of(file: _EnsembleFile) -> Fit:
    return Fit({member.driver: member for member in file.members}, file.conduct)


def _read_ensemble(path: Path, name: str, depth: int) -> Ensemble:
    file = _read_file(path)
    members = []
    with blame(path):
        for member in file.members:
            beside = path.parent / member.driver
            members.append(load_driver(beside if member.driver.startswith(".") else member.driver, depth + 1))
            members[-1].name = member.driver
        return Ensemble(file.rule.lower(), members, name, _fit_of(file))


def save_ensemble(ensemble: Ensemble, path: Path) -> None:
    """Members are saved by name, and folders by their whole path, so the file works from anywhere."""
    members = []
    for member in ensemble.members:
        trust = ensemble.fit.trust.get(member.name, Trust())
        source = (
            member.name
            if member.name in driver_names() or not os.path.exists(member.name)
            else str(Path(member.name).resolve())
        )
        members.append(_Member(driver=source, merit=trust.merit, weight=trust.weight, situation=trust.situation))
    write_atomically(
        path, to_toml(_EnsembleFile(rule=ensemble.rule, conduct=ensemble.fit.conduct, members=tuple(members)))
    )
