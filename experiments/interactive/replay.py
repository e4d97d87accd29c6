"""An episode, recorded moment by moment so that it can be scrubbed."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from agents.agent import AgentDriver
from core.geometry import rotation
from ensemble.count import Count, count_of
from ensemble.ensemble import Ensemble, as_ensemble
from experiments.evaluation import Trial
from robot.driver import Driver, everyone
from robot.model import Robot
from robot.perception.people.tracks import People
from simulator.episodes import drive
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.world import Region, World

LONGEST_STEP = 2.0  # m; a walker who moves farther between two moments has come or gone


class Trace(NamedTuple):
    """What a timeline shows of one moment. NaN is unknown."""

    speed: float  # m/s
    clearance: float  # m from the robot's side to the nearest return
    value: float  # the reward that its agents expect from here on
    disagreement: float  # from 0 to 1


@dataclass
class Replay:
    """T + 1 moments of one robot: before each decision, and at the end. A stored race has only its path.

    Attributes:
        counts: the vote at each decision. A person's replay has none.
        tracked: (K, 2) where the robot believed people to be.
        rules, states, crowds: all that is needed to drive on from any moment.
        ghosts: other drives of the same episode, by name.
    """

    title: str
    world: World
    robot: Robot
    members: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    poses: list[tuple[float, float, float]] = field(default_factory=list)
    goals: list[Region] = field(default_factory=list)
    scans: list[np.ndarray] = field(default_factory=list)
    walkers: list[np.ndarray] = field(default_factory=list)
    tracked: list[np.ndarray] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    states: list[np.ndarray] = field(default_factory=list)
    crowds: list[np.ndarray] = field(default_factory=list)
    outcome: int = 0
    rules: Rules | None = None
    ghosts: dict[str, Replay] = field(default_factory=dict)

    @classmethod
    def of_path(cls, title: str, world: World, robot: Robot, moments: np.ndarray, goal: Region, outcome: int) -> Replay:
        """From (T + 1, 4) seconds, x, y and heading."""
        times, poses = moments[:, 0].tolist(), [(x, y, heading) for _, x, y, heading in moments.tolist()]
        strides = np.diff(moments, axis=0, prepend=moments[:1])
        speeds = np.hypot(strides[:, 1], strides[:, 2]) / np.maximum(strides[:, 0], 1e-9)
        traces, nobody = [Trace(speed, *[math.nan] * 3) for speed in speeds], [np.empty((0, 3, 3))] * len(times)
        return cls(
            title, world, robot, [], times, poses, [goal] * len(times), walkers=nobody, traces=traces, outcome=outcome
        )

    def record(self, simulation: Simulation, ensemble: Ensemble | None = None, count: Count | None = None) -> None:
        state, readings, value, disagreement = (
            simulation.state[:1].copy()[0, ...],
            simulation.readings,
            math.nan,
            math.nan,
        )
        if ensemble and count:
            self.counts.append(count)
            value, disagreement = _value(ensemble), ensemble.disagreement[0] if len(self.members) > 1 else math.nan
        self.times.append(float(state["seconds"]))
        self.poses.append(simulation.pose())
        self.goals.append(simulation.goal())
        self.scans.append(readings.scan[0].astype(np.float16))
        self.walkers.append(simulation.walker_circles())
        tracks = people.tracks[0, people.tracks["heeded"][0]] if (people := readings.percepts.get(People)) else None
        places = np.empty((0, 2)) if tracks is None else np.column_stack([tracks["x"], tracks["y"]])
        self.tracked.append(on_map(simulation, places))
        clearance = max(readings.scan[0].min() - self.robot.girth.passing, 0)
        self.traces.append(Trace(*map(float, (state["speed"], clearance, value, disagreement))))
        self.states.append(state)
        self.crowds.append(simulation.crowd())
        self.outcome, self.rules = int(state["outcome"]), simulation.packed.rules

    @property
    def end(self) -> float:
        return max(one.times[-1] for one in (self, *self.ghosts.values()))

    def frozen(self) -> Replay:
        """A copy that does not grow as the episode goes on."""
        return replace(self, **{name: list(value) for name, value in vars(self).items() if isinstance(value, list)})  # type: ignore[arg-type]

    def moment(self, seconds: float) -> int:
        """The last moment at or before a time."""
        return max(int(np.searchsorted(self.times, seconds + 1e-9, "right")) - 1, 0)

    def between(self, seconds: float) -> tuple[tuple[float, float, float], np.ndarray]:
        """The robot's pose and the walkers' circles at any time."""
        i = self.moment(seconds)
        j = min(i + 1, len(self.times) - 1)
        share = min(max((seconds - self.times[i]) / (self.times[j] - self.times[i] or 1), 0), 1)
        (x, y, heading), (to_x, to_y, to_heading) = self.poses[i], self.poses[j]
        turn = math.remainder(to_heading - heading, math.tau)
        pose = (x + share * (to_x - x), y + share * (to_y - y), heading + share * turn)
        moves = self.walkers[j] - self.walkers[i]
        stays = np.abs(moves).max(axis=(1, 2), keepdims=True, initial=0) < LONGEST_STEP
        return pose, self.walkers[i] + share * moves * stays


def on_map(simulation: Simulation, points: np.ndarray) -> np.ndarray:
    """(K, 2) points of the first robot's odometry, laid so that they agree with the truth where the robot is."""
    status, pose = simulation.readings.status[0], simulation.pose()
    return np.asarray((points - (status["x"], status["y"])) @ rotation(pose[2] - status["heading"]) + pose[:2])


def _value(ensemble: Ensemble) -> float:
    agents = [one for one in everyone(ensemble) if isinstance(one, AgentDriver)]
    values = [float(agent.values[0]) for agent in agents if agent.agent.card.network.critic != "none"]
    return sum(values) / len(values) if values else math.nan


def record_episode(trial: Trial, driver: Driver, number: int) -> Replay:
    """Drive one of a trial's episodes again. It goes exactly as it did, since the seed decides everything."""
    ensemble, layouts = as_ensemble(driver), trial.map_set.layouts
    world = layouts[number % len(layouts)].world
    names = [member.name for member in ensemble.members]
    replay = Replay(f"{driver.name} on {world.name}, episode {number}", world, trial.robot, names)
    driven: list[Simulation] = []

    def watch(simulation: Simulation, actions: np.ndarray) -> None:
        driven[:] = [simulation]
        replay.record(simulation, ensemble, count_of(ensemble, simulation.readings.allowed[0], int(actions[0])))

    drive(ensemble, trial.packed, trial.robot, np.array([number]), trial.seed, watch=watch)
    replay.record(driven[0])
    return replay
