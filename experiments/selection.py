"""Chooses an ensemble's members, rule and weights on validation maps."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

import numpy as np

from core.errors import UserError
from core.task import Outcome
from ensemble.ensemble import Ensemble, Fit, Sabotage, SabotageKind
from ensemble.gate import CONDUCT, SITUATION, Gate, Trust, softmax_members
from ensemble.rules import RULES
from experiments.evaluation import Trial, robot_for
from robot.driver import Driver
from simulator.episodes import BATCH, Episodes, drive
from simulator.worlds.map_sets import MapSet, interleaved, load_map_sets

NOISE, RATE = 0.6, 0.12  # of the evolution strategy that fits the gate
LEAD = 4  # times another member's weight, for the one that leads

FINALISTS, DISTRUST = 3, 0.2  # rules that are also judged under sabotage, and how much that counts


class Selection(NamedTuple):
    ensemble: Ensemble
    merits: dict[str, float]  # of everything that was tried, in order


def validation_trial(
    candidates: Sequence[Driver], maps: Sequence[str], episodes: int, task: str = "goal", seed: int = 0
) -> Trial:
    """Episodes over all of `maps` together, or else over the validation part of the task's suite."""
    robot = robot_for(candidates, task=task)
    map_sets = load_map_sets(maps or ["floors:validation" if task == "explore" else "hard:validation"], robot.girth)
    return Trial(MapSet("validation", interleaved(map_sets)), robot, episodes, seed, task=task)


def merits_of(episodes: Episodes, trial: Trial) -> np.ndarray:
    """(E,) success, less a little for slowness; when exploring, the coverage of a robot that did not crash."""
    last = episodes.last
    if trial.explores:
        return np.asarray(last["coverage"] * (last["outcome"] != Outcome.COLLISION))
    return np.asarray((last["goals"] > 0) * (1 - 0.1 * last["seconds"] / last["time_limit"]))


class _Population(Ensemble):
    """Gives each robot of a batch its own gate, from (robots, size) parameters."""

    def __init__(self, members: Sequence[Driver], parameters: np.ndarray) -> None:
        self.parameters = parameters
        super().__init__("gate", members)

    def reset_weights(self, count: int) -> None:
        situation = self.parameters[:, CONDUCT:].reshape(len(self.parameters), -1, SITUATION).transpose(1, 0, 2)
        self.gate = Gate(situation, self.parameters[:, :CONDUCT], count)


def _evolve_gate(
    members: Sequence[Driver], weights: np.ndarray, trial: Trial, generations: int, tick: Callable[[], None]
) -> np.ndarray:
    """Mirrored random search from fixed log `weights`, on episodes beyond those that choose the winner.

    In every other generation a member is sabotaged, a weighty one most often, so that the gate learns to notice.
    """
    rng, half = np.random.default_rng(trial.seed), BATCH // 2
    parameters = np.concatenate([np.zeros(CONDUCT), np.pad(weights[:, None], ((0, 0), (0, SITUATION - 1))).ravel()])
    for generation in range(generations):
        tick()
        directions = rng.standard_normal((half, len(parameters)))
        population = _Population(members, parameters + NOISE * np.vstack([directions, -directions]))
        if generation % 2 == 0 and len(members) > 2:
            saboteur = int(rng.choice(len(members), p=softmax_members(weights)))
            population.sabotage = Sabotage(saboteur, "adversarial" if rng.random() < 0.5 else "random")
        numbers = np.tile(len(trial.numbers) + generation * half + np.arange(half), 2)
        merits = merits_of(drive(population, trial.packed, trial.robot, numbers, trial.seed), trial)
        parameters += (
            RATE * (1 - generation / generations) * (merits[:half] - merits[half:]) @ directions / np.sqrt(half)
        )
    return parameters.round(3)


def _led_by(leader: Driver, members: Sequence[Driver]) -> Ensemble:
    fit = Fit({leader.name: Trust(weight=round(math.log(LEAD), 3))})
    return Ensemble("weighted", members, f"led by {leader.name}", fit)


def _under_sabotage(ensemble: Ensemble, member: int, trial: Trial, tick: Callable[[], None]) -> float:
    """The merit over a few of the trial's episodes, with each kind of sabotage."""
    merits, numbers = [], trial.numbers[: len(trial.numbers) // 5 + 1]
    for kind in get_args(SabotageKind):
        ensemble.sabotage = Sabotage(member, kind)
        episodes = drive(ensemble, trial.packed, trial.robot, numbers, trial.seed, watch=lambda *_: tick())
        merits.append(merits_of(episodes, trial).mean())
    ensemble.sabotage = None
    return float(np.mean(merits))


def select(
    candidates: Sequence[Driver],
    trial: Trial,
    size: int = 5,
    generations: int = 8,
    report: Callable[[float], None] = lambda share: None,
) -> Selection:
    """Grow an ensemble of `size` from the best single driver, choose a leader, fit its gate, and keep the best rule."""
    if len({driver.name for driver in candidates}) < max(len(candidates), 2):
        raise UserError("name at least two different drivers to choose from.")
    size, merits = min(size, len(candidates)), {}
    work = iter(np.linspace(0, 1, (len(candidates) + 1) * size + len(RULES) + 1))
    share = 0.0

    def judge(driver: Driver) -> float:
        nonlocal share
        share = float(next(work, 1.0))
        if driver.name not in merits:
            merits[driver.name] = float(
                merits_of(trial.run(driver, tick=lambda _: report(share)).episodes, trial).mean()
            )
        return merits[driver.name]

    ranked = sorted(candidates, key=judge, reverse=True)
    members = ranked if size == len(ranked) else ranked[:1]
    while len(members) < size:
        others = (driver for driver in ranked if driver not in members)
        members.append(max(others, key=lambda driver: judge(Ensemble("product", [*members, driver]))))

    led = max([Ensemble("product", members), *(_led_by(member, members) for member in members)], key=judge)
    weights = np.array([led.fit.trust.get(member.name, Trust()).weight for member in members])
    gate = _evolve_gate(members, weights, trial, generations, lambda: report(share))
    trust = {
        member.name: Trust(merit=round(merits[member.name], 4), weight=float(weight), situation=tuple(situation))
        for member, weight, situation in zip(members, weights, gate[CONDUCT:].reshape(size, -1).tolist(), strict=True)
    }
    fit = Fit(trust, tuple(gate[:CONDUCT].tolist()))
    finalists = sorted((Ensemble(rule, members, fit=fit) for rule in RULES), key=judge, reverse=True)[:FINALISTS]

    def standing(ensemble: Ensemble) -> float:
        name = f"{ensemble.rule}, with its leader sabotaged"
        merits[name] = _under_sabotage(ensemble, int(weights.argmax()), trial, lambda: report(share))
        return merits[ensemble.name] + DISTRUST * merits[name]

    return Selection(max(finalists, key=standing) if size > 2 else finalists[0], merits)
