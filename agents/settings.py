"""Each learner's settings, and the plan of a training run. Importing this does not load PyTorch."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from agents.agent import bundled_agents, load_agent, misfit
from agents.perceptron import Activation, Widths
from simulator.errors import UserError, blame, suggest
from simulator.formats import built_in_first, is_built_in, locate
from simulator.names import BUNDLED
from simulator.robot import BUNDLED_ROBOTS, load_robot
from simulator.scenario import Scenario, read_preset
from simulator.settings import Settings, check_version, convert, merge, read_toml

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
Weight = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1, le=65_536)]


class LearnerSettings(Settings, frozen=True, kw_only=True):
    hidden: Widths = (64, 64)
    activation: Activation = "relu"
    learning_rate: Positive
    anneal: bool = True  # lower the rate linearly to 0 over the run
    episode_steps: Count = 300  # the time limit while training; shorter than the rules', so that no robot stays stuck


class GradientSettings(LearnerSettings, frozen=True, kw_only=True):
    robots: Count = 128
    rollout: Count = 8  # steps of every robot between updates
    discount: Share = 0.97
    max_gradient_norm: Positive = 0.5


class ActorCriticSettings(GradientSettings, frozen=True, kw_only=True):
    critic: Literal["shared", "separate"] = "shared"
    gae_lambda: Share = 0.9
    entropy_weight: Weight = 0.004
    value_weight: Weight = 0.25
    normalise_advantages: bool = True


class A2CSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 2e-3
    optimiser: Literal["adam", "rmsprop"] = "adam"


class PPOSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 2.5e-3
    robots: Count = 256
    rollout: Count = 16
    epochs: Count = 2
    minibatches: Count = 4
    clip_range: Positive = 0.2


class ACKTRSettings(ActorCriticSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 0.25
    kl_limit: Positive = 0.002
    damping: Positive = 0.01
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    statistics_decay: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    value_fisher_weight: Weight = 1.0
    statistics_every: Count = 2  # updates between samples of the curvature
    invert_every: Count = 20  # updates between eigendecompositions
    block: Count = 256  # wider inputs get a block-diagonal factor


class DQNSettings(GradientSettings, frozen=True, kw_only=True):
    learning_rate: Positive = 1.2e-3
    rollout: Count = 1
    max_gradient_norm: Positive = 10.0
    batch: Count = 256
    lookahead: Annotated[int, Meta(ge=1, le=64)] = 3  # steps in each return
    replay: Annotated[int, Meta(ge=100, le=100_000_000)] = 600_000  # transitions
    target_every: Count = 15  # updates between copies to the target network
    gap_weight: Annotated[float, Meta(ge=0, lt=1)] = 0.85  # advantage learning: how much a worse action is marked down
    final_epsilon: Share = 0.03
    exploration: Annotated[float, Meta(gt=0, le=1)] = 0.15  # share of the run over which epsilon falls from 1


class SearchSettings(LearnerSettings, frozen=True, kw_only=True):
    episode_steps: Count = 120
    directions: Count = 64  # each is tried both ways
    episodes: Count = 4  # the same ones for every member of a generation
    noise: Positive = 0.05
    initial_scale: Weight = 0.1  # multiplies the starting parameters


class NESSettings(SearchSettings, frozen=True, kw_only=True):
    hidden: Widths = (16,)
    learning_rate: Positive = 0.015
    weight_decay: Weight = 0.02


class BRSSettings(SearchSettings, frozen=True, kw_only=True):
    hidden: Widths = ()
    learning_rate: Positive = 0.1


ALGORITHMS = ("a2c", "ppo", "acktr", "dqn", "nes", "brs")
USUAL_SECONDS = {"a2c": 30.0, "ppo": 20.0, "acktr": 30.0, "dqn": 30.0, "nes": 120.0, "brs": 120.0}


class Plan(Scenario, frozen=True, kw_only=True):
    """Everything that decides a training run. It lasts `steps`, if that is set, or else `seconds`."""

    version: Literal[1] = 1
    algorithm: Literal["a2c", "ppo", "acktr", "dqn", "nes", "brs"]
    seed: Annotated[int, Meta(ge=0, le=2**40)] = 0
    seconds: Weight = 0.0
    steps: Annotated[int, Meta(ge=0)] = 0
    start_from: str = ""  # an agent whose weights, robot and observation to begin with
    unguarded_share: Share = 0.0  # robots that train with the guard off, so that the agent can also drive without it
    validation_episodes: Count = 256
    validations: Annotated[int, Meta(ge=0, le=1000)] = 0  # over the whole run; 0 is 8 for a short run, and up to 100
    a2c: A2CSettings = A2CSettings()
    ppo: PPOSettings = PPOSettings()
    acktr: ACKTRSettings = ACKTRSettings()
    dqn: DQNSettings = DQNSettings()
    nes: NESSettings = NESSettings()
    brs: BRSSettings = BRSSettings()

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
    table = read_preset(preset)
    if config:
        with blame(config):
            table = _overlay(table, read_config(Path(config)))
            convert(table | chosen, Plan)
    return _settled(convert(_overlay(table, changes) | chosen, Plan))


def change_plan(plan: Plan, config: Path | None = None, **changes: Any) -> Plan:
    """`plan` overlaid as a preset is."""
    table = msgspec.to_builtins(plan) | {"maps": plan.sources}
    if config:
        with blame(config):
            convert(table := _overlay(table, read_config(config)), Plan)
    return _settled(convert(_overlay(table, changes), Plan))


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
        usual = "thesis" if card.observation.kind == "thesis" else "hard" if card.observation.movers else "default"
    changes["robot"] = changes.get("robot") or msgspec.to_builtins(card.robot)
    parent = folder.name if agent.is_bundled else str(folder)
    plan = make_plan(algorithm or card.algorithm, preset or usual, start_from=parent, **changes)
    if reason := misfit(card.robot, load_robot(plan.robot)):
        raise UserError(f"'{source}' cannot start a run on {load_robot(plan.robot).name}: {reason}.")
    shape = {
        name: getattr(card.network, name) for name in ("hidden", "activation", "critic") if hasattr(plan.learner, name)
    }
    return msgspec.structs.replace(
        plan,
        observation=card.observation,
        rules=msgspec.structs.replace(plan.rules, task=card.task),
        **{plan.algorithm: msgspec.structs.replace(plan.learner, **shape)},
    )


def read_config(path: Path) -> dict[str, Any]:
    """A config file, with the files that it names found beside it. A bare name that is bundled means just that."""
    table = read_toml(path)
    check_version(table, 1)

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
