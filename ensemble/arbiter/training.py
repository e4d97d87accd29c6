"""Retrains the bundled arbiter's critic, on the members of `quorum`: `python -m ensemble.arbiter.training`."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.networks.policy import perceptron
from agents.networks.tensors import save_tensors
from core.simd import aligned_zeros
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
        torch.manual_seed(seed)
        self.network = perceptron(NETWORK.stacks[0], NETWORK.activation, undecided=NETWORK.actions)
        self.network.state_dict()[f"{len(self.network) - 1}.bias"].copy_(torch.tensor(FIRST_GUESS))
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self._features, self._rest = torch.empty(capacity, SIZE, dtype=torch.float16), torch.empty(capacity, 4)
        self._stored = 0

    def flat(self) -> np.ndarray:
        """The weights, as the critic reads them."""
        flat, weights = aligned_zeros(NETWORK.size), self.network.state_dict(prefix="actor.")
        for name, view in NETWORK.views(flat).items():
            view[:] = weights[name].numpy()
        return flat

    def remember(self, samples: Samples) -> None:
        rows = (self._stored + torch.arange(len(samples.weights))) % len(self._rest)
        self._features[rows] = torch.from_numpy(samples.features).half()
        self._rest[rows] = torch.from_numpy(np.column_stack([samples.returns, samples.weights])).float()
        self._stored += len(rows)

    def fit(self, updates: int, rate: float) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        recent = min(self._stored, len(self._rest), max(self._stored // 2, 100_000))
        for _ in range(updates if recent else 0):
            rows = (self._stored - 1 - torch.randint(recent, (BATCH,), generator=self._generator)) % len(self._rest)
            outputs = self.network(self._features.index_select(0, rows).float())
            returns, weights = self._rest[rows].split(3, dim=1)
            chances = binary_cross_entropy_with_logits(outputs[:, :DELAY], returns[:, :DELAY], reduction="none")
            errors = torch.cat([chances, (outputs - returns)[:, DELAY:].square()], dim=1)
            loss = ((errors * weights) @ torch.tensor(LOSS_WEIGHTS)).mean()
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimiser.step()


def train(rounds: int, worlds: int, report: Callable[[int, np.ndarray, np.ndarray], None]) -> np.ndarray:
    """The critic's parameters. `report` gets each round's number, the parameters, and the count of each outcome."""
    learner = CriticLearner(min(MEMORY, rounds * COLLECTORS * ROLLOUT * ROBOTS))
    parameters, robot = learner.flat(), load_robot()
    quorums = [as_ensemble(load_driver("bundled:quorum")) for _ in range(COLLECTORS)]
    layouts = [training_layouts(range(i * worlds, (i + 1) * worlds)) for i in range(COLLECTORS)]
    collectors = [Collector(quorums[i], parameters, layouts[i], robot, i) for i in range(COLLECTORS)]
    with ThreadPoolExecutor(COLLECTORS) as threads:
        for number in range(1, rounds + 1):
            collected = threads.map(Collector.collect, collectors)
            learner.fit(UPDATES, LEARNING_RATE * min(number / WARM_UP, 1) * (1 - number / (rounds + 1)))
            for samples in list(collected):
                learner.remember(samples)
            parameters += min(max(AVERAGING, 3 / number), 1) * (learner.flat() - parameters)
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
