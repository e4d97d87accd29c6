"""Tasks small enough that a learner must solve them."""

import numpy as np

from core.task import Outcome


class Endless:
    """Pays 1 at every step, until a time limit. Its true value is 1 / (1 - discount)."""

    def __init__(self, count, restarts, limit=3):
        self.observations, self.allowed = np.ones((count, 3), np.float32), np.ones((count, 3), bool)
        self.rewards, self.outcomes, self.age = (
            np.zeros(count, np.float32),
            np.zeros(count, np.int64),
            np.zeros(count, int),
        )
        self.restarts, self.limit = restarts, limit

    def reset(self, seed, episodes=None):
        self.episodes = np.arange(len(self.age)) if episodes is None else episodes % 999
        self.outcomes[:] = self.age[:] = 0

    def step(self, actions):
        running = self.outcomes == Outcome.RUNNING
        self.rewards[:] = running
        self.age[:] = np.where(running, self.age + 1, 0 if self.restarts else self.age)
        self.outcomes[:] = np.where(self.age == self.limit, Outcome.TIMEOUT, Outcome.RUNNING)


class Signs(Endless):
    """Three cues in turn, each asking for its own action. The pay comes only at the end."""

    def reset(self, seed, episodes=None):
        super().reset(seed, episodes)
        self.right = np.zeros(len(self.age))
        self.show()

    def show(self):
        self.observations[:] = np.eye(3)[(self.episodes + self.age) % 3]

    def step(self, actions):
        running = self.outcomes == Outcome.RUNNING
        self.right = running * (self.right + (actions == (self.observations.argmax(axis=1) + 1) % 3))
        super().step(actions)
        self.outcomes[self.outcomes == Outcome.TIMEOUT] = Outcome.GOAL
        self.rewards[:] = self.right * (self.outcomes == Outcome.GOAL) / 3
        self.show()


class Recall(Endless):
    """A cue is shown once. Two blank steps later, only the action that it named is paid."""

    def reset(self, seed, episodes=None):
        super().reset(seed, episodes)
        self.rng, self.cues = np.random.default_rng(seed), np.zeros(len(self.age), int)
        self.show()

    def show(self):
        fresh = self.age == 0
        self.cues[fresh] = self.rng.integers(3, size=fresh.sum())
        self.observations[:] = np.eye(3)[self.cues] * fresh[:, None]

    def step(self, actions):
        super().step(actions)
        self.outcomes[self.outcomes == Outcome.TIMEOUT] = Outcome.GOAL
        self.rewards[:] = (self.outcomes == Outcome.GOAL) & (actions == self.cues)
        self.show()


class Targets(Signs):
    """Each cue asks for a continuous action that is none of the table's."""

    scaled_table = np.float32([(-1, -1), (1, -1), (0, 1)])
    wanted = np.array([(-0.3, -0.2), (0.4, -0.6), (0.1, 0.3)])

    def step(self, actions):
        misses = np.linalg.norm(actions - self.wanted[self.observations.argmax(axis=1)], axis=1)
        Endless.step(self, actions)
        self.outcomes[self.outcomes == Outcome.TIMEOUT] = Outcome.GOAL
        self.rewards *= -misses
        self.show()
