"""A person drives the same episode as the agents did, in steps short enough to feel immediate."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from agents.pilot import Pilot
from core.task import Outcome
from experiments.evaluation import Result, Trial
from experiments.interactive.replay import Replay, record_episode
from robot.driver import Driver
from simulator.episodes import Episodes, board
from simulator.simulation import Simulation

TICK = 1 / 120  # s; keys are read this often in simulated time
RECORD_EVERY = 12  # ticks


class Ghost(NamedTuple):
    result: Result
    replay: Replay

    @property
    def seconds(self) -> float:
        """When it crossed into the goal. An agent's episode runs on to the end of that step."""
        replay, goal = self.replay, self.replay.goals[-1]
        moments = np.arange(replay.times[-2], replay.times[-1], TICK).tolist()
        return next(
            (t for t in moments if math.dist(replay.between(t)[0][:2], goal[:2]) <= goal.radius), replay.times[-1]
        )


class Race:
    """A trial of one episode, which `drivers` have already driven as ghosts. `report` may raise to cancel that."""

    def __init__(
        self, trial: Trial, drivers: Sequence[Driver] = (), report: Callable[[float], None] = lambda share: None
    ) -> None:
        self.trial, self.number = trial, int(trial.numbers[0])
        self.ghosts: list[Ghost] = []
        for driver in drivers:
            result = trial.run(driver, tick=lambda _: report(len(self.ghosts) / len(drivers)))
            self.ghosts.append(Ghost(result, record_episode(trial, driver, self.number)))
        self.finishes = [ghost.seconds for ghost in self.ghosts]
        self.simulation, self.pilot = Simulation(trial.packed, trial.robot, 1), Pilot()
        board(self.pilot, self.simulation)
        self.restart()
        trial.shortest(self._first)  # now, rather than in the frame in which the race ends

    def restart(self, player: str = "Player") -> None:
        self.simulation.reset(self.trial.seed, self.trial.numbers)
        self.player, self._first, self._ticks, self._owed = player, self.simulation.state.copy(), 0, 0.0
        self.replay = Replay(
            f"{player} on {self.trial.map_set.name}, episode {self.number}",
            self.simulation.layout().world,
            self.trial.robot,
        )
        self.replay.record(self.simulation)

    @property
    def over(self) -> bool:
        return bool(self.simulation.outcomes[0] != Outcome.RUNNING)

    @property
    def seconds(self) -> float:
        return float(self.simulation.state["seconds"][0])

    def advance(self, seconds: float) -> None:
        """Let real time pass, with the pilot's hands as they are now."""
        self._owed += seconds
        ticks = int(self._owed / TICK + 1e-6)
        self._owed -= ticks * TICK
        action = np.array([self.pilot.action()])
        for _ in range(ticks):
            if self.over:
                return
            self.simulation.step(action, TICK)
            self._ticks += 1
            if self._ticks % RECORD_EVERY == 0 or self.over:
                self.replay.record(self.simulation)

    def result(self) -> Result:
        return Result(
            self.player, self.trial, Episodes(self._first, self.simulation.state.copy(), [np.array(self.replay.poses)])
        )
