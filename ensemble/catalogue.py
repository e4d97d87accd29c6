"""Finds a driver from the name that a user types."""

import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.agent import CARD, AgentDriver, agents_in, bundled_agents, load_agent, runs_folder
from agents.classical import CLASSICAL
from agents.method import Method, methods_in, seeds_in
from assets import ASSETS
from core.errors import UserError, suggest
from core.files import user_folder
from core.names import BUNDLED, printable, refuse_ambiguous, split_bundled
from core.plugins import Parts, defined_in, run_file
from ensemble.ensemble import Ensemble
from ensemble.saving import fit_of, read_ensemble, read_file
from robot.driver import Driver

BUNDLED_ENSEMBLES = ASSETS / "ensembles"
MAX_NESTING = 8
PLUGIN_DRIVERS: dict[str, type[Driver]] = {}


def ensembles_folder() -> Path:
    return user_folder() / "ensembles"


def _ensembles_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def saved_ensembles() -> list[str]:
    """The bundled ones, then the user's."""
    return [*_ensembles_in(BUNDLED_ENSEMBLES), *_ensembles_in(ensembles_folder())]


def bundled_names() -> list[str]:
    """Every name that has been released stays in this list."""
    return [*_ensembles_in(BUNDLED_ENSEMBLES), *bundled_agents(), *CLASSICAL]


def driver_names() -> list[str]:
    return list(dict.fromkeys([*saved_ensembles(), *bundled_names(), *PLUGIN_DRIVERS, *_own_runs()]))


def _own_runs() -> dict[str, Path]:
    methods = methods_in(runs_folder())
    seeds = {f"{name}/{run.name}": run for name, folder in methods.items() for run in seeds_in(folder)}
    return agents_in(runs_folder()) | methods | seeds


def load_plugin(path: str | Path) -> None:
    """Run a file of the user's own. Its drivers and rules can then be named, and agents that need it be opened."""
    for title, kind in defined_in(run_file(Path(path))).items():
        if isinstance(kind, type) and issubclass(kind, Driver) and not inspect.isabstract(kind):
            kind.name = vars(kind).get("name", title).lower()
            if kind.name in bundled_names():
                raise UserError(f"{path}: there is already a driver named '{kind.name}'. Give yours another name.")
            PLUGIN_DRIVERS[kind.name] = kind


def load_driver(
    name: str | Path,
    *,
    plugin: str | Path | None = None,
    network: Callable[..., Any] | None = None,
    observation: Callable[..., Any] | None = None,
) -> Driver:
    """A bundled agent or ensemble, a classical driver, a folder of an agent or of seeds, an ensemble's file, or
    RULE:A,B,C.

    An agent that was trained with the user's own code needs its `plugin` file, or its `network` and `observation`.
    """
    if plugin:
        load_plugin(plugin)
    if network or observation:
        return AgentDriver(load_agent(name), printable(str(name)), Parts(network, None, observation))
    return find_driver(name, Path())


def find_driver(name: str | Path, near: Path | None, _depth: int = 0) -> Driver:
    """`near` is the folder from which a bare name may be a path. With None, it is one only if it is nothing else."""
    if _depth > MAX_NESTING:
        raise UserError(f"ensembles are nested more than {MAX_NESTING} deep. Does one include itself?")
    if isinstance(name, Path):
        return _open(name.expanduser(), str(name), _depth)
    insists, name = split_bundled(name.strip())
    is_bundled = name.lower() in (*bundled_names(), *PLUGIN_DRIVERS)
    path = (near or Path()) / os.path.expanduser(name)
    ensembles = _ensembles_in(ensembles_folder())
    own = [place for place in (_own_runs().get(name), ensembles.get(name) or ensembles.get(name.lower())) if place]
    is_there = (
        os.path.exists(path / CARD) or seeds_in(path) or (os.path.isfile(path) and path.suffix.lower() == ".toml")
    )
    if not insists:
        refuse_ambiguous(name, is_bundled, own + [path] * bool(near and is_there))
    if is_bundled:
        return _bundled(name.lower(), _depth)
    if not insists and name and (own or os.path.exists(path)):
        return _open(own[0] if own else path, name, _depth)
    if match := re.fullmatch(r"([A-Za-z_-]{2,}):(.*)", name):  # one letter would be a Windows drive
        members = [find_driver(member, near, _depth + 1) for member in match[2].split(",") if member.strip()]
        quorum = read_file(BUNDLED_ENSEMBLES / "quorum.toml")
        return Ensemble(
            match[1].lower(), members, printable(name), fit_of(quorum, [member.driver for member in quorum.members])
        )
    raise UserError(f"no driver or agent's folder named '{name}'. {suggest(name, driver_names())}")


def _bundled(name: str, depth: int) -> Driver:
    if kind := CLASSICAL.get(name) or PLUGIN_DRIVERS.get(name):
        return kind()
    return _open(bundled_agents().get(name) or BUNDLED_ENSEMBLES / f"{name}.toml", name, depth)


def _open(path: Path, name: str, depth: int) -> Driver:
    if seeds_in(path):
        return Method(path, printable(name))
    if not (path.is_file() and path.suffix.lower() == ".toml" and path.name != CARD):
        return AgentDriver(load_agent(path), printable(name))

    def find(member: str, home: Path) -> Driver:
        if (
            member in PLUGIN_DRIVERS or member.lower() in bundled_names()
        ):  # in a file, such a name is the driver's identity
            return find_driver(BUNDLED + member, None, depth + 1)
        return find_driver(member, home if member.startswith(".") or os.path.exists(home / member) else None, depth + 1)

    return read_ensemble(path, printable(name), find)
