"""The plan of a training run. Importing this does not load PyTorch."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from agents.agent import bundled_agents, load_agent
from agents.algorithms.settings import (
    A2CSettings,
    ACKTRSettings,
    BRSSettings,
    Count,
    DQNSettings,
    NESSettings,
    PPOSettings,
    Share,
    Weight,
)
from core.errors import UserError, blame, suggest
from core.names import BUNDLED
from core.plugins import Needs
from core.settings import check_version, convert, merge, read_toml
from robot.model import BUNDLED_ROBOTS, load_robot
from simulator.scenario import Scenario, read_preset
from simulator.worlds.formats import built_in_first, is_built_in, locate

ALGORITHMS = ("a2c", "ppo", "acktr", "dqn", "nes", "brs")
RECURRENT, USUAL_MEMORY = ("a2c", "ppo"), 32
USUAL_SECONDS = {"a2c": 30.0, "ppo": 20.0, "acktr": 30.0, "dqn": 30.0, "nes": 120.0, "brs": 120.0}


class Plan(Scenario, frozen=True, kw_only=True):
    """Everything that decides a training run. It lasts `steps`, if that is set, or else `seconds`."""

    version: Literal[1, 2] = 2
    algorithm: Literal["a2c", "ppo", "acktr", "dqn", "nes", "brs"]
    seed: Annotated[int, Meta(ge=0, le=2**40)] = 0
    continuous: bool = False  # give any speed and turn rate, not one from the robot's table
    seconds: Weight = 0.0
    steps: Annotated[int, Meta(ge=0)] = 0
    start_from: str = ""  # an agent whose weights, robot and observation to begin with
    unguarded_share: Share = 0.0  # robots that train with the guard off, so that the agent can also drive without it
    fleet: Annotated[int, Meta(ge=0, le=64)] = 0  # randomly drawn robots to train on, besides `robot`
    validation_episodes: Count = 256
    validations: Annotated[int, Meta(ge=0, le=1000)] = 0  # over the whole run; 0 is 8 for a short run, and up to 100
    plugin: Needs | None = None  # the parts of the user's own that it trains with
    a2c: A2CSettings = A2CSettings()
    ppo: PPOSettings = PPOSettings()
    acktr: ACKTRSettings = ACKTRSettings()
    dqn: DQNSettings = DQNSettings()
    nes: NESSettings = NESSettings()
    brs: BRSSettings = BRSSettings()

    def __post_init__(self) -> None:
        if self.continuous and self.algorithm == "dqn":
            raise UserError("dqn picks the best of a table of actions, so it cannot be continuous. Use ppo or a2c.")
        if self.continuous and self.fleet:
            raise UserError("a continuous agent trains on one robot. Leave the fleet out.")

    @property
    def learner(self) -> Any:
        """The chosen algorithm's settings."""
        return getattr(self, self.algorithm)

    @property
    def sources(self) -> list[str]:
        """`maps`, as they are to be loaded. A plan holds files by their whole paths, so a name is always built in."""
        return [built_in_first(name) for name in self.maps]


def make_plan(algorithm: str, preset: str = "default", config: Path | None = None, **changes: Any) -> Plan:
    """A preset, overlaid with a config file and then with `changes`. Changes that are None are ignored."""
    if algorithm.lower() not in ALGORITHMS:
        raise UserError(f"no algorithm named '{algorithm}'. {suggest(algorithm, ALGORITHMS)}")
    chosen = {"algorithm": algorithm.lower()}
    changes = _with_memory(algorithm.lower(), changes)

    def planned(table: dict[str, Any]) -> Plan:
        if config:
            with blame(config):
                table = _overlay(table, read_config(Path(config)))
                convert(table | chosen, Plan)
        return _settled(convert(_overlay(table, changes) | chosen, Plan))

    plan = planned(table := read_preset(preset))
    if load_robot(plan.robot).drive and plan.observation.kind != "thesis":  # a pooled scan says nothing of inertia
        return planned(merge(table, {key: value for key, value in read_preset("any").items() if key != "robot"}))
    return plan


def change_plan(plan: Plan, config: Path | None = None, **changes: Any) -> Plan:
    """`plan` overlaid as a preset is."""
    table, changes = msgspec.to_builtins(plan) | {"maps": plan.sources}, _with_memory(plan.algorithm, changes)
    if config:
        with blame(config):
            convert(table := _overlay(table, read_config(Path(config))), Plan)
    return _settled(convert(_overlay(table, changes), Plan))


def _with_memory(algorithm: str, changes: dict[str, Any]) -> dict[str, Any]:
    """`recurrent` is short for a GRU of the usual width."""
    rest = {name: value for name, value in changes.items() if name != "recurrent"}
    if not changes.get("recurrent"):
        return rest
    if algorithm not in RECURRENT:
        raise UserError(f"only {' and '.join(RECURRENT)} can be recurrent, not {algorithm}.")
    return merge({algorithm: {"memory": USUAL_MEMORY}}, rest)


def _settled(plan: Plan) -> Plan:
    """The plan with its robot, maps and budget spelt out, so that it means the same from any folder."""

    def whole(name: str) -> str:
        return found if isinstance(found := locate(name), str) else str(found.resolve())

    return msgspec.structs.replace(
        plan,
        robot=load_robot(plan.robot),
        maps=tuple(whole(name) if not Path(name).is_absolute() else str(Path(name).resolve()) for name in plan.maps),
        seconds=0.0 if plan.steps else plan.seconds or USUAL_SECONDS[plan.algorithm],
    )


def plan_from(source: str, algorithm: str | None = None, preset: str | None = None, **changes: Any) -> Plan:
    """A plan that trains an existing agent further, with its robot, observation, network and kind of preset."""
    agent = load_agent(source)
    card, folder = agent.card, agent.folder or Path()
    if card.task == "explore":
        usual = "explore"
    else:
        usual = {"thesis": "thesis", "prospects": "any"}.get(
            card.observation.kind, "hard" if card.observation.movers else "default"
        )
    changes["robot"] = changes.get("robot") or msgspec.to_builtins(card.robot)
    if card.plugin:
        changes["plugin"] = msgspec.to_builtins(card.plugin) | (changes.get("plugin") or {})
    changes["continuous"] = changes.get("continuous") or card.network.continuous or None
    parent = folder.name if agent.is_bundled else str(folder)
    plan = make_plan(algorithm or card.algorithm, preset or usual, start_from=parent, **changes)
    if reason := card.misfit(load_robot(plan.robot)):
        raise UserError(f"'{source}' cannot start a run on {load_robot(plan.robot).name}: {reason}.")
    shape = {
        name: getattr(card.network, name)
        for name in ("hidden", "activation", "critic", "memory")
        if hasattr(plan.learner, name)
    }
    rules = msgspec.structs.replace(plan.rules, task=card.task)
    learner = {plan.algorithm: msgspec.structs.replace(plan.learner, **shape)}
    return msgspec.structs.replace(plan, observation=card.observation, rules=rules, **learner)


def read_config(path: Path) -> dict[str, Any]:
    """A config file, with the files that it names found beside it. A bare name that is bundled means just that."""
    table = read_toml(path)
    check_version(table, 2)

    def beside(name: Any) -> Any:
        if not (isinstance(name, str) and name):
            return name
        if is_built_in(name):
            return BUNDLED + name
        is_file = name.lower() not in (*BUNDLED_ROBOTS, *bundled_agents()) and (path.parent / name).exists()
        return str((path.parent / name).resolve()) if is_file else name

    for key in {"robot", "start_from", "maps"} & set(table):
        table[key] = [beside(name) for name in table[key]] if isinstance(table[key], list) else beside(table[key])
    return table


def _overlay(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """As `merge`, but a new budget of either kind replaces the old one."""
    changes = {key: value for key, value in changes.items() if value is not None}
    budget = {"seconds": 0, "steps": 0} if {"seconds", "steps"} & set(changes) else {}
    return merge(table | budget, changes)
