"""One robot driving in real time, with a driver that can be changed as it goes."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from agents.pilot import Pilot
from core.errors import UserError
from core.task import Outcome
from ensemble.count import count_of
from ensemble.ensemble import Ensemble, Sabotage
from experiments.interactive.replay import Replay
from robot.driver import Driver, choose
from robot.model import Robot
from simulator.episodes import board
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.layout import Layout
from simulator.worlds.world import Region

LINGER = 1.0  # simulated seconds for which a finished episode stays on show
LONGEST_GHOST = 1500  # decisions
TRAIL_SPACING = 0.08  # m


class LiveDrive:
    """Every member is asked at every decision, so any of them can take over with its memory intact.

    Attributes:
        solo: the member that drives alone, or None when the rule decides.
        manual: whether the pilot has taken over.
        count: the vote at the last decision.
        decided_at: the pose at the last decision.
        tally: how many episodes ended in each way.
    """

    def __init__(self, layout: Layout, robot: Robot, ensemble: Ensemble, rules: Rules, seed: int = 0) -> None:
        self.layout, self.robot, self.ensemble, self.seed = layout, robot, ensemble, seed
        self.simulation = Simulation(PackedWorlds([layout], rules), robot, 1)
        self.pilot, self.manual = Pilot(), False
        self.solo: int | None = None
        self.tally: Counter[int] = Counter()
        for driver in (ensemble, self.pilot):
            board(driver, self.simulation)
        self.episode, self._until_decision, self._linger = -1, 0.0, 0.0
        self._pending: int | None = None  # an action that is decided but not yet begun
        self.next_episode()

    @property
    def outcome(self) -> int:
        return int(self.simulation.outcomes[0])

    @property
    def guarded(self) -> bool:
        return bool(self.simulation.state["guarded"][0])

    @property
    def action(self) -> int:
        """What the robot is doing, or is about to do."""
        return self._pending if self._pending is not None else int(self.simulation.readings.status["last_action"][0])

    def next_episode(self) -> None:
        self.episode += 1
        self.simulation.reset(self.seed, np.array([self.episode]))
        self._begin()

    def resume(self, replay: Replay, moment: int) -> None:
        """Carry on from a moment of a replay of this world."""
        self.simulation.resume(replay.states[moment], replay.crowds[moment])
        self._begin()

    def place(self, pose: tuple[float, float, float], goal: Region) -> None:
        """Start a task of the user's own. Raises UserError, changing nothing, if it cannot be driven."""
        if self.simulation.explores:
            raise UserError("an explorer has no goal, and its start cannot be moved. Press New for another start.")
        moved = pose != self.simulation.pose() or not self.layout.is_clear(*pose[:2])
        self.layout.check_task(pose[:2], goal, moved)
        self.simulation.place(pose, goal)
        self._begin()

    def set_ensemble(self, ensemble: Ensemble) -> None:
        """Change the driver in mid-episode. Members that were driving already keep their memory."""
        ensemble.check_task(self.simulation.packed.rules.task)
        for member in ensemble.members:
            if member not in self.ensemble.members:
                board(member, self.simulation)
        ensemble.ask(self.simulation.readings)  # if a user's driver fails, nothing has changed yet
        self.ensemble, self.solo = ensemble, None
        self.tally.clear()
        self._new_replay()
        self._decide()

    def set_members(self, members: Sequence[Driver]) -> None:
        self.set_ensemble(self.ensemble.with_members(members))

    def set_mode(self, rule: str, solo: int | None = None) -> None:
        """Let `rule`, or one member alone, decide from this moment."""
        self.ensemble.rule, self.solo, self.manual = rule, solo, False
        self._resolve()

    def set_sabotage(self, sabotage: Sabotage | None) -> None:
        self.ensemble.sabotage = sabotage
        self._decide()

    def set_guard(self, guarded: bool) -> None:
        self.simulation.set_guard(guarded)
        self._decide()

    def step(self) -> None:
        """Move on to the next decision."""
        self.advance(self._until_decision if self.outcome == Outcome.RUNNING else LINGER)

    def advance(self, seconds: float) -> None:
        """Let `seconds` of simulated time pass."""
        self.manual |= self.pilot.engaged
        while seconds > 1e-9:
            if self.outcome != Outcome.RUNNING:
                self._linger -= seconds
                if self._linger <= 0:
                    self.next_episode()
                return
            stretch = min(seconds, self._until_decision)
            if self.manual:
                self.simulation.step(np.array([self.pilot.action()]), stretch)
            elif self._pending is not None:
                self.simulation.step(np.array([self._pending]), stretch, exact=self._exact)
            else:
                self.simulation.drive(stretch)
            seconds, self._until_decision, self._pending = seconds - stretch, self._until_decision - stretch, None
            if math.dist(self.trail[-1], self.simulation.pose()[:2]) > TRAIL_SPACING:
                self.trail.append(self.simulation.pose()[:2])
            if self.outcome != Outcome.RUNNING:
                self.tally[self.outcome] += 1
                self.replay.record(self.simulation)
            elif self._until_decision < 1e-9:
                self._decide()

    def _begin(self) -> None:
        self.trail, self._linger = [self.simulation.pose()[:2]], LINGER
        self._new_replay()
        self._decide()

    def _new_replay(self) -> None:
        names = [member.name for member in self.ensemble.members]
        self.replay = Replay(f"{self.ensemble.name} on {self.layout.world.name}", self.layout.world, self.robot, names)

    def _decide(self) -> None:
        self.ensemble.ask(self.simulation.readings)
        self._resolve()
        if self.outcome == Outcome.RUNNING or not self.replay.times:
            self.replay.record(
                self.simulation, self.ensemble, self.count._replace(winner=-1) if self.manual else self.count
            )

    def _resolve(self) -> None:
        """Pick the action from the ballots, and start its period afresh: the guard has cleared that much."""
        readings = self.simulation.readings
        verdict = self.ensemble.combine(readings)
        self._pending = int(
            choose(verdict if self.solo is None else self.ensemble.ballots[self.solo], readings.allowed)[0]
        )
        self.count = count_of(self.ensemble, readings.allowed[0], self._pending, self.solo)
        self._exact = (self.ensemble if self.solo is None else self.ensemble.members[self.solo]).exact_velocities
        self._until_decision, self.decided_at = self.robot.period, self.simulation.pose()


def side_by_side(
    layout: Layout, start: Replay, ensembles: dict[str, Ensemble], report: Callable[[float], None]
) -> Replay:
    """The first ensemble's drive from the beginning of `start`, with every ensemble's as a ghost."""
    assert start.rules
    replays: dict[str, Replay] = {}
    for name, ensemble in ensembles.items():
        drive = LiveDrive(layout, start.robot, ensemble, start.rules)
        drive.resume(start, 0)
        drive.set_guard(bool(start.states[-1]["guarded"]))
        until = start.times[0] + LONGEST_GHOST * start.robot.period
        while drive.outcome == Outcome.RUNNING and drive.replay.times[-1] < until:
            report((len(replays) + len(drive.replay.times) / LONGEST_GHOST) / len(ensembles))
            drive.step()
        replays[name] = drive.replay
    first = next(iter(replays))
    return replace(replays[first], title=f"The rules side by side on {layout.world.name}", ghosts=replays)
