"""An ensemble's file. It knows each of the user's agents by identity, so a reused name cannot bring in a stranger."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from agents.agent import CARD, Agent, AgentDriver, agents_in, bundled_agents, load_agent, runs_folder
from agents.classical import CLASSICAL
from core.errors import UserError, blame
from core.file_kinds import expecting
from core.files import write_atomically
from core.names import distinct_labels, relative_to
from core.plugins import LOADED, need_of
from core.settings import Settings, read_settings, to_toml
from ensemble.ensemble import Ensemble, Fit
from ensemble.gate import CONDUCT, SITUATION, Trust
from ensemble.rules import RULES, STOCK_RULES
from robot.driver import Driver

VERSION = 2
Conduct = Annotated[tuple[float, ...], Meta(min_length=CONDUCT, max_length=CONDUCT)]
# Finds a driver by its name or path, looking for files from the given folder.
Finder = Callable[[str, Path], Driver]


class Member(Trust, frozen=True, kw_only=True, omit_defaults=True):
    """A driver by name or path; or else, with a `rule`, an ensemble within the ensemble."""

    driver: str
    identity: str = ""
    plugin: str = ""  # the file that defines this driver or rule, if it is the user's own
    rule: str = ""
    conduct: Conduct = (0.0,) * CONDUCT
    members: tuple[Member, ...] = ()


class EnsembleFile(Settings, frozen=True, kw_only=True):
    version: Literal[1, 2] = 2
    rule: str
    plugin: str | None = None
    conduct: Conduct | None = None  # a file that was typed by hand has none
    members: Annotated[tuple[Member, ...], Meta(max_length=64)]


def read_file(path: Path) -> EnsembleFile:
    with blame(path), expecting("an ensemble", path):
        return read_settings(path, EnsembleFile, VERSION)


def fit_of(group: EnsembleFile | Member, names: list[str]) -> Fit:
    if any(len(member.situation) != SITUATION for member in group.members):
        raise UserError(f"each member's situation needs {SITUATION} numbers.")
    return Fit(dict(zip(names, group.members, strict=True)), group.conduct or (0.0,) * CONDUCT)


def read_ensemble(path: Path, name: str, find: Finder) -> Ensemble:
    file = read_file(path)

    def load(member: Member) -> Driver:
        if member.rule:
            return assemble(member, member.driver)
        if member.identity:
            return _follow(member, path.resolve().parent)
        _require_plugin(member.plugin, f"the driver '{member.driver}'")
        driver = find(member.driver, path.resolve().parent)
        # A first-version file has names alone. If QuorumNav wrote it, no member can be younger than it is.
        born = driver.agent.born if isinstance(driver, AgentDriver) and not driver.agent.is_bundled else 0
        if file.version == 1 and file.conduct and born > path.stat().st_mtime:
            raise UserError(
                f"its member '{member.driver}' is gone: the agent of that name was trained after this file was saved. "
                "Correct the name in the file, or save it again to accept that agent."
            )
        return driver

    def assemble(group: EnsembleFile | Member, title: str) -> Ensemble:
        _require_plugin(group.plugin if group.rule.lower() not in RULES else "", f"the rule '{group.rule}'")
        members = [load(member) for member in group.members]
        names = distinct_labels([member.name for member in members], [member.driver for member in group.members])
        for member, label in zip(members, names, strict=True):
            member.name = label
        return Ensemble(group.rule.lower(), members, title, fit_of(group, names))

    with blame(path):
        return assemble(file, name)


def _require_plugin(file: str | None, what: str) -> None:
    if file and file not in [path.name for path in LOADED]:
        raise UserError(f"it needs {what} from {file}. If you trust that, name it with --plugin {file}.")


def _plugin_of(ensemble: Ensemble) -> str:
    return "" if ensemble.rule in STOCK_RULES else need_of(RULES[ensemble.rule]).file


def _follow(member: Member, home: Path) -> AgentDriver:
    """The member's agent: where the file says, or renamed in that folder, beside the file or among the runs."""
    written = home / member.driver
    places = [written, *(run for folder in (written.parent, home, runs_folder()) for run in agents_in(folder).values())]
    found: dict[str, Agent] = {}
    for place in dict.fromkeys(place.resolve() for place in places):
        try:
            agent = load_agent(place) if (place / CARD).exists() else None
        except UserError:
            if place == written.resolve():
                raise
            continue
        if agent and agent.identity == member.identity:
            if place == written.resolve():
                return AgentDriver(agent, place.name)
            found.setdefault(agent.digest, agent)
    if len(found) != 1:
        cause = "another agent has its name" if (written / CARD).exists() else "nothing is there"
        cause = "several copies of it differ" if found else cause
        raise UserError(
            f"its member '{member.driver}' is gone: {cause}. Put it back, or give its new path in the file."
        )
    (agent,) = found.values()
    return AgentDriver(agent, agent.folder.name if agent.folder else member.driver)


def save_ensemble(ensemble: Ensemble, path: str | Path) -> None:
    """Bundled drivers are saved by name, and the user's agents by identity and a path from the file."""
    with blame(path := Path(path)):
        members = _members(ensemble, path.resolve().parent)
        text = to_toml(
            EnsembleFile(
                rule=ensemble.rule, plugin=_plugin_of(ensemble) or None, conduct=ensemble.fit.conduct, members=members
            )
        )
    write_atomically(path, text)


def _members(ensemble: Ensemble, home: Path) -> tuple[Member, ...]:
    members = []
    for driver, trust in zip(ensemble.members, ensemble.trust, strict=True):
        fitted = {"merit": trust.merit, "weight": trust.weight, "situation": trust.situation}
        members.append(Member(**_describe(driver, home), **fitted))  # type: ignore[arg-type]
    return tuple(members)


def _describe(driver: Driver, home: Path) -> dict[str, object]:
    if isinstance(driver, Ensemble):
        return {
            "driver": driver.name,
            "rule": driver.rule,
            "plugin": _plugin_of(driver),
            "conduct": driver.fit.conduct,
            "members": _members(driver, home),
        }
    if isinstance(driver, AgentDriver) and (folder := driver.agent.folder):
        if folder in bundled_agents().values():
            return {"driver": folder.name}
        return {"driver": relative_to(home, folder), "identity": driver.agent.identity}
    if type(driver) in CLASSICAL.values():
        return {"driver": type(driver).name}
    if any(type(driver) in vars(module).values() for module in LOADED.values()):
        return {"driver": type(driver).name, "plugin": need_of(driver).file}
    raise UserError(
        f"'{driver.name}' exists only in this program, so a file cannot name it. Save it as an agent first."
    )
