"""Retrains the bundled arbiter's critic, on the members of `quorum`: `python -m experiments.arbiter_training`."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.network import Network
from agents.optimisers import Adam, clip_norm
from agents.tensors import save_tensors
from ensemble.arbiter.critic import BUNDLED, DELAY, NETWORK
from ensemble.arbiter.prospects import SIZE
from ensemble.catalogue import load_driver
from ensemble.ensemble import as_ensemble
from experiments.arbiter_practice import ROBOTS, ROLLOUT, Lessons, Practice, practice_layouts
from simulator.kernels.lanes import aligned_copy
from simulator.robot import load_robot

ROUNDS = 2400
COLLECTORS, WORLDS = 2, 751  # a prime, so that each robot comes to every world
MEMORY, BATCH, UPDATES = 5_000_000, 1024, 48  # lessons, and updates in each round
LEARNING_RATE, WARM_UP = 1e-3, 20
AVERAGING = 0.1  # the quorum drives with a running mean of the weights, which ranks actions more steadily
LOSS_WEIGHTS = (2.0, 1.0, 0.02)
FIRST_GUESS = (-4.0, -3.0, 1.0)


class Student:
    """Fits the critic's network to the later half of its lessons. Earlier ones followed a worse policy."""

    def __init__(self, capacity: int, seed: int = 0) -> None:
        self._generator = torch.Generator().manual_seed(seed)
        self.network = Network(NETWORK, self._generator)
        NETWORK.layers(self.network.array)[-1][-1] = FIRST_GUESS
        self._optimiser = Adam(self.network.flat, epsilon=1e-8)
        self._prospects, self._rest = torch.empty(capacity, SIZE, dtype=torch.float16), torch.empty(capacity, 4)
        self._heard = 0

    def hear(self, lessons: Lessons) -> None:
        rows = (self._heard + torch.arange(len(lessons.weights))) % len(self._rest)
        self._prospects[rows] = torch.from_numpy(lessons.prospects).half()
        self._rest[rows] = torch.from_numpy(np.column_stack([lessons.returns, lessons.weights])).float()
        self._heard += len(rows)

    def study(self, updates: int, rate: float) -> None:
        recent = min(self._heard, len(self._rest), max(self._heard // 2, 100_000))
        for _ in range(updates if recent else 0):
            rows = (self._heard - 1 - torch.randint(recent, (BATCH,), generator=self._generator)) % len(self._rest)
            outputs, _ = self.network(self._prospects.index_select(0, rows).float())
            returns, weights = self._rest[rows].split(3, dim=1)
            chances = binary_cross_entropy_with_logits(outputs[:, :DELAY], returns[:, :DELAY], reduction="none")
            errors = torch.cat([chances, (outputs - returns)[:, DELAY:].square()], dim=1)
            loss = ((errors * weights) @ torch.tensor(LOSS_WEIGHTS)).mean()
            self._optimiser.step(clip_norm(self.network.gradient(loss), 1.0), rate)


def train(rounds: int, worlds: int, report: Callable[[int, np.ndarray, np.ndarray], None]) -> np.ndarray:
    """The critic's parameters. `report` gets each round's number, the parameters, and the count of each outcome."""
    student = Student(min(MEMORY, rounds * COLLECTORS * ROLLOUT * ROBOTS))
    parameters, robot = aligned_copy([student.network.array]), load_robot()
    practices = [
        Practice(
            as_ensemble(load_driver("bundled:quorum")),
            parameters,
            practice_layouts(range(i * worlds, (i + 1) * worlds)),
            robot,
            i,
        )
        for i in range(COLLECTORS)
    ]
    with ThreadPoolExecutor(COLLECTORS) as threads:
        for number in range(1, rounds + 1):
            collected = threads.map(Practice.collect, practices)
            student.study(UPDATES, LEARNING_RATE * min(number / WARM_UP, 1) * (1 - number / (rounds + 1)))
            for lessons in list(collected):
                student.hear(lessons)
            parameters += min(max(AVERAGING, 3 / number), 1) * (student.network.array - parameters)
            report(number, parameters, np.sum([practice.outcomes for practice in practices], axis=0))
    return parameters


def main() -> None:
    def report(number: int, _: np.ndarray, outcomes: np.ndarray) -> None:
        if number % 50 == 0:
            print("round {}: so far {} goals, {} collisions, {} time-outs".format(number, *outcomes[1:]), flush=True)

    torch.set_num_threads(1)
    began, parameters = time.perf_counter(), train(ROUNDS, WORLDS, report)
    record = {"steps": ROUNDS * COLLECTORS * ROLLOUT * ROBOTS, "seconds": round(time.perf_counter() - began)}
    save_tensors(BUNDLED, {"parameters": parameters}, {"record": record})


if __name__ == "__main__":
    main()
