"""An episode, recorded moment by moment so that it can be scrubbed."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ensemble.ensemble import as_ensemble
from experiments.evaluation import Trial
from robot.driver import Driver
from robot.model import Robot
from simulator.episodes import drive
from simulator.simulation import Simulation
from simulator.worlds.world import Region, World

LONGEST_STEP = 2.0  # m; a walker who moves farther between two moments has come or gone


@dataclass
class Replay:
    """T + 1 moments of one robot: before each decision, and at the end.

    Attributes:
        ballots: (members, actions) at each decision. A person's replay has none.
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
    allowed: list[np.ndarray] = field(default_factory=list)
    ballots: list[np.ndarray] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    outcome: int = 0

    def record(self, simulation: Simulation, ballots: np.ndarray | None = None, action: int = -1) -> None:
        if ballots is not None:
            self.ballots.append(ballots)
            self.actions.append(action)
        self.times.append(float(simulation.state["seconds"][0]))
        self.poses.append(simulation.pose())
        self.goals.append(simulation.goal())
        self.scans.append(simulation.readings.scan[0].astype(np.float16))
        self.walkers.append(simulation.walker_circles())
        self.allowed.append(simulation.readings.allowed[0].copy())
        self.outcome = int(simulation.outcomes[0])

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


def record_episode(trial: Trial, driver: Driver, number: int) -> Replay:
    """Drive one of a trial's episodes again. It goes exactly as it did, since the seed decides everything."""
    ensemble, layouts = as_ensemble(driver), trial.map_set.layouts
    world = layouts[number % len(layouts)].world
    names = [member.name for member in ensemble.members]
    replay = Replay(f"{driver.name} on {world.name}, episode {number}", world, trial.robot, names)
    driven: list[Simulation] = []

    def watch(simulation: Simulation, actions: np.ndarray) -> None:
        driven[:] = [simulation]
        replay.record(simulation, ensemble.ballots[:, 0], int(actions[0]))

    drive(ensemble, trial.packed, trial.robot, np.array([number]), trial.seed, watch=watch)
    replay.record(driven[0])
    return replay
