"""Retrains the bundled arbiter's critic, on the members of `quorum`: `python -m experiments.arbiter_training`."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.algorithms.parts.optimisers import Adam, clip_norm
from agents.networks.network import Network
from agents.networks.tensors import save_tensors
from core.simd import aligned_copy
from ensemble.arbiter.action_features import SIZE
from ensemble.arbiter.critic import BUNDLED, DELAY, NETWORK
from ensemble.arbiter.experience import ROBOTS, ROLLOUT, Collector, Samples, training_layouts
from ensemble.catalogue import load_driver
from ensemble.ensemble import as_ensemble
from robot.model import load_robot

ROUNDS = 2400
COLLECTORS, WORLDS = 2, 751  # a prime, so that each robot comes to every world
MEMORY, BATCH, UPDATES = 5_000_000, 1024, 48  # samples, and updates in each round
LEARNING_RATE, WARM_UP = 1e-3, 20
AVERAGING = 0.1  # the quorum drives with a running mean of the weights, which ranks actions more steadily
LOSS_WEIGHTS = (2.0, 1.0, 0.02)
FIRST_GUESS = (-4.0, -3.0, 1.0)


class CriticLearner:
    """Fits the critic's network to the later half of its samples. Earlier ones followed a worse policy."""

    def __init__(self, capacity: int, seed: int = 0) -> None:
        self._generator = torch.Generator().manual_seed(seed)
        self.network = Network(NETWORK, self._generator)
        NETWORK.layers(self.network.array)[-1][-1] = FIRST_GUESS
        self._optimiser = Adam(self.network.flat, epsilon=1e-8)
        self._features, self._rest = torch.empty(capacity, SIZE, dtype=torch.float16), torch.empty(capacity, 4)
        self._heard = 0

    def hear(self, samples: Samples) -> None:
        rows = (self._heard + torch.arange(len(samples.weights))) % len(self._rest)
        self._features[rows] = torch.from_numpy(samples.features).half()
        self._rest[rows] = torch.from_numpy(np.column_stack([samples.returns, samples.weights])).float()
        self._heard += len(rows)

    def study(self, updates: int, rate: float) -> None:
        recent = min(self._heard, len(self._rest), max(self._heard // 2, 100_000))
        for _ in range(updates if recent else 0):
            rows = (self._heard - 1 - torch.randint(recent, (BATCH,), generator=self._generator)) % len(self._rest)
            outputs, _ = self.network(self._features.index_select(0, rows).float())
            returns, weights = self._rest[rows].split(3, dim=1)
            chances = binary_cross_entropy_with_logits(outputs[:, :DELAY], returns[:, :DELAY], reduction="none")
            errors = torch.cat([chances, (outputs - returns)[:, DELAY:].square()], dim=1)
            loss = ((errors * weights) @ torch.tensor(LOSS_WEIGHTS)).mean()
            self._optimiser.step(clip_norm(self.network.gradient(loss), 1.0), rate)


def train(rounds: int, worlds: int, report: Callable[[int, np.ndarray, np.ndarray], None]) -> np.ndarray:
    """The critic's parameters. `report` gets each round's number, the parameters, and the count of each outcome."""
    learner = CriticLearner(min(MEMORY, rounds * COLLECTORS * ROLLOUT * ROBOTS))
    parameters, robot = aligned_copy([learner.network.array]), load_robot()
    collectors = [
        Collector(
            as_ensemble(load_driver("bundled:quorum")),
            parameters,
            training_layouts(range(i * worlds, (i + 1) * worlds)),
            robot,
            i,
        )
        for i in range(COLLECTORS)
    ]
    with ThreadPoolExecutor(COLLECTORS) as threads:
        for number in range(1, rounds + 1):
            collected = threads.map(Collector.collect, collectors)
            learner.study(UPDATES, LEARNING_RATE * min(number / WARM_UP, 1) * (1 - number / (rounds + 1)))
            for samples in list(collected):
                learner.hear(samples)
            parameters += min(max(AVERAGING, 3 / number), 1) * (learner.network.array - parameters)
            report(number, parameters, np.sum([practice.outcomes for practice in collectors], axis=0))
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
